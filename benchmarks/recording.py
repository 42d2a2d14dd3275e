"""The one file of measured figures, `figures.json`, and how a benchmark writes to it.

The file holds tables of named rows. Each row has its figures, the command that measured them and, for timings, the
processor. `record` writes only when the environment has `RECORD_FIGURES=1`, so a trial run changes nothing:

    RECORD_FIGURES=1 python benchmarks/speed.py   # measures, and updates figures.json
    python benchmarks/publish.py                  # rewrites the docs' figures and charts from it

Record plain, unrounded numbers, since the pages choose the digits. For example:

    row = {"ours": own, "beside": peer, "our_rate": first, "their_rate": second, "ratio": first / second}
    record("speed", {f"{own} beside {peer}": row}, timed=True)
    record("solve", {"tactic": {"two_cores": two, "one_core": one, "mb": megabytes}}, timed=True)
    record("first_use", {"a first game": {"new": new, "compiled": warm, "ratio": new / warm}}, timed=True)
"""

import json
import os
import platform
import re
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from filelock import FileLock

from timing import print_header, print_row

FILE = Path(__file__).with_name("figures.json")
# By table and then by row: the figures, with "command" and perhaps "processor".
Figures = dict[str, dict[str, dict]]


def load(path: Path = FILE) -> Figures:
    """Every recorded figure."""
    return json.loads(path.read_text("utf-8"))


def record(table: str, rows: Mapping[str, Mapping], *, timed: bool = False, whole: bool = False) -> None:
    """Put `rows` into `table`, each in place of any row of the same name.

    Args:
        table: The table's name.
        rows: By name, each row's figures. A name has no "/", which the pages' marks use as a separator.
        timed: Whether the figures depend on the processor, which is then recorded too.
        whole: Whether these are all of the table's rows, in order. Any others are then dropped.
    """
    if os.environ.get("RECORD_FIGURES") != "1":
        _say_once(f"Set RECORD_FIGURES=1 to keep these figures in {FILE.name}.")
        return
    source = {"command": _command()} | ({"processor": processor()} if timed else {})
    with FileLock(Path(tempfile.gettempdir(), "war-env-figures.lock")):
        figures = load(FILE)
        kept = {} if whole else figures.get(table, {})
        save(figures | {table: kept | {name: {**row, **source} for name, row in rows.items()}}, FILE)
    _say_once(f"Recording in {FILE.name}. Update the docs with: python benchmarks/publish.py")


def report(table: str, rows: Iterable[tuple[str, Mapping]], *, timed: bool = False, whole: bool = True) -> None:
    """Print each named row as it is measured, and then `record` them all."""
    measured = {}
    for name, row in rows:
        if not measured:
            print_header(table, *row)
        print_row(name, *map(_short, row.values()))
        measured[name] = row
    record(table, measured, timed=timed, whole=whole)


def asked_for(*parts: Callable) -> list[Callable]:
    """The parts of a benchmark that its command names, or all of them if it names none."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"This benchmark has no part {min(unknown)!r}. Choose among: {', '.join(by_name)}.")
    return [by_name[name] for name in sys.argv[1:] or by_name]


def save(figures: Figures, path: Path) -> None:
    """Replace the file in one step. Each row gets one line, so that a diff shows what was measured again."""

    def line(name: str, row: dict) -> str:
        return f"    {json.dumps(name)}: {json.dumps(row, allow_nan=False, default=float)}"

    tables = (
        f"  {json.dumps(table)}: {{\n" + ",\n".join(line(*each) for each in rows.items()) + "\n  }"
        for table, rows in sorted(figures.items())
    )
    draft = path.with_suffix(".draft")
    draft.write_text("{\n" + ",\n".join(tables) + "\n}\n", "utf-8")
    draft.replace(path)


def processor() -> str:
    """This machine's processor, such as "Intel Xeon at 2.0 GHz"."""
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    name = found[1] if found else platform.processor() or platform.machine()
    name = re.sub(r"@ (\d+\.\d+?)0?GHz", r"at \1 GHz", name)
    return " ".join(re.sub(r"\(R\)|\(TM\)|\b(CPU|Processor)\b", "", name).split())


def _short(cell: object) -> str:
    if isinstance(cell, Mapping):
        return ", ".join(f"{key} {_short(value)}" for key, value in cell.items())
    if isinstance(cell, list | tuple):
        return " ".join(map(_short, cell))
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell)


def _command() -> str:
    return shlex.join(["python", f"benchmarks/{Path(sys.argv[0]).name}", *sys.argv[1:]])


@cache
def _say_once(note: str) -> None:
    print(note, file=sys.stderr)
