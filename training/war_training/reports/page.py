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
from war_training.config.text import as_yaml
from war_training.reports import csv_files, drawing
from war_training.reports.cross_play import CrossPlay, perfect_opening, played_out
from war_training.reports.runs import Group, find_groups
from war_training.runs import run_folder

REPORT_FORMAT = 1
PAGE_FILE, LIST_FILE = "index.html", "report.json"
_MOST_SETTINGS_DRAWN = 12
_MANY_AGENTS = 200
PathLike = str | os.PathLike[str]


def report(
    folders: PathLike | Sequence[PathLike], out: PathLike = "report", *, games: int = 2_000, seed: int = 0
) -> dict[str, Any]:
    """Write one self-contained HTML page on some runs, with its figures as PNG and PDF and its numbers as CSV.

    Args:
        folders: Runs, sweeps, or folders of them. Runs that differ only in their seeds make one setting.
        out: A new folder, or that of an earlier report, which is replaced.
        games: The games at each table of the cross-play; 0 leaves it out.
        seed: Decides those games.

    Returns:
        `page` and `files` (paths), the numbers of `runs` and `settings`, and `notes` on what was left out.
    """
    games, seed = whole_number("games", games, 0, MAX_GAMES), checked_seed(seed)
    folder, contents = Path(out).expanduser(), _Contents()
    earlier = _earlier_files(folder)
    roots = [folders] if isinstance(folders, str | os.PathLike) else folders
    groups = find_groups((Path(root).expanduser() for root in roots), contents.notes)
    by_game: dict[Spec, list[Group]] = defaultdict(list)
    for group in groups:
        by_game[group.runs[0].config.game.spec].append(group)
    with run_folder.locked(folder, "writing a report"), progress.waiting("making the report"):
        for spec, own in by_game.items():
            contents.add_game(spec, _best_first(own), games, seed)
        counts = {"runs": sum(len(group.runs) for group in groups), "settings": len(groups)}
        files = contents.files(counts | {"games": games, "seed": seed})
        _replace(folder, files, earlier)
    paths = {"page": str(folder / PAGE_FILE), "files": [str(folder / name) for name in files]}
    return paths | counts | {"notes": contents.notes}


