"""An equilibrium of a one-round game with three or more seats, by following a path from uniform play.

Give each seat a bonus of `mu * sum(weight * log(mix))`. With a large `mu` that game has one equilibrium: uniform play,
if the weights are equal. As `mu` falls, its equilibria form a path that ends in one of the real game, and along which
no seat regrets more than `mu * weight` for each card. The path can turn back, so it is followed by arc length, as
Turocy (2005) follows the logit equilibria: a step along the tangent predicts a point, and Newton's method corrects it.

Seats in the same state are one group, and play one mix. A *bid* here is a group and a rank: `group * size + rank`.
A point of the path has these unknowns, in this order, with an equation for each:

    log(p) for each bid         p * (v - payoff) = mu * weight, where `payoff` is the bid's against the other seats
    a value v for each group    sum(p) = 1
    -log(mu)                    the correction is at right angles to the last tangent
"""

import numpy as np

from war_agents.solvers.one_round.ranks import rank_combinations
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel

_TARGET_REGRET = 1e-5  # as a fraction of the payoffs' range
_SMALLEST_MU = 1e-12
_ATTEMPTS = 4
_MOST_STEPS = 400  # in the first attempt
_CORRECTIONS = 4  # for each step
_SHORTEST_STEP, _LONGEST_STEP = 1e-6, 8.0
_TOLERANCE = 0.05  # a point this near to the path is on it, and one this near to its end has arrived
_GOLDEN_RATIO = 0.618034  # less 1. Its multiples spread evenly modulo 1

# The rows of `vectors`, the scratch space. These have an entry for each unknown:
_POINT = 0  # the last point that was found on the path
_TANGENT = 1  # the path's direction there, of length 1
_TRIAL = 2  # the point that is being corrected
# And these for each bid:
_WEIGHTS = 3
_MIXES = 4  # its probability at the trial point
_EARNINGS = 5  # that probability times its payoff
_VECTORS = 6


def solve_rounds(payoffs: Array, groups: Array, size: int, softness: float = 0.0) -> Array:
    """The mixes `(n, players, size)` of games with `(n, size**players, players)` payoffs.

    Args:
        payoffs: The last seat's rank changes fastest.
        groups: `(n, players)`: each seat's group, counted from 0 in the seats' order.
        size: The cards in a hand.
        softness: The `mu` to stop at, so that errors in estimated payoffs decide nothing.
    """
    players = groups.shape[1]
    spans = np.maximum(np.ptp(payoffs, axis=1).max(axis=1), 1e-6)
    games = (payoffs, groups, rank_combinations(players, size), spans)

    most_unknowns = players * (size + 1) + 1
    system = np.empty((most_unknowns, most_unknowns + 2))
    vectors = np.empty((_VECTORS, most_unknowns))
    bid_of_seat = np.empty(players, np.uint64)

    mixes = np.empty((len(payoffs), players, size))
    _solve_each(games, softness, (system, vectors, bid_of_seat), mixes)
    return mixes


@kernel
def _solve_each(games: Arrays, softness: float, scratch: Arrays, mixes: Array) -> None:
    payoffs, groups, ranks, spans = games
    _, vectors, _ = scratch
    _, players, size = mixes.shape
    for row in range(len(mixes)):
        game = (payoffs[row], groups[row], ranks)
        span = max(spans[row], softness)
        end = np.log(span / max(softness, _SMALLEST_MU))
        target_regret = -np.inf if softness else _TARGET_REGRET * span
        least_regret = np.inf

        # Where the path branches or is lost, uneven weights give another one, which almost surely doesn't branch.
        for attempt in range(_ATTEMPTS):
            for bid in range(players * size):
                jitter = ((bid + attempt) ** 2 * _GOLDEN_RATIO) % 1
                vectors[_WEIGHTS, bid] = span * (1 + attempt * jitter)
            least_regret = _follow_path(game, scratch, attempt, end, target_regret, least_regret, mixes[row])
            if least_regret <= target_regret:
                break


