"""A sweep from start to end: its folder, its runs and its results."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from war_env._util import progress
from war_env._util.errors import WarError, whole_number
from war_env._util.files import InUseError, read_json, write_atomically
from war_env._util.limits import MAX_THREADS
from war_training.config.model import Config
from war_training.runs import run_folder
from war_training.runs.metrics import mean_and_interval, range_of
from war_training.sweeps.cluster import ClusterPool
from war_training.sweeps.jobs import Job, Measured
from war_training.sweeps.local import LocalPool
from war_training.sweeps.plan import Plan, Setting, SweepLike
from war_training.sweeps.schema import SWEEP_FORMAT

SWEEP_FILE = "sweep.json"
_Pool = LocalPool | ClusterPool | None  # none, in a dry run


def sweep(
    config: SweepLike,
    out: str | os.PathLike[str],
    *,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Train every setting of a grid or a search with every seed. A second call does only what is missing.

    Args:
        config: A sweep's YAML file, a shipped sweep's name, or a mapping of the same keys.
        out: The sweep's folder. Each run goes into `out/SETTING/seed-N`.
        overrides: Values for every run by dotted key, such as `{"steps": 100_000}`.
        seed: Replaces the sweep's own `seed`.
        workers: How many local processes train at once. By default, as many as the cores hold.
        scheduler: The address of a Dask scheduler, whose workers then do the training.
        dry_run: Only check the config and list the runs; for a search, up to the first batch that is missing.

    Returns:
        `sweep` (the folder); `runs`, each with its `run` folder, `setting`, `seed`, `status` (`"done"`,
        `"failed"` or `"missing"`), `error`, the measure's `value` and whether that is `exact`; `settings`,
        each with its `name`, `values`, the number of runs `done`, and their mean `value` with its 95%
        `interval`; `measure` (its name, or None); `best`, the name of the setting with the best mean;
        `level_with_best`, those of the others that can't be told apart from it, because their intervals overlap, one
        seed gives none, or the gap is within the games' noise; and the number of runs `failed`.
    """
    if workers is not None and scheduler:
        raise WarError("--workers counts local processes. With --scheduler, leave it out.")
    workers = None if workers is None else whole_number("workers", workers, 1, MAX_THREADS)
    state = _State(Plan(config, overrides or {}, seed), Path(out).expanduser())
    state.run(None)  # Mistakes are refused before anything is written.
    if not dry_run:
        if not scheduler and state.devices - {"cpu"}:  # A cluster's workers may have what this machine lacks.
            from war_training.nn.torch_state import require_device

            for device in sorted(state.devices):
                require_device(device)
        pool = ClusterPool(scheduler) if scheduler else LocalPool(workers)
        with closing(pool), run_folder.locked(state.folder, "sweeping"):
            state.run(pool)
            state.save()
    return {"sweep": str(state.folder), **state.results(state.folder)}


def _overlap(one: Mapping[str, Any], other: Mapping[str, Any], noise: float) -> bool:
    """Every seed is measured on the same deals, so the seeds' intervals leave the games' `noise` out."""
    lows, highs = zip(*(each["interval"] or (-math.inf, math.inf) for each in (one, other)), strict=True)
    return bool(max(lows) <= min(highs) or abs(one["value"] - other["value"]) < noise)


