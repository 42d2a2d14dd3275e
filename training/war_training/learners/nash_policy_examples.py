"""The games of `nash-policy`, and the examples that they give each of its networks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from war_agents.networks.actor_critic import ActorCritic
from war_agents.networks.actor_critic_inputs import encode
from war_agents.networks.critic import distinct_standings, reward_unit
from war_agents.networks.network import Network, softmax
from war_agents.networks.refining import EXACT_CARDS, inputs_by_seat, judged_shares, with_sorted_seats
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS, drawn_ranks, sampled_bid_values
from war_agents.solvers.one_round.standings import Standings, before_the_prize, is_open
from war_env import BiddingBatch
from war_env._util.arrays import Array
from war_env.bidding.players import each_round
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import return_range

Examples = dict[str, list[Array]]  # by network: its inputs, and then what its loss needs. A target of NaN is none.

_STEP_SIZE = 3.0  # of a mix along its gradient, to make its target
_COMBINATIONS, _RANDOM_BIDS = 8, 0.3  # that teach a round's payoffs, and their share of random bids


@dataclass
class SelfPlay:
    """One batch of games among copies of `agent`, whose policy is the slow average of `policy`."""

    agent: ActorCritic
    policy: Network
    exploration: float
    barrier: float
    pull: float
    rng: np.random.Generator
    _found: dict[str, list[tuple[Array, ...]]] = field(default_factory=lambda: defaultdict(list))

    def examples(self, games: BiddingBatch) -> Examples:
        """Play the games."""
        spec, rng = self.agent.spec, self.rng
        for size, actions in zip(range(spec.cards, 1, -1), each_round(games), strict=False):
            positions, ranks = games.positions(0), rng.integers(size, size=(len(games), spec.players))
            if not len(rows := np.flatnonzero(is_open(before_the_prize(positions)))):
                break
            refines = self.agent.refines(size)
            if refines and size <= EXACT_CARDS < spec.cards:  # No network is asked about this round.
                break
            if refines or size > self.agent.solved_cards:
                drawn = (self._refined if refines else self._improved)(positions[rows])
                ranks[rows] = np.where(rng.random(drawn.shape) < self.exploration, ranks[rows], drawn)
            else:  # This round is played at random, since solving the one before it needs a value for every outcome.
                standings = _with_fewer_repeats(before_the_prize(positions[rows]))
                self._teach_critic(standings, self._as_shares(self.agent.critic.backed_up(standings)))
            actions[:] = cards_by_rank(spec.cards)[positions.hands, ranks]
        return by_network(**{name: self._found[name] for name in ("policy", "critic", "payoffs")})

    def _improved(self, positions: Positions) -> Array:
        """Teach each mix after a step along its gradient. Returns `(games, players)` drawn ranks."""
        spec, size = positions.spec, hand_size(positions.hands)
        views = [from_seat(positions, seat) for seat in range(spec.players)]
        inputs = np.concatenate([encode(view) for view in views])
        mixes, average = (
            softmax(net(inputs)[:, :size]).reshape(len(views), -1, size) for net in (self.policy, self.agent.policy)
        )
        draws = drawn_ranks(mixes.swapaxes(0, 1), self.rng.random((len(positions), DRAWS, len(views)), np.float32))
        by_seat = ((view, np.roll(draws, -seat, axis=2)) for seat, view in enumerate(views))
        bid_values = np.stack([sampled_bid_values(view, own_first, self.agent.critic) for view, own_first in by_seat])
        values = (mixes * bid_values).sum(axis=2)
        gradient = mixes * (bid_values - values[..., None]) / reward_unit(spec)
        self._teach_policy(inputs, stepped(mixes, gradient, average, self.barrier, self.pull))
        self._teach_critic(before_the_prize(positions), self._as_shares(values.T))
        return draws[:, -1]

    def _refined(self, positions: Positions) -> Array:
        """Teach the refined mixes, their values, and the critic's payoffs for some bids. Returns drawn ranks."""
        distinct, places = with_sorted_seats(positions)
        distinct, copies = without_repeats(distinct)
        kept = _as_often_as_the_root(copies)
        inputs = inputs_by_seat(rounds := distinct[kept])
        mixes, shares, terms = self.agent.solved(rounds, inputs)
        if terms:
            luck = self.rng.random((len(rounds), _COMBINATIONS, rounds.spec.players), np.float32)
            ranks = drawn_ranks(mixes + _RANDOM_BIDS * (1 / mixes.shape[2] - mixes), luck)
            judged = judged_shares(self.agent.critic.by_seat, rounds, ranks)
            shares += (judged - terms.shares(ranks)).mean(axis=1)  # The critic needn't learn those errors.
            indices, can_win = terms.used_by(ranks)
            self._found["payoffs"].append((inputs, indices, np.where(can_win, judged, np.nan).astype(np.float32)))
        self._teach_policy(inputs.reshape(-1, inputs.shape[2]), mixes)
        self._teach_critic(before_the_prize(rounds), shares)
        by_seat = mixes[np.searchsorted(kept, copies)[:, None], places]
        return drawn_ranks(by_seat, self.rng.random((len(positions), 1, rounds.spec.players)))[:, 0]

    def _teach_policy(self, inputs: Array, mixes: Array) -> None:
        targets = np.full((len(inputs), self.agent.spec.cards), np.nan, np.float32)
        targets[:, : mixes.shape[-1]] = mixes.reshape(len(inputs), -1)
        self._found["policy"].append((inputs, targets))

    def _teach_critic(self, standings: Standings, shares: Array) -> None:
        inputs = np.concatenate([encode(from_seat(standings, seat)) for seat in range(standings.spec.players)])
        self._found["critic"].append((inputs, shares.T.ravel().astype(np.float32)))

    def _as_shares(self, values: Array) -> Array:
        least, most = return_range(self.agent.spec)
        return np.asarray((values - values.mean(axis=1, keepdims=True) - least) / (most - least))


def stepped(mixes: Array, gradient: Array, average: Array, barrier: float, pull: float) -> Array:
    """The mixes after a step along the `gradient` of their logits, with the bonus for mixing and the pull."""
    gradient = gradient + (barrier * (1 - mixes.shape[-1] * mixes) + pull * (average - mixes))
    return np.asarray(mixes + _STEP_SIZE * gradient)


def by_network(**rounds: Sequence[tuple[Array, ...]]) -> Examples:
    """Each network's examples from all the rounds, if it has any."""
    return {name: list(map(np.concatenate, zip(*each, strict=True))) for name, each in rounds.items() if each}


def _with_fewer_repeats(standings: Standings) -> Standings:
    distinct, copies, _ = distinct_standings(standings)
    return distinct[_as_often_as_the_root(copies)]


def _as_often_as_the_root(copies: Array) -> Array:
    """Each number, as often as the square root of its count. A game's first rounds have few different positions."""
    counts = np.bincount(copies)
    return np.repeat(np.arange(len(counts)), np.sqrt(counts).astype(int))
