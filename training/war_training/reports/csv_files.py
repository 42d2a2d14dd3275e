"""A report's numbers as CSV, in which no text can become a spreadsheet's formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from war_agents.evaluation.figures import Opening
from war_training.reports.cross_play import CrossPlay
from war_training.reports.curves import Curves
from war_training.reports.runs import Group

Cells = Sequence[object]
COLUMNS = {
    "runs.csv": ("game", "setting", "run", "seed", "finished", "steps", "metric", "value"),
    "curves.csv": ("game", "setting", "metric", "steps", "seeds", "mean", "low", "high"),
    "cross-play.csv": ("game", "agent", "opponent", "score", "low", "high", "level"),
    "ranking.csv": ("game", "agent", "rating", "weight", "low", "high"),
    "openings.csv": ("game", "agent", "seed", "prize", "bid", "probability"),
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# A spreadsheet that splits at semicolons or tabs would start a new cell after one.
_SEPARATORS = str.maketrans({";": ",", "\t": " ", "\r": " ", "\n": " "})


def as_csv(name: str, rows: Iterable[Cells]) -> bytes:
    """The file `name`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS[name])
    for row in rows:
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode(errors="replace")


def run_rows(group: Group) -> Iterator[Cells]:
    """Each run's last metrics."""
    for run in group.runs:
        last = run.rows[-1]
        for metric, value in last.items():
            if metric != "steps":
                yield group.name, str(run.folder), run.config.seed, run.finished, int(last["steps"]), metric, value


def curve_rows(group: Curves) -> Iterator[Cells]:
    """Every point of a setting's curves."""
    for metric, points in group.curves.items():
        for point in points:
            low, high = point.interval or (None, None)
            yield group.name, metric, point.steps, point.seeds, point.mean, low, high


def cross_play_rows(cross_play: CrossPlay) -> Iterator[Cells]:
    """Every cell of the cross-play table."""
    for row, column in permutations(range(len(cross_play.names)), 2):
        score = float(cross_play.scores[row, column])
        low, high = cross_play.interval(row, column)
        is_level = bool(cross_play.is_level[row, column])
        yield cross_play.names[row], cross_play.names[column], score, low, high, is_level


def ranking_rows(cross_play: CrossPlay) -> Iterator[Cells]:
    """Every agent's rating, best first."""
    for entry in cross_play.ranking:
        low, high = entry["interval"]
        yield entry["agent"], entry["rating"], entry["weight"], low, high


def opening_rows(agent: str, seed: int | None, opening: Opening) -> Iterator[Cells]:
    """The probability of each first bid, for each first prize."""
    for prize, mix in opening.items():
        for bid, probability in enumerate(mix, start=1):
            yield agent, seed, prize, bid, probability


def _inert(text: str) -> str:
    """`text` as a cell that a spreadsheet shows, and doesn't compute."""
    text = text.translate(_SEPARATORS)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
