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

# A function of positions, whose results each have a row for each position.
ByRow = Callable[[Positions], tuple[Array, ...]]

_CELLS_AT_ONCE = 32768  # combinations of bids
_POSITIONS_KEPT = 512


def positions_at_once(spec: Spec, size: int) -> int:
    """How many positions to look ahead from together, so that what follows them stays in the processor's cache."""
    return max(_CELLS_AT_ONCE // int(size**spec.players), 1)


def by_hand_size(
    positions: Positions, wanted: Array | None = None, at_once: int | None = None
) -> Iterator[tuple[int, Array, Positions]]:
    """Groups of positions with one hand size: that size, their rows, and the positions.

    Args:
        positions: Of any rounds.
        wanted: `(n,)` bool: which to include. By default, all but the finished games.
        at_once: The most in a group. By default, `positions_at_once`.
    """
    sizes = np.bitwise_count(known_hands(positions)[:, 0])
    if wanted is None:
        wanted = sizes > 0
    for size in np.flatnonzero(np.bincount(sizes[wanted])).tolist():
        rows_of_size = np.flatnonzero(wanted & (sizes == size))
        group_size = at_once or positions_at_once(positions.spec, size)
        for start in range(0, len(rows_of_size), group_size):
            rows = rows_of_size[start : start + group_size]
            group = positions if len(rows) == len(positions) else positions[rows]
            yield size, rows, group


def mixes_where_open(positions: Positions, by_rank: Callable[[int, Positions], Array]) -> Array:
    """`(n, cards)`: uniform mixes where no choice matters, and elsewhere what `by_rank` gives for each hand size."""
    sizes = np.bitwise_count(positions.hands[:, :1])
    mixes = (np.arange(positions.spec.cards) < sizes) / np.maximum(sizes, 1)
    choice_matters = is_open(before_the_prize(positions))
    for size, rows, group in by_hand_size(positions, choice_matters, at_once=len(positions)):
        mixes[rows, :size] = by_rank(size, group)
    return mixes_by_card(positions, mixes)


def without_repeats(positions: Positions, history: bool = False) -> tuple[Positions, Array]:
    """The different positions, and each given one's index among them. In the first rounds, most are repeats.

    Their past rounds are compared only with `history`, and their memories never.
    """
    count = len(positions)
    if count <= 1:
        return positions, np.zeros(count, np.int64)

    past_columns = []
    if history:
        pasts = (positions.past_prizes, positions.past_bids, positions.past_takers)
        past_columns = [past.reshape(count, -1) for past in pasts if past is not None]
    rows = as_rows(positions, *past_columns)

    hash_table = np.full(4 << count.bit_length(), -1, np.int32)
    first_rows = np.empty(count, np.int64)
    indices = np.empty(count, np.int64)
    distinct = _number_distinct_rows(rows, hash_table, first_rows, indices)
    if distinct == count:
        return positions, indices
    return positions[first_rows[:distinct]], indices


def cached_by_position(function: ByRow) -> ByRow:
    """`function`, which must depend on each row's position alone, with a cache for batches no longer than a game."""

    @lru_cache(maxsize=_POSITIONS_KEPT)
    def of_one(spec: Spec, *row: int) -> tuple[Array, ...]:
        hands, scores, deck, prize, carry = np.split(np.array(row, np.int32), [spec.players, -3, -2, -1])
        return function(unchecked(Positions, spec, hands[None], scores[None], deck, prize, carry))

    def of_batch(positions: Positions) -> tuple[Array, ...]:
        if not 0 < len(positions) <= MAX_CARDS:
            return function(positions)
        by_position = [of_one(positions.spec, *row) for row in as_rows(positions).tolist()]
        return tuple(np.concatenate(parts) for parts in zip(*by_position, strict=True))

    return of_batch


def as_rows(positions: Positions, *more: Array) -> Array:
    """One row of whole numbers for each position, without its past, and then any `more` columns."""
    fields = (known_hands(positions), positions.scores, positions.deck, positions.prize, positions.carry)
    return np.column_stack([*fields, *more])


@kernel
def _number_distinct_rows(rows: Array, hash_table: Array, first_rows: Array, numbers: Array) -> int:
    """Give equal `rows` one number, counting from 0, and return how many are different.

    Args:
        rows: `(n, columns)` whole numbers.
        hash_table: All -1, and a power of two long. It gets the numbers, by linear probing.
        first_rows: `(n,)`: gets the first row that has each number.
        numbers: `(n,)`: gets each row's number.
    """
    distinct = 0
    slot_mask = np.uint64(len(hash_table) - 1)
    columns = np.uint64(rows.shape[1])
    for row in range(np.uint64(len(rows))):
        key = 0
        for column in range(columns):
            key = key * 1_000_003 + rows[row, column]

        # Probe until the slot is free or holds an equal row.
        slot = branch(key, 0) & slot_mask
        while hash_table[slot] >= 0:
            earlier = np.uint64(first_rows[hash_table[slot]])
            differences = 0
            for column in range(columns):
                differences |= rows[row, column] ^ rows[earlier, column]
            if not differences:
                break
            slot = (slot + np.uint64(1)) & slot_mask

        if hash_table[slot] < 0:
            hash_table[slot] = distinct
            first_rows[distinct] = row
            distinct += 1
        numbers[row] = hash_table[slot]
    return distinct
