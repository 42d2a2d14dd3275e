"""The games of `nash-policy` with hidden bids, and the examples that they give its networks.

The critic sees both hands and predicts the payoffs of the whole round, so it values all the bids of a position at once.
It is slow to see what a bid gives away about a hand. So the policy's gradient also takes in the surprise that followed
the bid that was made, as with the baselines of Schmid et al. (2019).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from war_agents.networks import actor_critic_inputs, hidden_inputs
from war_agents.networks.critic import reward_unit
from war_agents.networks.network import Network, softmax
from war_agents.networks.payoff_network import PayoffTerms
from war_agents.networks.refining import EXACT_CARDS, inputs_by_seat, judged_payoffs
from war_agents.solvers.one_round.payoffs import bid_values_by_seat
from war_agents.solvers.one_round.ranks import cards_by_rank, rank_combinations
from war_agents.solvers.one_round.sampled_payoffs import drawn_ranks
from war_agents.solvers.one_round.standings import before_the_prize, ending_values, is_open
from war_env import BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import each_round
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import return_range
from war_training.learners.nash_policy_examples import Examples, by_network, target_mixes

# The critic also sees the start of the policy's inputs: both seats' hands and past bids, and who took each round.
_OWN_BLOCKS, _RIVALS_BLOCKS = 4, 2
_TRACE = 0.7  # how much of a later surprise an earlier one takes in, as in TD(λ)


def critic_size(spec: Spec) -> int:
    """The number of the critic's inputs."""
    return actor_critic_inputs.input_size(spec) + (_OWN_BLOCKS + _RIVALS_BLOCKS) * spec.cards


class _Round(NamedTuple):
    rows: Array  # the games that were still open
    leads: Array  # `(games,)`: the first seat's, before the round
    inputs: Array  # `(n, seat, input size)`: the policy's
    cards: Array  # `(n, seat, rank)`, as are the next three
    mixes: Array
    average: Array
    bid_values: Array  # by the critic, as shares of the range of returns
    ranks: Array  # `(n, seat)`: the bids that were made
    expected: Array  # `(n, seat)`: the shares that the critic gave those
    lesson: tuple[Array, ...]  # the critic's inputs, and what `PayoffTerms.terms_of` gives; none where it wasn't asked


@dataclass
class HiddenSelfPlay:
    """One batch of games between copies of `policy`, whose slow average is `average`."""

    policy: Network
    average: Network
    critic: Network
    barrier: float
    pull: float
    rng: np.random.Generator

    def examples(self, games: BiddingBatch) -> Examples:
        """Play the games."""
        spec, rounds = games.spec, []
        for _, actions in zip(range(spec.cards - 1), each_round(games), strict=False):
            shown = replace_unchecked(games.whole_positions(), spec=replace(spec, hidden_bids=False))
            if not len(rows := np.flatnonzero(is_open(before_the_prize(shown)))):
                break
            rounds.append(played := self._played(games, rows, shown))
            actions[:] = cards_by_rank(spec.cards)[shown.hands, 0]
            actions[rows] = np.take_along_axis(played.cards, played.ranks[..., None], axis=2)[..., 0]
        return self._traced_back(rounds, spec)

    def _played(self, games: BiddingBatch, rows: Array, shown: Positions) -> _Round:
        spec, positions, size = shown.spec, shown[rows], hand_size(shown.hands)
        by_seat = [hidden_inputs.seen_in(games.positions(seat, rows)) for seat in range(2)]
        inputs = np.stack([hidden_inputs.encode(games.spec, seen) for seen in by_seat], axis=1)
        cards = cards_by_rank(spec.cards)[positions.hands, :size]
        outputs = (network(inputs.reshape(2 * len(rows), -1)) for network in (self.policy, self.average))
        mixes, average = (
            softmax(np.take_along_axis(each, cards.reshape(-1, size), axis=1)).reshape(cards.shape) for each in outputs
        )
        ranks = drawn_ranks(mixes, self.rng.random((len(rows), 1, 2)))
        lesson: tuple[Array, ...] = ()
        if size > EXACT_CARDS:
            own, rival = inputs[..., : _OWN_BLOCKS * spec.cards], inputs[:, ::-1, : _RIVALS_BLOCKS * spec.cards]
            seen = np.concatenate([inputs_by_seat(positions), own, rival], axis=2)
            terms = PayoffTerms.of(self.critic, positions, seen)
            shares, lesson = terms.scaled_payoffs(rank_combinations(2, size)[None]), (seen, *terms.terms_of(ranks))
        else:
            endings = partial(ending_values, seats=2)
            shares = judged_payoffs(endings, positions, rank_combinations(2, size)[None])
        expected = shares.reshape(-1, size, size, 2)[np.arange(len(rows)), *ranks[:, 0].T]
        bid_values = bid_values_by_seat(shares, mixes)
        return _Round(rows, shown.lead, inputs, cards, mixes, average, bid_values, ranks[:, 0], expected, lesson)

    def _traced_back(self, rounds: list[_Round], spec: Spec) -> Examples:
        span, for_policy, for_critic = np.ptp(return_range(spec)), [], []
        later, leads_after = np.full((len(rounds[0].rows), 2), np.nan), rounds[-1].leads
        for rows, leads, inputs, cards, mixes, average, bid_values, ranks, expected, lesson in reversed(rounds):
            rewards = np.outer((leads_after - leads)[rows] * (spec.objective == "points"), (1, -1)) / span
            surprises = np.nan_to_num(rewards + later[rows] - expected)  # The critic is exact where a game ends.
            values = (mixes * bid_values).sum(axis=2)
            later[rows], leads_after = values + _TRACE * surprises, leads
            gradient = mixes * (bid_values - values[..., None])
            gradient += surprises[..., None] * (np.eye(mixes.shape[2])[ranks] - mixes)
            better = target_mixes(mixes, gradient * span / reward_unit(spec), average, self.barrier, self.pull)
            np.put_along_axis(targets := np.full((len(rows), 2, spec.cards), np.nan, np.float32), cards, better, axis=2)
            for_policy.append((inputs.reshape(2 * len(rows), -1), targets.reshape(-1, spec.cards)))
            if lesson:
                seen, indices, can_win = lesson
                shares = np.where(can_win, (expected + surprises)[:, None], np.nan)
                for_critic.append((seen, indices, shares.astype(np.float32)))
        return by_network(policy=for_policy, payoffs=for_critic)
