"""The arrays of `Positions` and `Standings`. Users' own are checked once; all are read-only from then on.

Kernels check no bounds, so nothing may reach them that no game could hold.
"""

from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import numpy as np

from war_env._util.arrays import Array, as_array, exact_copy, read_only
from war_env._util.errors import WarError
from war_env.bidding.bits import to_flags
from war_env.bidding.rules import full_hand, next_carry
from war_env.bidding.spec import Spec, checked_spec, fixed_order, packed

T = TypeVar("T")


@cache
def array_names(kind: type) -> tuple[str, ...]:
    """The fields of `kind` after its spec."""
    return tuple(field.name for field in fields(kind))[1:]


def unchecked(kind: type[T], spec: Spec, *arrays: Array | None) -> T:
    """A `kind` made of the engine's or the solver's own arrays, at no cost."""
    built = object.__new__(kind)
    for array in arrays:
        if array is not None:
            array.setflags(write=False)
    built.__dict__.update(zip(array_names(kind), arrays, strict=False), spec=spec)  # type: ignore[arg-type]
    return built


def replace_unchecked(games: T, **changes: Any) -> T:
    """Like `dataclasses.replace`, but unchecked."""
    values = vars(games) | changes
    arrays = map(values.get, array_names(type(games)))  # type: ignore[arg-type]
    return unchecked(type(games), values["spec"], *arrays)


def select(games: T, rows: Any) -> T:
    """The `games` that a slice, a boolean mask or an array of indices picks."""
    values = vars(games)
    arrays = map(values.get, array_names(type(games)))  # type: ignore[arg-type]
    try:
        if isinstance(rows, slice):
            parts = [array if array is None else np.ascontiguousarray(array[rows]) for array in arrays]
        else:
            indices = _indices(np.asarray(rows), len(values["deck"]))
            parts = [array if array is None else array.take(indices, 0) for array in arrays]
    except (IndexError, TypeError, ValueError) as error:
        raise WarError(f"Pick among {len(values['deck'])} games by a slice, booleans or indices: {error}.") from None
    return unchecked(type(games), values["spec"], *parts)


def _indices(rows: Array, count: int) -> Array:
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "biu"):
        raise IndexError("for a single one, write [[i]]")
    return np.arange(count)[rows] if rows.dtype == np.bool_ else rows.astype(np.intp, copy=False)


def as_arguments(games: Any) -> tuple[Any, ...]:
    """What `__reduce__` returns. A copy then goes through the constructor, and is read-only too."""
    return type(games), tuple(vars(games).get(field.name) for field in fields(games))


def check_fields(games: Any) -> None:
    """Give `games` read-only copies of its arrays, and refuse it unless each row could arise under its rules."""
    spec = checked_spec(games.spec)
    given = vars(games)
    count = len(np.atleast_1d(as_array("deck", games.deck)))
    layouts: dict[str, tuple[type, tuple[int, ...]]] = {
        "hands": (np.int32, (count, spec.players)),
        "scores": (np.int32, (count, spec.players)),
        "deck": (np.int32, (count,)),
        "prize": (np.int32, (count,)),
        "carry": (np.int32, (count,)),
    }
    has_past = _has_past(spec, given)
    if has_past:
        layouts["past_prizes"] = (np.int8, (count, spec.cards))
        layouts["past_bids"] = (np.int8, (count, spec.cards, spec.players))
    if spec.hidden_bids:
        layouts["past_takers"] = (np.int8, (count, spec.cards))

    for name in array_names(type(games)):  # type: ignore[arg-type]
        if name == "memory":
            given[name] = _checked_memory(given[name], count)
        elif name in layouts:
            dtype, shape = layouts[name]
            given[name] = read_only(exact_copy(name, given[name], dtype, shape))

    _check_position(spec, given["hands"], games.scores, games.deck, given.get("prize"), games.carry)
    if has_past:
        _check_past(games, given["hands"])


def _has_past(spec: Spec, given: dict[str, Any]) -> bool:
    """Whether the `given` fields have past rounds. Hidden bids need them, and only those have takers."""
    has_prizes, has_bids, has_takers = (
        given.get(name) is not None for name in ("past_prizes", "past_bids", "past_takers")
    )
    if spec.hidden_bids and not (has_prizes and has_bids and has_takers):
        raise WarError("With hidden bids, positions need past_prizes, past_bids and past_takers.")
    if has_takers and not spec.hidden_bids:
        raise WarError("past_takers is for games with hidden bids. Leave it out.")
    return has_prizes or has_bids


def _checked_memory(given: Any, count: int) -> Array | None:
    if given is None:
        return None
    memory = as_array("memory", given)
    if memory.shape[:1] != (count,):
        raise WarError(f"memory must have a row for each of the {count} positions, not the shape {memory.shape}.")
    return read_only(memory.copy())


