"""A setting's learning curves: each seed's, and their mean."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from war_env import Spec
from war_training.runs.metrics import Row, mean_and_interval, range_of


class Point(NamedTuple):
    """A metric at one checkpoint, over the seeds that reached it."""

    steps: int
    seeds: int
    mean: float
    interval: list[float] | None


@dataclass
class Curves:
    """What was measured of one setting.

    Attributes:
        by_seed: Each seed's rows of metrics, in order of their steps.
        step_unit: What those steps count.
        spec: The game, if it is known.
        source: Its config, or the file that it is from.
    """

    name: str
    by_seed: list[list[Row]]
    step_unit: str
    spec: Spec | None
    source: str

    @cached_property
    def curves(self) -> dict[str, list[Point]]:
        """Each metric's points."""
        values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))  # by metric, then by steps
        for rows in self.by_seed:
            for row in rows:
                for metric in row.keys() - {"steps"}:
                    values[metric][int(row["steps"])].append(row[metric])

        curves: dict[str, list[Point]] = {}
        for metric in sorted(values):
            least, most = range_of(metric, self.spec) if self.spec else (0, float("inf"))
            curves[metric] = []
            for steps, of_seeds in sorted(values[metric].items()):
                mean, interval = mean_and_interval(of_seeds, least, most)
                curves[metric].append(Point(steps, len(of_seeds), mean, interval))
        return curves

    @property
    def steps(self) -> int:
        """The most that any seed has reached."""
        return int(max(rows[-1]["steps"] for rows in self.by_seed))

    def last(self, metric: str) -> Point | None:
        """The metric's last point, if it was measured."""
        return self.curves[metric][-1] if metric in self.curves else None
