"""Sets of cards as bit masks: bit `i` stands for card `i + 1`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import intrinsic, overload

from war_env.arrays import Array
from war_env.compiling import shared

_LANES = 16


def highest(hand: int) -> int:
    """The highest card of `hand`, or 0 if it is empty."""
    return int(hand).bit_length()


@overload(highest, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _compiled_highest(hand: Any) -> Any:
    def count_from_the_top(hand: Any) -> Any:
        return 64 - leading_zeros(np.int64(hand))

    return count_from_the_top


@shared
def lowest(hand: int) -> int:
    """The lowest card of `hand`, or 0 if it is empty."""
    return highest(hand & -hand)


@shared
def only(card: int) -> int:
    """The hand that holds just `card`."""
    return 1 << (card - 1)


@shared
def size(hand: int) -> int:
    """How many cards `hand` holds."""
    count = 0
    while hand:
        hand &= hand - 1
        count += 1
    return count


@shared
def squeeze(hand: int, kept: int) -> int:
    """`hand` with the cards of `kept` renumbered 1, 2, 3, ...: only their order is left."""
    squeezed, bit = 0, 1
    while kept:
        squeezed |= bit if hand & kept & -kept else 0
        kept &= kept - 1
        bit <<= 1
    return squeezed


def to_hand(cards: Iterable[int]) -> int:
    """The mask of `cards`."""
    return sum(only(int(card)) for card in set(cards))


def to_cards(hand: int) -> list[int]:
    """The cards of `hand`, lowest first."""
    return [card for card in range(1, highest(hand) + 1) if int(hand) & only(card)]


def to_flags(hands: Array, cards: int) -> Array:
    """Masks of any shape as booleans, with a last axis over the cards."""
    return np.asarray(hands[..., None] & (1 << np.arange(cards, dtype=np.int32)) != 0)


@intrinsic  # type: ignore[untyped-decorator]
def spread(typing: Any, out: Any, offset: Any, hand: Any, count: Any) -> Any:
    """In a kernel, set `out.flat[offset + i]` to bit `i` of `hand`, for `i < count <= 16`.

    `out` must be contiguous. This is one masked vector store, several times faster than the loop.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def flags(bits: Any) -> Any:
            return builder.bitcast(builder.trunc(bits, ir.IntType(_LANES)), ir.VectorType(ir.IntType(1), _LANES))

        array, start, bits, width = arguments
        item = context.get_data_type(out.dtype)
        vector = ir.VectorType(item, _LANES)
        values = builder.select(flags(bits), vector([item(1)] * _LANES), vector([item(0)] * _LANES))
        wanted = flags(builder.sub(builder.shl(width.type(1), width), width.type(1)))
        data = context.make_array(out)(context, builder, array).data
        target = builder.bitcast(builder.gep(data, [start]), vector.as_pointer())
        operands = [values, target, ir.IntType(32)(1), wanted]
        store = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        name = f"llvm.masked.store.v{_LANES}{item.intrinsic_name}.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, store, name), operands)

    return types.void(out, types.int64, types.int64, types.int64), generate
