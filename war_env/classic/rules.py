"""The rules of classic War, over two piles that are kept in rings.

`rings` is `(2, capacity)`, with a capacity that is a power of two and at least twice the number of cards,
so that the cards of the last battle can still be read behind each pile's top.
"""

import hashlib
from datetime import date

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable

DECK = np.repeat(np.arange(2, 15, dtype=np.uint8), 4)
ACE = 14
# The battles after which the larger pile wins; 0 for no limit.
BATTLE_LIMITS = {"classic": 0, "quick": 100, "daily": 1000}
NOBODY = -1
_FIRST_KEPT = 1024  # Few games last this long, so most never pay for the search for a cycle.

# The two piles: where each one's top card lies in its ring, then how many cards each has.
Piles = tuple[int, int, int, int]


def daily_deck(day: date) -> Array:
    """The shuffled deck of `day`, the first seat's 26 cards first. It must never change between releases."""

    def place(card: int) -> bytes:
        return hashlib.sha256(f"war-env daily {day.isoformat()} {card}".encode()).digest()

    return DECK[sorted(range(len(DECK)), key=place)]


@jitable
def larger_pile(first: int, second: int) -> int:
    """The seat with more cards, or NOBODY."""
    return NOBODY if first == second else int(second > first)


@jitable
def _at(rings: Array, place: int) -> np.uint64:
    """The index of `place` in a ring. It is unsigned, so that numba adds no test for negative indices."""
    return np.uint64(place & (rings.shape[1] - 1))


@jitable
def battle(rings: Array, piles: Piles) -> tuple[Piles, int, int]:
    """Fight one battle, wars included. Returns the piles after it, its taker, and the cards that each laid.

    If a side can't go on with a war, the other takes every card; if neither can and the piles are equal,
    the taker is NOBODY.
    """
    top_0, top_1, size_0, size_1 = piles
    laid = 1
    while rings[0, _at(rings, top_0 + laid - 1)] == rings[1, _at(rings, top_1 + laid - 1)]:
        if min(size_0, size_1) < laid + 2:
            taker = larger_pile(size_0, size_1)
            if taker != NOBODY:  # A branch for each seat here would slow every battle by a tenth.
                total = size_0 + size_1
                size_0 = total * (1 - taker)
                size_1 = total * taker
            return (top_0 + laid, top_1 + laid, size_0, size_1), taker, laid
        laid += 2

    # The cards go under the taker's pile pair by pair, with its own card first in each pair.
    # No branch may depend on the taker: the processor would guess it wrong half the time.
    taker = int(rings[1, _at(rings, top_1 + laid - 1)] > rings[0, _at(rings, top_0 + laid - 1)])
    pile = rings[np.uint64(taker)]
    bottom = top_0 + size_0 + taker * (top_1 + size_1 - top_0 - size_0)
    for pair in range(laid):
        card_0 = rings[0, _at(rings, top_0 + pair)]
        card_1 = rings[1, _at(rings, top_1 + pair)]
        pile[_at(rings, bottom + 2 * pair + taker)] = card_0
        pile[_at(rings, bottom + 2 * pair + 1 - taker)] = card_1
    moved = laid * (2 * taker - 1)  # from seat 0's pile to seat 1's
    return (top_0 + laid, top_1 + laid, size_0 - moved, size_1 + moved), taker, laid


@jitable
def is_settled(piles: Piles, taker: int) -> bool:
    """Whether the battle that left `piles` ended the game by itself."""
    return piles[2] == 0 or piles[3] == 0 or taker == NOBODY


@jitable
def copy_rings(source: Array, target: Array) -> None:
    """Make `target` a copy of `source`."""
    for side in range(2):
        for place in range(source.shape[1]):
            target[side, place] = source[side, place]


@jitable
def _same_position(rings: Array, piles: Piles, other_rings: Array, other: Piles) -> bool:
    if piles[2] != other[2]:
        return False
    for side in range(2):
        for depth in range(piles[2 + side]):
            if rings[side, _at(rings, piles[side] + depth)] != other_rings[side, _at(rings, other[side] + depth)]:
                return False
    return True


@jitable
def ending_of(dealt: Array, start: Piles, limit: int, scratch: Array) -> tuple[int, int, bool]:
    """How a deal ends, leaving it untouched: its battles, its winner, and whether a position came again.

    Without a `limit`, Brent's method finds a cycle in constant memory: it compares each position with one
    that is kept at doubling intervals. A second pass then finds the first position that repeats.
    """
    rings = scratch[0]
    kept_rings = scratch[1]
    copy_rings(dealt, rings)
    piles = kept = start
    battles = kept_at = 0
    while True:
        piles, taker, _ = battle(rings, piles)
        battles += 1
        if is_settled(piles, taker) or battles == limit:
            return battles, larger_pile(piles[2], piles[3]), False
        if not limit and battles >= _FIRST_KEPT:
            if kept_at and _same_position(rings, piles, kept_rings, kept):
                break
            if battles >= 2 * kept_at:
                copy_rings(rings, kept_rings)
                kept = piles
                kept_at = battles

    # Two copies of the game, one a period behind the other, first meet where the cycle closes.
    period = battles - kept_at
    copy_rings(dealt, rings)
    copy_rings(dealt, kept_rings)
    piles = kept = start
    battles = 0
    while battles < period or not _same_position(rings, piles, kept_rings, kept):
        if battles >= period:
            kept = battle(kept_rings, kept)[0]
        piles = battle(rings, piles)[0]
        battles += 1
    return battles, NOBODY, True
