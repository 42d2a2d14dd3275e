"""Refining a policy's mixes into a near equilibrium of their round.

Every seat must come to the same equilibrium, so the seats are sorted first, and those in the same state get one mix.

Payoffs and values are *scaled* here: 0 is the least return and 1 the most, so the seats' add up to 1. Under `win`, a
scaled payoff is the seat's expected share of the win.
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
from war_env import Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import return_range

ScaledPayoffs = Callable[
    [Array, slice], Array
]  # from combinations of ranks and some rows, as `PayoffTerms.scaled_payoffs`

MOST_REFINED_CELLS = 10_000  # combinations of bids in a round
EXACT_CARDS = 2  # Such a round is solved from uniform mixes. That gives its value sooner than a critic, and exactly.
_LEAST_PAYOFF = 1e-12  # above the least return, so that the seats' total is never 0


def with_sorted_seats(positions: Positions) -> tuple[Positions, Array]:
    """The same rounds with the best score and hand first, as in the networks' inputs; and each seat's new place."""
    if positions.spec.objective == "points":
        scores = np.zeros_like(positions.scores)
    else:
        best = positions.scores.max(axis=1, keepdims=True)
        too_low = best - before_the_prize(positions).left[:, None] - 1  # All scores that can't win are alike.
        scores = np.maximum(positions.scores, too_low)

    order = np.argsort(-_seat_keys(positions.spec, positions.hands, scores), axis=1, kind="stable")
    sorted_hands = np.take_along_axis(positions.hands, order, axis=1)
    sorted_scores = np.take_along_axis(scores, order, axis=1)
    return replace_unchecked(positions, hands=sorted_hands, scores=sorted_scores), order.argsort(axis=1)


def _seat_keys(spec: Spec, hands: Array, scores: Array) -> Array:
    """`(n, players)` numbers that order the seats by score and then hand."""
    return np.asarray((scores << spec.cards) | hands)


def inputs_by_seat(positions: Positions) -> Array:
    """`(n, players, input size)`."""
    return np.stack([encode(from_seat(positions, seat)) for seat in range(positions.spec.players)], axis=1)


def judged_payoffs(
    by_seat: Callable[[Standings], Array], positions: Positions, ranks: Array, rows: slice = slice(None)
) -> Array:
    """Scaled payoffs like those of `PayoffTerms.scaled_payoffs`, where `by_seat` values the standings that follow."""
    part = positions[rows]
    following = after_ranks(part, ranks)[0]
    rewards = rewards_by_seat(part, following)
    payoffs = rewards + by_seat(following).reshape(rewards.shape)

    least, _ = return_range(part.spec)
    above_least = (payoffs - least).clip(_LEAST_PAYOFF)
    return np.asarray(above_least / above_least.sum(axis=2, keepdims=True))


def refined(positions: Positions, payoffs: ScaledPayoffs, mixes: Array | None = None) -> tuple[Array, Array]:
    """Improve on `mixes`, or on uniform ones, by regret matching in rounds whose seats are sorted.

    Returns:
        The `(n, players, size)` mixes, and their `(n, players)` scaled values.
    """
    spec = positions.spec
    size = hand_size(positions.hands)
    if mixes is None:
        mixes = np.full((len(positions), spec.players, size), 1 / size)

    keys = _seat_keys(spec, positions.hands, positions.scores)
    is_twin = np.diff(keys, axis=1, prepend=-1) == 0  # in the same state as the seat before it
    ranks = rank_combinations(spec.players, size)[None]
    scaled_unit = reward_unit(spec) / np.ptp(return_range(spec))

    better = np.empty(mixes.shape)
    values = np.empty(mixes.shape[:2])
    at_once = positions_at_once(spec, size)
    for start in range(0, len(positions), at_once):
        rows = slice(start, start + at_once)
        better[rows], values[rows] = matched_mixes(payoffs(ranks, rows), mixes[rows], is_twin[rows], scaled_unit)
    return better, values


class ExactAtTheEnd(Critic):
    """A critic that solves the last rounds instead of asking its network."""

    def __call__(self, standings: Standings) -> Array:
        if standings.size > EXACT_CARDS:
            return super().__call__(standings)
        return self.by_seat(standings)[:, 0]

    def by_seat(self, standings: Standings) -> Array:
        if standings.size > EXACT_CARDS:
            return super().by_seat(standings)

        spec = standings.spec
        values = ending_values(standings, spec.players)
        undecided = np.flatnonzero(np.isnan(values[:, 0]))
        if len(undecided):
            positions, places = with_sorted_seats(with_each_prize(standings[undecided]))
            _, scaled = refined(positions, partial(judged_payoffs, self.by_seat, positions))
            by_prize = np.take_along_axis(scaled, places, axis=1).reshape(len(undecided), -1, spec.players)
            least, most = return_range(spec)
            values[undecided] = least + (most - least) * by_prize.mean(axis=1)
        return values
