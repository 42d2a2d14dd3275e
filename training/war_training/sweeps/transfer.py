"""Taking a job to a machine that shares no disk with this one, and bringing its run back."""

import os
import re
import tempfile
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import war_env
from war_agents.loading.names import parse
from war_agents.networks.agent_file import AGENT_FILE
from war_agents.networks.run_agents import AGENTS_FOLDER
from war_env._util.files import write_atomically
from war_training.config.model import Config
from war_training.config.text import as_yaml
from war_training.learners.registry import SHIPPED
from war_training.runs import run_folder
from war_training.runs.metrics import METRICS_FILE
from war_training.runs.run_folder import CHECKPOINT_FILE, CONFIG_FILE, INFO_FILE
from war_training.runs.tensorboard_log import EVENTS_FILE
from war_training.sweeps.jobs import Job, Measured
from war_training.sweeps.local import Worker

# In the order of writing: the metrics are what marks a run as finished.
_RUN_FILES = (INFO_FILE, CHECKPOINT_FILE, AGENT_FILE, METRICS_FILE)
_NAMING_KEYS = ("learner", "init")  # Beside `opponents`, these keys of a config may name files.
_KEPT_AGENT = re.compile(rf"{AGENTS_FOLDER}/\w+\.safetensors")


@dataclass(frozen=True)
class Request:
    """A job with all that it reads."""

    version: str
    job: Job
    run: dict[str, bytes]  # the files of the run so far
    agents: dict[str, tuple[str, dict[str, bytes]]]  # by name: that name relative to the agent's files, and the files
    opponent_digests: dict[str, str]


@dataclass(frozen=True)
class Reply:
    """What came of a job."""

    error: str | None
    run: dict[str, bytes]
    measure: Measured | None = None
    opponent_digests: dict[str, str] = field(default_factory=dict)  # those of its request


def outgoing(job: Job) -> Request:
    """`job`, ready to go."""
    digests = job.opponent_digests()
    agents = {}
    for name in _names_used_by(job):
        parsed = parse(name)
        files = {place: file.read_bytes() for place, file in parsed.files.items()}
        agents[name] = parsed.beside_its_files, files
    return Request(war_env.__version__, job, _contents(Path(job.folder)), agents, digests)


def carry_out(request: Request, scratch: str) -> Reply:
    """Do the job in a temporary folder under `scratch`. This is what a cluster's worker runs."""
    if request.version != war_env.__version__:
        return Reply(f"The worker has war-env {war_env.__version__}. Install {request.version} there.", {})
    # The cluster outlives the sweep, so no process is kept for a next job: each holds hundreds of megabytes.
    worker = Worker(int(os.environ.get("WAR_THREADS") or request.job.config["threads"]))
    with tempfile.TemporaryDirectory(dir=scratch) as temporary, closing(worker):
        local_names = _write_agents(request, Path(temporary))
        folder = Path(temporary, "run")
        job = _moved(request.job, folder, local_names)
        write_atomically(folder / CONFIG_FILE, as_yaml(job.config))
        _write(folder, request.run)

        error = worker.run(job)
        return Reply(error, _contents(folder), job.measured(), request.opponent_digests)


def write_back(job: Job, reply: Reply) -> None:
    """Write the run that came back into the job's own folder."""
    if reply.run:
        with run_folder.claimed(Path(job.folder), Config.model_validate(job.config), resume=True):
            _write(Path(job.folder), reply.run)
            if reply.measure:
                job.store_measure(reply.measure, reply.opponent_digests)


def _names_used_by(job: Job) -> set[str]:
    """The agents and the user's learner that `job` names. Any of them may have files."""
    names = set(job.config.get("opponents", ()))
    if job.measure:
        for line_up in job.measure["against"]:
            names.update(line_up)
    for key in _NAMING_KEYS:
        name = job.config.get(key)
        if name and name not in SHIPPED:
            names.add(name)
    return names


def _write_agents(request: Request, root: Path) -> dict[str, str]:
    """Give each agent's files a folder under `root`. Returns each one's name there, by its name at home."""
    local_names = {}
    for number, (name, (relative_name, files)) in enumerate(request.agents.items()):
        folder = root / str(number)
        for place, content in files.items():
            write_atomically(folder / place, content)
        local_names[name] = str(parse(relative_name, folder))
    return local_names


def _moved(job: Job, folder: Path, local_names: Mapping[str, str]) -> Job:
    """`job` in `folder`, with `local_names` in place of those that it has at home."""

    def local(name: str) -> str:
        return local_names.get(name, name)

    config = dict(job.config)
    if "opponents" in config:
        config["opponents"] = {local(name): weight for name, weight in config["opponents"].items()}
    for key in _NAMING_KEYS:
        if config.get(key):
            config[key] = local(config[key])

    measure = job.measure
    if measure:
        line_ups = [[local(name) for name in line_up] for line_up in measure["against"]]
        measure = measure | {"against": line_ups}
    return Job(str(folder), config, measure, job.has_its_games)


def _contents(folder: Path) -> dict[str, bytes]:
    in_subfolders = [path.relative_to(folder).as_posix() for path in folder.glob("*/*")]
    names = _in_writing_order([*in_subfolders, *_RUN_FILES])
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name in _in_writing_order(files):
        write_atomically(folder / name, files[name])


def _in_writing_order(names: Collection[str]) -> list[str]:
    """Those of `names` that are a run's files. No other name from another machine is ever written."""
    kept_agents = [name for name in names if _KEPT_AGENT.fullmatch(name)]
    logs = sorted(name for name in names if EVENTS_FILE.fullmatch(name))
    return [*kept_agents, *logs, *(name for name in _RUN_FILES if name in names)]
