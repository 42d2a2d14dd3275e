"""An equilibrium of a one-round game with three or more seats, by following a path from uniform play.

Give each seat a bonus of `mu * sum(log(mix))`. With a large `mu` that game has one equilibrium, uniform play. As `mu`
falls, its equilibria form a path that ends in one of the real game, and along which no seat regrets more than `mu`
for each card. The path can turn back, so it is followed by arc length, with Newton's corrections, as Turocy (2005)
follows the logit equilibria. Seats in the same state are one group, and share one mix.

The unknowns are the logarithms of each group's probabilities `p`, each group's value `v`, and `-log(mu)`. The equations
are `p * (v - payoff) = mu * weight` for each bid, and `sum(p) = 1` for each group.
"""

import numpy as np

from war_agents.solvers.one_round.ranks import rank_combinations
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel

_REGRET = 1e-5  # as a share of the payoffs' range
_SMALLEST_MU = 1e-12
_TRIES, _MOST_STEPS, _CORRECTIONS = 4, 400, 4
_LONGEST_STEP, _SHORTEST_STEP, _CLOSE = 8.0, 1e-6, 0.05
# The rows of the scratch vectors.
_POINT, _TANGENT, _TRIAL, _WEIGHTS, _MIXES, _SHARES = range(6)


def solve_rounds(payoffs: Array, groups: Array, size: int, softness: float = 0.0) -> Array:
    """The mixes `(n, players, size)` of games with `(n, size**players, players)` payoffs.

    Args:
        payoffs: The last seat's rank changes fastest.
        groups: `(n, players)`: each seat's group, counted from 0 in the seats' order.
        size: The cards in a hand.
        softness: The `mu` to stop at, so that errors in estimated payoffs decide nothing.
    """
    players, spans = groups.shape[1], np.maximum(np.ptp(payoffs, axis=1).max(axis=1), 1e-6)
    mixes, unknowns = np.empty((len(payoffs), players, size)), players * (size + 1) + 1
    scratch = np.empty((unknowns, unknowns + 2)), np.empty((6, unknowns)), np.empty(players, np.uint64)
    _solve_each((payoffs, groups, rank_combinations(players, size), spans), softness, scratch, mixes)
    return mixes


@kernel
def _solve_each(games: Arrays, softness: float, scratch: Arrays, mixes: Array) -> None:
    (payoffs, groups, ranks, spans), vectors, (_, players, size) = games, scratch[1], mixes.shape
    for row in range(len(mixes)):
        span, least = max(spans[row], softness), np.inf
        end, wanted = np.log(span / max(softness, _SMALLEST_MU)), -np.inf if softness else _REGRET * span
        # Where the path branches or is lost, uneven weights give another one, which almost surely doesn't branch.
        for attempt in range(_TRIES):
            for bid in range(players * size):
                vectors[_WEIGHTS, bid] = span * (1 + attempt * ((bid + attempt) ** 2 * 0.618034 % 1))
            game = payoffs[row], groups[row], ranks
            least = _follow(game, scratch, attempt, end, wanted, least, mixes[row])
            if least <= wanted:
                break


@kernel
def _follow(
    game: Arrays, scratch: Arrays, caution: int, end: float, wanted: float, least: float, mixes: Array
) -> float:
    """Follow the path until `-log(mu)` is `end`, or the regret is `wanted`.

    That point goes into `mixes`. On the way, so does any with less regret than the `least` so far, which is returned.
    """
    groups, size, (system, vectors, slots) = game[1], mixes.shape[1], scratch
    bids = (groups[-1] + 1) * size
    count = bids + groups[-1] + 2
    _start(game[0], groups, size, count, vectors)
    length, step = 1.0, 0.0
    for _ in range(_MOST_STEPS << caution):
        for index in range(count):
            vectors[_TRIAL, index] = vectors[_POINT, index] + step * vectors[_TANGENT, index]
        correction, allowed = np.inf, max(step * 0.5, _CLOSE) if step else np.inf
        for _ in range(_CORRECTIONS if step else 4 * _CORRECTIONS):
            regret = _linearise(game, size, system, vectors, slots)
            if regret < least:
                least = regret
                _copy_mixes(groups, vectors, mixes)
            if least <= wanted:
                return least
            correction = _newton_step(system, vectors, count)
            if not _CLOSE / (1 + 9 * caution) < correction < allowed:
                break
            allowed = correction * 0.7
        norm = 0.0
        for index in range(count):
            norm += system[index, count + 1] ** 2
        # The new tangent has a product of 1 with the old one, so its norm tells how sharply the path has turned.
        if correction <= _CLOSE / (1 + 9 * caution) and (norm < 1 + 0.5 / (1 + 4 * caution) or not step):
            for index in range(count):
                vectors[_POINT, index] = vectors[_TRIAL, index]
                vectors[_TANGENT, index] = system[index, count + 1] / np.sqrt(norm)
            step = length = min(length * 1.6, _LONGEST_STEP / (1 + caution))
        else:
            step = length = length * 0.4
        to_go = end - vectors[_POINT, count - 1]
        if to_go < _CLOSE:
            _take_mixes(groups, size, vectors)
            _copy_mixes(groups, vectors, mixes)
            return wanted
        if length < _SHORTEST_STEP or to_go > end + 3:
            break
        if step * vectors[_TANGENT, count - 1] > to_go:
            step = length = to_go / vectors[_TANGENT, count - 1]
    return least


