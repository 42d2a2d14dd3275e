"""A walk through every way in which the seats can bid, until the result is certain. It is the same for all deals.

A seat's *view* is its own bids and who took each round. Its code is the number of those bids (see `sequences`),
followed by the digits of the takers (see `endings`). A *history* is a row with each seat's code.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import perm
from typing import NamedTuple, TypeVar

import numpy as np

from war_agents.solvers.hidden_bids.endings import endings_of
from war_agents.solvers.one_round.ranks import cards_by_rank, rank_combinations
from war_agents.solvers.sequences import bids_of, deal_count
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env._util.threads import in_order
from war_env.bidding.observation import place_from
from war_env.bidding.positions import takers_of
from war_env.bidding.rules import full_hand
from war_env.bidding.spec import Spec

R = TypeVar("R")
# A part of the walk: for some numbers of rounds played, a batch of histories. No two parts have a view of the first
# seat in common, so threads can share them.
Part = Iterable[tuple[int, Array]]

_ENDINGS_IN_A_PART = 2_000_000  # at most, roughly
_ENDINGS_IN_ALL_DEALS = 20_000_000  # likewise


class Round(NamedTuple):
    """What the kernels need of a round with a choice.

    Attributes:
        seats: 0, 1 and so on. A kernel is compiled for a tuple's length, so its loops over the seats are unrolled.
        takers_so_far: How many numbers the takers have before the round.
        hands: For each number of a seat's bids, the index of the hand that they leave.
        hand_count: How many hands there are.
        ranks: `(combination, seat)`: every combination of bids.
        digits: `(the seats' hands, combination)`: what the round adds to the first seat's takers.
        goes_on: As in `Endings`.
    """

    seats: tuple[int, ...]
    takers_so_far: int
    hands: Array
    hand_count: int
    ranks: Array
    digits: Array
    goes_on: Array


def code_count(spec: Spec, rounds: int) -> int:
    """How many codes there are after so many rounds, with those that no game reaches."""
    return perm(spec.cards, rounds) * int((spec.players + 1) ** rounds)


def parts_of(spec: Spec) -> list[Part]:
    """Every history with a choice. A part's histories are made as it is read, which can be done once."""
    rounds = rounds_of(spec)
    endings = perm(spec.cards) ** spec.players
    wanted = max(endings // _ENDINGS_IN_A_PART, endings * deal_count(spec, spec.cards) // _ENDINGS_IN_ALL_DEALS, 1)

    first_rounds: list[tuple[int, Array]] = []
    histories = np.zeros((1, spec.players), np.int32)
    start = 0
    while start < len(rounds) - 1 and perm(spec.cards, start) < wanted:
        first_rounds.append((start, histories))
        histories = _next_histories(rounds[start], histories)
        start += 1

    def to_the_end(histories: Array) -> Iterator[tuple[int, Array]]:
        yield start, histories
        for played in range(start + 1, len(rounds)):
            histories = _next_histories(rounds[played - 1], histories)
            yield played, histories

    own_bids = histories[:, 0].astype(np.int64) // rounds[start].takers_so_far
    order = np.argsort(own_bids, kind="stable")
    part_of_each = own_bids[order] * wanted // perm(spec.cards, start)
    beginnings = np.split(histories[order], np.flatnonzero(np.diff(part_of_each)) + 1)
    return [first_rounds, *map(to_the_end, beginnings)]


def for_each_part(function: Callable[[Part], R], parts: Sequence[Part], description: str = "") -> list[R]:
    """The function's results, on threads if there are several parts. With a `description`, it shows its progress."""
    results = in_order(function, parts, threaded=len(parts) > 2)  # The first has only a few rounds, or none.
    if not description:
        return list(results)
    finished = []
    with progress.task(description, len(parts)) as advance:
        for result in results:
            finished.append(result)
            advance(1)
    return finished


@lru_cache(maxsize=4)
def rounds_of(spec: Spec) -> list[Round]:
    """Each round with a choice."""
    return [_round(spec, played) for played in range(spec.cards - 1)]


def _round(spec: Spec, played: int) -> Round:
    players = spec.players
    base = players + 1
    size = spec.cards - played
    bids = bids_of(spec, played, np.arange(perm(spec.cards, played)))[:, :played]
    spent = (1 << (bids.astype(np.int64) - 1)).sum(axis=1)
    masks, hands = np.unique(full_hand(spec.cards) - spent, return_inverse=True)
    ranks = rank_combinations(players, size)
    by_seat = masks[rank_combinations(players, len(masks))]  # (each seat's hand, seat)

    def digits_of(ranks: Array) -> Array:
        cards = cards_by_rank(spec.cards)[by_seat[:, None], ranks] + 1
        return np.asarray(takers_of(spec, cards) + 1, np.uint8)

    digits = digits_of(ranks)
    if size == 2:
        digits = digits * base + digits_of(1 - ranks)
    goes_on = endings_of(spec).goes_on[played]
    return Round(tuple(range(players)), base**played, hands, len(masks), ranks, digits, goes_on)


def numbered(now: Round, histories: Array, view_of_code: Array) -> Array:
    """The histories with each seat's view in place of its code, and then their row of `now.digits`."""
    rows = np.empty((len(histories), len(now.seats) + 1), np.uint32)
    _write_numbered(now, histories, view_of_code, rows)
    return rows


def _next_histories(now: Round, histories: Array) -> Array:
    following = np.empty((len(histories) * len(now.ranks) + 1, len(now.seats)), np.int32)
    size = int(now.ranks.max()) + 1
    count = _write_next_histories(now, size, histories, np.empty(len(now.seats), np.int64), following)
    return following[:count]


@jitable
def _hands_in(now: Round, history: Array) -> int:
    """Its row of `now.digits`."""
    hands = 0
    for seat in range(len(now.seats)):
        hands = hands * now.hand_count + now.hands[np.uint32(history[seat]) // np.uint32(now.takers_so_far)]
    return hands


@kernel
def _write_numbered(now: Round, histories: Array, view_of_code: Array, rows: Array) -> None:
    players = len(now.seats)
    for row in range(len(rows)):
        for seat in range(players):
            rows[row, seat] = view_of_code[np.uint32(histories[row, seat])]
        rows[row, players] = _hands_in(now, histories[row])


@kernel
def _write_next_histories(now: Round, size: int, histories: Array, stems: Array, following: Array) -> int:
    """Write those that go on after this round, and count them. `stems` is scratch space."""
    players = len(now.seats)
    takers_after = len(now.goes_on)
    count = 0
    for row in range(len(histories)):
        history = histories[row]
        digits = now.digits[_hands_in(now, history)]
        for seat in range(players):  # Each seat's next code, if it bids its lowest card and nobody takes the round.
            bids, takers = divmod(history[seat], now.takers_so_far)
            stems[seat] = bids * size * takers_after + takers * (players + 1)
        own_takers = stems[0] % takers_after

        for combination in range(len(digits)):
            taker = int(digits[combination]) - 1
            for seat in range(players):
                own_bid = now.ranks[combination, seat] * takers_after
                following[count, seat] = stems[seat] + own_bid + 1 + place_from(seat, taker, players)
            count += now.goes_on[own_takers + digits[combination]]  # If it doesn't, the next one takes its row.
    return count
