"""Refining a policy's mixes into a near equilibrium of their round.

Every seat must come to the same equilibrium, so the seats are sorted first, and those in the same state share a mix.
"""

from collections.abc import Callable

import numpy as np

from war_agents.networks.actor_critic_inputs import encode
from war_agents.networks.critic import Critic, reward_unit
from war_agents.solvers.one_round.grouping import positions_at_once
from war_agents.solvers.one_round.regret_matching import matched_mixes
from war_agents.solvers.one_round.standings import before_the_prize
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat
from war_env.bidding.rules import return_range

MOST_REFINED_CELLS = 10_000  # combinations of bids in a round
_LEAST_SHARE = 1e-12


def with_sorted_seats(positions: Positions) -> tuple[Positions, Array]:
    """The same rounds with the best score and hand first, as in the networks' inputs; and each seat's new place."""
    spec, best = positions.spec, positions.scores.max(axis=1, keepdims=True)
    scores = np.maximum(positions.scores, best - before_the_prize(positions).left[:, None] - 1)  # All too low are alike.
    scores *= spec.objective != "points"
    order = np.argsort(-(scores << spec.cards | positions.hands), axis=1, kind="stable")
    hands, scores = (np.take_along_axis(each, order, axis=1) for each in (positions.hands, scores))
    return replace_unchecked(positions, hands=hands, scores=scores), order.argsort(axis=1)


def inputs_by_seat(positions: Positions) -> Array:
    """`(n, players, input size)`."""
    return np.stack([encode(from_seat(positions, seat)) for seat in range(positions.spec.players)], axis=1)


def critic_shares(critic: Critic, positions: Positions, ranks: Array) -> Array:
    """`Critic.payoffs` as shares of the range of returns, scaled so that the seats' add up to 1, as true ones do."""
    above_least = critic.payoffs(positions, ranks) - return_range(positions.spec)[0]
    above_least = above_least.clip(_LEAST_SHARE)
    return np.asarray(above_least / above_least.sum(axis=2, keepdims=True))


def refined(positions: Positions, mixes: Array, shares: Callable[[slice], Array]) -> tuple[Array, Array]:
    """Better `(n, players, size)` mixes for positions with sorted seats, and their `(n, players)` values.

    `shares` gives `(rows, combinations of bids, players)` for some of the rows.
    """
    spec, better, values = positions.spec, np.empty(mixes.shape), np.empty(mixes.shape[:2])
    is_twin = np.diff(positions.scores << spec.cards | positions.hands, axis=1, prepend=-1) == 0
    unit = reward_unit(spec) / np.ptp(return_range(spec))
    for start in range(0, len(positions), at_once := 4 * positions_at_once(spec, mixes.shape[2])):
        rows = slice(start, start + at_once)
        better[rows], values[rows] = matched_mixes(shares(rows), mixes[rows], is_twin[rows], unit)
    return better, values
