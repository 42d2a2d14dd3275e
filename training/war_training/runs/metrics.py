"""A run's metrics, with a row for each checkpoint, and their means over seeds."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from war_env import Spec, WarError
from war_env._util.files import write_atomically
from war_env.bidding.rules import return_range

METRICS_FILE = "metrics.csv"
Row = dict[str, float]
RUNNERS_OWN = ("steps", "seconds", "cpu_seconds", "score_vs_random", "score_vs_opponents", "exploitability")
_NEVER_NEGATIVE = ("seconds", "cpu_seconds", "entropy", "value_loss", "value_error", "hand_size", "approx_kl")
_SHARES = ("score", "score_vs_random", "score_vs_opponents", "clip_fraction")
_SHOWN = {
    "mean_return": "return {:+.2f}",
    "hand_size": "{:.0f} cards",
    "value_error": "error {:.4f}",
    "score_vs_random": "vs random {:.2f}",
    "score_vs_opponents": "vs opponents {:.2f}",
    "exploitability": "exploitability {:.3f}",
}


def in_brief(row: Row) -> str:
    """The figures that a person follows a run by."""
    return " · ".join(form.format(row[key]) for key, form in _SHOWN.items() if key in row)


def range_of(metric: str, spec: Spec) -> tuple[float, float]:
    """The least and the most that a metric, or a sweep's measure, can be."""
    if metric in _NEVER_NEGATIVE:
        return 0.0, math.inf
    least, most = return_range(spec)
    ranges = dict.fromkeys(_SHARES, (0.0, 1.0)) | {"exploitability": (0.0, most), "mean_return": (least, most)}
    return ranges.get(metric, (-math.inf, math.inf))


def write_metrics(folder: Path, rows: list[Row]) -> None:
    """Replace the table."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / METRICS_FILE, text.getvalue())


def read_metrics(folder: Path) -> list[Row]:
    """The whole rows so far."""
    return whole_rows(folder)[0]


def whole_rows(folder: Path) -> tuple[list[Row], bool]:
    """The rows that end in a line break, and whether more follows them. That may have lost digits to a cut."""
    path = folder / METRICS_FILE
    try:
        whole, _, rest = path.read_text("utf-8-sig").rpartition("\n")
        cells = csv.DictReader(io.StringIO(whole))
        rows = [row for each in cells if (row := {key: float(cell) for key, cell in each.items() if cell})]
        if not all("steps" in row and all(map(math.isfinite, row.values())) for row in rows):
            raise ValueError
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


def mean_and_interval(values: Sequence[float], least: float, most: float) -> tuple[float, list[float] | None]:
    """The mean, and its 95% interval by Student's t, cut to the values' range. A single value has none."""
    from scipy.special import stdtrit

    mean, count = fmean(values), len(values)
    if count == 1:
        return mean, None
    margin = float(stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count)
    return mean, [max(mean - margin, min(least, mean)), min(mean + margin, max(most, mean))]
