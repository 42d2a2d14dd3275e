"""A run's folder: its config, versions, metrics, checkpoint and agent. docs/reference/formats.md describes them."""

import errno
import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from war_agents.networks import tensor_file
from war_agents.networks.agent_file import AGENT_FILE
from war_env import WarError
from war_env._util.arrays import Array
from war_env._util.files import PARTIAL_SUFFIX, cannot_write, read_json, write_atomically
from war_env._util.limits import MAX_CONFIG_BYTES
from war_training.config.document import parse, read_document
from war_training.config.loading import CHECKPOINT_FILE as CHECKPOINT_FILE
from war_training.config.loading import CONFIG_FILE as CONFIG_FILE
from war_training.config.loading import validated, with_settings
from war_training.config.model import Config
from war_training.config.text import as_yaml
from war_training.learners.base import Learner
from war_training.learners.registry import SHIPPED, learner_class
from war_training.runs.metrics import METRICS_FILE, Row, read_metrics

RUN_FORMAT = 1
CHECKPOINT_FORMAT = 3
INFO_FILE = "run.json"
_LOCK_FILE = ".lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
_PACKAGES = ("war-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")


class Checkpoint(NamedTuple):
    """A learner's state with the metrics up to it. They share a file, so that they can't disagree."""

    steps: int
    state: Mapping[str, Array]
    rows: list[Row]


def stored_config(folder: Path, trusted_learner: str = "") -> Config:
    """The config that the run in `folder` was made with.

    No user's code is run but `trusted_learner`, so the `options` of any other stay as text.
    """
    read_json(folder / INFO_FILE, RUN_FORMAT)  # This refuses a run from a later release.
    document = read_document(folder / CONFIG_FILE)
    config = validated(Config, document)
    if config.learner in (*SHIPPED, trusted_learner):
        return with_settings(config, document)
    return config


def step_unit(folder: Path, config: Config) -> str:
    """What the run's steps count."""
    info = read_json(folder / INFO_FILE, RUN_FORMAT)
    default = SHIPPED.get(config.learner, Learner).step_unit
    return str(info.get("step_unit", default))


def names_in(folder: Path) -> list[str]:
    """What a folder that is to be written holds, beside locks and the leftovers of interrupted writes."""
    try:
        names = [path.name for path in folder.iterdir()]
    except FileNotFoundError:
        return []
    except NotADirectoryError:
        raise WarError(f"{folder} is a file, or inside one. Give --out a new folder.") from None
    except OSError as error:
        raise cannot_write(folder, error) from error
    return [name for name in names if name != _LOCK_FILE and not name.endswith(PARTIAL_SUFFIX)]


@contextmanager
def locked(folder: Path, activity: str) -> Iterator[None]:
    """Make `folder` if need be, and hold it for this process alone."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / _LOCK_FILE, timeout=0))
        except Timeout:  # Where flock is missing, as on Lustre, the lock is a file that outlives a killed process.
            raise WarError(
                f"Another process is {activity} in {folder}. Wait for it, or give --out a new folder. If it was "
                f"killed, remove {folder / _LOCK_FILE}."
            ) from None
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise cannot_write(folder, error) from error
            raise WarError(
                f"{folder} is on a file system without locks, so two processes could write it at once. Give --out a "
                "folder on another disk, or have this one mounted with support for flock."
            ) from error
        yield


def check_usable(folder: Path, config: Config, resume: bool) -> None:
    """Refuse a folder that holds anything but a run of `config` that is to be resumed."""
    names = names_in(folder)
    # A config beside other files is someone's own, unless a run's files are there too.
    has_run_files = INFO_FILE in names or CHECKPOINT_FILE in names
    is_run = names == [CONFIG_FILE] or (CONFIG_FILE in names and has_run_files)
    if is_run and resume:
        _check_unchanged(folder, config)
        if has_lost_its_checkpoint(folder) and not is_finished(folder, config):
            raise WarError(
                f"{folder} has an agent but no {CHECKPOINT_FILE} to go on from, and its {METRICS_FILE} doesn't reach "
                f"{config.steps:,} steps. It is left as it is. Restore the checkpoint, or give --out a new folder."
            )
    elif is_run:
        raise WarError(f"{folder} already holds a run. Add --resume to go on with it, or give --out a new folder.")
    elif names:
        raise WarError(f"{folder} is not empty, and holds no run. Give --out a new folder.")


@contextmanager
def claimed(folder: Path, config: Config, resume: bool) -> Iterator[Checkpoint | None]:
    """Hold `folder` for this process alone, and start it if it is new. Yields the last checkpoint."""
    with locked(folder, "training"):
        check_usable(folder, config, resume)
        checkpoint = read_checkpoint(folder)
        for leftover in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        if not _has_config(folder, config):
            write_atomically(folder / CONFIG_FILE, _config_text(config))
        if not (folder / INFO_FILE).exists():
            write_atomically(folder / INFO_FILE, _info_text(config))
        yield checkpoint


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Replace the checkpoint."""
    header = {"format": CHECKPOINT_FORMAT, "steps": checkpoint.steps, "metrics": checkpoint.rows}
    tensor_file.write(folder / CHECKPOINT_FILE, header, checkpoint.state)


