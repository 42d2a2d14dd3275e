"""Every information state in which a seat has a choice that may matter, numbered.

A state is a deal, which is the prizes so far, and a view (see `histories`). Which views can arise doesn't depend on the
deal, so they are listed once. Those in which every deal's result is certain are left out.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import factorial

import numpy as np

from war_agents.solvers.costs import BYTES_FOR_A_POSITION, Cost, cost_of
from war_agents.solvers.hidden_bids.endings import endings_of, takers_numbers, takers_of_numbers
from war_agents.solvers.hidden_bids.histories import Part, code_count, for_each_part, numbered, parts_of, rounds_of
from war_agents.solvers.one_round.standings import UnreachableError
from war_agents.solvers.sequences import bid_numbers, bids_of, deal_count, deal_numbers, deals_of
from war_env._util.arrays import Array
from war_env.bidding.history import positions_after
from war_env.bidding.positions import Positions, hand_size, past_of
from war_env.bidding.spec import Spec

_DEALS_LIKE_A_HISTORY = 20  # Finding a history's views takes about as long as weighing it in this many deals.


@dataclass(frozen=True)
class InformationStates:
    """The levels of a game with hidden bids, by the number of rounds played. Arrays over one are `(view, deal)`."""

    spec: Spec

    @property
    def last(self) -> int:
        """The last level with a choice."""
        return self.spec.cards - 2

    @property
    def histories(self) -> int:
        """In how many ways the seats can bid, in games that are played to the end."""
        return int(factorial(self.spec.cards) ** self.spec.players)

    @property
    def count(self) -> int:
        """How many states there are, at most."""
        return sum(self.number_count(rounds) for rounds in range(self.last + 1))

    @property
    def cost(self) -> Cost:
        """That of a best response."""
        multiplications = self.histories * (self.spec.players - 1) * (self.deals(self.last) + _DEALS_LIKE_A_HISTORY)
        memory = self.count * BYTES_FOR_A_POSITION
        return cost_of(memory, information_states=self.count, multiplications=multiplications)

    def deals(self, rounds: int) -> int:
        """How many deals a level has, with the prize on the table."""
        return deal_count(self.spec, rounds + 1)

    @property
    def views(self) -> list[Array]:
        """The sorted codes of each level's views."""
        return _views(self.spec)

    @cached_property
    def takers(self) -> list[Array]:
        """The number of each view's takers."""
        base = self.spec.players + 1
        return [(codes % base**rounds).astype(np.uint32) for rounds, codes in enumerate(self.views)]

    def numbered_parts(self) -> list[Part]:
        """The parts of a walk, whose histories are `numbered`."""
        view_of_code = [np.zeros(code_count(self.spec, rounds), np.uint32) for rounds in range(self.last + 1)]
        for level, codes in zip(view_of_code, self.views, strict=True):
            level[codes] = np.arange(len(codes))
        rounds = rounds_of(self.spec)

        def with_views(part: Part) -> Part:
            for played, histories in part:
                yield played, numbered(rounds[played], histories, view_of_code[played])

        return [with_views(part) for part in parts_of(self.spec)]

    @cached_property
    def parents(self) -> dict[int, tuple[Array, Array]]:
        """For each view of a level but the first, the view that it came from, and the rank that was bid there."""
        base = self.spec.players + 1
        parents = {}
        for rounds in range(1, self.last + 1):
            bids, takers = np.divmod(self.views[rounds], base**rounds)
            earlier_bids, ranks = np.divmod(bids, self.spec.cards - rounds + 1)
            earlier_codes = earlier_bids * base ** (rounds - 1) + takers // base
            parents[rounds] = (np.searchsorted(self.views[rounds - 1], earlier_codes), ranks)
        return parents

    def shape(self, rounds: int) -> tuple[int, int, int]:
        """That of a level's `(view, rank, deal)` arrays."""
        return len(self.views[rounds]), self.spec.cards - rounds, self.deals(rounds)

    def is_open(self, rounds: int, views: Array | slice = slice(None)) -> Array:
        """`(view, deal)`: whether the result is still in doubt."""
        by_takers = endings_of(self.spec).is_open[rounds]
        return np.asarray(by_takers[self.takers[rounds][views]])

    def positions_of(self, rounds: int, views: Array, deals: Array) -> Positions:
        """Each of these views in its deal. The views are sorted."""
        spec = self.spec
        first = views[0]
        bid_number, takers_number = np.divmod(self.views[rounds][first : views[-1] + 1], (spec.players + 1) ** rounds)
        bids = np.zeros((len(bid_number), spec.cards, spec.players), np.int8)
        bids[..., 0] = bids_of(spec, rounds, bid_number)
        takers = np.zeros((len(bid_number), spec.cards), np.int8)
        takers[:, :rounds] = takers_of_numbers(spec, rounds, takers_number)

        prizes = _all_deals(spec, rounds).take(deals, axis=0)
        return positions_after(spec, rounds, prizes, bids.take(views - first, 0), takers.take(views - first, 0))

    def index_of(self, positions: Positions) -> tuple[Array, Array, Array]:
        """For positions with one hand size: the rows whose result is in doubt, and their views and deals."""
        rounds = self.spec.cards - hand_size(positions.hands)
        codes, deals = np.divmod(self.number_of(positions), self.deals(rounds))
        is_open = endings_of(self.spec).is_open[rounds]
        rows = np.flatnonzero(is_open[codes % len(is_open), deals])
        views = np.searchsorted(self.views[rounds], codes[rows])
        if (self.views[rounds].take(views, mode="clip") != codes[rows]).any():
            raise UnreachableError("No game reaches this position: no rivals' bids can have led to its past_takers.")
        return rows, views, deals[rows]

    def number_of(self, positions: Positions) -> Array:
        """For positions with one hand size: a number whose digits are the view's code and the deal, as in files."""
        spec = self.spec
        rounds = spec.cards - hand_size(positions.hands)
        takers = takers_numbers(spec, np.asarray(positions.past_takers)[:, :rounds])
        _, past_bids = past_of(positions)
        codes = bid_numbers(spec, past_bids[:, :rounds, 0]) * (spec.players + 1) ** rounds + takers
        return np.asarray(codes * self.deals(rounds) + deal_numbers(positions, rounds))

    def number_count(self, rounds: int) -> int:
        """How many such numbers a level has, with those that no game reaches."""
        return code_count(self.spec, rounds) * self.deals(rounds)


@lru_cache(maxsize=2)
def _views(spec: Spec) -> list[Array]:
    arises = [np.zeros(code_count(spec, rounds), np.bool_) for rounds in range(spec.cards - 1)]

    def mark(part: Part) -> None:
        for rounds, histories in part:
            arises[rounds][histories[:, 0]] = True

    for_each_part(mark, parts_of(spec), "Listing the information states")
    return [np.flatnonzero(level) for level in arises]


@lru_cache(maxsize=8)
def _all_deals(spec: Spec, rounds: int) -> Array:
    return deals_of(spec, rounds + 1, np.arange(deal_count(spec, rounds + 1)))