@kernel
def _follow_path(
    game: Arrays, scratch: Arrays, attempt: int, end: float, target_regret: float, least_regret: float, mixes: Array
) -> float:
    """Follow the path until `-log(mu)` reaches `end` or the regret falls to `target_regret`, and write `mixes` there.

    The path may be lost before that, so any point that beats `least_regret` is written on the way. Returns the least
    regret so far, or `target_regret` on reaching `end`. Each later `attempt` takes more and shorter steps.
    """
    payoffs, groups, _ = game
    system, vectors, bid_of_seat = scratch
    size = mixes.shape[1]
    unknowns = (groups[-1] + 1) * (size + 1) + 1
    mu_index = unknowns - 1
    tangent_column = unknowns + 1

    tolerance = _TOLERANCE / (1 + 9 * attempt)
    sharpest_turn = 1 + 0.5 / (1 + 4 * attempt)
    longest_step = _LONGEST_STEP / (1 + attempt)

    # The start is only near the path. So the first step is 0, which just corrects it, with looser limits.
    _start(payoffs, groups, size, unknowns, vectors)
    step = 0.0
    step_length = 1.0
    for _ in range(_MOST_STEPS << attempt):
        # Predict.
        for index in range(unknowns):
            vectors[_TRIAL, index] = vectors[_POINT, index] + step * vectors[_TANGENT, index]

        # Correct, until the point is on the path or the corrections stop shrinking.
        correction = np.inf
        largest_correction = max(step * 0.5, _TOLERANCE) if step else np.inf
        for _ in range(_CORRECTIONS if step else 4 * _CORRECTIONS):
            regret = _linearise(game, size, system, vectors, bid_of_seat)
            if regret < least_regret:
                least_regret = regret
                _copy_mixes(groups, vectors, mixes)
            if least_regret <= target_regret:
                return least_regret
            correction = _newton_step(system, vectors, unknowns)
            if not tolerance < correction < largest_correction:
                break
            largest_correction = correction * 0.7

        # The new tangent has a product of 1 with the old one, so its norm tells how sharply the path has turned.
        squared_norm = 0.0
        for index in range(unknowns):
            squared_norm += system[index, tangent_column] ** 2

        # Accept the point and lengthen the step, or else try again with a shorter one.
        if correction <= tolerance and (squared_norm < sharpest_turn or not step):
            for index in range(unknowns):
                vectors[_POINT, index] = vectors[_TRIAL, index]
                vectors[_TANGENT, index] = system[index, tangent_column] / np.sqrt(squared_norm)
            step_length = min(step_length * 1.6, longest_step)
        else:
            step_length *= 0.4

        to_go = end - vectors[_POINT, mu_index]
        if to_go < _TOLERANCE:
            _normalise_mixes(groups, size, vectors)
            _copy_mixes(groups, vectors, mixes)
            return target_regret
        if step_length < _SHORTEST_STEP or to_go > end + 3:  # Stuck, or gone back far past the start.
            break
        if step_length * vectors[_TANGENT, mu_index] > to_go:
            step_length = to_go / vectors[_TANGENT, mu_index]
        step = step_length
    return least_regret


@jitable
def _normalise_mixes(groups: Array, size: int, vectors: Array) -> None:
    """Move the trial point so that each group's probabilities add up to 1, and write them into `_MIXES`."""
    for group in range(groups[-1] + 1):
        total = 0.0
        for bid in range(group * size, (group + 1) * size):
            vectors[_MIXES, bid] = np.exp(vectors[_TRIAL, bid])
            total += vectors[_MIXES, bid]
        log_total = np.log(total)
        for bid in range(group * size, (group + 1) * size):
            vectors[_MIXES, bid] /= total
            vectors[_TRIAL, bid] -= log_total


@jitable
def _copy_mixes(groups: Array, vectors: Array, mixes: Array) -> None:
    """Give each seat in `(players, size)` `mixes` the mix of its group."""
    players, size = mixes.shape
    for seat in range(players):
        for rank in range(size):
            mixes[seat, rank] = vectors[_MIXES, groups[seat] * size + rank]


@jitable
def _start(payoffs: Array, groups: Array, size: int, unknowns: int, vectors: Array) -> None:
    """Set the point near where `mu` is 1, and the tangent toward a lower one."""
    bids = (groups[-1] + 1) * size
    for seat in range(len(groups)):
        first_bid = groups[seat] * size
        total = 0.0
        for rank in range(size):
            total += vectors[_WEIGHTS, first_bid + rank]
        for rank in range(size):
            vectors[_POINT, first_bid + rank] = np.log(vectors[_WEIGHTS, first_bid + rank] / total)
        vectors[_POINT, bids + groups[seat]] = total + payoffs[0, seat]

    mu_index = unknowns - 1
    vectors[_POINT, mu_index] = 0.0
    for index in range(unknowns):
        vectors[_TANGENT, index] = 1.0 if index == mu_index else 0.0


