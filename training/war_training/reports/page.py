"""Putting a report together, and writing its folder."""

import base64
import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

import war_env
from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.figures import Opening
from war_agents.solvers.best_response import exact_exploitability
from war_agents.solvers.costs import Cost
from war_agents.solvers.nash import opening_of
from war_env import Spec
from war_env._util import progress
from war_env._util.errors import WarError, whole_number
from war_env._util.files import read_json, write_atomically
from war_env._util.limits import MAX_GAMES
from war_env._util.rng import checked_seed
from war_env.bidding.positions import openings
from war_training.learners.base import Learner
from war_training.reports import csv_files, drawing
from war_training.reports.cross_play import CrossPlay, perfect_opening, played_out
from war_training.reports.curve_files import read_curves
from war_training.reports.curves import Curves
from war_training.reports.runs import Group, Run, find_groups
from war_training.runs import run_folder

REPORT_FORMAT = 1
PAGE_FILE = "index.html"
LIST_FILE = "report.json"
_MOST_SETTINGS_DRAWN = 12
_MANY_AGENTS = 200
PathLike = str | os.PathLike[str]


def report(
    folders: PathLike | Sequence[PathLike], out: PathLike = "report", *, games: int = 2_000, seed: int = 0
) -> dict[str, Any]:
    """Write one self-contained HTML page on some runs, with its figures as PNG and PDF and its numbers as CSV.

    Args:
        folders: Runs, sweeps, or folders of them. Runs that differ only in their seeds make one setting. A CSV file
            with the columns `name`, `seed`, `steps` and `exploitability` adds its curves to those of the runs.
        out: A new folder, or that of an earlier report, which is replaced.
        games: The games at each table of the cross-play; 0 leaves it out.
        seed: Decides those games.

    Returns:
        `page` and `files` (paths), the numbers of `runs` and `settings`, and `notes` on what was left out.
    """
    games = whole_number("games", games, 0, MAX_GAMES)
    seed = checked_seed(seed)
    folder = Path(out).expanduser()
    earlier = _earlier_files(folder)

    contents = _Contents()
    given = [folders] if isinstance(folders, str | os.PathLike) else folders
    by_game = _settings_by_game([Path(path).expanduser() for path in given], folder, contents.notes)
    settings = [setting for of_game in by_game.values() for setting in of_game]
    counts = {"runs": sum(len(setting.by_seed) for setting in settings), "settings": len(settings)}

    with run_folder.locked(folder, "writing a report"), progress.waiting("making the report"):
        for spec, of_game in by_game.items():
            contents.add_game(spec, _best_first(of_game), games, seed)
        files = contents.files(counts | {"games": games, "seed": seed})
        _replace(folder, files, earlier)

    paths = [str(folder / name) for name in files]
    return {"page": str(folder / PAGE_FILE), "files": paths, **counts, "notes": contents.notes}


def _settings_by_game(paths: list[Path], out: Path, notes: list[str]) -> dict[Spec | None, list[Curves]]:
    """The settings of the runs in some folders, and beside them those of any CSV files."""
    files = {path.resolve(): path for path in paths if os.path.isfile(path)}
    folders = [path for path in paths if not os.path.isfile(path)]
    by_game: dict[Spec | None, list[Curves]] = defaultdict(list)
    if folders or not files:
        for group in find_groups(folders, notes):
            by_game[group.spec].append(group)

    spec = next(iter(by_game), None)
    for real_path, file in files.items():
        if len(by_game) > 1:
            raise WarError(f"{file} doesn't say which game it is of, and these runs are of several. Name one game's.")
        if real_path.parent == out.resolve():
            raise WarError(f"{file} lies in the report's folder, which is replaced. Give --out another folder.")
        names = {setting.name for setting in by_game[spec]}
        for setting in read_curves(file, spec, Learner.step_unit if spec else "steps", notes):
            if setting.name in names:
                setting.name += f" ({file})"
            by_game[spec].append(setting)
    return by_game