class _State:
    """What is known of a sweep's settings and runs."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder = plan, folder
        self.grid = [] if plan.sweep.search else plan.grid()
        self.settings: dict[str, Setting] = {}
        self.errors: dict[str, str] = {}  # by the job's folder
        self.done: dict[str, Measured | None] = {}  # likewise, each with its measure
        self.devices: set[str] = set()  # of the runs that were found missing
        self.search: dict[str, Any] | None = None
        self.measure: dict[str, Any] | None = None
        if measure := plan.sweep.measure:
            self.measure = measure.model_dump(exclude_none=True) | {"against": plan.against, "seed": plan.sweep.seed}

    def run(self, pool: _Pool) -> None:
        self.search, self.settings = self._stored().get("search"), {}
        if self.plan.sweep.search:
            self._search(self.plan.sweep.search.trials, self.plan.sweep.search.batch, pool)
        else:
            self._finish(self.grid, pool)

    def save(self) -> None:
        stored = {"format": SWEEP_FORMAT, **self.results(Path()), "search": self.search}
        try:
            write_atomically(self.folder / SWEEP_FILE, json.dumps(stored, indent=2) + "\n")
        except InUseError as error:
            progress.note(f"The runs are saved, but their summary is out of date. {error}")

    def results(self, root: Path) -> dict[str, Any]:
        runs: list[dict[str, Any]] = []
        settings: list[dict[str, Any]] = []
        for setting in self.settings.values():
            own = [self._outcome(setting, job, root) for job in self._jobs(setting)]
            values = [run["value"] for run in own if run["value"] is not None]
            mean = interval = None
            if values and self.measure:
                mean, interval = mean_and_interval(values, *range_of(self.measure["name"], setting.config.game.spec))
            done = sum(run["status"] == "done" for run in own)
            settings.append(
                {"name": setting.name, "values": setting.values, "done": done, "value": mean, "interval": interval}
            )
            runs += own
        name = self.measure["name"] if self.measure else None
        whole = [s for s in settings if s["value"] is not None and s["done"] == len(self.plan.sweep.seeds)]
        best = (max if name == "score" else min)(whole, key=lambda s: s["value"]) if whole else None
        is_sampled = any(run["exact"] is False for run in runs)
        noise = math.sqrt(2 / self.measure["games"]) if self.measure and is_sampled else 0.0
        level = [each["name"] for each in whole if best and each is not best and _overlap(each, best, noise)]
        counted = {"failed": sum(run["status"] == "failed" for run in runs), "settings": settings, "runs": runs}
        return {"measure": name, "best": best and best["name"], "level_with_best": level} | counted

    def _outcome(self, setting: Setting, job: Job, root: Path) -> dict[str, Any]:
        if job.folder not in self.done and job.is_done():
            self.done[job.folder] = job.measured()
        done, error = job.folder in self.done, self.errors.get(job.folder)
        value, exact, _ = self.done.get(job.folder) or (None, None, None)
        return {
            "run": (root / setting.name / Path(job.folder).name).as_posix(),
            "setting": setting.name,
            "seed": job.config["seed"],
            "status": "done" if done else "failed" if error else "missing",
            "error": None if done else error,
            "value": value,
            "exact": exact,
        }

    def _jobs(self, setting: Setting) -> list[Job]:
        folder, config = self.folder.absolute() / setting.name, setting.config.resolved()
        return [Job(str(folder / f"seed-{s}"), config | {"seed": s}, self.measure) for s in self.plan.sweep.seeds]

    def _finish(self, settings: Sequence[Setting], pool: _Pool) -> bool:
        """Do the missing runs of `settings`. Returns whether there were any."""
        new = {setting.name: setting for setting in settings if setting.name not in self.settings}
        self.settings |= new
        jobs = [job for setting in new.values() for job in self._jobs(setting)]
        for job in jobs:
            try:
                run_folder.check_usable(Path(job.folder), Config.model_validate(job.config), resume=True)
            except WarError as refusal:
                raise WarError(f"{refusal} To train that run afresh, move its folder away.") from None
        missing = [job for job in jobs if not job.is_done()]
        self.devices |= {job.config["device"] for job in missing}
        if pool and missing:
            self.save()
            progress.note(f"Runs to do: {len(missing):,}. Done before: {len(jobs) - len(missing):,}.")
            for count, (job, error) in enumerate(pool.run(missing), start=1):
                name = Path(job.folder).relative_to(self.folder.absolute())
                news = f"failed: {error}" if error else "done"
                if error:
                    self.errors[job.folder] = error
                elif self.measure and (measured := job.measured()):
                    news = f"{self.measure['name']} {measured.value:.4f}"
                progress.note(f"[{count}/{len(missing)}] {name}: {news}")
        return bool(missing)

    def _search(self, count: int, batch: int, pool: _Pool) -> None:
        from war_training.sweeps.search import Searcher

        searcher = Searcher(self.plan)
        self.search = self.search or {"space": searcher.space, "trials": []}
        if self.search["space"] != searcher.space:
            raise WarError(
                f"{self.folder} holds a search over another space, {self.search['space']}. Restore that, "
                "or give --out a new folder."
            )
        trials = self.search["trials"]
        for start in range(0, count, batch):
            settings: dict[int, Setting] = {}
            numbers = range(start, min(start + batch, count))
            for number in numbers:
                known = trials[number] if number < len(trials) else None
                trials[number : number + 1] = [searcher.ask(number, known)]
                try:
                    settings[number] = searcher.setting(trials[number])
                except WarError as error:
                    if pool:
                        progress.note(f"Trial {number + 1} is skipped, as its values don't go together: {error}")
            if pool and len(numbers) < count:
                progress.note(f"Trials {start + 1} to {numbers.stop} of {count}.")
            if self._finish(list(settings.values()), pool) and not pool:
                return
            searcher.tell([self._mean(settings[number]) if number in settings else None for number in numbers])

    def _mean(self, setting: Setting) -> float | None:
        measures = [job.measured() for job in self._jobs(setting)]
        return fmean(each.value for each in measures if each) if all(measures) else None

    def _stored(self) -> dict[str, Any]:
        path, names = self.folder / SWEEP_FILE, run_folder.names_in(self.folder)
        if not names:
            return {}
        if SWEEP_FILE not in names:
            raise WarError(f"{self.folder} is not empty, and holds no sweep. Give --out a new folder.")
        if not (stored := read_json(path, SWEEP_FORMAT)):
            raise WarError(f'{path} is damaged. Replace its text with {{"format": 1}}; the runs are kept.')
        return stored