@jitable
def _linearise(game: Arrays, size: int, system: Array, vectors: Array, bid_of_seat: Array) -> float:
    """Write Newton's equations at the trial point into `system`, and return the largest regret there.

    `system` gets the Jacobian, and then two right-hand sides: one for the correction, and one for the next tangent.
    """
    payoffs, groups, ranks = game
    players = len(groups)
    group_count = groups[-1] + 1
    bids = group_count * size
    unknowns = bids + group_count + 1
    mu_index = unknowns - 1
    correction_column = unknowns
    tangent_column = unknowns + 1

    for index in range(unknowns):
        vectors[_EARNINGS, index] = 0.0
        for column in range(unknowns + 2):
            system[index, column] = 0.0
    _normalise_mixes(groups, size, vectors)

    # Add up each bid's earnings and their derivatives by the other seats' log(p). A group's first seat stands for it.
    for cell in range(len(ranks)):
        chance = 1.0
        for seat in range(players):
            bid_of_seat[seat] = groups[seat] * size + ranks[cell, seat]
            chance *= vectors[_MIXES, bid_of_seat[seat]]
        for seat in range(players):
            if seat == 0 or groups[seat] != groups[seat - 1]:
                earned = chance * payoffs[cell, seat]
                vectors[_EARNINGS, bid_of_seat[seat]] += earned
                for other in range(players):
                    system[bid_of_seat[seat], bid_of_seat[other]] -= earned * (other != seat)

    mu = np.exp(-vectors[_TRIAL, mu_index])
    regret = 0.0
    for group in range(group_count):
        value_index = bids + group
        best_payoff = -np.inf
        mean_payoff = 0.0
        for bid in range(group * size, (group + 1) * size):
            p = vectors[_MIXES, bid]
            bonus = mu * vectors[_WEIGHTS, bid]
            earnings = vectors[_EARNINGS, bid]
            system[bid, bid] += bonus
            system[bid, value_index] = p
            system[value_index, bid] = p
            system[bid, mu_index] = bonus
            system[bid, correction_column] = bonus + earnings - p * vectors[_TRIAL, value_index]
            best_payoff = max(best_payoff, earnings / p) if p > 0 else np.inf
            mean_payoff += earnings
        regret = max(regret, best_payoff - mean_payoff)

    for index in range(unknowns):
        system[mu_index, index] = vectors[_TANGENT, index]
    system[mu_index, tangent_column] = 1.0
    return regret


@jitable
def _newton_step(system: Array, vectors: Array, unknowns: int) -> float:
    """Solve `system` in place for a correction and a tangent. Correct the trial point, and return how far it moved."""
    correction_column = unknowns
    tangent_column = unknowns + 1

    # Gaussian elimination, with partial pivoting.
    for column in range(unknowns):
        pivot_row = column
        for row in range(column + 1, unknowns):
            pivot_row = row if abs(system[row, column]) > abs(system[pivot_row, column]) else pivot_row
        scale = 1 / system[pivot_row, column]
        remaining_columns = range(np.uint64(column), np.uint64(unknowns + 2))
        for index in remaining_columns:
            scaled = system[pivot_row, index] * scale
            system[pivot_row, index] = system[column, index]
            system[column, index] = scaled
        for row in range(column + 1, unknowns):
            factor = system[row, column]
            if factor != 0:
                for index in remaining_columns:
                    system[row, index] -= factor * system[column, index]

    # Back substitution.
    squared_length = 0.0
    for row in range(unknowns - 1, -1, -1):
        for later in range(row + 1, unknowns):
            system[row, correction_column] -= system[row, later] * system[later, correction_column]
            system[row, tangent_column] -= system[row, later] * system[later, tangent_column]
        vectors[_TRIAL, row] += system[row, correction_column]
        squared_length += system[row, correction_column] ** 2
    return float(np.sqrt(squared_length))
