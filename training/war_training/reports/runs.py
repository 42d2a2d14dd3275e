"""Finding run folders, and grouping those that differ only in their seeds."""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from war_agents.networks.agent_file import AGENT_FILE, read_agent
from war_agents.stored_agent import StoredAgent
from war_env import Spec, WarError
from war_env._util.limits import MAX_REPORT_RUNS
from war_training.config.model import Config
from war_training.config.text import as_yaml
from war_training.reports.curves import Curves
from war_training.runs import run_folder
from war_training.runs.metrics import METRICS_FILE, Row, whole_rows
from war_training.runs.run_folder import CONFIG_FILE, INFO_FILE

CLOCKS = ("steps", "seconds", "cpu_seconds")
_SEED_FOLDER = re.compile(r"seed[-_=]?\d+")
_SEED_SUFFIX = re.compile(r"[-_. ]*(seed|s)?[-_=]?\d+$")  # as in ppo-1, ppo_s1 or ppo-seed=1


@dataclass
class Run:
    """A run folder's config and metrics."""

    folder: Path
    config: Config
    rows: list[Row]
    finished: bool

    def agent(self) -> StoredAgent:
        """The agent of a finished run, read afresh."""
        return read_agent(self.folder / AGENT_FILE, str(self.folder))


@dataclass
class Group(Curves):
    """The runs of one setting, by seed."""

    spec: Spec
    runs: list[Run]

    @classmethod
    def of(cls, name: str, runs: list[Run]) -> "Group":
        """The group of runs whose configs differ only in their seeds."""
        config = runs[0].config
        in_common = {key: value for key, value in config.resolved().items() if key != "seed"}
        step_unit = run_folder.step_unit(runs[0].folder, config)
        return cls(name, [run.rows for run in runs], step_unit, config.game.spec, as_yaml(in_common), runs)

    @property
    def finished(self) -> list[Run]:
        """The runs that have an agent."""
        return [run for run in self.runs if run.finished]


def find_groups(roots: Iterable[Path], notes: list[str]) -> list[Group]:
    """The settings of all the runs in or under `roots`. What is left out is said in `notes`."""
    by_setting: dict[str, dict[int, Run]] = defaultdict(dict)  # and then by seed
    for folder in _distinct_folders(roots):
        try:
            run = _read(folder, notes)
        except WarError as error:
            notes.append(f"{folder} is left out: {error}")
            continue
        setting = json.dumps(run.config.resolved() | {"seed": None, "device": None})
        _add_run(by_setting[setting], run, notes)
    if not by_setting:
        raise WarError("No run can be reported yet.\n" + "\n".join(notes[:5]))

    groups: dict[str, Group] = {}
    for by_seed in by_setting.values():
        runs = [by_seed[seed] for seed in sorted(by_seed)]
        name = _name_of(runs)
        if name in groups:
            name = f"{name} ({runs[0].folder})"
        while name in groups:
            name += "'"
        groups[name] = Group.of(name, runs)
    return list(groups.values())


def _add_run(by_seed: dict[int, Run], run: Run, notes: list[str]) -> None:
    """Of two runs of a setting with the same seed, keep the one with more checkpoints, or else the first."""
    seed = run.config.seed
    if seed not in by_seed:
        by_seed[seed] = run
        return

    earlier = by_seed[seed]
    if len(run.rows) > len(earlier.rows):
        kept = run
        dropped = earlier
    else:
        kept = earlier
        dropped = run
    by_seed[seed] = kept
    notes.append(f"{dropped.folder} is left out: it repeats {kept.folder}, with the same seed.")


def _distinct_folders(roots: Iterable[Path]) -> list[Path]:
    """The folder of each run in or under `roots`, once, by the first path that reaches it."""
    by_real_path: dict[Path, Path] = {}
    for root in roots:
        if not os.path.isdir(root):
            raise WarError(f"There is no folder {root}. Name a run, a sweep, a folder of them, or a CSV file.")
        has_runs = False
        for folder in _run_folders(root):
            has_runs = True
            by_real_path.setdefault(folder.resolve(), folder)
            if len(by_real_path) > MAX_REPORT_RUNS:
                raise WarError(f"A report may cover {MAX_REPORT_RUNS:,} runs at most. Name fewer folders.")
        if not has_runs:
            raise WarError(f"{root} holds no runs. Make one with `war train` or `war sweep`.")

    if not by_real_path:
        raise WarError("No folder was named. Name a run, a sweep, or a folder of them.")
    return list(by_real_path.values())


def _run_folders(root: Path) -> Iterator[Path]:
    for folder, to_visit, files in os.walk(root):
        is_run = CONFIG_FILE in files and (INFO_FILE in files or METRICS_FILE in files)
        if is_run:
            to_visit.clear()
            yield Path(folder)
        else:
            to_visit[:] = sorted(name for name in to_visit if not name.startswith("."))


def _read(folder: Path, notes: list[str]) -> Run:
    config = run_folder.stored_config(folder)
    rows = _checked_rows(folder, notes)
    if not rows:
        raise WarError("it has no checkpoint yet.")

    run = Run(folder, config, rows, run_folder.is_finished(folder, config, rows))
    if not run.finished:
        notes.append(f"{folder} is unfinished, so it is only in the curves.")
        return run
    try:
        if run.agent().spec != config.game.spec:
            raise WarError("its agent was made for other rules than its config's.")
    except WarError as error:
        notes.append(f"{folder} is only in the curves: {error}")
        run.finished = False
    return run


def _checked_rows(folder: Path, notes: list[str]) -> list[Row]:
    """The run's metrics, compared with the copy in its checkpoint, which has a checksum.

    If the file was cut short, the checkpoint supplies the rows that it has lost.
    """
    rows, is_cut = whole_rows(folder)
    saved_rows: list[Row] = []
    with suppress(WarError):
        if checkpoint := run_folder.read_checkpoint(folder):
            saved_rows = checkpoint.rows

    by_steps = {row["steps"]: row for row in saved_rows}
    if not all(_agree(row, by_steps.get(row["steps"], {})) for row in rows):
        notes.append(f"{folder / METRICS_FILE} is shown as it stands, but its figures are not its checkpoint's.")
    if not is_cut:
        return rows

    lost_rows = [row for row in saved_rows if not rows or row["steps"] > rows[-1]["steps"]]
    if not lost_rows:
        notes.append(f"The last line of {folder / METRICS_FILE} is left out: it has no line break, so it may be cut.")
    return rows + lost_rows


def _agree(one: Row, other: Row) -> bool:
    """Whether the metrics that both rows have are equal, but for rounding."""
    return all(math.isclose(one[metric], other[metric], rel_tol=1e-4) for metric in one.keys() & other.keys())


def _name_of(runs: list[Run]) -> str:
    """A setting's name: what its runs' folders are called, without their seeds."""
    folders = [Path(os.path.abspath(run.folder)) for run in runs]  # noqa: PTH100 - this keeps links' own names
    names = [path.parent.name if _SEED_FOLDER.fullmatch(path.name) else path.name for path in folders]
    if len(set(names)) == 1:
        return names[0]

    stems = [_SEED_SUFFIX.sub("", name) for name in names]
    if len(set(stems)) == 1 and stems[0]:
        return stems[0]
    return f"{names[0]} and {len(names) - 1} more"
