"""An input of both kinds of network: which sets of the prizes to come would win a two-player game."""

from functools import lru_cache

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable


@lru_cache(maxsize=2)
def subset_sums(prizes: tuple[int, ...]) -> Array:
    """`[deck, points, m]`: the share of the deck's sets of m prizes that add up to less than `points`."""
    counts = np.zeros((1 << len(prizes), sum(prizes) + 2, len(prizes) + 1), np.float32)
    counts[0, 1:, 0] = 1
    for slot, prize in enumerate(prizes):
        without, including = counts[: 1 << slot], counts[1 << slot : 2 << slot]
        including[:] = without
        including[:, prize:, 1:] += without[:, :-prize, :-1]
    counts /= np.maximum(counts[:, -1:], 1)
    return counts


@jitable
def write_subset_sum_features(out: Array, at: int, sums_below: Array, size: int, needed: int) -> int:
    """For each m, the share of m-prize sets that would win the game, minus the share that would lose it.

    A set wins if twice its points exceed `needed`.
    """
    last = len(sums_below) - 1
    losing, not_winning = min(max((needed + 1) >> 1, 0), last), min(max((needed >> 1) + 1, 0), last)
    for m in range(size + 1):
        out[at + m] = 1 - sums_below[not_winning, m] - sums_below[losing, m]
    return at + size + 1
