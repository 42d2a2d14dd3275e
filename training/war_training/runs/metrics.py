"""A run's metrics, with a row for each checkpoint, and their means over seeds."""

import csv
import io
import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean, stdev

from war_env import Spec, WarError
from war_env._util.files import write_atomically
from war_env.bidding.rules import return_range

METRICS_FILE = "metrics.csv"
Row = dict[str, float]
RUNNER_COLUMNS = ("steps", "seconds", "cpu_seconds", "score_vs_random", "score_vs_opponents", "exploitability")
_NEVER_NEGATIVE = ("seconds", "cpu_seconds", "entropy", "value_loss", "value_error", "hand_size", "approx_kl")
_FROM_0_TO_1 = ("score", "score_vs_random", "score_vs_opponents", "clip_fraction")
_SHOWN = {
    "mean_return": "return {:+.2f}",
    "hand_size": "hands of {:.0f}",
    "value_error": "error {:.4f}",
    "score_vs_random": "vs random {:.2f}",
    "score_vs_opponents": "vs opponents {:.2f}",
    "exploitability": "exploitability {:.3f}",
    "invalid_replies": "{:,.0f} invalid replies",
}


def in_brief(row: Row) -> str:
    """The figures that a person follows a run by."""
    return " · ".join(form.format(row[key]) for key, form in _SHOWN.items() if key in row)


def range_of(metric: str, spec: Spec) -> tuple[float, float]:
    """The least and the most that a metric, or a sweep's measure, can be."""
    if metric in _NEVER_NEGATIVE:
        return 0.0, math.inf
    if metric in _FROM_0_TO_1:
        return 0.0, 1.0
    least_return, most_return = return_range(spec)
    if metric == "exploitability":
        return 0.0, most_return
    if metric == "mean_return":
        return least_return, most_return
    return -math.inf, math.inf


def write_metrics(folder: Path, rows: list[Row]) -> None:
    """Replace the table."""
    columns = list(dict.fromkeys(chain.from_iterable(rows)))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / METRICS_FILE, text.getvalue())


def read_metrics(folder: Path) -> list[Row]:
    """The whole rows so far."""
    return whole_rows(folder)[0]


def whole_rows(folder: Path) -> tuple[list[Row], bool]:
    """The rows that end in a line break, and whether a part of one follows. That is left out: it may lack digits."""
    path = folder / METRICS_FILE
    try:
        whole, _, rest = path.read_text("utf-8-sig").rpartition("\n")
        rows = _parse_rows(whole)
    except FileNotFoundError:
        return [], False
    except OSError as error:
        raise WarError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, csv.Error):
        raise WarError(
            f"{path} is not the table of numbers that training wrote. Restore it; or, if the run still has its "
            f"checkpoint, write it anew with `war train {folder / 'config.yaml'} --out {folder} --resume`."
        ) from None
    return rows, bool(rest.strip())


def _parse_rows(text: str) -> list[Row]:
    rows = []
    for cells in csv.DictReader(io.StringIO(text)):
        row = {column: float(cell) for column, cell in cells.items() if cell}
        if not row:
            continue
        if "steps" not in row or not all(math.isfinite(number) for number in row.values()):
            raise ValueError
        rows.append(row)
    return rows


def mean_and_interval(values: Sequence[float], least: float, most: float) -> tuple[float, list[float] | None]:
    """The mean, and its 95% interval by Student's t, cut to the values' range. A single value has none."""
    from scipy.special import stdtrit

    mean = fmean(values)
    count = len(values)
    if count == 1:
        return mean, None
    margin = float(stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count)
    # Sampling or rounding can put the mean itself outside the range, and the interval must still hold it.
    low = max(mean - margin, min(least, mean))
    high = min(mean + margin, max(most, mean))
    return mean, [low, high]
