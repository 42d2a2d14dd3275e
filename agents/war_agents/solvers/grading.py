"""The exact grade of every bid, against `nash` in a game for two."""

import numpy as np

from war_agents.solvers.hidden_bids.grading import hidden_bid_values
from war_agents.solvers.hidden_bids.solution import hidden_solution
from war_agents.solvers.nash import Nash, equilibrium, is_solved_within
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import asked_by_rank, mixes_by_card
from war_env import Positions, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.positions import from_seat

_SHORT_SOLVE = 5  # seconds


def bid_costs(positions: Positions) -> Array:
    """`(n, cards)`: the expected return that each bid gives up against `nash`, beside the best bid. NaN if it is spent.

    Both sides are taken to play as well as they can afterwards. With hidden bids, the rival's possible pasts weigh as
    much as the chance that `nash` makes them, or all the same where it makes none. The first call solves the game.

    Args:
        positions: Of any rounds of a game for two that `solve` takes.

    Example:
        ```python
        costs = war_agents.bid_costs(war_env.batch("tactic", 100, seed=0, cards=5).positions(0))
        ```
    """
    if not isinstance(positions, Positions):
        raise WarError(f"bid_costs takes Positions, such as games.positions(0), not {positions!r:.80}.")
    values = bid_values(positions)
    return np.asarray(np.fmax.reduce(values, axis=1, keepdims=True) - values)


def bid_values(positions: Positions) -> Array:
    """`(n, cards)`: what each bid gets, or NaN if it is spent."""
    spec = positions.spec
    prepare_to_grade(spec)
    by_rank = np.zeros((len(positions), spec.cards))
    for size, rows, group in by_hand_size(positions):
        if spec.hidden_bids:
            by_rank[rows, :size] = hidden_bid_values(hidden_solution(spec), group)
        else:
            rivals_mixes = asked_by_rank(Nash(), from_seat(group, 1))
            by_rank[rows, :size] = np.einsum("nij,nj->ni", payoffs(group, equilibrium(spec)), rivals_mixes)
    return np.where(positions.legal, mixes_by_card(positions, by_rank), np.nan)


def prepare_to_grade(spec: Spec) -> None:
    """Solve the game, or refuse at once if its bids can't be graded."""
    if spec.players > 2:
        raise WarError(
            f"Bids have a cost only with 2 players, not {spec.players}: with more, it depends on which equilibrium the "
            "others play. Judge by the outcome, or play with two."
        )
    Nash().prepare(spec)


def is_quick_to_grade(spec: Spec) -> bool:
    """Whether its bids can be graded without a solve that the user would have to wait for."""
    return spec.players == 2 and is_solved_within(spec, _SHORT_SOLVE)
