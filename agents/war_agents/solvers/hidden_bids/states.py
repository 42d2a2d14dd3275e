"""Every information state in which a seat has a choice, numbered.

A state is a deal, which is the prizes so far, and a *view*: the own bids, and who took each round. Which views can
arise doesn't depend on the deal, so they are listed once. A view's code has the number of its bids (see `sequences`)
as its first digit, and then a digit for each round: 0 if nobody took it, or else 1 more than the taker's place.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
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
_FEWEST_JOBS = 16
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
        """How many deals a level has, with the prize on the table."""
        return deal_count(self.spec, rounds + 1)

    @cached_property
    def views(self) -> list[Array]:
        """The sorted codes of each level's views."""
        levels = [_last_views(self.spec.players, self.spec.cards, self.spec.ties)]
        for rounds in range(self.last, 0, -1):
            earlier_codes, _ = self._one_round_earlier(rounds, levels[0])
            levels.insert(0, np.unique(earlier_codes))
        return levels

    def parents(self, rounds: int) -> tuple[Array, Array]:
        """For each view of a level, the view that it came from, and the rank that was bid there."""
        earlier_codes, ranks = self._one_round_earlier(rounds, self.views[rounds])
        return np.searchsorted(self.views[rounds - 1], earlier_codes), ranks

    def positions_of(self, rounds: int, views: Array, deals: Array) -> Positions:
        """Each of these views in each of these deals. The deal changes fastest."""
        spec = self.spec
        base = spec.players + 1
        bid_number, taker_digits = np.divmod(self.views[rounds][views], base**rounds)
        bids = np.zeros((len(views), spec.cards, spec.players), np.int8)
        bids[..., 0] = bids_of(spec, rounds, bid_number)
        takers = np.zeros((len(views), spec.cards), np.int8)
        takers[:, :rounds] = (taker_digits[:, None] // self._place_values(rounds)) % base - 1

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
        rounds = self.spec.cards - hand_size(positions.hands)
        base = self.spec.players + 1
        taker_digits = (np.asarray(positions.past_takers)[:, :rounds] + 1) @ self._place_values(rounds)
        _, past_bids = past_of(positions)
        codes = bid_numbers(self.spec, past_bids[:, :rounds, 0]) * base**rounds + taker_digits
        return np.asarray(codes * self.deals(rounds) + deal_numbers(positions, rounds))

    def number_count(self, rounds: int) -> int:
        """How many such numbers a level has, with those that no game reaches."""
        return code_count(self.spec, rounds) * self.deals(rounds)

    def _place_values(self, rounds: int) -> Array:
        """`(rounds,)`: what each round's digit counts for in a view's code."""
        return np.asarray((self.spec.players + 1) ** np.arange(rounds)[::-1])

    def _one_round_earlier(self, rounds: int, codes: Array) -> tuple[Array, Array]:
        """These codes of a level without their last round, and the rank that was bid in it."""
        base = self.spec.players + 1
        bid_number, taker_digits = np.divmod(codes, base**rounds)
        earlier_hand_size = self.spec.cards - rounds + 1
        earlier_bid_number, ranks = np.divmod(bid_number, earlier_hand_size)
        return earlier_bid_number * base ** (rounds - 1) + taker_digits // base, ranks


def code_count(spec: Spec, rounds: int) -> int:
    """How many codes a level has, with those that no game reaches."""
    return perm(spec.cards, rounds) * int((spec.players + 1) ** rounds)


def bid_orders(spec: Spec) -> Array:
    """`(orders, cards)`: every order in which a seat can play its cards, with the last two ascending.

    A row's index is the number of its bids before those two.
    """
    return bids_of(spec, spec.cards, np.arange(0, factorial(spec.cards), 2))


def order_blocks(spec: Spec) -> list[range]:
    """The first seat's rows of `bid_orders`, in blocks worth a thread's while. No two blocks have a view in common."""
    orders = factorial(spec.cards) // 2
    histories_per_order = orders ** (spec.players - 1)
    length = max(min(_HISTORIES_PER_JOB // histories_per_order, orders // _FEWEST_JOBS), 1)
    return [range(start, min(start + length, orders)) for start in range(0, orders, length)]


@jitable
def taker_in(rules: Any, players: int, orders: Array, rows: Array, turn: int, swaps: int, bids: Array) -> int:
    """Who takes round `turn` when the seats bid by these `rows` of `orders`. `bids` is scratch space.

    In the last two rounds, the seats in the mask `swaps` play their cards the other way round. Before those, it is 0.
    """
    for seat in range(players):
        # The last two turns add up to 2 * cards - 3, so each is that less the other.
        column = 2 * rules.cards - 3 - turn if (swaps >> seat) & 1 else turn
        bids[seat] = orders[np.uint64(rows[seat]), np.uint64(column)]
    return taking_seat(rules, players, bids)


@jitable
def write_codes(rules: Any, players: int, orders: Array, rows: Array, bids: Array, codes: Array) -> None:
    """Write the code of each seat's view before the last two rounds, when the seats bid by these `rows` of `orders`."""
    for seat in range(players):
        codes[seat] = rows[seat]
    for turn in range(rules.cards - 2):
        taker = taker_in(rules, players, orders, rows, turn, 0, bids)
        for seat in range(players):
            codes[seat] = codes[seat] * (players + 1) + 1 + place_from(seat, taker, players)


@jitable
def next_rivals(players: int, count: int, rows: Array) -> bool:
    """Count the rivals' `rows` on, like an odometer whose wheels have `count` digits. False once all are back at 0."""
    for seat in range(1, players):
        rows[seat] += 1
        if rows[seat] < count:
            return True
        rows[seat] = 0
    return False


@lru_cache(maxsize=2)
def _last_views(players: int, cards: int, ties: str) -> Array:
    """The sorted codes of the views that arise before the last two rounds."""
    spec = Spec.of(players=players, cards=cards, ties=ties)
    orders = bid_orders(spec)
    arises = np.zeros(code_count(spec, cards - 2), np.bool_)

    def mark_block(own_orders: range) -> None:
        scratch = np.zeros((3, players), np.int64)
        _mark_views(packed(spec), orders, arises, own_orders.start, own_orders.stop, scratch)

    blocks = order_blocks(spec)
    with progress.task("Listing the information states", len(blocks)) as advance:
        for _ in in_order(mark_block, blocks):
            advance(1)
    return np.flatnonzero(arises)


@kernel
def _mark_views(spec: Array, orders: Array, arises: Array, start: int, stop: int, scratch: Array) -> None:
    """Mark the first seat's view of every history in which it bids by a row of `orders` from `start` to `stop`."""
    rules = spec[0]
    rows = scratch[0]
    bids = scratch[1]
    codes = scratch[2]
    for own_row in range(start, stop):
        rows[0] = own_row
        has_more = True
        while has_more:
            write_codes(rules, rules.players, orders, rows, bids, codes)
            arises[codes[0]] = True
            has_more = next_rivals(rules.players, len(orders), rows)
