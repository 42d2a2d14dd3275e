"""A network that judges standings for any number of seats, and the rounds that are solved on its judgement."""

from dataclasses import dataclass

import numpy as np

from war_agents.networks.actor_critic_inputs import encode
from war_agents.networks.network import Network, sigmoid
from war_agents.solvers.more_seats.keys import Detail, has_keys, keys_of, standings_of
from war_agents.solvers.one_round.grouping import positions_at_once, without_repeats
from war_agents.solvers.one_round.normal_form import solve_rounds
from war_agents.solvers.one_round.payoffs import after_bids, bid_values_by_seat, rewards_by_seat
from war_agents.solvers.one_round.standings import Standings, before_the_prize, ending_values, with_each_prize
from war_env import Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import return_range

_SOFTNESS = 0.001  # how far a round's equilibrium is smoothed, in units of `reward_unit`


def reward_unit(spec: Spec) -> int:
    """The size of a large reward: a win, or the highest prize."""
    return max(spec.prizes) if spec.objective == "points" else 1


def certain_values(standings: Standings) -> Array:
    """`(n,)`: the first seat's values where the rules settle them, and else NaN."""
    values = ending_values(standings)[:, 0]
    if standings.spec.objective == "win":
        has_lost = standings.scores[:, 0] + standings.left < standings.scores.max(axis=1)
        least, _ = return_range(standings.spec)
        values[has_lost] = least
    return values


@dataclass(frozen=True, eq=False)
class Critic:
    """The sigmoid of the network's output is where a seat's value lies in the range of returns."""

    network: Network

    def __call__(self, standings: Standings) -> Array:
        """`(n,)`: the first seat's values, by the rules where they are certain."""
        least, most = return_range(standings.spec)
        values = certain_values(standings)
        rows = np.flatnonzero(np.isnan(values))
        outputs = self.network(encode(standings[rows]))[:, 0]
        values[rows] = least + (most - least) * sigmoid(outputs)
        return values

    def own_mixes(self, positions: Positions) -> Array:
        """`(n, size)`: the first seat's mixes in an equilibrium of each round's game."""
        distinct, copies, places = distinct_standings(before_the_prize(positions))
        # Each is solved with its seats in the order of its key. Another order could give another equilibrium.
        merged = replace_unchecked(positions, hands=distinct.hands[copies], scores=distinct.scores[copies])
        rounds, round_of_each = without_repeats(merged)
        mixes, _ = self._solved(rounds)
        return np.asarray(mixes[round_of_each, places[:, 0]])

    def _solved(self, positions: Positions) -> tuple[Array, Array]:
        """An equilibrium of each round's game: the mixes `(n, players, size)` and the values `(n, players)`."""
        spec = positions.spec
        size = hand_size(positions.hands)
        mixes = np.empty((len(positions), spec.players, size))
        values = np.empty((len(positions), spec.players))

        at_once = 4 * positions_at_once(spec, size)
        for start in range(0, len(positions), at_once):
            rows = slice(start, start + at_once)
            part = positions[rows]
            following = after_bids(part)[0]
            payoffs = rewards_by_seat(part, following)
            payoffs += self.by_seat(following).reshape(payoffs.shape)

            groups = np.tile(np.arange(spec.players), (len(part), 1))  # Each seat has a mix of its own.
            mixes[rows] = solve_rounds(payoffs, groups, size, _SOFTNESS * reward_unit(spec))
            values[rows] = (bid_values_by_seat(payoffs, mixes[rows]) * mixes[rows]).sum(axis=2)
        return mixes, values

    def backed_up(self, standings: Standings) -> Array:
        """`(n, players)`: the values when the next round is solved."""
        distinct, copies, places = distinct_standings(standings)
        _, values = self._solved(with_each_prize(distinct))
        by_prize = values.reshape(len(distinct), -1, standings.spec.players)
        return np.asarray(by_prize.mean(axis=1)[copies[:, None], places])

    def by_seat(self, standings: Standings) -> Array:
        """`(n, players)`: every seat's values."""
        players = standings.spec.players
        values = ending_values(standings, players)
        undecided = np.flatnonzero(np.isnan(values[:, 0]))
        if len(undecided):
            distinct, copies, places = distinct_standings(standings[undecided])
            estimates = np.column_stack([self(from_seat(distinct, seat)) for seat in range(players)])
            values[undecided] = estimates[copies[:, None], places]
        return values


def distinct_standings(standings: Standings) -> tuple[Standings, Array, Array]:
    """Merge the standings that differ only in ways that don't matter, such as the order of the seats.

    Returns:
        The distinct standings; `(n,)`: each given standing's index among them; and `(n, players)`: the place that each
        of its seats has there.
    """
    spec = standings.spec
    if not has_keys(spec):  # So large a game has few repeats.
        seats = np.tile(np.arange(spec.players), (len(standings), 1))
        return standings, np.arange(len(standings)), seats
    keys, places = keys_of(standings, Detail.MERGED)
    distinct, copies = np.unique(keys, return_inverse=True)
    return standings_of(spec, distinct), copies, places
