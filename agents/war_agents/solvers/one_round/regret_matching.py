"""A near equilibrium of a one-round game with any number of seats, many times sooner than `normal_form.py` finds one.

The seats take turns at predictive regret matching+ (Farina, Kroer and Sandholm, 2021), from given mixes. With three or
more seats that need not converge, so the mixes with the least regret on the way are kept.
"""

from functools import cache

import numpy as np

from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel

_MOST_STEPS = 96
_STEPS_BETWEEN_CHECKS = 4
# The next two are in units of a large reward.
_TARGET_REGRET = 0.001  # the mean over the seats
# The regrets start as this times the first mix. So a seat with next to nothing at stake stays at its first mix, and
# errors in its payoffs don't move it.
_FIRST_REGRET = 0.3

# The parts of `state`, the scratch space. Each is `(players, size)`.
_MIXES = 0
_AVERAGE = 1  # of the mixes so far, with the later ones weighted more
_REGRETS = 2
_GAINS = 3  # what each bid gets above the seat's mix
_PARTS = 4


def matched_mixes(payoffs: Array, first_mixes: Array, is_twin: Array, unit: float) -> tuple[Array, Array]:
    """The mixes `(n, players, size)` and values `(n, players)` of games with `(n, size**players, players)` payoffs.

    Args:
        payoffs: The last seat's rank changes fastest.
        first_mixes: Where to start.
        is_twin: `(n, players)`: whether a seat is in the same state as the one before it, and so must play its mix.
        unit: The size of a large reward.
    """
    mixes = np.array(first_mixes, np.float64, order="C")
    count, players, size = mixes.shape
    values = np.empty((count, players))
    tables = np.empty((players, 2 * size**players), np.float32)  # each seat's payoffs, and room for `_write_gains`
    state = np.empty((_PARTS, players, size))
    scaled_payoffs = np.asarray(payoffs / unit, np.float32)
    _match_each(scaled_payoffs, _rotations(players, size), is_twin, (tables, state), mixes, values)
    return mixes, values * unit


@cache
def _rotations(players: int, size: int) -> Array:
    """`(players, combinations of bids)`: for each seat, the combinations with the next seat's bid slowest."""
    cells = np.arange(size**players, dtype=np.uint32).reshape([size] * players)
    rotations = []
    for seat in range(players):
        from_next_seat = np.roll(range(players), -1 - seat)
        rotations.append(cells.transpose(from_next_seat).ravel())
    return np.stack(rotations)


@kernel
def _match_each(
    payoffs: Array, rotations: Array, is_twin: Array, scratch: Arrays, best_mixes: Array, values: Array
) -> None:
    """Improve each game's `best_mixes` in place, and write what they get into `values`."""
    tables, state = scratch
    count, players, size = best_mixes.shape
    cells = rotations.shape[1]
    for row in range(count):
        for seat in range(players):
            for cell in range(np.uint64(cells)):
                tables[seat, cell] = payoffs[row, rotations[seat, cell], seat]
            for rank in range(size):
                probability = best_mixes[row, seat, rank]
                state[_MIXES, seat, rank] = probability
                state[_AVERAGE, seat, rank] = probability
                state[_REGRETS, seat, rank] = _FIRST_REGRET * probability

        least_regret = np.inf
        for step in range(1, _MOST_STEPS + 1):
            # Each seat in turn updates its mix, or copies its twin's.
            for seat in range(players):
                if is_twin[row, seat]:
                    source = seat - 1
                else:
                    source = seat
                    _write_gains(tables[seat], cells, state[_MIXES], seat, state[_GAINS, seat])
                    _match_regrets(state[_GAINS, seat], state[_REGRETS, seat], state[_MIXES, seat])
                for rank in range(size):
                    probability = state[_MIXES, source, rank]
                    state[_MIXES, seat, rank] = probability
                    state[_AVERAGE, seat, rank] += (probability - state[_AVERAGE, seat, rank]) * (3 / (step + 2))
            if step % _STEPS_BETWEEN_CHECKS != 0:
                continue

            # Either the average or the latest mixes may be the better, so the checks alternate between them.
            check = step // _STEPS_BETWEEN_CHECKS
            mixes = state[_AVERAGE if check % 2 == 1 else _MIXES]
            regret = 0.0
            for seat in range(players):
                _write_gains(tables[seat], cells, mixes, seat, state[_GAINS, seat])
                largest_gain = 0.0
                for rank in range(size):
                    largest_gain = max(largest_gain, state[_GAINS, seat, rank])
                regret += largest_gain / players
            if regret < least_regret:
                least_regret = regret
                for seat in range(players):
                    for rank in range(size):
                        best_mixes[row, seat, rank] = mixes[seat, rank]
            if least_regret < _TARGET_REGRET:
                break

        for seat in range(players):
            values[row, seat] = _write_gains(tables[seat], cells, best_mixes[row], seat, state[_GAINS, seat])


@jitable
def _write_gains(table: Array, cells: int, mixes: Array, seat: int, gains: Array) -> float:
    """Write what each of the seat's bids gets above its mix, and return what the mix gets.

    `table` starts with the `cells` of the seat's payoffs. The rivals are averaged out of them one by one, and each
    result, `size` times smaller than the last, is written after it. The final one has a payoff for each own bid.
    """
    players, size = mixes.shape
    start = 0
    for place in range(1, players):
        rival = (seat + place) % players
        source = start
        start += cells
        cells //= size
        averaged = table[start : start + cells]
        for cell in range(np.uint64(cells)):
            averaged[cell] = 0
        for rank in range(size):
            chance = np.float32(mixes[rival, rank])
            against_rank = table[source + rank * cells :]
            if chance > 0:
                for cell in range(np.uint64(cells)):
                    averaged[cell] += chance * against_rank[cell]

    mean = 0.0
    for rank in range(size):
        mean += mixes[seat, rank] * table[start + rank]
    for rank in range(size):
        gains[rank] = table[start + rank] - mean
    return mean


@jitable
def _match_regrets(gains: Array, regrets: Array, mix: Array) -> None:
    """Add the gains to the regrets, and mix by the regrets that the same gains would leave next time, if any."""
    total = 0.0
    for rank in range(len(mix)):
        regrets[rank] = max(regrets[rank] + gains[rank], 0.0)
        total += max(regrets[rank] + gains[rank], 0.0)
    if total > 0:
        for rank in range(len(mix)):
            mix[rank] = max(regrets[rank] + gains[rank], 0.0) / total
