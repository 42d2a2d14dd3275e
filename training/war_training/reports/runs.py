"""Finding run folders, and grouping those that differ only in their seeds."""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from war_agents.networks.agent_file import AGENT_FILE, read_agent
from war_agents.stored_agent import StoredAgent
from war_env import WarError
from war_env._util.limits import MAX_REPORT_RUNS
from war_training.config.model import Config
from war_training.runs import run_folder
from war_training.runs.metrics import METRICS_FILE, Row, mean_and_interval, range_of, whole_rows
from war_training.runs.run_folder import CONFIG_FILE, INFO_FILE

CLOCKS = ("steps", "seconds", "cpu_seconds")
_SEED_FOLDER = re.compile(r"seed[-_=]?\d+")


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


class Point(NamedTuple):
    """A metric at one checkpoint, over the seeds that reached it."""

    steps: int
    seeds: int
    mean: float
    interval: list[float] | None


@dataclass
class Group:
    """The runs of one setting, by seed."""

    name: str
    runs: list[Run]

    @property
    def finished(self) -> list[Run]:
        """The runs that have an agent."""
        return [run for run in self.runs if run.finished]

    @cached_property
    def step_unit(self) -> str:
        """What its steps count."""
        return run_folder.step_unit(self.runs[0].folder, self.runs[0].config)

    @cached_property
    def curves(self) -> dict[str, list[Point]]:
        """Each metric's points."""
        values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in (row for run in self.runs for row in run.rows):
            for metric in row.keys() - {"steps"}:
                values[metric][int(row["steps"])].append(row[metric])
        spec = self.runs[0].config.game.spec
        return {
            metric: [
                Point(steps, len(each), *mean_and_interval(each, *range_of(metric, spec)))
                for steps, each in sorted(by_steps.items())
            ]
            for metric, by_steps in sorted(values.items())
        }

    def last(self, metric: str) -> Point | None:
        """The metric's last point, if it was measured."""
        return self.curves[metric][-1] if metric in self.curves else None


def find_groups(roots: Iterable[Path], notes: list[str]) -> list[Group]:
    """The settings of all the runs in or under `roots`. What is left out is said in `notes`."""
    by_setting: dict[str, dict[int, Run]] = defaultdict(dict)
    for folder in _distinct_folders(roots):
        try:
            run = _read(folder, notes)
        except WarError as error:
            notes.append(f"{folder} is left out: {error}")
            continue
        seeds = by_setting[json.dumps(run.config.resolved() | {"seed": None, "device": None})]
        if (first := seeds.setdefault(run.config.seed, run)) is not run:
            kept, dropped = (run, first) if len(run.rows) > len(first.rows) else (first, run)
            seeds[run.config.seed] = kept
            notes.append(f"{dropped.folder} is left out: it repeats {kept.folder}, with the same seed.")
    if not by_setting:
        raise WarError("No run can be reported yet.\n" + "\n".join(notes[:5]))
    groups: dict[str, Group] = {}
    for seeds in by_setting.values():
        runs = [seeds[seed] for seed in sorted(seeds)]
        name = unique = _name_of(runs)
        while unique in groups:
            unique = f"{name} ({runs[0].folder})" if unique == name else f"{unique}'"
        groups[unique] = Group(unique, runs)
    return list(groups.values())


def _distinct_folders(roots: Iterable[Path]) -> list[Path]:
    found: dict[Path, Path] = {}
    for root in roots:
        if not os.path.isdir(root):
            raise WarError(f"There is no folder {root}. Name a run, a sweep, or a folder of them.")
        folder = None
        for folder in _run_folders(root):
            found.setdefault(folder.resolve(), folder)
            if len(found) > MAX_REPORT_RUNS:
                raise WarError(f"A report may cover {MAX_REPORT_RUNS:,} runs at most. Name fewer folders.")
        if folder is None:
            raise WarError(f"{root} holds no runs. Make one with `war train` or `war sweep`.")
    if not found:
        raise WarError("No folder was named. Name a run, a sweep, or a folder of them.")
    return list(found.values())


def _run_folders(root: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(root):
        is_run = CONFIG_FILE in files and (INFO_FILE in files or METRICS_FILE in files)
        inner[:] = [] if is_run else sorted(name for name in inner if not name.startswith("."))
        if is_run:
            yield Path(folder)


def _read(folder: Path, notes: list[str]) -> Run:
    config, rows = run_folder.stored_config(folder), _trusted_rows(folder, notes)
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


def _trusted_rows(folder: Path, notes: list[str]) -> list[Row]:
    """The run's metrics, held against those in its checkpoint, which has a checksum."""
    rows, is_cut = whole_rows(folder)
    saved: list[Row] = []
    with suppress(WarError):
        saved = checkpoint.rows if (checkpoint := run_folder.read_checkpoint(folder)) else []
    by_steps = {row["steps"]: row for row in saved}
    pairs = ((row, by_steps.get(row["steps"], {})) for row in rows)
    if any(not math.isclose(row[key], true[key], rel_tol=1e-4) for row, true in pairs for key in row.keys() & true):
        notes.append(f"{folder / METRICS_FILE} is shown as it stands, but its figures are not its checkpoint's.")
    lost = [row for row in saved if not rows or row["steps"] > rows[-1]["steps"]] if is_cut else []
    if is_cut and not lost:
        notes.append(f"The last line of {folder / METRICS_FILE} is left out: it has no line break, so it may be cut.")
    return rows + lost


def _name_of(runs: list[Run]) -> str:
    folders = [Path(os.path.abspath(run.folder)) for run in runs]  # noqa: PTH100 - this keeps links' own names
    names = [path.parent.name if _SEED_FOLDER.fullmatch(path.name) else path.name for path in folders]
    if len(set(names)) == 1:
        return names[0]
    stems = {re.sub(r"[-_. ]*(seed|s)?[-_=]?\d+$", "", name) for name in names}
    return (len(stems) == 1 and stems.pop()) or f"{names[0]} and {len(names) - 1} more"
