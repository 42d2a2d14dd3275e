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
from ruamel.yaml import YAML

from war_agents.trained import container
from war_env.arrays import Array
from war_env.errors import WarError
from war_env.files import PARTIAL_SUFFIX, cannot_write, write_atomically
from war_training.config.document import read_document
from war_training.config.loading import validated
from war_training.config.schema import Config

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


def as_yaml(data: Mapping[str, Any]) -> str:
    """`data` as a config file."""
    text, yaml = io.StringIO(), YAML()
    yaml.width = 4096
    yaml.dump(dict(data), text)
    return text.getvalue()


def stored_config(folder: Path) -> Config:
    """The config that the run in `folder` was made with."""
    return validated(Config, read_document(folder / CONFIG_FILE))


def check_usable(folder: Path, config: Config, resume: bool) -> None:
    """Refuse a folder that holds anything but a run of `config` that is to be resumed."""
    if folder.exists() and not folder.is_dir():
        raise WarError(f"{folder} is a file. Give --out a new folder.")
    names = [path.name for path in folder.glob("*")]
    if CONFIG_FILE in names and resume:
        _check_unchanged(folder, config)
    elif CONFIG_FILE in names:
        raise WarError(
            f"{folder} already holds a run. Add --resume to go on with it, or give --out a new folder."
        )
    elif any(name != _LOCK_FILE and not name.endswith(PARTIAL_SUFFIX) for name in names):
        raise WarError(f"{folder} is not empty, and holds no run. Give --out a new folder.")


@contextmanager
def claimed(folder: Path, config: Config, resume: bool) -> Iterator[Checkpoint | None]:
    """Hold `folder` for this process alone, and start it if it is new. Yields the last checkpoint."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / _LOCK_FILE, timeout=0))
        except Timeout:
            raise WarError(
                f"Another process is training in {folder}. Wait for it, or give --out a new folder."
            ) from None
        except OSError as error:
            raise cannot_write(folder, error) from error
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
    container.write(folder / CHECKPOINT_FILE, header, checkpoint.state)


def write_metrics(folder: Path, rows: list[Row]) -> None:
    """Replace the table of metrics."""
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / METRICS_FILE, text.getvalue())


def _read_checkpoint(path: Path) -> Checkpoint | None:
    if not path.exists():
        return None
    try:
        header, state, _ = container.read(path, RUN_FORMAT)
        return Checkpoint(header["steps"], state, header["metrics"])
    except (container.DamagedError, KeyError) as error:
        raise WarError(
            f"The checkpoint {path} is damaged: {error}. Restore it, or move it away to start afresh."
        ) from None


def _flat(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in data.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _check_unchanged(folder: Path, config: Config) -> None:
    old, new = _flat(stored_config(folder).resolved()), _flat(config.resolved())
    if config.learner != "nash-value" and new["steps"] > old["steps"]:
        old["steps"] = new["steps"]
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    if changed:
        lines = "".join(f"\n  {key}: {old.get(key)} -> {new.get(key)}" for key in changed)
        raise WarError(
            f"The config differs from the one that {folder} was started with:{lines}\nOnly PPO's steps may grow. "
            f"Resume with {folder / CONFIG_FILE}, or give --out a new folder."
        )
