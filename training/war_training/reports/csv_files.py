"""A report's numbers as CSV, in which no text can become a spreadsheet's formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from war_training.reports.cross_play import CrossPlay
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
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode(errors="replace")


def run_rows(group: Group) -> Iterator[Cells]:
    """Each run's last metrics."""
    for run in group.runs:
        last = run.rows[-1]
        start = group.name, str(run.folder), run.config.seed, run.finished, int(last["steps"])
        yield from ((*start, metric, value) for metric, value in last.items() if metric != "steps")


def curve_rows(group: Group) -> Iterator[Cells]:
    """Every point of a setting's curves."""
    for metric, points in group.curves.items():
        for point in points:
            yield group.name, metric, point.steps, point.seeds, point.mean, *(point.interval or (None, None))


def cross_play_rows(cross_play: CrossPlay) -> Iterator[Cells]:
    """Every cell of the cross-play table."""
    for row, column in permutations(range(len(cross_play.names)), 2):
        score, is_level = float(cross_play.scores[row, column]), bool(cross_play.is_level[row, column])
        yield cross_play.names[row], cross_play.names[column], score, *cross_play.interval(row, column), is_level


def _inert(text: str) -> str:
    text = text.translate(_SEPARATORS)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