def has_lost_its_checkpoint(folder: Path) -> bool:
    """Whether training anew in `folder` would replace an agent that can't be made from a checkpoint."""
    return (folder / AGENT_FILE).exists() and not (folder / CHECKPOINT_FILE).exists()


def is_finished(folder: Path, config: Config, rows: list[Row] | None = None) -> bool:
    """Whether the run in `folder` has spent the budget of `config` and saved its agent."""
    if rows is None:
        rows = read_metrics(folder)
    return bool(rows) and rows[-1]["steps"] >= config.steps and (folder / AGENT_FILE).is_file()


def flat(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values of a config's sections, by dotted key."""
    values: dict[str, Any] = {}
    for key, value in data.items():
        if isinstance(value, dict):
            values.update(flat(value, f"{prefix}{key}."))
        else:
            values[prefix + key] = value
    return values


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """The run's checkpoint, if it has one."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return None
    try:
        header, state, _ = tensor_file.read(path, CHECKPOINT_FORMAT)
        return Checkpoint(header["steps"], state, header["metrics"])
    except (tensor_file.DamagedError, KeyError) as error:
        raise WarError(
            f"The checkpoint {path} is damaged: {error}. Restore it, or move it away: a finished run then keeps its "
            "agent, and any other starts afresh."
        ) from None


def _has_config(folder: Path, config: Config) -> bool:
    """Whether the folder's config is up to date. Only the steps and the device can have changed."""
    if not (folder / CONFIG_FILE).exists():
        return False
    stored = stored_config(folder)
    return stored.steps == config.steps and stored.device == config.device


def _config_text(config: Config) -> str:
    """`config` as its file, if that will read back as the same."""
    resolved = config.resolved()
    text = as_yaml(resolved)
    if len(text.encode()) > MAX_CONFIG_BYTES:
        raise WarError(f"With its full paths, this config has over {MAX_CONFIG_BYTES:,} bytes. Name fewer opponents.")
    read_back = parse(text, CONFIG_FILE).get("opponents", {})
    for name in resolved.get("opponents", ()):
        if name not in read_back:
            raise WarError(f"The opponent {name!r} can't be written into a config. Rename its file or folder.")
    return text


def _info_text(config: Config) -> str:
    package_versions = {name: version(name) for name in _PACKAGES}
    info = {
        "format": RUN_FORMAT,
        "seed": config.seed,
        "step_unit": learner_class(config.learner).step_unit,
        "versions": {"python": platform.python_version(), **package_versions},
    }
    return json.dumps(info, indent=2) + "\n"


def _check_unchanged(folder: Path, config: Config) -> None:
    stored = stored_config(folder, config.learner)
    old = flat(stored.resolved())
    new = flat(config.resolved())
    if "opponents" in config.resolved() and stored.opponents == config.opponents:
        # Each game draws its opponents by their places in the list.
        old["the order of opponents"] = list(stored.opponents)
        new["the order of opponents"] = list(config.opponents)
    if learner_class(config.learner).can_grow_its_budget and new["steps"] > old["steps"]:
        old["steps"] = new["steps"]

    changed = [key for key in old | new if old.get(key) != new.get(key) and key != "device"]
    if changed:
        lines = "".join(f"\n  {key}: {old.get(key)} -> {new.get(key)}" for key in changed)
        raise WarError(
            f"The config differs from the one that {folder} was started with:{lines}\n"
            f"Only the device may change, and steps may grow, though not for nash-value. Resume with "
            f"{folder / CONFIG_FILE}, or give --out a new folder."
        )
