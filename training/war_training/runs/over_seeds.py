"""Means over seeds, with their intervals."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev


def mean_and_interval(values: Sequence[float], least: float, most: float) -> tuple[float, list[float] | None]:
    """The mean, and its 95% interval by Student's t, cut to the values' range. A single value has none."""
    from scipy.special import stdtrit

    mean, count = fmean(values), len(values)
    if count == 1:
        return mean, None
    margin = float(stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count)
    return mean, [max(mean - margin, min(least, mean)), min(mean + margin, max(most, mean))]
