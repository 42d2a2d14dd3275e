"""A best response on learned values, for any agent and any game with open bids. `fitting.py` trains its critic.

It looks one round ahead against the agent's mixes, and the critic values the standings that follow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from war_agents.networks.critic import certain_values, reward_unit
from war_agents.networks.network import Network
from war_agents.responses.curves import Curve
from war_agents.responses.fitted_inputs import critic_inputs
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.payoffs import after_bids, against_mixes, joint_chances
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS, drawn_ranks, sampled_bid_values
from war_agents.solvers.one_round.standings import Standings, Values
from war_agents.solvers.response import Response
from war_env import Agent, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import dependency_of
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size, joined, takers_of
from war_env.bidding.rules import return_range

_MOST_LISTED = 125  # The rivals' bids are listed if they have so few combinations, and else sampled.
_SAMPLES = 12
_ASKS = 64  # of an agent that draws its own card
_MOST_POOLED = 8  # equal positions, whose asks are added up
_NEGLIGIBLE = 1e-4  # a chance of the rivals' bids
_RARE = 1e-3  # a chance of the agent's, below which the pull treats all bids alike
_STANDINGS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class LearnedValues:
    """What standings are worth to the responder, against an agent that depends on so much.

    Attributes:
        baseline: Values that the network only has to correct.
    """

    network: Network
    depends_on: str
    baseline: Values | None

    def inputs(self, standings: Standings, before: Positions, rows: Array) -> Array:
        """The network's inputs for standings that follow these `rows` of `before`. The last is the baseline."""
        inputs = critic_inputs(standings, before, rows, self.depends_on)
        if self.baseline:
            inputs[:, -1] = self.baseline(standings) / reward_unit(standings.spec)
        return inputs

    def values(self, before: Positions, standings: Standings, wanted: Array | None = None) -> Array:
        """`(n,)`, for standings of which equally many follow each of `before`. Those not `wanted` may get 0."""
        values = certain_values(standings)
        rows = np.flatnonzero(np.isnan(values) if wanted is None else np.isnan(values) & wanted)
        inputs = self.inputs(standings[rows], before, rows // (len(standings) // len(before)))
        values[rows] = self.estimates(standings.spec, inputs)
        return np.nan_to_num(values)

    def estimates(self, spec: Spec, inputs: Array) -> Array:
        """`(n,)`: the values for these inputs."""
        return np.asarray(((inputs[:, -1] + self.network(inputs)[:, 0]) * reward_unit(spec)).clip(*return_range(spec)))

    def listed(self, positions: Positions, rivals: Sequence[Array]) -> Array:
        """`(n, size)`: each rank's value against the rivals' mixes, over all combinations of their bids."""
        count, size = rivals[0].shape
        step = max(_STANDINGS_AT_ONCE // size**positions.spec.players, 1)
        parts = []
        for start in range(0, count, step):
            part = positions[start : start + step]
            mixes = [rival[start : start + step] for rival in rivals]
            following, rewards = after_bids(part)
            wanted = np.tile(joint_chances(mixes) > _NEGLIGIBLE, size).ravel()
            parts.append(against_mixes(rewards + self.values(part, following, wanted).reshape(rewards.shape), mixes))
        return np.concatenate(parts)

    def sampled(self, positions: Positions, rivals: Sequence[Array], luck: Array) -> Array:
        """An unbiased estimate of the same, from `(n or 1, DRAWS, players)` uniform numbers."""
        draws = drawn_ranks(np.stack([rivals[0], *rivals], axis=1), luck)
        step = _STANDINGS_AT_ONCE // 16
        parts = []
        for start in range(0, len(positions), step):
            part = positions[start : start + step]
            parts.append(sampled_bid_values(part, draws[start : start + step], partial(self.values, part)))
        return np.concatenate(parts)


@dataclass(eq=False)
class FittedResponse(Response):
    """Against copies of `agent`.

    Attributes:
        draws_its_card: Whether the agent has to be asked several times for its mix.
        pull: How much it favours the bids that the agent would make in its place.
        budget: Its games of training.
        curve: Its returns in training.
    """

    agent: Agent
    spec: Spec
    critic: LearnedValues
    draws_its_card: bool
    pull: float
    budget: int
    curve: Curve
    at_once = 2048

    def __post_init__(self) -> None:
        super().__init__(self.agent, self.spec)

    def rivals_mixes(self, seats: Sequence[Positions], asks: int, games: int) -> list[Array]:
        """The agent's `(n, size)` mixes in each rival's positions. The more `games` they stand for, the more `asks`."""
        if not self.draws_its_card:  # Asked together, an agent that solves a round does so once for all the seats.
            return np.split(asked_by_rank(self.agent, joined(seats)), len(seats))
        asks *= min(games // len(seats[0]), _MOST_POOLED)
        return [np.asarray(sum(asked_by_rank(self.agent, seen) for _ in range(asks))) / asks for seen in seats]

    def bonuses(self, positions: Positions) -> Array:
        """`(n, size)`: what the pull adds to the value of each rank, or one column of zeros."""
        if not self.pull:
            return np.zeros((len(positions), 1))
        return np.asarray(self.pull * np.log(asked_by_rank(self.agent, positions) + _RARE))

    def _values_of_round(self, positions: Positions) -> Array:
        spec = self.spec
        size = hand_size(positions.hands)
        positions, copies = without_repeats(positions, history=dependency_of(self.agent) == "history")
        rivals = self.rivals_mixes([from_seat(positions, seat) for seat in range(1, spec.players)], _ASKS, len(copies))
        if size ** (spec.players - 1) <= _MOST_LISTED:
            values = self.critic.listed(with_takers(positions), rivals)
        else:
            values = np.mean([self.critic.sampled(with_takers(positions), rivals, each) for each in _luck(spec)], 0)
        return np.asarray((values + self.bonuses(positions))[copies])


def with_takers(positions: Positions) -> Positions:
    """The positions, with who took each round if they have a past, which is how a critic reads it."""
    if positions.past_bids is None:
        return positions
    return replace_unchecked(positions, past_takers=takers_of(positions.spec, positions.past_bids))


@cache
def _luck(spec: Spec) -> Array:
    """`(samples, 1, DRAWS, players)` evenly spread numbers. They are fixed, so that a position has one bid."""
    rng = np.random.default_rng(0)
    shape = (DRAWS, spec.players)
    strata = rng.permuted(np.tile(np.arange(_SAMPLES)[:, None, None], shape), axis=0)
    return np.asarray((strata + rng.random(strata.shape))[:, None] / _SAMPLES)
