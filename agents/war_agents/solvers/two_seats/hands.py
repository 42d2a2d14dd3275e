"""The pairs of hands of one size that a table tells apart."""

from enum import IntEnum
from functools import cached_property
from math import comb

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable
from war_env.bidding.bits import squeeze
from war_env.bidding.spec import MAX_CARDS


class HandDetail(IntEnum):
    """What a table keeps of the two hands."""

    MIRRORED = 0  # their relative order, and only one of two pairs that differ by swapping the seats
    ORDER = 1  # their relative order
    FACES = 2  # their face values


class HandPairs:
    """The pairs of hands of `size` cards, out of `width`.

    Each past tie spent the same card from both hands. So a pair allows at most as many ties as there are
    cards that neither hand holds.
    """

    def __init__(self, width: int, size: int, detail: HandDetail) -> None:
        self.width = width
        self.size = size
        self.detail = detail

    def count_by_ties(self) -> Array:
        """How many pairs allow 0, 1, 2, ... ties, without listing them."""
        counts = np.zeros(self.width + 1, np.int64)
        # Each hand has `exclusive` cards that the other lacks, so together they hold `held` different cards.
        for exclusive in range(min(self.size, self.width - self.size) + 1):
            held = self.size + exclusive
            count = comb(held, 2 * exclusive) * comb(2 * exclusive, exclusive)
            if self.detail == HandDetail.FACES:
                count *= comb(self.width, held)
            elif self.detail == HandDetail.MIRRORED:
                count = (count + 1) // 2  # Two equal hands are their own mirror image.
            counts[self.width - held] = count
        return counts

    @cached_property
    def pairs(self) -> Array:
        """`(n, 2)` int32 masks, sorted."""
        masks = np.arange(1 << self.width, dtype=np.int32)
        hands = masks[np.bitwise_count(masks) == self.size]
        own, other = hands[:, None], hands[None, :]
        kept = np.ones((len(hands), len(hands)), np.bool_)
        if self.detail != HandDetail.FACES:
            # Of the pairs with one relative order, keep the one that holds the cards 1, 2, 3, ... without a gap.
            held = own | other
            kept &= (held & (held + 1)) == 0
        if self.detail == HandDetail.MIRRORED:
            kept &= own >= other
        return np.ascontiguousarray(hands[np.argwhere(kept)])

    @cached_property
    def keys(self) -> Array:
        """`(n,)`: what `find_pair` searches."""
        return np.asarray((self.pairs[:, 0] << MAX_CARDS) | self.pairs[:, 1])

    @cached_property
    def ties(self) -> Array:
        """`(n,)`: the most ties that each pair allows."""
        return self.width - np.bitwise_count(self.pairs[:, 0] | self.pairs[:, 1]).astype(np.int64)


@jitable
def find_pair(keys: Array, detail: int, own: int, other: int) -> tuple[int, bool]:
    """The index of two hands among the pairs, and whether the seats are swapped there."""
    if detail != HandDetail.FACES.value:
        held = own | other
        own, other = squeeze(own, held), squeeze(other, held)
    swapped = detail == HandDetail.MIRRORED.value and own < other
    key = (other << MAX_CARDS) | own if swapped else (own << MAX_CARDS) | other

    # A binary search without branches.
    index = 0
    count = len(keys)
    while count > 1:
        half = count // 2
        index += half * (keys[np.uint64(index + half)] <= key)
        count -= half
    return index, swapped
