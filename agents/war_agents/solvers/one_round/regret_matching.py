"""A near equilibrium of a one-round game with any number of seats, many times sooner than `normal_form.py` finds one.

The seats take turns at predictive regret matching+ (Farina, Kroer and Sandholm, 2021), from given mixes. With three or
more seats that need not converge, so the mixes with the least regret on the way are kept.
"""

from functools import cache

import numpy as np

from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel

_MOST_STEPS, _CHECK_EVERY = 96, 4
# In units of a large reward: the mean regret to stop at, and the regret that the first mixes stand for. The second
# keeps a seat with next to nothing at stake at its first mix, where errors in its payoffs would else decide.
_ENOUGH, _INERTIA = 0.001, 0.3
_MIXES, _AVERAGE, _REGRETS, _GAINS = range(4)  # the rows of the scratch space


def matched_mixes(payoffs: Array, first_mixes: Array, is_twin: Array, unit: float) -> tuple[Array, Array]:
    """The mixes `(n, players, size)` and values `(n, players)` of games with `(n, size**players, players)` payoffs.

    Args:
        payoffs: The last seat's rank changes fastest.
        first_mixes: Where to start.
        is_twin: `(n, players)`: whether a seat is in the same state as the one before it, and so must share its mix.
        unit: The size of a large reward.
    """
    mixes = np.array(first_mixes, np.float64, order="C")
    (players, size), values = mixes.shape[1:], np.empty(mixes.shape[:2])
    scratch = np.empty((players, 2 * size**players), np.float32), np.empty((4, players, size))
    _match_each(np.asarray(payoffs / unit, np.float32), _rotations(players, size), is_twin, scratch, mixes, values)
    return mixes, values * unit


@cache
def _rotations(players: int, size: int) -> Array:
    """`(players, combinations of bids)`: for each seat, the combinations with the next seat's bid slowest."""
    cells = np.arange(size**players, dtype=np.uint32).reshape([size] * players)
    return np.stack([cells.transpose(np.roll(range(players), -1 - seat)).ravel() for seat in range(players)])


@kernel
def _match_each(payoffs: Array, rotations: Array, is_twin: Array, scratch: Arrays, best: Array, values: Array) -> None:
    (tables, state), (count, players, size), cells = scratch, best.shape, rotations.shape[1]
    for row in range(count):
        for seat in range(players):
            for cell in range(np.uint64(cells)):
                tables[seat, cell] = payoffs[row, rotations[seat, cell], seat]
            for rank in range(size):
                state[_MIXES, seat, rank] = state[_AVERAGE, seat, rank] = best[row, seat, rank]
                state[_REGRETS, seat, rank] = _INERTIA * best[row, seat, rank]
        least = np.inf
        for step in range(1, _MOST_STEPS + 1):
            for seat in range(players):
                if not is_twin[row, seat]:
                    _write_gains(tables[seat], cells, state[_MIXES], seat, state[_GAINS, seat])
                    _match(state[_GAINS, seat], state[_REGRETS, seat], state[_MIXES, seat])
                for rank in range(size):
                    share = state[_MIXES, seat, rank] = state[_MIXES, seat - is_twin[row, seat], rank]
                    state[_AVERAGE, seat, rank] += (share - state[_AVERAGE, seat, rank]) * (3 / (step + 2))
            if step % _CHECK_EVERY == 0:
                mixes, regret = state[_AVERAGE if step // _CHECK_EVERY % 2 else _MIXES], 0.0
                for seat in range(players):
                    _write_gains(tables[seat], cells, mixes, seat, state[_GAINS, seat])
                    most = 0.0
                    for rank in range(size):
                        most = max(most, state[_GAINS, seat, rank])
                    regret += most / players
                if regret < least:
                    least = regret
                    for seat in range(players):
                        for rank in range(size):
                            best[row, seat, rank] = mixes[seat, rank]
                if least < _ENOUGH:
                    break
        for seat in range(players):
            values[row, seat] = _write_gains(tables[seat], cells, best[row], seat, state[_GAINS, seat])


@jitable
def _write_gains(table: Array, cells: int, mixes: Array, seat: int, gains: Array) -> float:
    """Write what each of the seat's bids gets above its mix, and return what the mix gets.

    The rivals are averaged out one by one, into the room after the `cells` of the seat's payoffs.
    """
    (players, size), start, mean = mixes.shape, 0, 0.0
    for places in range(1, players):
        source, start, cells = start, start + cells, cells // size
        out, rival = table[start : start + cells], (seat + places) % players
        for cell in range(np.uint64(cells)):
            out[cell] = 0
        for rank in range(size):
            chance, part = np.float32(mixes[rival, rank]), table[source + rank * cells :]
            if chance > 0:
                for cell in range(np.uint64(cells)):
                    out[cell] += chance * part[cell]
    for rank in range(size):
        mean += mixes[seat, rank] * table[start + rank]
    for rank in range(size):
        gains[rank] = table[start + rank] - mean
    return mean


@jitable
def _match(gains: Array, regrets: Array, mix: Array) -> None:
    """Add the gains to the regrets, and mix by the regrets that the same gains would leave next time."""
    total = 0.0
    for rank in range(len(mix)):
        regrets[rank] = max(regrets[rank] + gains[rank], 0.0)
        total += max(regrets[rank] + gains[rank], 0.0)
    for rank in range(len(mix) * (total > 0)):
        mix[rank] = max(regrets[rank] + gains[rank], 0.0) / total
