"""The state of games that are played by pure functions, and the checks on the arrays that users pass to those."""

from typing import Any, NamedTuple, TypeAlias

from war_env._util.arrays import as_array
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
    library, seats, cards = library_of(fields), (spec.players,), (spec.cards,)
    ends = State(seats, seats, (), (), (), (), cards, cards + seats, cards)
    for (name, field), end in zip(fields.items(), ends, strict=True):
        shape = (*state.played.shape, *end)
        dtype = library.xp.int8 if name in ("state.prizes", "state.bids", "state.takers") else library.xp.int32
        if tuple(field.shape) != shape or field.dtype != dtype:
            raise WarError(
                f"{name} is {field.dtype} of shape {tuple(field.shape)}, but with {spec.players} players and "
                f"{spec.cards} cards it must be {getattr(dtype, '__name__', dtype)} of shape {shape}. Use a state of "
                "this game, with the same leading axes in every field."
            )
    return library


def checked_prizes(spec: Spec, given: Any) -> tuple[Library, Tensor]:
    """The library of the prizes, and them as int8, if they are deals of `spec` as far as can be seen."""
    prizes = _whole_numbers("prizes", given, None)
    library = library_of({"prizes": prizes})
    if tuple(prizes.shape[-1:]) != (spec.cards,):
        raise WarError(
            f"prizes must have a last axis of {spec.cards}, one for each round, not the shape {tuple(prizes.shape)}. "
            "Use game.deal(rng, count)."
        )
    if (deals := host_values(prizes)) is not None:
        deals, order = deals.reshape(-1, spec.cards), fixed_order(spec)
        found = deals.copy()
        if not order:
            found.sort()
        if (is_wrong := (found != (order or spec.prizes)).any(axis=1)).any():
            wanted = f"{list(order)}, since prize_order is {spec.prize_order}"
            wanted = wanted if order else f"an order of this game's own prizes, {list(spec.prizes)}"
            raise WarError(f"prizes must be {wanted}, not {deals[is_wrong][0].tolist()}. Use game.deal(rng, count).")
    return library, library.xp.astype(prizes, library.xp.int8)


def checked_actions(spec: Spec, state: State, given: Any) -> tuple[Library, Tensor]:
    """The library of `state`, and the actions as int32, if they fit it as far as can be seen."""
    library = checked_state(spec, state)
    xp, actions = library.xp, _whole_numbers("actions", given, library)
    library_of({"the state": state.scores, "actions": actions})
    if tuple(actions.shape) != tuple(state.scores.shape):
        raise WarError(
            f"actions must have the shape {tuple(state.scores.shape)}, one for each game and seat, not "
            f"{tuple(actions.shape)}."
        )
    if (chosen := host_values(actions)) is not None and (played := host_values(state.played)) is not None:
        is_outside = ((chosen < 0) | (chosen >= spec.cards)) & (played < spec.cards)[..., None]
        if is_outside.any():
            raise WarError(
                f"Actions go from 0 to {spec.cards - 1}, and one is {chosen[is_outside][0]}. Action i bids card i + 1."
            )
    return library, xp.astype(actions, xp.int32)


def _whole_numbers(name: str, given: Any, library: Library | None) -> Tensor:
    """`given`, if it is an array of integers. Lists become an array of `library`, or else of NumPy."""
    if isinstance(given, list | tuple):
        given = as_array(name, given)
        given = given if library is None or given.dtype.kind not in "iu" else library.array(given)
    if not library_of({name: given}).xp.isdtype(given.dtype, "integral"):
        raise WarError(f"{name} must be whole numbers, not {given.dtype}. Give an array of integers.")
    return given
