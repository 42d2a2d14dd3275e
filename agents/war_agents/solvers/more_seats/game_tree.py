"""Every history of a game, numbered.

A history's number has the number of its prizes (see `sequences`) as its first digit, and then that of each seat's bids.
So the histories that follow one, and the same history from another seat, are found by arithmetic.
"""

from math import perm, prod

import numpy as np

from war_agents.solvers.costs import BYTES_FOR_A_POSITION, Cost, cost_of
from war_agents.solvers.more_seats.graph import Levels
from war_agents.solvers.one_round.ranks import rank_combinations
from war_agents.solvers.one_round.standings import Standings, ending_values
from war_agents.solvers.sequences import bid_numbers, bids_of, deal_count, deal_numbers, deals_of
from war_env._util.arrays import Array
from war_env.bidding.history import positions_after
from war_env.bidding.positions import Positions, hand_size, past_of
from war_env.bidding.rules import prize_choices


class GameTree(Levels):
    """The levels of a game in which no two histories are one. A level's standings are the histories before a prize.

    Its methods mean what those of `StandingGraph` do.
    """

    @property
    def cost(self) -> Cost:
        needed = self.positions * BYTES_FOR_A_POSITION
        return cost_of(needed, histories=self.positions, combinations_of_bids=self.all_combinations)

    def most_positions(self, size: int) -> int:
        return self.count(size) * prize_choices(self.spec, size)

    def count(self, size: int) -> int:
        return prod(self._shape(size))

    def positions_of(self, size: int, standings: slice) -> Positions:
        spec, rounds, choices = self.spec, self.spec.cards - size, prize_choices(self.spec, size)
        numbers, next_prize = np.divmod(np.arange(standings.start * choices, standings.stop * choices), choices)
        deals, *seats = np.unravel_index(numbers, self._shape(size))
        prizes = deals_of(spec, rounds + 1, deals * choices + next_prize)
        bids = bids_of(spec, rounds, np.column_stack(seats)).swapaxes(1, 2)
        return positions_after(spec, rounds, prizes, np.ascontiguousarray(bids))

    def index_of(self, positions: Positions) -> Array:
        size, (deals, seats) = hand_size(positions.hands), self._numbers(positions)
        earlier, last = np.divmod(deals, choices := prize_choices(self.spec, size))
        return np.asarray(np.ravel_multi_index((earlier, *seats.T), self._shape(size)) * choices + last)

    def values_after(self, positions: Positions, following: Standings, below: Array) -> Array:
        if (size := hand_size(positions.hands)) == 2:
            return ending_values(following)[:, 0]
        (deals, seats), shape = self._numbers(positions), self._shape(size - 1)
        first = np.ravel_multi_index((deals, *(seats * size).T), shape)
        offsets = np.ravel_multi_index((0, *rank_combinations(self.spec.players, size).T), shape)
        return np.asarray(below[first[:, None] + offsets].ravel())

    def _shape(self, size: int) -> tuple[int, ...]:
        rounds = self.spec.cards - size
        return deal_count(self.spec, rounds), *[perm(self.spec.cards, rounds)] * self.spec.players

    def _numbers(self, positions: Positions) -> tuple[Array, Array]:
        """The numbers of the prizes, with the one on the table, `(n,)`; and of each seat's bids, `(n, players)`."""
        rounds = self.spec.cards - hand_size(positions.hands)
        return deal_numbers(positions, rounds), bid_numbers(self.spec, past_of(positions)[1][:, :rounds])
