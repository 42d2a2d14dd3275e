"""How `adaptive` bids with three or more seats, where no mix is safe: as good play does, until its reading is sure."""

from functools import lru_cache

import numpy as np

from war_agents.networks.actor_critic import ActorCritic
from war_agents.networks.expert import expert_for, has_expert
from war_agents.solvers.more_seats.solution import solution
from war_agents.solvers.nash import Nash
from war_agents.solvers.one_round.grouping import cached_by_position
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS, drawn_ranks, sampled_bid_values
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.spec import MAX_PLAYERS, Spec

# The agent blends good play with its best bid against its predictions. The best bid's weight rises in a line from 0 to
# 1, between these two chances that a rival has a habit.
_CHANCE_TO_START_EXPLOITING = 0.8
_CHANCE_TO_EXPLOIT_FULLY = 0.98
_ESTIMATES = 2  # of each bid's value, which are averaged
# The same draws serve every position, so that the agent is a function.
_NOISE = np.random.default_rng(0).random((_ESTIMATES, 1, DRAWS, MAX_PLAYERS))


def good_play(spec: Spec) -> Agent:
    """`nash`, made ready; or the bundled network, in a game with more seats that is too large for that."""
    if network := network_for(spec):
        return network
    try:
        Nash().prepare(spec)
    except WarError as error:
        raise WarError(f"adaptive plays only where nash or expert does. {error}") from None
    return Nash()


@cached_by_position
def good_mixes(positions: Positions) -> tuple[Array]:
    """What good play bids."""
    return (good_play(positions.spec)(positions),)


def mixes_against(positions: Positions, predictions: list[Array], chances_of_habits: Array) -> Array:
    """`(n, size)`: the mixes by rank.

    Args:
        positions: With one hand size.
        predictions: For each rival, its `(n, cards)` predicted mixes by card.
        chances_of_habits: `(n, rivals)`: the chance that each isn't playing well.
    """
    size = hand_size(positions.hands)
    [good] = good_mixes(positions)
    mixes = mixes_by_rank(positions, good)[:, :size]
    highest_chances = chances_of_habits.max(axis=1)
    best_bid_weights = np.interp(highest_chances, (_CHANCE_TO_START_EXPLOITING, _CHANCE_TO_EXPLOIT_FULLY), (0, 1))
    rows = np.flatnonzero(best_bid_weights)
    if len(rows) == 0:
        return mixes

    by_seat = [mixes]
    for seat, prediction in enumerate(predictions, start=1):
        by_seat.append(mixes_by_rank(from_seat(positions, seat), prediction)[:, :size])
    values = _bid_values(positions[rows], np.stack(by_seat, axis=1)[rows])
    best_bids = np.eye(size)[values.argmax(axis=1)]
    mixes[rows] += best_bid_weights[rows, None] * (best_bids - mixes[rows])
    return mixes


def _bid_values(positions: Positions, mixes: Array) -> Array:
    """`(n, size)`: what each own rank gets against `(n, players, size)` mixes, if good play follows."""
    spec = positions.spec
    network = network_for(spec)
    if network is None:
        return solution(spec).bid_values(positions, mixes)

    under_its_rules = replace_unchecked(positions, spec=network.spec)
    estimates = []
    for noise in _NOISE:
        ranks = drawn_ranks(mixes, noise[..., : spec.players])
        estimates.append(sampled_bid_values(under_its_rules, ranks, network.critic))
    return np.asarray(np.mean(estimates, axis=0))


@lru_cache(maxsize=16)
def network_for(spec: Spec) -> ActorCritic | None:
    """The bundled network that stands for good play where a game with more seats is too large to solve."""
    if spec.players == 2 or not has_expert(spec):
        return None
    expert = expert_for(spec)
    return expert if isinstance(expert, ActorCritic) else None
