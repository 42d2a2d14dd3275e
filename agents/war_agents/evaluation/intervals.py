"""Running means with 95% intervals, in constant memory."""

import math
from dataclasses import dataclass

import numpy as np

from war_env._util.arrays import Array

_Z = 1.959964
_ENOUGH_FOR_NORMAL = 30  # results


@dataclass
class Tally:
    """Series of results that each lie from `low` to `high`. Only whole series are independent, so it counts those."""

    low: float = 0.0
    high: float = 1.0
    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    totals_by_place: Array | float = 0.0

    def add(self, results: Array) -> None:
        """Count more results: `(n,)` single ones, or `(place in the series, n)`."""
        self.totals_by_place = self.totals_by_place + np.atleast_2d(results).sum(axis=1)
        results = np.atleast_2d(results).mean(axis=0)
        self.count += len(results)
        self.total += float(results.sum())
        self.squares += float(np.square(results, dtype=np.float64).sum())

    @property
    def mean(self) -> float:
        """The mean so far."""
        return self.total / self.count

    @property
    def by_place(self) -> list[float]:
        """The mean at each place in the series."""
        return [float(total) / self.count for total in np.atleast_1d(self.totals_by_place)]

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.low,
            self.high,
            self.count + other.count,
            self.total + other.total,
            self.squares + other.squares,
            self.totals_by_place + other.totals_by_place,
        )

    @property
    def deviation(self) -> float:
        """The results' standard deviation."""
        return math.sqrt(max(self.squares / self.count - self.mean**2, 0.0))

    @property
    def interval(self) -> list[float]:
        """The mean's 95% interval, after Agresti and Coull (1998).

        It counts about two more results at each extreme, so a run of wins still gets a width.
        """
        extra = _Z**2 / 2
        count = self.count + 2 * extra
        centre = (self.total + extra * (self.low + self.high)) / count
        variance = (self.squares + extra * (self.low**2 + self.high**2)) / count - centre**2
        margin = _Z * math.sqrt(max(variance, 0.0) / count)
        lower = max(centre - margin, self.low)
        upper = min(centre + margin, self.high)
        return [min(lower, self.mean), max(upper, self.mean)]

    @property
    def normal_interval(self) -> list[float]:
        """The mean's 95% interval from the deviation alone, for results that never come near the extremes."""
        if self.count < _ENOUGH_FOR_NORMAL:
            return self.interval
        margin = _Z * self.deviation / math.sqrt(self.count - 1)
        return [max(self.mean - margin, self.low), min(self.mean + margin, self.high)]
