"""A run's table of metrics, with a row for each checkpoint."""

import csv
import io
import math
from pathlib import Path

from war_env.bidding.rules import return_range
from war_env.bidding.spec import Spec
from war_env.errors import WarError
from war_env.files import write_atomically

METRICS_FILE = "metrics.csv"
Row = dict[str, float]
RUNNERS_OWN = ("steps", "seconds", "cpu_seconds", "score_vs_random", "score_vs_opponents", "exploitability")
_NEVER_NEGATIVE = ("seconds", "cpu_seconds", "entropy", "value_loss", "value_error", "hand_size", "approx_kl")
_SHARES = ("score", "score_vs_random", "score_vs_opponents", "clip_fraction")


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
