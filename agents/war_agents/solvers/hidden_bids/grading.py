"""What each bid gets from `nash` with hidden bids, if the best response plays the later rounds.

The rival's possible pasts weigh as much as its chance of making them. Where none has any, they weigh the same.
"""

from weakref import WeakKeyDictionary

import numpy as np

from war_agents.solvers.hidden_bids.sequence_form import best_values, ending_values, plans_of
from war_agents.solvers.hidden_bids.solution import HiddenSolution, normalised
from war_env import Positions
from war_env._util.arrays import Array
from war_env.bidding.positions import hand_size

_KNOWN: WeakKeyDictionary[HiddenSolution, dict[int, dict[int, Array]]] = WeakKeyDictionary()


def hidden_bid_values(solution: HiddenSolution, positions: Positions) -> Array:
    """`(n, size)`, by rank, for positions with one hand size. A last card is no choice, and gets 0."""
    size = hand_size(positions.hands)
    if size == 1:
        return np.zeros((len(positions), 1))
    rounds = positions.spec.cards - size
    rows, views, deals = solution.levels.index_of(positions)
    in_doubt = _values(solution, 0)[rounds][views, :, deals]
    unexpected = np.isnan(in_doubt[:, 0])
    if unexpected.any():
        in_doubt[unexpected] = _values(solution, rounds)[rounds][views[unexpected], :, deals[unexpected]]

    values = np.repeat(np.sign(positions.lead)[:, None], size, axis=1).astype(np.float64)  # where the result is certain
    values[rows] = in_doubt
    return values


def _values(solution: HiddenSolution, any_bids: int) -> dict[int, Array]:
    """Against a rival whose first `any_bids` bids are all as likely: `(view, rank, deal)` values, by level.

    They are NaN in a state that this rival never leads to. With `any_bids`, only that level is kept.
    """
    known = _KNOWN.setdefault(solution, {})
    if any_bids not in known:
        levels = solution.levels
        equal = [np.ones(level.shape) for level in solution.mixes[:any_bids]]
        plans = plans_of(levels, [*equal, *map(normalised, solution.mixes[any_bids:])])
        reaches = [np.zeros((views, deals)) for views, _, deals in (plan.shape for plan in plans)]
        values = best_values(levels, ending_values(levels, plans, reaches=reaches, description="Grading the bids"))
        kept = [any_bids] if any_bids else range(len(values))
        with np.errstate(invalid="ignore"):
            known[any_bids] = {rounds: values[rounds] / reaches[rounds][:, None] for rounds in kept}
    return known[any_bids]
