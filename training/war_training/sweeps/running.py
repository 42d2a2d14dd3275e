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
from war_training.sweeps.schema import SWEEP_FORMAT, Search

SWEEP_FILE = "sweep.json"
_Pool = LocalPool | ClusterPool | None  # none, in a dry run
_Summary = dict[str, Any]  # of a run or a setting, as `sweep` returns it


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
    if workers is not None:
        workers = whole_number("workers", workers, 1, MAX_THREADS)

    state = _State(Plan(config, overrides or {}, seed), Path(out).expanduser())
    state.run(None)  # Mistakes are refused before anything is written.
    if not dry_run:
        if not scheduler:  # A cluster's workers may have what this machine lacks.
            _require_devices(state.devices)
        pool = ClusterPool(scheduler) if scheduler else LocalPool(workers)
        with closing(pool), run_folder.locked(state.folder, "sweeping"):
            state.run(pool)
            state.save()
    return {"sweep": str(state.folder), **state.results(state.folder)}


def _require_devices(devices: set[str]) -> None:
    if devices - {"cpu"}:  # Otherwise this process needs no torch.
        from war_training.nn.torch_state import require_device

        for device in sorted(devices):
            require_device(device)


def _are_level(one: _Summary, other: _Summary, noise: float) -> bool:
    """Whether two settings can't be told apart.

    Every seed is measured on the same deals, so the seeds' intervals leave the games' `noise` out.
    """
    if not (one["interval"] and other["interval"]):
        return True
    low, high = one["interval"]
    other_low, other_high = other["interval"]
    intervals_overlap = max(low, other_low) <= min(high, other_high)
    return bool(intervals_overlap or abs(one["value"] - other["value"]) < noise)


