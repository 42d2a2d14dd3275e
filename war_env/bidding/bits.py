"""Sets of cards as bit masks: bit `i` stands for card `i + 1`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from war_env._util.arrays import Array
from war_env._util.compiling import jitable

F = TypeVar("F", bound=Callable[[int], int])


def _instruction(generate: Callable[[Any, Any], Any]) -> Callable[[F], F]:
    """Let kernels call a function of a hand. There it is the code that `generate(builder, hand)` builds, in 64 bits."""

    def typer(context: Any) -> Any:
        return lambda hand: types.int64(types.int64)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return generate(builder, arguments[0])

    def register(function: F) -> F:
        type_callable(function)(typer)
        lower_builtin(function, types.int64)(lower)
        return function

    return register


@_instruction(lambda builder, hand: builder.sub(hand.type(64), builder.ctlz(hand, ir.IntType(1)(0))))
def highest(hand: int) -> int:
    """The highest card of `hand`, or 0 if it is empty."""
    return int(hand).bit_length()


@_instruction(lambda builder, hand: builder.add(builder.cttz(hand, ir.IntType(1)(0)), hand.type(1)))
def lowest(hand: int) -> int:
    """The lowest card of `hand`, which is not empty."""
    return highest(hand & -hand)


@_instruction(lambda builder, hand: builder.ctpop(hand))
def size(hand: int) -> int:
    """How many cards `hand` holds."""
    return int(hand).bit_count()


@jitable
def only(card: int) -> int:
    """The hand that holds just `card`."""
    return 1 << (card - 1)


@jitable
def all_if_equal(card: int, other: int) -> int:
    """Every bit set if the cards are equal, and else none. `==` would compile to a branch, mispredicted often."""
    return ((card ^ other) - 1) >> 4


@jitable
def squeeze(hand: int, kept: int) -> int:
    """`hand` with the cards of `kept` renumbered 1, 2, 3, ...: only their order is left."""
    squeezed = 0
    bit = 1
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
    bits = 1 << np.arange(cards, dtype=np.int32)
    return np.asarray((hands[..., None] & bits) != 0)


def _spreader(lanes: int) -> Any:
    """`spread` for a count of exactly `lanes`, as one vector copied from a table of every byte's bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, offset, hand = arguments
        out = signature.args[0]
        vector_pointer = ir.VectorType(context.get_data_type(out.dtype), lanes).as_pointer()

        flags = to_flags(np.arange(256), 8).astype(str(out.dtype))
        content = ir.ArrayType(ir.IntType(8), flags.nbytes)(bytearray(flags))
        table = context.insert_unique_const(builder.module, f"flags.{out.dtype}", content)
        table.align = 64

        low_byte = builder.and_(hand, hand.type(255))
        row_offset = builder.mul(low_byte, hand.type(flags.strides[0]))
        row = builder.gep(table, [hand.type(0), row_offset])
        values = builder.load(builder.bitcast(row, vector_pointer))

        start = builder.gep(context.make_array(out)(context, builder, array).data, [offset])
        builder.store(values, builder.bitcast(start, vector_pointer), align=1)

    return intrinsic(lambda typing, out, offset, hand: (types.void(out, types.int64, types.int64), generate))


_spread_2 = _spreader(2)
_spread_4 = _spreader(4)
_spread_8 = _spreader(8)


@jitable
def spread(out: Array, offset: int, hand: int, count: int) -> None:
    """In a kernel, set `out.flat[offset + i]` to bit `i` of `hand`, for `i < count`, where `2 <= count <= 16`.

    `out` must be contiguous. Two vector stores that overlap are several times faster than a loop; one masked
    store would be slow on processors without AVX-512.
    """
    if count >= 8:
        _spread_8(out, offset, hand)
        _spread_8(out, offset + count - 8, hand >> (count - 8))
    elif count >= 4:
        _spread_4(out, offset, hand)
        _spread_4(out, offset + count - 4, hand >> (count - 4))
    else:
        _spread_2(out, offset, hand)
        _spread_2(out, offset + count - 2, hand >> (count - 2))


def _gatherer(lanes: int) -> Any:
    """`nonzero` for exactly `lanes` numbers from an offset, as one vector load."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset = arguments
        vector = ir.VectorType(ir.DoubleType(), lanes)
        start = builder.gep(context.make_array(signature.args[0])(context, builder, array).data, [offset])
        values = builder.load(builder.bitcast(start, vector.as_pointer()), align=8)
        flags = builder.fcmp_unordered("!=", values, vector(None))
        mask = builder.zext(builder.bitcast(flags, ir.IntType(lanes)), offset.type)
        return builder.shl(mask, offset)

    return intrinsic(lambda typing, values, offset: (types.int64(values, types.int64), generate))


_gather_2 = _gatherer(2)
_gather_4 = _gatherer(4)
_gather_8 = _gatherer(8)


@jitable
def nonzero(values: Array) -> int:
    """In a kernel, the mask of the `values` that are not 0. They are 2 to 16 contiguous float64."""
    count: int = len(values)
    if count >= 8:
        return _gather_8(values, 0) | _gather_8(values, count - 8)  # type: ignore[no-any-return]
    if count >= 4:
        return _gather_4(values, 0) | _gather_4(values, count - 4)  # type: ignore[no-any-return]
    return _gather_2(values, 0) | _gather_2(values, count - 2)  # type: ignore[no-any-return]
