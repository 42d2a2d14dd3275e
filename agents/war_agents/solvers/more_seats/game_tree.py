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
    """The levels of a game in which no two histories are merged. A level's standings are the histories before a prize.

    Its methods mean what those of `StandingGraph` do.
    """

    @property
    def cost(self) -> Cost:
        memory_bytes = self.positions * BYTES_FOR_A_POSITION
        return cost_of(memory_bytes, histories=self.positions, combinations_of_bids=self.all_combinations)

    def most_positions(self, size: int) -> int:
        return self.count(size) * prize_choices(self.spec, size)

    def count(self, size: int) -> int:
        return prod(self._shape(size))

    def positions_of(self, size: int, standings: slice) -> Positions:
        spec = self.spec
        rounds = spec.cards - size
        choices = prize_choices(spec, size)
        indices = np.arange(standings.start * choices, standings.stop * choices)
        histories, next_prize = np.divmod(indices, choices)
        deals, *bids_by_seat = np.unravel_index(histories, self._shape(size))

        prizes = deals_of(spec, rounds + 1, deals * choices + next_prize)
        bids = bids_of(spec, rounds, np.column_stack(bids_by_seat)).swapaxes(1, 2)  # (n, round, seat)
        return positions_after(spec, rounds, prizes, np.ascontiguousarray(bids))

    def index_of(self, positions: Positions) -> Array:
        size = hand_size(positions.hands)
        choices = prize_choices(self.spec, size)
        deals, bids = self._numbers(positions)
        past_deals, prize_on_the_table = np.divmod(deals, choices)
        histories = np.ravel_multi_index((past_deals, *bids.T), self._shape(size))
        return np.asarray(histories * choices + prize_on_the_table)

    def values_after(self, positions: Positions, following: Standings, below: Array) -> Array:
        size = hand_size(positions.hands)
        if size == 2:
            return ending_values(following)[:, 0]
        # This round adds a digit to each seat's number: the rank that it bids.
        deals, bids = self._numbers(positions)
        shape_below = self._shape(size - 1)
        after_lowest_bids = np.ravel_multi_index((deals, *(bids * size).T), shape_below)
        offsets = np.ravel_multi_index((0, *rank_combinations(self.spec.players, size).T), shape_below)
        return np.asarray(below[after_lowest_bids[:, None] + offsets].ravel())

    def _shape(self, size: int) -> tuple[int, ...]:
        """How many values each digit of a history's number has."""
        rounds = self.spec.cards - size
        bid_sequences = perm(self.spec.cards, rounds)
        return deal_count(self.spec, rounds), *[bid_sequences] * self.spec.players

    def _numbers(self, positions: Positions) -> tuple[Array, Array]:
        """The numbers of the prizes, with the one on the table, `(n,)`; and of each seat's bids, `(n, players)`."""
        rounds = self.spec.cards - hand_size(positions.hands)
        _, past_bids = past_of(positions)
        return deal_numbers(positions, rounds), bid_numbers(self.spec, past_bids[:, :rounds])