class _State:
    """What is known of a sweep's settings and runs."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self.folder = folder
        self.grid = [] if plan.sweep.search else plan.grid()
        self.settings: dict[str, Setting] = {}
        self.errors: dict[str, str] = {}  # by the job's folder
        self.done: dict[str, Measured | None] = {}  # likewise, each with its measure
        self.devices: set[str] = set()  # of the runs that were found missing
        self.search: dict[str, Any] | None = None  # its `space` and the `trials` so far, as they are stored
        self.measure: dict[str, Any] | None = None
        if measure := plan.sweep.measure:
            self.measure = measure.model_dump(exclude_none=True) | {"against": plan.against, "seed": plan.sweep.seed}

    def run(self, pool: _Pool) -> None:
        """Do the missing runs. Without a pool, only find them, and check their folders."""
        self.search = self._stored().get("search")
        self.settings = {}
        if search := self.plan.sweep.search:
            self._search(search, pool)
        else:
            self._finish(self.grid, pool)

    def save(self) -> None:
        stored = {"format": SWEEP_FORMAT, **self.results(Path()), "search": self.search}
        try:
            write_atomically(self.folder / SWEEP_FILE, json.dumps(stored, indent=2) + "\n")
        except InUseError as error:
            progress.note(f"The runs are saved, but their summary is out of date. {error}")

    def results(self, root: Path) -> dict[str, Any]:
        """What `sweep` returns, with the runs' folders under `root`."""
        runs: list[_Summary] = []
        settings: list[_Summary] = []
        for setting in self.settings.values():
            its_runs = [self._run_summary(setting, job, root) for job in self._jobs(setting)]
            settings.append(self._setting_summary(setting, its_runs))
            runs += its_runs

        best, level_with_best = self._best(settings, runs)
        return {
            "measure": self.measure["name"] if self.measure else None,
            "best": best,
            "level_with_best": level_with_best,
            "failed": sum(run["status"] == "failed" for run in runs),
            "settings": settings,
            "runs": runs,
        }

    def _run_summary(self, setting: Setting, job: Job, root: Path) -> _Summary:
        if job.folder not in self.done and job.is_done():
            self.done[job.folder] = job.measured()

        if job.folder in self.done:
            error = None
            status = "done"
        else:
            error = self.errors.get(job.folder)
            status = "failed" if error else "missing"
        measured = self.done.get(job.folder)
        return {
            "run": (root / setting.name / Path(job.folder).name).as_posix(),
            "setting": setting.name,
            "seed": job.config["seed"],
            "status": status,
            "error": error,
            "value": measured.value if measured else None,
            "exact": measured.exact if measured else None,
            "invalid_replies": measured.invalid_replies if measured else None,
        }

    def _setting_summary(self, setting: Setting, runs: Sequence[_Summary]) -> _Summary:
        values = [run["value"] for run in runs if run["value"] is not None]
        mean = interval = None
        if values and self.measure:
            least, most = range_of(self.measure["name"], setting.config.game.spec)
            mean, interval = mean_and_interval(values, least, most)
        done = sum(run["status"] == "done" for run in runs)
        return {"name": setting.name, "values": setting.values, "done": done, "value": mean, "interval": interval}

    def _best(self, settings: Sequence[_Summary], runs: Sequence[_Summary]) -> tuple[str | None, list[str]]:
        """The name of the best setting whose seeds are all done, and the names of those that are level with it."""
        seeds = len(self.plan.sweep.seeds)
        complete = [setting for setting in settings if setting["value"] is not None and setting["done"] == seeds]
        if not (complete and self.measure):
            return None, []

        best_of = max if self.measure["name"] == "score" else min
        best = best_of(complete, key=lambda setting: setting["value"])
        is_sampled = any(run["exact"] is False for run in runs)
        noise = math.sqrt(2 / self.measure["games"]) if is_sampled else 0.0
        level = [setting["name"] for setting in complete if setting is not best and _are_level(setting, best, noise)]
        return best["name"], level

    def _jobs(self, setting: Setting) -> list[Job]:
        folder = self.folder.absolute() / setting.name
        config = setting.config.resolved()
        seeds = self.plan.sweep.seeds
        measure = self.plan.sweep.measure
        has_its_games = measure is not None and "games" in measure.model_fields_set
        return [
            Job(str(folder / f"seed-{seed}"), config | {"seed": seed}, self.measure, has_its_games) for seed in seeds
        ]

    def _finish(self, settings: Sequence[Setting], pool: _Pool) -> bool:
        """Do the missing runs of `settings`. Returns whether there were any."""
        new_settings = {setting.name: setting for setting in settings if setting.name not in self.settings}
        self.settings |= new_settings
        jobs = [job for setting in new_settings.values() for job in self._jobs(setting)]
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
                if error:
                    self.errors[job.folder] = error
                name = Path(job.folder).relative_to(self.folder.absolute())
                progress.note(f"[{count}/{len(missing)}] {name}: {_outcome(job, error)}")
        return bool(missing)

    def _search(self, search: Search, pool: _Pool) -> None:
        """Propose, run and measure one batch of trials after another. Trials that are stored are proposed again."""
        from war_training.sweeps.search import Searcher

        searcher = Searcher(self.plan)
        self.search = self.search or {"space": searcher.space, "trials": []}
        if self.search["space"] != searcher.space:
            raise WarError(
                f"{self.folder} holds a search over another space, {self.search['space']}. Restore that, "
                "or give --out a new folder."
            )

        trials = self.search["trials"]
        for start in range(0, search.trials, search.batch):
            numbers = range(start, min(start + search.batch, search.trials))
            settings: dict[int, Setting] = {}
            for number in numbers:
                if number < len(trials):
                    trials[number] = searcher.ask(number, trials[number])
                else:
                    trials.append(searcher.ask(number))
                try:
                    settings[number] = searcher.setting(trials[number])
                except WarError as error:
                    if pool:
                        progress.note(f"Trial {number + 1} is skipped, as its values don't go together: {error}")

            if pool and len(numbers) < search.trials:
                progress.note(f"Trials {start + 1} to {numbers.stop} of {search.trials}.")
            had_missing_runs = self._finish(list(settings.values()), pool)
            if had_missing_runs and not pool:
                return  # The next batch depends on their measures.
            searcher.tell([self._mean(settings[number]) if number in settings else None for number in numbers])

    def _mean(self, setting: Setting) -> float | None:
        """The setting's mean measure, if every seed has one."""
        measures = [job.measured() for job in self._jobs(setting)]
        values = [measured.value for measured in measures if measured]
        return fmean(values) if len(values) == len(measures) else None

    def _stored(self) -> dict[str, Any]:
        """What the folder's summary holds. A folder that holds something other than a sweep is refused."""
        names = run_folder.names_in(self.folder)
        if not names:
            return {}
        if SWEEP_FILE not in names:
            raise WarError(f"{self.folder} is not empty, and holds no sweep. Give --out a new folder.")

        path = self.folder / SWEEP_FILE
        stored = read_json(path, SWEEP_FORMAT)
        if not stored:
            raise WarError(f'{path} is damaged. Replace its text with {{"format": 1}}; the runs are kept.')
        return stored


def _outcome(job: Job, error: str | None) -> str:
    """How a job ended, in a few words."""
    if error:
        return f"failed: {error}"
    if not job.measure:
        return "done"
    measured = job.measured()
    if not measured:
        return "done"
    figure = f"{job.measure['name']} {measured.value:.4f}"
    return f"{figure}, with {measured.invalid_replies:,} invalid replies" if measured.invalid_replies else figure