def _require(holds: Array, name: str, values: Array, rule: str) -> None:
    if not holds.all():
        row = np.argwhere(~holds)[0, 0]
        raise WarError(f"{name} can't be {values[row].tolist()}, as it is in row {row}: {rule}.")


def _check_position(spec: Spec, hands: Array, scores: Array, deck: Array, prize: Array | None, carry: Array) -> None:
    """`prize` is None for standings, which lie between two rounds."""
    full = full_hand(spec.cards)
    for name, masks in (("hands", hands), ("deck", deck)):
        _require((masks >= 0) & (masks <= full), name, masks, f"with {spec.cards} cards, a mask is from 0 to {full}")

    sizes = np.bitwise_count(hands).astype(np.int64)
    if spec.hidden_bids:
        _require(hands[:, 1:] == 0, "hands", hands, "with hidden bids, the rivals' are 0")
    else:
        _require(sizes == sizes[:, :1], "hands", hands, "every seat holds the same number of cards")

    points_so_far = spec.total - to_flags(deck, spec.cards) @ np.array(spec.prizes)
    if prize is not None:
        points_so_far -= prize
    _check_prizes(spec, sizes[:, 0], deck, prize, points_so_far)

    most_carry = next_carry(packed(spec)[0], points_so_far, taken=False)  # if nobody has taken a round
    rule = "it is from 0 to the points of the rounds so far, and 0 where ties discard"
    _require((carry >= 0) & (carry <= most_carry), "carry", carry, rule)
    rule = "they are at least 0, and with the carry they add up to the points of the rounds so far at most"
    _require((scores >= 0).all(axis=1) & (scores.sum(axis=1) + carry <= points_so_far), "scores", scores, rule)


def _check_prizes(spec: Spec, hand_size: Array, deck: Array, prize: Array | None, points_so_far: Array) -> None:
    deck_size = np.bitwise_count(deck)
    if prize is None:
        _require(deck_size == hand_size, "deck", deck, "between rounds, it has a prize for each card in hand")
    else:
        rule = "it has one prize fewer than a hand has cards"
        _require(deck_size == np.maximum(hand_size - 1, 0), "deck", deck, rule)
        is_turned_up = ((prize[:, None] == spec.prizes) & ~to_flags(deck, spec.cards)).any(axis=1)
        rule = "it is one of the game's prizes that is not in the deck, or 0 after the last round"
        _require(np.where(hand_size > 0, is_turned_up, prize == 0), "prize", prize, rule)

    if order := fixed_order(spec):
        played = spec.cards - hand_size
        rule = f"the prizes come in {spec.prize_order} order"
        _require(points_so_far == np.cumsum([0, *order])[played], "deck", deck, rule)
        if prize is not None:
            _require(prize == np.array([*order, 0])[played], "prize", prize, rule)


def _check_past(games: Any, hands: Array) -> None:
    spec = games.spec
    is_played = np.arange(spec.cards) < spec.cards - np.bitwise_count(hands[:, :1])  # (n, cards)

    prizes = games.past_prizes
    to_come = to_flags(games.deck, spec.cards) * spec.prizes
    all_prizes = np.sort(np.column_stack([prizes, games.prize, to_come]))[:, -spec.cards :]  # without the zeros
    fits = ((prizes != 0) == is_played) & (prizes >= 0) & (all_prizes == spec.prizes)
    rule = "it has the prizes that are neither on the table nor in the deck, and then zeros"
    _require(fits, "past_prizes", prizes, rule)
    if order := fixed_order(spec):
        _require(prizes == is_played * order, "past_prizes", prizes, f"they come in {spec.prize_order} order")

    bids = games.past_bids
    if spec.hidden_bids:
        _require(bids[..., 1:] == 0, "past_bids", bids, "with hidden bids, the rivals' are 0")
        takers = games.past_takers
        highest_taker = np.where(is_played, spec.players - 1, -1)
        rule = "it has a seat or -1 for each round so far, and then -1"
        _require((takers >= -1) & (takers <= highest_taker), "past_takers", takers, rule)
        # Only the own seat is left to check.
        hands = hands[:, :1]
        bids = bids[..., :1]

    is_spent = (bids[..., None] == np.arange(1, spec.cards + 1)).any(axis=1)  # (n, seats, cards)
    fits = ((bids != 0) == is_played[..., None]).all(axis=(1, 2))
    fits &= (is_spent != to_flags(hands, spec.cards)).all(axis=(1, 2))
    _require(fits, "past_bids", games.past_bids, "it has each card that has left a seat's hand, and then zeros")