class _Contents:
    """The sections, figures and tables so far."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._sections: list[dict[str, Any]] = []
        self._figures: dict[str, bytes] = {}
        self._rows: dict[str, list[csv_files.Cells]] = defaultdict(list)

    def add_game(self, spec: Spec | None, settings: list[Curves], games: int, seed: int) -> None:
        """Add the section on one game, whose `settings` come best first. CSV files alone name no game."""
        self._sections.append({"game": str(spec or "Curves"), "settings": settings, "images": {}, "ranking": []})
        groups = [setting for setting in settings if isinstance(setting, Group)]
        for group in groups:
            self._add_rows("runs.csv", csv_files.run_rows(group))
        for setting in settings:
            self._add_rows("curves.csv", csv_files.curve_rows(setting))

        drawn = settings[:_MOST_SETTINGS_DRAWN]
        if len(drawn) < len(settings):
            self.notes.append(f"The figures show the best {len(drawn)} settings. The CSV files have every curve.")
        if groups:
            self._add_figure("learning", lambda: drawing.learning(drawn))
        if any("exploitability" in setting.curves for setting in drawn):
            of_random = exact_exploitability(HEURISTICS["random"], spec, Cost.SECONDS) if spec else None
            self._add_figure("exploitability", lambda: drawing.exploitability(drawn, of_random))

        finished = [group for group in groups if group.finished]
        if spec and finished:
            if games:
                cross_play = played_out(finished[:_MOST_SETTINGS_DRAWN], spec, games, seed, self.notes)
                self._add_cross_play(cross_play, spec)
            self._add_openings(finished, spec)

    def files(self, facts: dict[str, int]) -> dict[str, bytes]:
        """The report's files, by name. `facts` are the numbers that the page states about itself."""
        templates = Environment(
            loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        page = templates.get_template("page.html").render(
            sections=self._sections, notes=self.notes, version=war_env.__version__, **facts
        )
        tables = {name: csv_files.as_csv(name, rows) for name, rows in self._rows.items()}
        return {**self._figures, **tables, PAGE_FILE: page.encode(errors="replace")}

    def _add_cross_play(self, cross_play: CrossPlay, spec: Spec) -> None:
        self._sections[-1]["ranking"] = cross_play.ranking
        self._add_figure("cross-play", lambda: drawing.heat_map(cross_play, spec.players))
        self._add_rows("ranking.csv", csv_files.ranking_rows(cross_play))
        self._add_rows("cross-play.csv", csv_files.cross_play_rows(cross_play))

    def _add_openings(self, groups: list[Group], spec: Spec) -> None:
        drawn: dict[str, Opening] = {}
        if perfect := perfect_opening(spec, self.notes):
            drawn["equilibrium"] = perfect
            self._add_rows("openings.csv", csv_files.opening_rows("equilibrium", None, perfect))

        runs = _seed_by_seed(groups)
        room = drawing.most_openings(len(openings(spec))) - len(drawn)
        chosen = {run.folder for run in runs[:room]}
        if len(chosen) < len(runs):
            self.notes.append(f"{len(chosen)} of {len(runs):,} agents' openings are drawn. openings.csv has all.")
        if len(runs) > _MANY_AGENTS:
            progress.note(f"Working out the openings of {len(runs):,} agents.")

        for group in groups:
            for run in group.finished:
                opening = opening_of(run.agent(), spec)
                self._add_rows("openings.csv", csv_files.opening_rows(group.name, run.config.seed, opening))
                if run.folder in chosen:
                    drawn[f"{group.name}, seed {run.config.seed}"] = opening
        self._add_figure("openings", lambda: drawing.openings(drawn))

    def _add_rows(self, name: str, rows: Iterable[csv_files.Cells]) -> None:
        game = self._sections[-1]["game"]
        self._rows[name] += [(game, *row) for row in rows]

    def _add_figure(self, name: str, draw: Callable[[], Figure]) -> None:
        images = drawing.as_files(draw)
        section_number = len(self._sections)
        stem = name if section_number == 1 else f"{name}-{section_number}"
        for suffix, image in images.items():
            self._figures[f"{stem}.{suffix}"] = image
        self._sections[-1]["images"][name] = base64.b64encode(images["png"]).decode()


def _seed_by_seed(groups: list[Group]) -> list[Run]:
    """The finished runs: every setting's first seed, then every setting's second, and so on."""
    turns = zip_longest(*(group.finished for group in groups))
    return [run for turn in turns for run in turn if run]


def _best_first(settings: list[Curves]) -> list[Curves]:
    """By exploitability; and after those that have it, by the score against `random`."""

    def sort_key(setting: Curves) -> tuple[float, float]:
        exploitability = setting.last("exploitability")
        score = setting.last("score_vs_random")
        return (exploitability.mean if exploitability else math.inf), (-score.mean if score else 0.0)

    return sorted(settings, key=sort_key)


def _earlier_files(folder: Path) -> list[str]:
    """The files of the report that `folder` holds. A folder that holds something else is refused."""
    names = run_folder.names_in(folder)
    listed = read_json(folder / LIST_FILE, REPORT_FORMAT).get("files")
    if isinstance(listed, list):
        return [name for name in names if name in listed]
    if names:
        raise WarError(f"{folder} is not empty, and holds no report. Give --out a new folder.")
    return []


def _replace(folder: Path, files: dict[str, bytes], earlier: list[str]) -> None:
    """Write `files` into `folder`, and remove what is left of the `earlier` report."""

    def list_files(names: Iterable[str]) -> None:
        write_atomically(folder / LIST_FILE, json.dumps({"format": REPORT_FORMAT, "files": sorted(names)}) + "\n")

    new_names = set(files) - set(earlier)
    if foreign := sorted(new_names.intersection(run_folder.names_in(folder))):
        raise WarError(f"{folder / foreign[0]} is not from the earlier report. Move it, or give --out a new folder.")

    # The list goes first, so that a report that was cut short is still known as one.
    list_files({*files, *earlier})
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in set(earlier) - set(files):
        (folder / name).unlink(missing_ok=True)
    list_files(files)
