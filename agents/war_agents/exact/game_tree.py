"""Every history of a game, numbered.

After some rounds, the prizes so far are one sequence, and each seat's bids are another. A sequence's number has a
digit for each round: the rank of its card among those still unplayed. A history's number has the prizes' number as its
first digit, and then each seat's. So the histories that follow one, and the same history from another seat, are found
by arithmetic.
"""

from dataclasses import dataclass
from math import perm, prod

import numpy as np

from war_agents.lookahead.endings import ending_values
from war_agents.lookahead.ranks import cards_by_rank, rank_combinations
from war_agents.lookahead.standings import Standings
from war_env.arrays import Array
from war_env.bidding.history import positions_after
from war_env.bidding.positions import Positions, hand_size, past_of
from war_env.bidding.rules import full_hand, prize_choices
from war_env.bidding.spec import Spec, packed


@dataclass(frozen=True)
class GameTree:
    """The levels of a game in which no two histories are one. A level's standings are the histories before a prize."""

    spec: Spec

    def most_positions(self, size: int) -> int:
        """The positions of a level."""
        return self.count(size) * prize_choices(self.spec, size)

    def count(self, size: int) -> int:
        """The standings of a level."""
        return prod(self._shape(size))

    def positions_of(self, size: int, standings: slice) -> Positions:
        """Some standings of a level, with each next prize."""
        spec, rounds, choices = self.spec, self.spec.cards - size, prize_choices(self.spec, size)
        numbers, next_prize = np.divmod(np.arange(standings.start * choices, standings.stop * choices), choices)
        deals, *seats = np.unravel_index(numbers, self._shape(size))
        slots = _sequences(spec.cards, self._prize_digits(size - 1), deals * choices + next_prize)
        bids = _sequences(spec.cards, self._bid_digits(size), np.column_stack(seats)).swapaxes(1, 2)
        return positions_after(spec, rounds, np.array((0, *spec.prizes), np.int8)[slots], np.ascontiguousarray(bids))

    def index_of(self, positions: Positions) -> Array:
        """Where positions are among those of their level."""
        size, (deals, seats) = hand_size(positions.hands), self._numbers(positions)
        earlier, last = np.divmod(deals, choices := prize_choices(self.spec, size))
        return np.asarray(np.ravel_multi_index((earlier, *seats.T), self._shape(size)) * choices + last)

    def values_after(self, positions: Positions, following: Standings, below: Array) -> Array:
        """The own values of the standings `following` the positions, from those of the level below."""
        if (size := hand_size(positions.hands)) == 2:
            return ending_values(following)[:, 0]
        (deals, seats), shape = self._numbers(positions), self._shape(size - 1)
        first = np.ravel_multi_index((deals, *(seats * size).T), shape)
        offsets = np.ravel_multi_index((0, *rank_combinations(self.spec.players, size).T), shape)
        return np.asarray(below[first[:, None] + offsets].ravel())

    def _shape(self, size: int) -> tuple[int, ...]:
        return prod(self._prize_digits(size)), *[perm(self.spec.cards, self.spec.cards - size)] * self.spec.players

    def _prize_digits(self, size: int) -> list[int]:
        return [prize_choices(self.spec, held) for held in self._bid_digits(size)]

    def _bid_digits(self, size: int) -> list[int]:
        return list(range(self.spec.cards, size, -1))

    def _numbers(self, positions: Positions) -> tuple[Array, Array]:
        """The numbers of the prizes, with the one on the table, `(n,)`; and of each seat's bids, `(n, players)`."""
        size, (prizes, bids) = hand_size(positions.hands), past_of(positions)
        rounds = self.spec.cards - size
        prizes = np.column_stack([prizes[:, :rounds], positions.prize])
        deals, seats = np.zeros(len(positions), np.int64), np.zeros(positions.hands.shape, np.int64)
        deck, hands = deals + full_hand(self.spec.cards), seats + full_hand(self.spec.cards)
        for turn, choices in enumerate(self._prize_digits(size - 1)):
            slots = packed(self.spec)["slots"][0, prizes[:, turn]] & deck
            deals, deck = deals * choices + np.bitwise_count(deck & (slots & -slots) - 1), deck ^ slots & -slots
        for turn, choices in enumerate(self._bid_digits(size)):
            card = 1 << bids[:, turn].astype(np.int64) - 1
            seats, hands = seats * choices + np.bitwise_count(hands & card - 1), hands ^ card
        return deals, seats


def _sequences(cards: int, digits: list[int], numbers: Array) -> Array:
    """The cards, from 1, that `numbers` stand for, along a new last axis of length `cards`. Zeros follow them."""
    sequences, unplayed = np.zeros((*numbers.shape, cards), np.int8), np.full(numbers.shape, full_hand(cards))
    for turn, ranks in enumerate(np.unravel_index(numbers, digits) if digits else ()):
        card = cards_by_rank(cards)[unplayed, ranks].astype(np.int64)
        sequences[..., turn], unplayed = card + 1, unplayed ^ 1 << card
    return sequences
