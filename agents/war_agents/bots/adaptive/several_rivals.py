"""How `adaptive` bids with three or more seats, where no mix is safe: as good play does, until its reading is sure."""

from functools import lru_cache

import numpy as np

from war_agents.networks.actor_critic import ActorCritic
from war_agents.networks.expert import expert_for, has_expert
from war_agents.solvers.more_seats.solution import solution
from war_agents.solvers.nash import Nash
from war_agents.solvers.one_round.grouping import remembering
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS, drawn_ranks, sampled_bid_values
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.spec import MAX_PLAYERS, Spec

_UNSURE, _SURE = 0.8, 0.98  # the doubts about a rival between which it goes over from good play to its own reply
_ESTIMATES = 2
# The same draws serve every position, so that the agent is a function.
_LUCK = np.random.default_rng(0).random((_ESTIMATES, 1, DRAWS, MAX_PLAYERS))


def good_play(spec: Spec) -> Agent:
    """`nash`, made ready; or the bundled network, in a game with more seats that is too large for that."""
    if network := network_for(spec):
        return network
    try:
        Nash().prepare(spec)
    except WarError as error:
        raise WarError(f"adaptive plays only where nash or expert does. {error}") from None
    return Nash()


@remembering
def good_mixes(positions: Positions) -> tuple[Array]:
    """What good play bids."""
    return (good_play(positions.spec)(positions),)


def departure(positions: Positions, predictions: list[Array], doubts: Array) -> Array:
    """`(n, size)`: the mixes by rank, given each rival's predicted cards and the chance that it isn't playing well."""
    size = hand_size(positions.hands)
    mixes = mixes_by_rank(positions, *good_mixes(positions))[:, :size]
    sureness = np.interp(doubts.max(axis=1), (_UNSURE, _SURE), (0, 1))
    if len(rows := np.flatnonzero(sureness)):
        rivals = [mixes_by_rank(from_seat(positions, seat), each)[:, :size] for seat, each in enumerate(predictions, 1)]
        values = bid_values(positions[rows], np.stack([mixes, *rivals], axis=1)[rows])
        mixes[rows] += sureness[rows, None] * (np.eye(size)[values.argmax(axis=1)] - mixes[rows])
    return mixes


def bid_values(positions: Positions, mixes: Array) -> Array:
    """`(n, size)`: what each own rank gets against `(n, players, size)` mixes, if good play follows."""
    if not (network := network_for(spec := positions.spec)):
        return solution(spec).bid_values(positions, mixes)
    judged = replace_unchecked(positions, spec=network.spec)
    draws = (drawn_ranks(mixes, luck[..., : spec.players]) for luck in _LUCK)
    return np.asarray(np.mean([sampled_bid_values(judged, each, network.critic) for each in draws], axis=0))


@lru_cache(maxsize=16)
def network_for(spec: Spec) -> ActorCritic | None:
    """The bundled network that stands for good play where a game with more seats is too large to solve."""
    expert = expert_for(spec) if spec.players > 2 and has_expert(spec) else None
    return expert if isinstance(expert, ActorCritic) else None
