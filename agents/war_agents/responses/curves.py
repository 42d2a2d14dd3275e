"""How a fitted response's return grew as it trained."""

from dataclasses import dataclass, field

import numpy as np

_POINTS = 8
_RECENT = 20  # updates
_FEW_UPDATES = 4  # in a quarter of the training
_CLEAR_RISE = 0.005  # of the highest return


@dataclass
class Curve:
    """The games of each update, and their mean return."""

    games: list[int] = field(default_factory=list)
    returns: list[float] = field(default_factory=list)

    def add(self, games: int, mean_return: float) -> None:
        """Note one more update."""
        self.games.append(games)
        self.returns.append(mean_return)

    @property
    def recent(self) -> float:
        """The mean return in the latest updates."""
        return float(np.mean(self.returns[-_RECENT:]))

    def points(self) -> list[list[float]]:
        """A few pairs of the games so far, and the mean return since the pair before."""
        so_far = np.cumsum(self.games)
        returns = np.array(self.returns)
        parts = np.array_split(np.arange(len(returns)), min(_POINTS, len(returns)))
        return [[int(so_far[part[-1]]), float(returns[part].mean())] for part in parts]

    def is_rising(self, highest_return: float) -> bool:
        """Whether the last quarter of the returns is clearly above the third, or there are too few to tell."""
        *_, third, last = np.array_split(np.array(self.returns) / highest_return, 4)
        if len(last) < _FEW_UPDATES:
            return True
        noise = np.sqrt((third.var(ddof=1) + last.var(ddof=1)) / len(last))
        return bool(last.mean() - third.mean() > max(2 * noise, _CLEAR_RISE))
