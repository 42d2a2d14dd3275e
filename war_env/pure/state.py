"""The state of games that are played by pure functions, and the checks on the arrays that users pass to those."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from war_env._util.arrays import Array, as_array
from war_env._util.errors import WarError
from war_env.bidding.spec import Spec, fixed_order
from war_env.pure.libraries import Library, host_values, library_of

Tensor: TypeAlias = Any  # an array of NumPy, JAX or torch


class State(NamedTuple):
    """Games just before a bid, or at their end, as arrays of one library. `...` stands for any leading axes.

    It holds the order of the deck and every seat's bids, so give agents `observe` or `positions`, and never this.

    Attributes:
        hands: `(..., players)` int32 bit masks: bit `i` is set while card `i + 1` is in hand.
        scores: `(..., players)` int32 points.
        deck: `(...)` int32 bit masks: bit `i` is set while `spec.prizes[i]` is face down.
        prize: `(...)` int32, the prize on the table; 0 after the last round.
        carry: `(...)` int32.
        played: `(...)` int32, the number of rounds so far.
        prizes: `(..., cards)` int8, the prizes by round, those to come included.
        bids: `(..., cards, players)` int8, the cards that were bid in each round; 0 for rounds to come.
        takers: `(..., cards)` int8, the seat that took each round, or -1 if none has.
    """

    hands: Tensor
    scores: Tensor
    deck: Tensor
    prize: Tensor
    carry: Tensor
    played: Tensor
    prizes: Tensor
    bids: Tensor
    takers: Tensor


def checked_state(spec: Spec, state: State) -> Library:
    """The library of `state`, if its shapes and types are those of games of `spec`."""
    if not isinstance(state, State):
        raise WarError(
            f"Give the State that start returned, not a {type(state).__name__}. step returns a pair: "
            "state, rewards = game.step(state, actions)."
        )
    fields = {f"state.{name}": field for name, field in zip(State._fields, state, strict=True)}
    library = library_of(fields)
    xp = library.xp
    layouts = State(  # each field's type, and its axes after the leading ones
        hands=(xp.int32, (spec.players,)),
        scores=(xp.int32, (spec.players,)),
        deck=(xp.int32, ()),
        prize=(xp.int32, ()),
        carry=(xp.int32, ()),
        played=(xp.int32, ()),
        prizes=(xp.int8, (spec.cards,)),
        bids=(xp.int8, (spec.cards, spec.players)),
        takers=(xp.int8, (spec.cards,)),
    )
    for (name, field), (dtype, last_axes) in zip(fields.items(), layouts, strict=True):
        shape = (*state.played.shape, *last_axes)
        if tuple(field.shape) != shape or field.dtype != dtype:
            raise WarError(
                f"{name} is {field.dtype} of shape {tuple(field.shape)}, but with {spec.players} players and "
                f"{spec.cards} cards it must be {getattr(dtype, '__name__', dtype)} of shape {shape}. Use a state of "
                "this game, with the same leading axes in every field."
            )
    return library


def checked_prizes(spec: Spec, given: Any) -> tuple[Library, Tensor]:
    """The library of the prizes, and the prizes as int8. Their values are checked only where they can be read."""
    prizes = _whole_numbers("prizes", given, None)
    library = library_of({"prizes": prizes})
    if tuple(prizes.shape[-1:]) != (spec.cards,):
        raise WarError(
            f"prizes must have a last axis of {spec.cards}, one for each round, not the shape {tuple(prizes.shape)}. "
            "Use game.deal(rng, count)."
        )
    deals = host_values(prizes)
    if deals is not None:
        _require_deals(spec, deals.reshape(-1, spec.cards))
    return library, library.xp.astype(prizes, library.xp.int8)


def _require_deals(spec: Spec, deals: Array) -> None:
    if order := fixed_order(spec):
        is_wrong = (deals != order).any(axis=1)
        wanted = f"{list(order)}, since prize_order is {spec.prize_order}"
    else:
        is_wrong = (np.sort(deals) != spec.prizes).any(axis=1)
        wanted = f"an order of this game's own prizes, {list(spec.prizes)}"
    if is_wrong.any():
        raise WarError(f"prizes must be {wanted}, not {deals[is_wrong][0].tolist()}. Use game.deal(rng, count).")


def checked_actions(spec: Spec, state: State, given: Any) -> tuple[Library, Tensor]:
    """The library of `state`, and the actions as int32. Their values are checked only where they can be read."""
    library = checked_state(spec, state)
    actions = _whole_numbers("actions", given, library)
    library_of({"the state": state.scores, "actions": actions})
    if tuple(actions.shape) != tuple(state.scores.shape):
        raise WarError(
            f"actions must have the shape {tuple(state.scores.shape)}, one for each game and seat, not "
            f"{tuple(actions.shape)}."
        )
    chosen = host_values(actions)
    played = host_values(state.played)
    if chosen is not None and played is not None:
        is_outside = ((chosen < 0) | (chosen >= spec.cards)) & (played < spec.cards)[..., None]
        if is_outside.any():
            raise WarError(
                f"Actions go from 0 to {spec.cards - 1}, and one is {chosen[is_outside][0]}. Action i bids card i + 1."
            )
    return library, library.xp.astype(actions, library.xp.int32)


def _whole_numbers(name: str, given: Any, library: Library | None) -> Tensor:
    """`given`, if it is an array of integers, or lists that make one."""
    if isinstance(given, list | tuple):
        given = _from_lists(name, given, library)
    if not library_of({name: given}).xp.isdtype(given.dtype, "integral"):
        raise WarError(f"{name} must be whole numbers, not {given.dtype}. Give an array of integers.")
    return given


def _from_lists(name: str, lists: Sequence[Any], library: Library | None) -> Tensor:
    """An array of `library`, or else of NumPy. Items that are traced, or on a GPU, are stacked in their own library."""
    unreadable = list(_unreadable_items(lists))
    if not unreadable:
        array = as_array(name, lists)
        return library.array(array) if library is not None and array.dtype.kind in "iu" else array

    library = library_of({name: unreadable[0]})
    try:
        return _stacked(library, lists)
    except (TypeError, ValueError, RuntimeError) as error:
        raise WarError(f"{name} must be an array, or lists of equal lengths: {error}") from None


def _unreadable_items(lists: Sequence[Any]) -> Iterator[Tensor]:
    for item in lists:
        if isinstance(item, list | tuple):
            yield from _unreadable_items(item)
        elif not isinstance(item, int) and host_values(item) is None:
            yield item


def _stacked(library: Library, given: Any) -> Tensor:
    if isinstance(given, list | tuple):
        return library.xp.stack([_stacked(library, item) for item in given])
    return library.array(given)
