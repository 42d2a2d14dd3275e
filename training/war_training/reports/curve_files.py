"""Someone else's learning curves, from a CSV file as a script or a spreadsheet saves it."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from war_env import Spec, WarError
from war_env._util.limits import MAX_CURVES_BYTES, MAX_REPORT_RUNS, MAX_STEPS
from war_env._util.typed_text import PLAIN
from war_env.bidding.rules import return_range
from war_training.config.text import decoded
from war_training.reports.curves import Curves

COLUMNS = ("name", "seed", "steps", "exploitability")
_WANTED = "the columns name, seed, steps and exploitability"
_ROUNDING = 1e-6  # how far below 0 a perfect agent's figure may be
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\u2019 ])\d{3}(\1\d{3})*(?!\d)")
_HEADING = re.compile(rf'(?P<separator>[,;\t])[" ]*({"|".join(COLUMNS)})[" ]*([,;\t\n]|$)', re.IGNORECASE)
_Curve = dict[int, float]  # the exploitability by steps


class _Line(NamedTuple):
    place: str
    name: str
    seed: str
    steps: str
    exploitability: str


def read_curves(path: Path, spec: Spec | None, step_unit: str, notes: list[str]) -> list[Curves]:
    """The curves of each name in the file, which are taken to be of this game and in this unit."""
    lines = [line for line in _lines(path) if line.exploitability]  # A log may have rows between its measurements.
    if not lines:
        raise WarError(f"{path} has no row with an exploitability. Give it a row for each name, seed and step.")
    decimal_mark = "," if any("," in line.exploitability for line in lines) else "."
    most = return_range(spec)[1] if spec else math.inf

    by_name: dict[str, dict[str, _Curve]] = defaultdict(lambda: defaultdict(dict))  # and then by seed
    for line in lines:
        steps, exploitability = _point(line, decimal_mark)
        if exploitability > most + _ROUNDING:
            raise WarError(
                f"{line.place}: an exploitability is at most {most:g} in {spec}, not {exploitability:g}. Remove any "
                "row of totals, and give what one best response wins, not a percentage or NashConv."
            )
        if by_name[line.name][line.seed].setdefault(steps, exploitability) != exploitability:
            raise WarError(
                f"{line.place}: {line.name!r:.60} has another exploitability for this seed at {steps:,} steps. Give "
                "each run its own seed, and save the steps with all their digits."
            )
    if sum(map(len, by_name.values())) > MAX_REPORT_RUNS:
        raise WarError(f"A report may cover {MAX_REPORT_RUNS:,} runs at most, and {path} has more. Leave some out.")

    settings = []
    for name, by_seed in by_name.items():
        curves = _at_the_same_steps(list(by_seed.values()), f"{name!r:.60} in {path}", notes)
        rows = [[{"steps": steps, "exploitability": curve[steps]} for steps in sorted(curve)] for curve in curves]
        settings.append(Curves(name, rows, step_unit, spec, f"From {path}"))
    return settings


def _lines(path: Path) -> Iterator[_Line]:
    """The rows below the heading that aren't empty."""
    if path.stat().st_size > MAX_CURVES_BYTES:
        raise WarError(f"{path} has more than the {MAX_CURVES_BYTES:,} bytes that curves may have. Keep fewer steps.")
    text = decoded(path.read_bytes()).rstrip("\x1a\0")
    if "\0" in text:
        raise WarError(f"{path} is not a text file. Save it as CSV, with {_WANTED}.")
    text = re.sub(r"\r\n?", "\n", text.translate(PLAIN))

    heading = _HEADING.search(text)  # A title or Excel's `sep=;` may stand above it.
    if not heading:
        raise WarError(f"{path} has no heading. Its first row must name {_WANTED}.")
    lines_above = text.count("\n", 0, heading.start())
    lines = io.StringIO(text).readlines()[lines_above:]
    reader = csv.reader(lines, delimiter=heading["separator"], skipinitialspace=True)
    try:
        names = [cell.strip().lower() for cell in next(reader)]
        for column in COLUMNS:
            if names.count(column) != 1:
                raise WarError(f"{path} has {names.count(column)} columns called {column}. It needs {_WANTED}, once.")
        for row in reader:
            cells = [cell.strip() for cell in row]
            place = f"{path}, line {lines_above + reader.line_num}"
            if any(cells):
                yield _line(place, names, cells)
    except csv.Error as error:
        raise WarError(f"{path}, line {lines_above + reader.line_num}: {error}. Is a quote left open?") from None


def _line(place: str, names: list[str], cells: list[str]) -> _Line:
    needed = 1 + max(names.index(column) for column in COLUMNS)
    named = 1 + max(index for index, name in enumerate(names) if name)
    if len(cells) < needed or any(cells[named:]):
        raise WarError(
            f"{place} has {len(cells)} cells, and the heading has {named}. Put quotes around a name or a number that "
            "has a comma, and close each quote."
        )
    return _Line(place, *(cells[names.index(column)] for column in COLUMNS))


def _point(line: _Line, decimal_mark: str) -> tuple[int, float]:
    """The line's steps and exploitability."""
    if not (line.name and line.seed):
        raise WarError(f"{line.place} has no {'seed' if line.name else 'name'}. Give one in every row.")
    thousands = _THOUSANDS.match(line.steps)
    separator = thousands[1] if thousands and thousands[1] != decimal_mark else ""
    steps = _number(line.steps.replace(separator, ""), decimal_mark)
    may_be_thousands = re.fullmatch(rf"[1-9]\d{{0,2}}[{decimal_mark}]\d{{3}}", line.steps)  # as 1.000 is
    if may_be_thousands or not (0 <= steps <= MAX_STEPS and steps.is_integer()):
        raise WarError(f"{line.place}: steps must be a whole number such as 1000, not {line.steps!r:.40}.")
    exploitability = _number(line.exploitability, decimal_mark)
    if not -_ROUNDING <= exploitability < math.inf:
        raise WarError(
            f"{line.place}: exploitability must be a number from 0 up, such as 0{decimal_mark}25, not "
            f"{line.exploitability!r:.40}. Leave the cell empty if it wasn't measured."
        )
    return int(steps), max(exploitability, 0)


def _number(cell: str, decimal_mark: str) -> float:
    """A number as a spreadsheet shows it, or NaN."""
    if decimal_mark == "," and "." in cell:
        return math.nan
    digits = cell.replace(decimal_mark, ".").removesuffix("%").strip()
    try:
        return float(f"{digits}e-2" if cell.endswith("%") else digits)
    except ValueError:
        return math.nan


def _at_the_same_steps(curves: list[_Curve], whose: str, notes: list[str]) -> list[_Curve]:
    """The seeds' curves, such that a mean at any step is over all that got so far."""
    by_length = sorted((sorted(curve) for curve in curves), key=len)
    if all(steps == by_length[-1][: len(steps)] for steps in by_length):
        return curves

    first = max(min(curve) for curve in curves)
    last = min(max(curve) for curve in curves)
    if first > last:
        raise WarError(f"The seeds of {whose} have no range of steps in common, so no mean. Give each its own name.")
    notes.append(f"The seeds of {whose} differ in their steps. They are interpolated, from {first:,} to {last:,}.")
    common = sorted({first, last, *(steps for steps in by_length[0] if first < steps < last)})
    aligned = []
    for curve in curves:
        steps, values = zip(*sorted(curve.items()), strict=True)
        aligned.append(dict(zip(common, np.interp(common, steps, values).tolist(), strict=True)))
    return aligned
