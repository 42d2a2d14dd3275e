"""A run's folder: its config, versions, metrics, checkpoint and agent. docs/formats.md describes them."""

import csv
import io
import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from war_agents.trained import tensor_file
from war_agents.trained.agent_file import AGENT_FILE
from war_env.arrays import Array
from war_env.errors import WarError
from war_env.files import PARTIAL_SUFFIX, cannot_write, write_atomically
from war_training.config.document import read_document
from war_training.config.loading import validated
from war_training.config.schema import Config
from war_training.config.text import as_yaml

RUN_FORMAT = 1
CONFIG_FILE, INFO_FILE, METRICS_FILE = "config.yaml", "run.json", "metrics.csv"
CHECKPOINT_FILE = "checkpoint.safetensors"
_LOCK_FILE = ".lock"
_PACKAGES = ("war-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "gymnasium")

Row = dict[str, float]


class Checkpoint(NamedTuple):
    """A learner's state with the metrics up to it. They share a file, so that they can't disagree."""

    steps: int
    state: Mapping[str, Array]
    rows: list[Row]


def stored_config(folder: Path) -> Config:
    """The config that the run in `folder` was made with."""
    return validated(Config, read_document(folder / CONFIG_FILE))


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
        except Timeout:
            raise WarError(
                f"Another process is {activity} in {folder}. Wait for it, or give --out a new folder."
            ) from None
        except OSError as error:
            raise cannot_write(folder, error) from error
        yield


def check_usable(folder: Path, config: Config, resume: bool) -> None:
    """Refuse a folder that holds anything but a run of `config` that is to be resumed."""
    names = names_in(folder)
    if CONFIG_FILE in names and resume:
        _check_unchanged(folder, config)
    elif CONFIG_FILE in names:
        raise WarError(f"{folder} already holds a run. Add --resume to go on with it, or give --out a new folder.")
    elif names:
        raise WarError(f"{folder} is not empty, and holds no run. Give --out a new folder.")


@contextmanager
def claimed(folder: Path, config: Config, resume: bool) -> Iterator[Checkpoint | None]:
    """Hold `folder` for this process alone, and start it if it is new. Yields the last checkpoint."""
    with locked(folder, "training"):
        check_usable(folder, config, resume)
        checkpoint = _read_checkpoint(folder / CHECKPOINT_FILE)
        for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        if not (folder / CONFIG_FILE).exists() or stored_config(folder).steps != config.steps:
            write_atomically(folder / CONFIG_FILE, as_yaml(config.resolved()))
        if not (folder / INFO_FILE).exists():
            versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
            info = {"format": RUN_FORMAT, "seed": config.seed, "versions": versions}
            write_atomically(folder / INFO_FILE, json.dumps(info, indent=2) + "\n")
        yield checkpoint


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Replace the checkpoint."""
    header = {"format": RUN_FORMAT, "steps": checkpoint.steps, "metrics": checkpoint.rows}
    tensor_file.write(folder / CHECKPOINT_FILE, header, checkpoint.state)


def write_metrics(folder: Path, rows: list[Row]) -> None:
    """Replace the table of metrics."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / METRICS_FILE, text.getvalue())


def read_metrics(folder: Path) -> list[Row]:
    """The rows of metrics so far."""
    path = folder / METRICS_FILE
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [{key: float(cell) for key, cell in row.items() if cell} for row in csv.DictReader(file)]
        if not all("steps" in row for row in rows if row):
            raise ValueError
    except FileNotFoundError:
        return []
    except OSError as error:
        raise WarError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, csv.Error):
        raise WarError(
            f"{path} is not the table of numbers that training wrote. Write it anew with `war train "
            f"{folder / CONFIG_FILE} --out {folder} --resume`."
        ) from None
    return [row for row in rows if row]


def is_finished(folder: Path, config: Config) -> bool:
    """Whether the run in `folder` has spent the budget of `config` and saved its agent."""
    rows = read_metrics(folder)
    return bool(rows) and rows[-1]["steps"] >= config.steps and (folder / AGENT_FILE).is_file()


def flat(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values of a config's sections, by dotted key."""
    values: dict[str, Any] = {}
    for key, value in data.items():
        values |= flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return values


def _read_checkpoint(path: Path) -> Checkpoint | None:
    if not path.exists():
        return None
    try:
        header, state, _ = tensor_file.read(path, RUN_FORMAT)
        return Checkpoint(header["steps"], state, header["metrics"])
    except (tensor_file.DamagedError, KeyError) as error:
        raise WarError(
            f"The checkpoint {path} is damaged: {error}. Restore it, or move it away to start afresh."
        ) from None


def _check_unchanged(folder: Path, config: Config) -> None:
    stored = stored_config(folder)
    old, new = flat(stored.resolved()), flat(config.resolved())
    if "opponents" in config.resolved() and stored.opponents == config.opponents:
        # Each game draws its opponents by their places in the list.
        old["the order of opponents"] = list(stored.opponents)
        new["the order of opponents"] = list(config.opponents)
    if config.learner != "nash-value" and new["steps"] > old["steps"]:
        old["steps"] = new["steps"]
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    if changed:
        lines = "".join(f"\n  {key}: {old.get(key)} -> {new.get(key)}" for key in changed)
        raise WarError(
            f"The config differs from the one that {folder} was started with:{lines}\n"
            f"Only PPO's steps may grow. Resume with {folder / CONFIG_FILE}, or give --out a new folder."
        )