class _Contents:
    """The sections, figures and tables so far."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._sections: list[dict[str, Any]] = []
        self._figures: dict[str, bytes] = {}
        self._rows: dict[str, list[csv_files.Cells]] = defaultdict(list)

    def add_game(self, spec: Spec, groups: list[Group], games: int, seed: int) -> None:
        keys = {group.name: group.runs[0].config.resolved().items() for group in groups}
        configs = {name: as_yaml({key: value for key, value in own if key != "seed"}) for name, own in keys.items()}
        self._sections.append({"game": str(spec), "groups": groups, "configs": configs, "images": {}, "ranking": []})
        for group in groups:
            self._add_rows("runs.csv", csv_files.run_rows(group))
            self._add_rows("curves.csv", csv_files.curve_rows(group))
        drawn = groups[:_MOST_SETTINGS_DRAWN]
        if len(drawn) < len(groups):
            self.notes.append(f"The figures show the best {len(drawn)} settings. The CSV files have every curve.")
        self._figure("learning", lambda: drawing.learning(drawn))
        if any("exploitability" in group.curves for group in drawn):
            of_random = exact_exploitability(HEURISTICS["random"], spec, Cost.SECONDS)
            self._figure("exploitability", lambda: drawing.exploitability(drawn, of_random))
        if finished := [group for group in groups if group.finished]:
            if games:
                self._add_cross_play(played_out(finished[: len(drawn)], spec, games, seed, self.notes), spec)
            self._add_openings(finished, spec)

    def files(self, facts: dict[str, int]) -> dict[str, bytes]:
        pages = Environment(
            loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        page = pages.get_template("page.html").render(
            sections=self._sections, notes=self.notes, version=war_env.__version__, **facts
        )
        numbers = {name: csv_files.as_csv(name, rows) for name, rows in self._rows.items()}
        return self._figures | numbers | {PAGE_FILE: page.encode(errors="replace")}

    def _add_cross_play(self, cross_play: CrossPlay, spec: Spec) -> None:
        self._sections[-1]["ranking"] = cross_play.ranking
        self._figure("cross-play", lambda: drawing.heat_map(cross_play, spec.players))
        self._add_rows(
            "ranking.csv", ((e["agent"], e["rating"], e["weight"], *e["interval"]) for e in cross_play.ranking)
        )
        self._add_rows("cross-play.csv", csv_files.cross_play_rows(cross_play))

    def _add_openings(self, groups: list[Group], spec: Spec) -> None:
        most = drawing.most_openings(len(openings(spec)))
        drawn: dict[str, Opening] = {}
        if perfect := perfect_opening(spec, self.notes):
            drawn["equilibrium"] = perfect
            self._opening_rows("equilibrium", None, perfect)
        # Every setting gets its first seed drawn before any gets its second.
        in_turn = [run for runs in zip_longest(*(group.finished for group in groups)) for run in runs if run]
        chosen = {run.folder for run in in_turn[: most - len(drawn)]}
        if len(chosen) < len(in_turn):
            self.notes.append(f"{len(chosen)} of {len(in_turn):,} agents' openings are drawn. openings.csv has all.")
        if len(in_turn) > _MANY_AGENTS:
            progress.note(f"Working out the openings of {len(in_turn):,} agents.")
        for group in groups:
            for run in group.finished:
                opening = opening_of(run.agent(), spec)
                self._opening_rows(group.name, run.config.seed, opening)
                if run.folder in chosen:
                    drawn[f"{group.name}, seed {run.config.seed}"] = opening
        self._figure("openings", lambda: drawing.openings(drawn))

    def _opening_rows(self, name: str, seed: int | None, opening: Opening) -> None:
        for prize, mix in opening.items():
            self._add_rows("openings.csv", ((name, seed, prize, *bid) for bid in enumerate(mix, start=1)))

    def _add_rows(self, name: str, rows: Iterable[csv_files.Cells]) -> None:
        self._rows[name] += [(self._sections[-1]["game"], *row) for row in rows]

    def _figure(self, name: str, draw: Callable[[], Figure]) -> None:
        images, number = drawing.as_files(draw), len(self._sections)
        self._figures |= {f"{name}{f'-{number}' * (number > 1)}.{kind}": image for kind, image in images.items()}
        self._sections[-1]["images"][name] = base64.b64encode(images["png"]).decode()


def _best_first(groups: list[Group]) -> list[Group]:
    """By exploitability; and after those that have it, by the score against `random`."""

    def badness(group: Group) -> tuple[float, float]:
        exact, score = group.last("exploitability"), group.last("score_vs_random")
        return exact.mean if exact else math.inf, -score.mean if score else 0.0

    return sorted(groups, key=badness)


def _earlier_files(folder: Path) -> list[str]:
    """The files of the report that `folder` holds. A folder that holds something else is refused."""
    names, listed = run_folder.names_in(folder), read_json(folder / LIST_FILE, REPORT_FORMAT).get("files")
    if isinstance(listed, list):
        return [name for name in names if name in listed]
    if names:
        raise WarError(f"{folder} is not empty, and holds no report. Give --out a new folder.")
    return []


def _replace(folder: Path, files: dict[str, bytes], earlier: list[str]) -> None:
    def list_files(names: Iterable[str]) -> None:
        write_atomically(folder / LIST_FILE, json.dumps({"format": REPORT_FORMAT, "files": sorted(names)}) + "\n")

    if foreign := sorted(set(run_folder.names_in(folder)) & set(files) - set(earlier)):
        raise WarError(f"{folder / foreign[0]} is not from the earlier report. Move it, or give --out a new folder.")
    # The list goes first, so that a report that was cut short is still known as one.
    list_files({*files, *earlier})
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in set(earlier) - set(files):
        (folder / name).unlink(missing_ok=True)
    list_files(files)