@jitable
def _take_mixes(groups: Array, size: int, vectors: Array) -> None:
    """Scale each group's probabilities at the trial point so that they add up to 1."""
    for group in range(groups[-1] + 1):
        total = 0.0
        for bid in range(group * size, (group + 1) * size):
            vectors[_MIXES, bid] = np.exp(vectors[_TRIAL, bid])
            total += vectors[_MIXES, bid]
        shift = np.log(total)
        for bid in range(group * size, (group + 1) * size):
            vectors[_MIXES, bid] /= total
            vectors[_TRIAL, bid] -= shift


@jitable
def _copy_mixes(groups: Array, vectors: Array, mixes: Array) -> None:
    players, size = mixes.shape
    for seat in range(players):
        for rank in range(size):
            mixes[seat, rank] = vectors[_MIXES, groups[seat] * size + rank]


@jitable
def _start(payoffs: Array, groups: Array, size: int, count: int, vectors: Array) -> None:
    """Set the point near where `mu` is 1, and the tangent toward a lower one."""
    for seat in range(len(groups)):
        first, total = groups[seat] * size, 0.0
        for rank in range(size):
            total += vectors[_WEIGHTS, first + rank]
        for rank in range(size):
            vectors[_POINT, first + rank] = np.log(vectors[_WEIGHTS, first + rank] / total)
        vectors[_POINT, (groups[-1] + 1) * size + groups[seat]] = total + payoffs[0, seat]
    for index in range(count):
        vectors[_TANGENT, index] = index == count - 1
    vectors[_POINT, count - 1] = 0.0


@jitable
def _linearise(game: Arrays, size: int, system: Array, vectors: Array, slots: Array) -> float:
    """Write Newton's equations at the trial point into `system`, and return the largest regret there."""
    payoffs, groups, ranks = game
    players, bids = len(groups), (groups[-1] + 1) * size
    count = bids + groups[-1] + 2
    for index in range(count):
        vectors[_SHARES, index] = 0.0
        for column in range(count + 2):
            system[index, column] = 0.0
    _take_mixes(groups, size, vectors)
    for cell in range(len(ranks)):
        chance = 1.0
        for seat in range(players):
            slots[seat] = groups[seat] * size + ranks[cell, seat]
            chance *= vectors[_MIXES, slots[seat]]
        for seat in range(players):
            if seat == 0 or groups[seat] != groups[seat - 1]:
                share = chance * payoffs[cell, seat]
                vectors[_SHARES, slots[seat]] += share
                for other in range(players):
                    system[slots[seat], slots[other]] -= share * (other != seat)
    mu, regret = np.exp(-vectors[_TRIAL, count - 1]), 0.0
    for group in range(groups[-1] + 1):
        value, best, mean = bids + group, -np.inf, 0.0
        for bid in range(group * size, (group + 1) * size):
            p, bonus, share = vectors[_MIXES, bid], mu * vectors[_WEIGHTS, bid], vectors[_SHARES, bid]
            system[bid, bid] += bonus
            system[bid, value] = system[value, bid] = p
            system[bid, count - 1], system[bid, count] = bonus, bonus + share - p * vectors[_TRIAL, value]
            best, mean = max(best, share / p) if p > 0 else np.inf, mean + share
        regret = max(regret, best - mean)
    for index in range(count):
        system[count - 1, index] = vectors[_TANGENT, index]
    system[count - 1, count + 1] = 1.0
    return regret


@jitable
def _newton_step(system: Array, vectors: Array, count: int) -> float:
    """Solve `system` for its last two columns, a correction and a tangent. Apply the first, and return its length."""
    for column in range(count):
        pivot, rest = column, range(np.uint64(column), np.uint64(count + 2))
        for row in range(column + 1, count):
            pivot = row if abs(system[row, column]) > abs(system[pivot, column]) else pivot
        scale = 1 / system[pivot, column]
        for at in rest:
            swapped = system[pivot, at] * scale
            system[pivot, at] = system[column, at]
            system[column, at] = swapped
        for row in range(column + 1, count):
            factor = system[row, column]
            if factor != 0:
                for at in rest:
                    system[row, at] -= factor * system[column, at]
    length = 0.0
    for row in range(count - 1, -1, -1):
        for later in range(row + 1, count):
            system[row, count] -= system[row, later] * system[later, count]
            system[row, count + 1] -= system[row, later] * system[later, count + 1]
        vectors[_TRIAL, row] += system[row, count]
        length += system[row, count] ** 2
    return float(np.sqrt(length))
