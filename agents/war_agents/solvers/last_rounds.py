"""A full search of a game's last rounds against copies of an agent, with open bids.

It rests on no network's values. So it finds the errors that a fitted response's critic shares with the agent's own.
"""

import math
from collections.abc import Iterator

import numpy as np

from war_agents.solvers.one_round.grouping import by_hand_size, without_repeats
from war_agents.solvers.one_round.payoffs import after_bids, against_mixes, joint_chances
from war_agents.solvers.one_round.ranks import asked_by_rank, cards_by_rank
from war_agents.solvers.one_round.standings import ending_values, with_each_prize
from war_agents.solvers.response import Response
from war_env import Agent, BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed
from war_env._util.threads import in_order
from war_env.bidding.agent import ask, dependency_of, require_own_rules
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import in_seats, play_out
from war_env.bidding.positions import Positions, from_seat, hand_size, joined
from war_env.bidding.rules import prize_choices

_MOST_CARDS = 4
_MOST_ENDINGS = 2_000_000  # Four cards for four seats just fit.
_ENDINGS_AT_ONCE = 2_000_000


class LastRoundsResponse(Response):
    """Plays like the agent until `searched_cards` are left, and then its exact best response."""

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        is_searched = np.bitwise_count(positions.hands[:, 0]) <= searched_cards(self.spec)
        mixes = np.empty((len(positions), self.spec.cards))
        if is_searched.any():
            mixes[is_searched] = super().__call__(positions[is_searched])
        if not is_searched.all():
            mixes[~is_searched] = ask(self.agent, positions[~is_searched])
        return mixes

    def _values_of_round(self, positions: Positions) -> Array:
        distinct, copies = without_repeats(positions, history=self.depends_on == "history")
        return np.asarray(searched_bid_values(self.agent, distinct)[copies])

    def expected_returns(self, games: int, seed: int) -> Iterator[Array]:
        """Its return at each of some tables, as the mean over the seats. A table counts as one game for each seat.

        The agent's copies play until the search starts, and each seat then gets the value of its search. The seats'
        luck so far adds up to 0, and the endings have none. So a few hundred games are as exact as many thousands.
        """
        spec = self.spec
        tables = math.ceil(games / spec.players)
        at_once = min(max(_ENDINGS_AT_ONCE // endings_searched(spec), 1), 256)

        def at_some_tables(first: int) -> Array:
            batch = BiddingBatch(spec, min(at_once, tables - first), derived_seed(seed, first), illegal="raise")
            play_out(batch, in_seats([self.agent] * spec.players), spec.cards - searched_cards(spec))
            by_seat = [batch.positions(seat, history=self.depends_on == "history") for seat in range(spec.players)]
            values = self.bid_values(joined(by_seat)).max(axis=1)
            return np.asarray(values.reshape(spec.players, -1).mean(axis=0))

        return in_order(at_some_tables, range(0, tables, at_once), threaded=self.thread_safe)


def searched_cards(spec: Spec) -> int:
    """How many cards are in each hand when a search starts."""
    sizes = range(1, min(spec.cards, _MOST_CARDS) + 1)
    return max(size for size in sizes if _endings(spec, size) <= _MOST_ENDINGS)


def endings_searched(spec: Spec) -> int:
    """The ways in which a game can go on from where a search starts."""
    return _endings(spec, searched_cards(spec))


def _endings(spec: Spec, size: int) -> int:
    deals = math.prod(prize_choices(spec, left) for left in range(1, size))
    return int(deals * math.factorial(size) ** spec.players)


def searched_bid_values(agent: Agent, positions: Positions) -> Array:
    """`(n, size)`: what each rank gets from copies of `agent`, if the best response plays the later rounds."""
    players = positions.spec.players
    size = hand_size(positions.hands)
    # Asked together, an agent that solves a round does so once for all the seats.
    rivals_positions = joined([from_seat(positions, seat) for seat in range(1, players)])
    rivals = np.split(asked_by_rank(agent, rivals_positions), players - 1)

    standings, rewards = after_bids(positions)
    values = ending_values(standings)[:, 0]
    is_reached = np.tile(joint_chances(rivals) > 0, size).ravel()
    cells = np.flatnonzero(np.isnan(values) & is_reached)
    if len(cells):
        following = with_each_prize(standings[cells])
        if dependency_of(agent) == "history":
            following = _with_history(following, positions, cells)
        distinct, copies = without_repeats(following, history=True)
        best = np.empty(len(distinct))
        for _, rows, group in by_hand_size(distinct):
            best[rows] = searched_bid_values(agent, group).max(axis=1)
        values[cells] = best[copies].reshape(len(cells), -1).mean(axis=1)
    return against_mixes(rewards + np.nan_to_num(values).reshape(rewards.shape), rivals)


def _with_history(following: Positions, positions: Positions, cells: Array) -> Positions:
    """`following` with its past rounds: those of `positions`, and then this one.

    `cells` are flat indices into `(position, each seat's rank)`, and `following` has each with every next prize.
    """
    if positions.past_prizes is None or positions.past_bids is None:
        return following
    spec = positions.spec
    size = hand_size(positions.hands)
    this_round = spec.cards - size
    cell_of_following = np.repeat(cells, prize_choices(spec, size - 1))
    rows, *ranks = np.unravel_index(cell_of_following, (len(positions), *[size] * spec.players))

    prizes = positions.past_prizes[rows]
    prizes[:, this_round] = positions.prize[rows]
    bids = positions.past_bids[rows]
    bids[:, this_round] = cards_by_rank(spec.cards)[positions.hands[rows], np.column_stack(ranks)] + 1
    return replace_unchecked(following, past_prizes=prizes, past_bids=bids)
