"""Refining a policy's mixes into a near equilibrium of their round.

Every seat must come to the same equilibrium, so the seats are sorted first, and those in the same state share a mix.
Payoffs and values are shares here: where they lie in the range of returns. The seats' shares add up to 1.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from war_agents.networks.actor_critic_inputs import encode
from war_agents.networks.critic import Critic, reward_unit
from war_agents.solvers.one_round.grouping import positions_at_once
from war_agents.solvers.one_round.payoffs import after_ranks, rewards_by_seat
from war_agents.solvers.one_round.ranks import rank_combinations
from war_agents.solvers.one_round.regret_matching import matched_mixes
from war_agents.solvers.one_round.standings import Standings, before_the_prize, ending_values, with_each_prize
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import return_range

Shares = Callable[[Array, slice], Array]  # from combinations of ranks and some rows, as `PayoffTerms.shares`

MOST_REFINED_CELLS = 10_000  # combinations of bids in a round
EXACT_CARDS = 2  # Such a round is solved from uniform mixes. That gives its value sooner than a critic, and exactly.
_LEAST_SHARE = 1e-12


def with_sorted_seats(positions: Positions) -> tuple[Positions, Array]:
    """The same rounds with the best score and hand first, as in the networks' inputs; and each seat's new place."""
    spec, best = positions.spec, positions.scores.max(axis=1, keepdims=True)
    too_low = best - before_the_prize(positions).left[:, None] - 1  # All scores that can't win are alike.
    scores = np.maximum(positions.scores, too_low) * (spec.objective != "points")
    order = np.argsort(-(scores << spec.cards | positions.hands), axis=1, kind="stable")
    hands, scores = (np.take_along_axis(each, order, axis=1) for each in (positions.hands, scores))
    return replace_unchecked(positions, hands=hands, scores=scores), order.argsort(axis=1)


def inputs_by_seat(positions: Positions) -> Array:
    """`(n, players, input size)`."""
    return np.stack([encode(from_seat(positions, seat)) for seat in range(positions.spec.players)], axis=1)


def judged_shares(
    by_seat: Callable[[Standings], Array], positions: Positions, ranks: Array, rows: slice = slice(None)
) -> Array:
    """As `PayoffTerms.shares`, where `by_seat` gives the values of the standings that follow."""
    following = after_ranks(part := positions[rows], ranks)[0]
    rewards = rewards_by_seat(part, following)
    above_least = (rewards + by_seat(following).reshape(rewards.shape) - return_range(part.spec)[0]).clip(_LEAST_SHARE)
    return np.asarray(above_least / above_least.sum(axis=2, keepdims=True))


def refined(positions: Positions, shares: Shares, mixes: Array | None = None) -> tuple[Array, Array]:
    """Better `(n, players, size)` mixes than these or uniform ones, for sorted seats, and `(n, players)` values."""
    spec, size = positions.spec, hand_size(positions.hands)
    mixes = np.full((*positions.hands.shape, size), 1 / size) if mixes is None else mixes
    better, values = np.empty(mixes.shape), np.empty(mixes.shape[:2])
    is_twin = np.diff(positions.scores << spec.cards | positions.hands, axis=1, prepend=-1) == 0
    ranks, unit = rank_combinations(spec.players, size)[None], reward_unit(spec) / np.ptp(return_range(spec))
    for start in range(0, len(positions), at_once := positions_at_once(spec, size)):
        rows = slice(start, start + at_once)
        better[rows], values[rows] = matched_mixes(shares(ranks, rows), mixes[rows], is_twin[rows], unit)
    return better, values


class ExactAtTheEnd(Critic):
    """A critic that solves the last rounds instead of asking its network."""

    def __call__(self, standings: Standings) -> Array:
        return super().__call__(standings) if standings.size > EXACT_CARDS else self.by_seat(standings)[:, 0]

    def by_seat(self, standings: Standings) -> Array:
        if standings.size > EXACT_CARDS:
            return super().by_seat(standings)
        spec, values = standings.spec, ending_values(standings, standings.spec.players)
        if len(rows := np.flatnonzero(np.isnan(values[:, 0]))):
            positions, places = with_sorted_seats(with_each_prize(standings[rows]))
            least, most = return_range(spec)
            shares = refined(positions, partial(judged_shares, self.by_seat, positions))[1]
            by_prize = np.take_along_axis(shares, places, axis=1).reshape(len(rows), -1, spec.players)
            values[rows] = least + (most - least) * by_prize.mean(axis=1)
        return values
