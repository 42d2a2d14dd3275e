"""Making less work of a batch of positions: grouping it by hand size, and dropping or remembering repeats."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from war_agents.solvers.one_round.ranks import mixes_by_card
from war_agents.solvers.one_round.standings import before_the_prize, is_open
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env._util.rng import branch
from war_env.bidding.fields import unchecked
from war_env.bidding.positions import Positions, known_hands
from war_env.bidding.spec import MAX_CARDS, Spec

ByRow = Callable[[Positions], tuple[Array, ...]]

_CELLS_AT_ONCE = 32768
_POSITIONS_KEPT = 512


def positions_at_once(spec: Spec, size: int) -> int:
    """How many positions to look ahead from together, so that what follows them stays in the processor's cache."""
    return max(_CELLS_AT_ONCE // int(size**spec.players), 1)


def by_hand_size(
    positions: Positions, wanted: Array | None = None, at_once: int | None = None
) -> Iterator[tuple[int, Array, Positions]]:
    """Groups of positions with one hand size: that size, their rows, and the positions.

    By default, finished games are not `wanted`, and a group is small enough to look ahead from.
    """
    sizes = np.bitwise_count(known_hands(positions)[:, 0])
    wanted = sizes > 0 if wanted is None else wanted
    for size in np.flatnonzero(np.bincount(sizes[wanted])).tolist():
        alike, step = np.flatnonzero(wanted & (sizes == size)), at_once or positions_at_once(positions.spec, size)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield size, rows, positions if len(rows) == len(positions) else positions[rows]


def mixes_where_open(positions: Positions, by_rank: Callable[[int, Positions], Array]) -> Array:
    """`(n, cards)`: uniform mixes where no choice matters, and elsewhere what `by_rank` gives for each hand size."""
    sizes = np.bitwise_count(positions.hands[:, :1])
    mixes = (np.arange(positions.spec.cards) < sizes) / np.maximum(sizes, 1)
    for size, rows, group in by_hand_size(positions, is_open(before_the_prize(positions)), len(positions)):
        mixes[rows, :size] = by_rank(size, group)
    return mixes_by_card(positions, mixes)


def without_repeats(positions: Positions, history: bool = False) -> tuple[Positions, Array]:
    """The different positions, and each given one's index among them. In the first rounds, most are repeats.

    Their past rounds are compared only with `history`, and their memories never.
    """
    if (count := len(positions)) <= 1:
        return positions, np.zeros(count, np.int64)
    pasts = (positions.past_prizes, positions.past_bids, positions.past_takers) if history else ()
    rows = as_rows(positions, *(past.reshape(count, -1) for past in pasts if past is not None))
    first, copies = np.empty((2, count), np.int64)
    distinct = _number_each(rows, np.full(4 << count.bit_length(), -1, np.int32), first, copies)
    return positions if distinct == count else positions[first[:distinct]], copies


def remembering(function: ByRow) -> ByRow:
    """`function`, which must depend on each row's position alone, with a cache for batches no longer than a game."""

    @lru_cache(maxsize=_POSITIONS_KEPT)
    def of_one(spec: Spec, *fields: int) -> tuple[Array, ...]:
        hands, scores, *centre = np.split(np.array(fields, np.int32), [spec.players, -3, -2, -1])
        return function(unchecked(Positions, spec, hands[None], scores[None], *centre))

    def of_any(positions: Positions) -> tuple[Array, ...]:
        if not 0 < len(positions) <= MAX_CARDS:
            return function(positions)
        rows = as_rows(positions).tolist()
        return tuple(map(np.concatenate, zip(*(of_one(positions.spec, *row) for row in rows), strict=True)))

    return of_any


def as_rows(positions: Positions, *more: Array) -> Array:
    """One row of whole numbers for each position, without its past, and then any `more` columns."""
    centre = positions.deck, positions.prize, positions.carry
    return np.column_stack([known_hands(positions), positions.scores, *centre, *more])


@kernel
def _number_each(rows: Array, slots: Array, first: Array, copies: Array) -> int:
    """Number the rows through a hash table of `slots` with linear probing, and return how many are different."""
    distinct, last, width = 0, np.uint64(len(slots) - 1), np.uint64(rows.shape[1])
    for row in range(np.uint64(len(rows))):
        key = 0
        for column in range(width):
            key = key * 1_000_003 + rows[row, column]
        place = branch(key, 0) & last
        while slots[place] >= 0:
            other, differences = np.uint64(first[slots[place]]), 0
            for column in range(width):
                differences |= rows[row, column] ^ rows[other, column]
            if not differences:
                break
            place = (place + np.uint64(1)) & last
        if slots[place] < 0:
            slots[place], first[distinct] = distinct, row
            distinct += 1
        copies[row] = slots[place]
    return distinct
