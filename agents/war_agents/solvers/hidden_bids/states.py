"""Every information state in which a seat has a choice, numbered.

A state is a deal, which is the prizes so far, and a *view*: the own bids, and who took each round. Which views can
arise doesn't depend on the deal, so they are listed once. A view's code has the number of its bids (see `sequences`)
as its first digit, and then a digit for each round: 0 if nobody took it, or else 1 more than the taker's place.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from math import factorial, perm
from typing import Any

import numpy as np

from war_agents.solvers.one_round.standings import UnreachableError
from war_agents.solvers.sequences import bid_numbers, bids_of, deal_count, deal_numbers, deals_of
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env._util.threads import in_order
from war_env.bidding.history import positions_after
from war_env.bidding.observation import place_from
from war_env.bidding.positions import Positions, hand_size, past_of
from war_env.bidding.rules import taking_seat
from war_env.bidding.spec import Spec, packed

_HISTORIES_PER_JOB = 200_000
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
    def effort(self) -> int:
        """Roughly how many multiplications a best response takes."""
        histories = int(factorial(self.spec.cards) ** self.spec.players)
        return histories * (self.spec.players - 1) * (self.deals(self.last) + _DEALS_LIKE_A_HISTORY)

    def deals(self, rounds: int) -> int:
        """The deals of a level, with the prize on the table."""
        return deal_count(self.spec, rounds + 1)

    @cached_property
    def views(self) -> list[Array]:
        """The sorted codes of each level's views."""
        levels = [_last_views(self.spec.players, self.spec.cards, self.spec.ties)]
        for rounds in range(self.last, 0, -1):
            levels.insert(0, np.unique(self._before(rounds, levels[0])[0]))
        return levels

    def origins(self, rounds: int) -> tuple[Array, Array]:
        """For each view of a level, the view that it came from, and the rank that was bid there."""
        codes, ranks = self._before(rounds, self.views[rounds])
        return np.searchsorted(self.views[rounds - 1], codes), ranks

    def positions_of(self, rounds: int, views: Array, deals: Array) -> Positions:
        """Each of these views in each of these deals."""
        spec, base = self.spec, self.spec.players + 1
        numbers, digits = np.divmod(self.views[rounds][views], base**rounds)
        bids = np.zeros((len(views), spec.cards, spec.players), np.int8)
        takers = np.zeros((len(views), spec.cards), np.int8)
        bids[..., 0] = bids_of(spec, rounds, numbers)
        takers[:, :rounds] = digits[:, None] // base ** np.arange(rounds)[::-1] % base - 1
        prizes = np.tile(deals_of(spec, rounds + 1, deals), (len(views), 1))
        return positions_after(spec, rounds, prizes, bids.repeat(len(deals), 0), takers.repeat(len(deals), 0))

    def index_of(self, positions: Positions) -> tuple[Array, Array]:
        """The views and the deals of positions with one hand size."""
        rounds = self.spec.cards - hand_size(positions.hands)
        codes, deals = np.divmod(self.number_of(positions), self.deals(rounds))
        views = np.searchsorted(self.views[rounds], codes)
        if (self.views[rounds].take(views, mode="clip") != codes).any():
            raise UnreachableError("No game reaches this position: no rivals' bids can have led to its past_takers.")
        return views, deals

    def number_of(self, positions: Positions) -> Array:
        """For positions with one hand size: a number whose digits are the view's code and the deal, as in files."""
        rounds, base = self.spec.cards - hand_size(positions.hands), self.spec.players + 1
        digits = (np.asarray(positions.past_takers)[:, :rounds] + 1) @ base ** np.arange(rounds)[::-1]
        codes = bid_numbers(self.spec, past_of(positions)[1][:, :rounds, 0]) * base**rounds + digits
        return np.asarray(codes * self.deals(rounds) + deal_numbers(positions, rounds))

    def numbered(self, rounds: int) -> int:
        """How many such numbers a level has, with those that no game reaches."""
        return code_count(self.spec, rounds) * self.deals(rounds)

    def _before(self, rounds: int, codes: Array) -> tuple[Array, Array]:
        base = self.spec.players + 1
        numbers, digits = np.divmod(codes, base**rounds)
        earlier, ranks = np.divmod(numbers, self.spec.cards - rounds + 1)
        return earlier * base ** (rounds - 1) + digits // base, ranks


def code_count(spec: Spec, rounds: int) -> int:
    """The codes of a level, with those that no game reaches."""
    return perm(spec.cards, rounds) * int((spec.players + 1) ** rounds)


def bid_orders(spec: Spec) -> Array:
    """`(sequences, cards)`: the bids of all rounds but the last two, by their number, and then the cards left."""
    return bids_of(spec, spec.cards, np.arange(0, factorial(spec.cards), 2))


def own_blocks(spec: Spec) -> list[range]:
    """The rows of `bid_orders`, in blocks whose histories are worth a thread's while. No two blocks share a view."""
    count = factorial(spec.cards) // 2
    step = max(min(_HISTORIES_PER_JOB // count ** (spec.players - 1), count // 16), 1)
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


@jitable
def taker_in(rules: Any, players: int, orders: Array, numbers: Array, turn: int, swaps: int, bids: Array) -> int:
    """Who takes a round when the seats bid by these rows of `orders`. Those in the mask `swaps` swap their last two."""
    for seat in range(players):
        column = 2 * rules.cards - 3 - turn if swaps >> seat & 1 else turn
        bids[seat] = orders[np.uint64(numbers[seat]), np.uint64(column)]
    return taking_seat(rules, players, bids)


@jitable
def write_codes(rules: Any, players: int, orders: Array, numbers: Array, bids: Array, codes: Array) -> None:
    """Write each seat's view before the last two rounds, when the seats bid by these rows of `orders`."""
    for seat in range(players):
        codes[seat] = numbers[seat]
    for turn in range(rules.cards - 2):
        taker = taker_in(rules, players, orders, numbers, turn, 0, bids)
        for seat in range(players):
            codes[seat] = codes[seat] * (players + 1) + 1 + place_from(seat, taker, players)


@jitable
def next_rivals(players: int, count: int, numbers: Array) -> bool:
    """Count the rivals' `numbers` on, like an odometer. False once they are all back at 0."""
    for seat in range(1, players):
        numbers[seat] += 1
        if numbers[seat] < count:
            return True
        numbers[seat] = 0
    return False


@lru_cache(maxsize=2)
def _last_views(players: int, cards: int, ties: str) -> Array:
    spec = Spec.of(players=players, cards=cards, ties=ties)
    arises = np.zeros(code_count(spec, cards - 2), np.bool_)
    mark = partial(_mark_views, packed(spec), bid_orders(spec), arises)
    with progress.task("Listing the information states", len(blocks := own_blocks(spec))) as advance:
        for _ in in_order(lambda own: mark(own.start, own.stop, np.zeros((3, players), np.int64)), blocks):
            advance(1)
    return np.flatnonzero(arises)


@kernel
def _mark_views(spec: Array, orders: Array, arises: Array, start: int, stop: int, scratch: Array) -> None:
    rules, numbers, bids, codes = spec[0], scratch[0], scratch[1], scratch[2]
    for own in range(start, stop):
        numbers[0], goes_on = own, True
        while goes_on:
            write_codes(rules, rules.players, orders, numbers, bids, codes)
            arises[codes[0]] = True
            goes_on = next_rivals(rules.players, len(orders), numbers)
