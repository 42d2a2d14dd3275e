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

_STAKED = np.array([0.0, 0.3, 0.7, 1.0])  # the shares of the risk budget that are tried
# What is added to the budget under the logarithm, by hand size. An empty budget is no ruin, since a rival's blunder
# refills it; and late in a game there are few bets left to save it for.
_CUSHIONS = 100 / np.arange(1, MAX_CARDS + 1) ** 4
_ROUNDING = 1e-6  # of stored values. Within it, two mixes are equally safe.
_PENALTY = 1e4


def safe_bets(matrices: Array, predictions: Array, risk_budgets: Array) -> tuple[Array, Array]:
    """The mixes `(n, size)`, and the risk budgets that they leave after each of the rival's ranks, `(n, size)`.

    Args:
        matrices: `(n, size, size)`: each round's game, on the equilibrium's values.
        predictions: `(n, size)`: the chance of each of the rival's ranks.
        risk_budgets: `(n,)`: how far below the round's value a mix's worst case may lie.
    """
    (values, equilibria), rows = matrix_game.solve_all(matrices), np.arange(len(risk_budgets))
    gains, floors = np.einsum("nij,nj->ni", matrices, predictions), values[:, None] - risk_budgets[:, None] * _STAKED
    mixes = np.repeat(equilibria[:, None], len(_STAKED), axis=1)
    _bet_each(matrices, gains, floors - _ROUNDING, matrix_game.workspace(), mixes)
    left = np.maximum(np.einsum("nsi,nij->nsj", mixes, matrices) + (risk_budgets - values)[:, None, None], 0)
    best = np.einsum("nsj,nj->ns", np.log(_CUSHIONS[matrices.shape[1] - 1] + left), predictions).argmax(axis=1)
    return mixes[rows, best], left[rows, best]


@kernel
def _bet_each(matrices: Array, gains: Array, floors: Array, work: Array, mixes: Array) -> None:
    for row in range(len(mixes)):
        for share in range(mixes.shape[1]):
            _bet(matrices[row], gains[row], floors[row, share], work, mixes[row, share])


@kernel
def _bet(matrix: Array, gains: Array, floor: float, work: Array, mix: Array) -> None:
    """Replace the equilibrium in `mix` by the mix of greatest gain whose worst case is not below `floor`.

    That linear programme is a matrix game in which the rival may leave the gain as it is, or add a large multiple of
    what one of its bids leaves above the floor.
    """
    size = len(mix)
    for rank in range(size):
        work[rank, size] = gains[rank]
        for other in range(size):
            work[rank, other] = gains[rank] + _PENALTY * (matrix[rank, other] - floor)
    matrix_game.solve(work, size, size + 1)
    # The guarantee mustn't rest on the penalty. A mix that is below the floor moves back toward the equilibrium.
    step = 1.0
    for other in range(size):
        bold = safe = 0.0
        for rank in range(size):
            bold += work[MIX, rank] * matrix[rank, other]
            safe += mix[rank] * matrix[rank, other]
        if bold < floor - _ROUNDING / 10:
            step = min(step, max(safe - floor, 0.0) / (safe - bold))
    for rank in range(size):
        mix[rank] += step * (work[MIX, rank] - mix[rank])
