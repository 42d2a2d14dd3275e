"""The options of a reset that fix how a bidding game begins: its prizes, and the rounds that are already played."""

from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any, NamedTuple

from war_env._util.errors import WarError, whole_number
from war_env.bidding.rules import require_prize_order
from war_env.bidding.spec import MAX_CARDS, Spec


class Deal(NamedTuple):
    """A checked beginning. With no `prizes`, they are dealt by the rules."""

    prizes: tuple[int, ...] = ()
    bids: tuple[tuple[int, ...], ...] = ()  # by round and seat


def checked_deal(spec: Spec, options: Mapping[str, Any]) -> Deal | None:
    """What `options` asks for, or None."""
    prizes = () if options.get("prizes") is None else _prizes(spec, options["prizes"])
    bids = () if options.get("bids") is None else _bids(spec, options["bids"])
    return Deal(prizes, bids) if prizes or bids else None


def _items(given: Any, axes: int) -> list[Any] | None:
    """The items of a list, or of an array with so many axes; None for anything else.

    It stops at one more than any game can use, since `given` may be endless.
    """
    is_ordered = isinstance(given, Iterable) and not isinstance(given, Set | Mapping | str)
    if not is_ordered or getattr(given, "ndim", axes) != axes:
        return None
    return list(islice(given, MAX_CARDS + 1))


def _prizes(spec: Spec, given: Any) -> tuple[int, ...]:
    listed = _items(given, 1) or []
    prizes = tuple(whole_number("A prize", prize, 1, max(spec.prizes)) for prize in listed)
    if tuple(sorted(prizes)) != spec.prizes:
        raise WarError(
            f"prizes must be an order of this game's own prizes, {list(spec.prizes)}, not {given!r:.80}. For a shorter "
            "game, set the option cards."
        )
    require_prize_order(spec, prizes)
    return prizes


def _bids(spec: Spec, given: Any) -> tuple[tuple[int, ...], ...]:
    listed = _items(given, 2)
    rounds = [_items(cards, 1) or [] for cards in listed or []]
    if listed is None or any(len(cards) != spec.players for cards in rounds):
        raise WarError(
            f"bids must be a list of rounds, each with a card for each of the {spec.players} seats, as in "
            f"{[[1] * spec.players, [2] * spec.players]}, not {given!r:.80}."
        )
    if len(rounds) >= spec.cards:
        raise WarError(f"These bids leave no round to play. With {spec.cards} cards, give {spec.cards - 1} at most.")

    bids: list[tuple[int, ...]] = []
    for number, cards in enumerate(rounds, start=1):
        name = f"bids are face values, not actions, so a card in round {number}"
        this_round = tuple(whole_number(name, card, 1, spec.cards) for card in cards)
        for seat, card in enumerate(this_round):
            spent = [earlier_round[seat] for earlier_round in bids]
            if card in spent:
                raise WarError(
                    f"In bids, player_{seat} bids card {card} in round {number}, but spent it in round "
                    f"{spent.index(card) + 1}. A seat bids each card once."
                )
        bids.append(this_round)
    return tuple(bids)
