"""The games of `nash-policy`, and the examples that they give each of its networks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from war_agents.networks.actor_critic import ActorCritic
from war_agents.networks.actor_critic_inputs import encode
from war_agents.networks.critic import distinct_standings, reward_unit
from war_agents.networks.network import Network, softmax
from war_agents.networks.refining import EXACT_CARDS, inputs_by_seat, judged_payoffs, with_sorted_seats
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
_COMBINATIONS = 8  # of bids, whose payoffs teach the payoff network about one round
_RANDOM_BIDS = 0.3  # the fraction of the bids in those that are uniform


@dataclass
class SelfPlay:
    """One batch of games among copies of `agent`, whose policy is the slow average of `policy`.

    The critic's and the payoff network's targets are scaled, so that 0 is the least return and 1 the most.
    """

    agent: ActorCritic
    policy: Network
    exploration: float
    barrier: float
    pull: float
    rng: np.random.Generator
    _by_round: dict[str, list[tuple[Array, ...]]] = field(default_factory=lambda: defaultdict(list))

    def examples(self, games: BiddingBatch) -> Examples:
        """Play the games."""
        spec = self.agent.spec
        for size, actions in zip(range(spec.cards, 1, -1), each_round(games), strict=False):
            positions = games.positions(0)
            ranks = self.rng.integers(size, size=(len(games), spec.players))  # A bid is random unless it is replaced.
            undecided = np.flatnonzero(is_open(before_the_prize(positions)))
            if not len(undecided):
                break
            refines = self.agent.refines(size)
            if refines and size <= EXACT_CARDS < spec.cards:  # No network is asked about this round.
                break

            if refines or size > self.agent.solved_cards:
                teach = self._teach_by_solving if refines else self._teach_by_gradient
                drawn = teach(positions[undecided])
                explores = self.rng.random(drawn.shape) < self.exploration
                ranks[undecided] = np.where(explores, ranks[undecided], drawn)
            else:  # This round is played at random, since solving the one before it needs a value for every outcome.
                standings = _with_fewer_repeats(before_the_prize(positions[undecided]))
                self._teach_critic(standings, self._scaled(self.agent.critic.backed_up(standings)))
            actions[:] = cards_by_rank(spec.cards)[positions.hands, ranks]
        return by_network(**{name: self._by_round[name] for name in ("policy", "critic", "payoffs")})

    def _teach_by_gradient(self, positions: Positions) -> Array:
        """Teach each mix after a step along its gradient, and its value. Returns `(games, players)` drawn ranks."""
        spec = positions.spec
        size = hand_size(positions.hands)
        views = [from_seat(positions, seat) for seat in range(spec.players)]
        inputs = np.concatenate([encode(view) for view in views])

        def mixes_of(network: Network) -> Array:
            """`(seat, game, rank)`"""
            return softmax(network(inputs)[:, :size]).reshape(spec.players, -1, size)

        mixes = mixes_of(self.policy)
        average = mixes_of(self.agent.policy)

        # Each seat values all its bids against the same draws of the others'.
        noise = self.rng.random((len(positions), DRAWS, spec.players), np.float32)
        draws = drawn_ranks(mixes.swapaxes(0, 1), noise)  # (game, draw, seat)
        by_seat = []
        for seat, view in enumerate(views):
            from_this_seat = np.roll(draws, -seat, axis=2)
            by_seat.append(sampled_bid_values(view, from_this_seat, self.agent.critic))
        bid_values = np.stack(by_seat)  # (seat, game, rank)

        values = (mixes * bid_values).sum(axis=2)
        gradient = mixes * (bid_values - values[..., None]) / reward_unit(spec)
        self._teach_policy(inputs, target_mixes(mixes, gradient, average, self.barrier, self.pull))
        self._teach_critic(before_the_prize(positions), self._scaled(values.T))
        return draws[:, -1]

    def _teach_by_solving(self, positions: Positions) -> Array:
        """Teach the solved mixes, their values, and the critic's payoffs for some bids. Returns drawn ranks."""
        players = positions.spec.players
        sorted_positions, seat_places = with_sorted_seats(positions)
        distinct, copy_of = without_repeats(sorted_positions)
        kept = _thinned(copy_of)
        rounds = distinct[kept]
        inputs = inputs_by_seat(rounds)
        mixes, values, terms = self.agent.refine(rounds, inputs)

        if terms:
            noise = self.rng.random((len(rounds), _COMBINATIONS, players), np.float32)
            with_random_bids = mixes + _RANDOM_BIDS * (1 / mixes.shape[2] - mixes)
            ranks = drawn_ranks(with_random_bids, noise)
            payoffs = judged_payoffs(self.agent.critic.by_seat, rounds, ranks)
            # The values come from the payoff network, and the critic needn't learn that one's errors.
            values += (payoffs - terms.scaled_payoffs(ranks)).mean(axis=1)
            indices, can_win = terms.terms_of(ranks)
            targets = np.where(can_win, payoffs, np.nan).astype(np.float32)
            self._by_round["payoffs"].append((inputs, indices, targets))
        self._teach_policy(inputs.reshape(-1, inputs.shape[2]), mixes)
        self._teach_critic(before_the_prize(rounds), values)

        round_of_game = np.searchsorted(kept, copy_of)
        mixes_by_game = mixes[round_of_game[:, None], seat_places]
        return drawn_ranks(mixes_by_game, self.rng.random((len(positions), 1, players)))[:, 0]

    def _teach_policy(self, inputs: Array, mixes: Array) -> None:
        targets = np.full((len(inputs), self.agent.spec.cards), np.nan, np.float32)
        targets[:, : mixes.shape[-1]] = mixes.reshape(len(inputs), -1)
        self._by_round["policy"].append((inputs, targets))

    def _teach_critic(self, standings: Standings, scaled_values: Array) -> None:
        """`scaled_values` is `(standing, seat)`."""
        inputs = np.concatenate([encode(from_seat(standings, seat)) for seat in range(standings.spec.players)])
        self._by_round["critic"].append((inputs, scaled_values.T.ravel().astype(np.float32)))

    def _scaled(self, values: Array) -> Array:
        """`(n, seat)` values, shifted so that they add up to 0 as true ones do, and then scaled."""
        least, most = return_range(self.agent.spec)
        zero_sum = values - values.mean(axis=1, keepdims=True)
        return np.asarray((zero_sum - least) / (most - least))


def target_mixes(mixes: Array, gradient: Array, average: Array, barrier: float, pull: float) -> Array:
    """The mixes after a step along the `gradient` of their logits, with the bonus for mixing and the pull."""
    toward_uniform = barrier * (1 - mixes.shape[-1] * mixes)
    toward_average = pull * (average - mixes)
    regularised = gradient + (toward_uniform + toward_average)
    return np.asarray(mixes + _STEP_SIZE * regularised)


def by_network(**by_round: Sequence[tuple[Array, ...]]) -> Examples:
    """Each network's examples from all the rounds, if it has any."""
    examples = {}
    for name, rounds in by_round.items():
        if rounds:
            examples[name] = [np.concatenate(column) for column in zip(*rounds, strict=True)]
    return examples


def _with_fewer_repeats(standings: Standings) -> Standings:
    distinct, copy_of, _ = distinct_standings(standings)
    return distinct[_thinned(copy_of)]


def _thinned(indices: Array) -> Array:
    """`indices` in order, where one that occurs n times is kept √n times.

    A game's first rounds have few different positions, and their repeats would take up most of the examples.
    """
    counts = np.bincount(indices)
    return np.repeat(np.arange(len(counts)), np.sqrt(counts).astype(int))
