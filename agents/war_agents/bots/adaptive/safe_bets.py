"""The best mix against a prediction, among those that a risk budget can afford (Ganzfried and Sandholm, 2015).

Winnings enlarge the next bet, so the budget grows by multiples, and staking it all on a guess would soon empty it. As
Kelly (1956) advises, "best" is therefore the greatest expected logarithm of the budget.
"""

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.matrix_game import MIX
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.spec import MAX_CARDS

_FRACTIONS_RISKED = np.array([0.0, 0.3, 0.7, 1.0])  # of the risk budget. A bet is tried for each.
# What is added to the budget under the logarithm, by hand size. An empty budget is no ruin, since a rival's blunder
# refills it; and late in a game there are few bets left to save it for.
_CUSHIONS = 100 / np.arange(1, MAX_CARDS + 1) ** 4
_ROUNDING = 1e-6  # of stored values. Within it, two mixes are equally safe.
_PENALTY = 1e4  # the price of falling below a floor, in `_bet`


def safe_bets(matrices: Array, predictions: Array, risk_budgets: Array) -> tuple[Array, Array]:
    """The mixes `(n, size)`, and the risk budgets that they leave after each of the rival's ranks, `(n, size)`.

    Args:
        matrices: `(n, size, size)`: each round's game, on the equilibrium's values.
        predictions: `(n, size)`: the chance of each of the rival's ranks.
        risk_budgets: `(n,)`: how far below the round's value a mix's worst case may lie.
    """
    count, size, _ = matrices.shape
    values, equilibria = matrix_game.solve_all(matrices)
    gains = np.einsum("nij,nj->ni", matrices, predictions)  # what each own rank gets against the prediction

    # The best mix at each level of risk.
    floors = values[:, None] - risk_budgets[:, None] * _FRACTIONS_RISKED  # (n, levels)
    mixes = np.repeat(equilibria[:, None], len(_FRACTIONS_RISKED), axis=1)  # (n, levels, size)
    _bet_each(matrices, gains, floors - _ROUNDING, matrix_game.workspace(), mixes)

    # Of those, the one with the greatest expected logarithm of the budget.
    earnings = np.einsum("nsi,nij->nsj", mixes, matrices)  # (n, levels, the rival's ranks)
    budgets_left = np.maximum(earnings + (risk_budgets - values)[:, None, None], 0)
    utilities = np.log(_CUSHIONS[size - 1] + budgets_left)
    best = np.einsum("nsj,nj->ns", utilities, predictions).argmax(axis=1)
    rows = np.arange(count)
    return mixes[rows, best], budgets_left[rows, best]


@kernel
def _bet_each(matrices: Array, gains: Array, floors: Array, work: Array, mixes: Array) -> None:
    for row in range(len(mixes)):
        for level in range(mixes.shape[1]):
            _bet(matrices[row], gains[row], floors[row, level], work, mixes[row, level])


@kernel
def _bet(matrix: Array, gains: Array, floor: float, work: Array, mix: Array) -> None:
    """Replace the equilibrium in `mix` by the mix of greatest gain whose worst case is not below `floor`.

    That linear programme is solved as a matrix game. Its last column pays the gain. Each other column stands for one
    of the rival's bids, and pays the gain plus a large multiple of what that bid leaves above the floor. So a mix that
    keeps the floor is worth its gain, and any other is worth much less.
    """
    size = len(mix)
    for rank in range(size):
        work[rank, size] = gains[rank]
        for their_rank in range(size):
            work[rank, their_rank] = gains[rank] + _PENALTY * (matrix[rank, their_rank] - floor)
    matrix_game.solve(work, size, size + 1)

    # The guarantee mustn't rest on the penalty. A mix that is below the floor moves back toward the equilibrium.
    step = 1.0
    for their_rank in range(size):
        bet_payoff = 0.0
        safe_payoff = 0.0
        for rank in range(size):
            bet_payoff += work[MIX, rank] * matrix[rank, their_rank]
            safe_payoff += mix[rank] * matrix[rank, their_rank]
        if bet_payoff < floor - _ROUNDING / 10:
            step = min(step, max(safe_payoff - floor, 0.0) / (safe_payoff - bet_payoff))
    for rank in range(size):
        mix[rank] += step * (work[MIX, rank] - mix[rank])
