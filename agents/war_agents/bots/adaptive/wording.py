"""Habits in the words that a player would use. One that a player wouldn't recognise gets no words."""

from collections.abc import Sequence

from war_env import Spec

_KNOWN = {
    "match": "matches the prize",
    "one-up": "bids one above the prize",
    "highest": "bids the highest card in hand",
    "lowest": "bids the lowest card in hand",
    "hoard": "bids the highest card for a large stake, and the lowest for a small one",
    "stake": "bids high for high stakes and low for low ones",
}
# Where all prizes are equal, as in Blitz, only a carry sets one stake apart from another.
_KNOWN_WITH_EQUAL_PRIZES = _KNOWN | {
    "match": _KNOWN["lowest"],
    "one-up": "bids the lowest card in hand, but keeps the 1",
    "hoard": "bids the highest card after a tie, and otherwise the lowest",
    "stake": "",  # Without a carry, it bids at random.
}
_NUMBERS = ("one", "two", "three", "four", "five")
_FROM_AN_END = ("", "second-", "third-")
_LEADS = ("behind", "level", "ahead")


def has_equal_prizes(spec: Spec) -> bool:
    """Whether no prize differs from another, so that no habit can be about the prize."""
    return len(set(spec.prizes)) == 1


def like_known_agent(spec: Spec, name: str) -> str:
    """What a rival does that plays like one of `habits.KNOWN`."""
    words = _KNOWN_WITH_EQUAL_PRIZES if has_equal_prizes(spec) else _KNOWN
    return words.get(name, "")


def by_cell(spec: Spec, habit: str, situation: int, distance: int) -> str:
    """What a rival does that favours one cell of a table in `habits.HABITS`."""
    if habit == "ends":
        return _from_an_end(spec, is_large=bool(situation), ranks=abs(distance))
    if habit == "last game":
        occasion = "in that round" if has_equal_prizes(spec) else "for that prize"
        return _beside(f"my last game's bid {occasion}", distance)
    if has_equal_prizes(spec):
        return ""
    if habit in ("prize", "stake"):
        return _beside(f"the {habit}", distance)
    if habit == "score":
        words = _beside("the prize", distance)
        return words and f"{words} when {_LEADS[situation]}"
    if habit == "rank" and distance == 0:
        return _KNOWN["stake"]
    return ""


def in_round(spec: Spec, played: int, card: int) -> str:
    """What a rival does that bids this card after so many rounds."""
    if played == 0:
        return f"opens with the {card}"
    if played == spec.cards - 1:
        return f"keeps the {card} for last"
    return f"bids the {card} in round {played + 1}"


def for_prize(prize: int, card: int) -> str:
    """What a rival does that bids this card for this prize."""
    return f"bids the {card} for the {prize}"


def in_order(cards: Sequence[int]) -> str:
    """What a rival does that bids these cards in turn."""
    return f"bids in the same order each game ({'-'.join(map(str, cards))})"


def for_each_prize(cards: Sequence[int]) -> str:
    """What a rival does that bids these cards for the prizes from 1 up."""
    return f"has a fixed card for each prize (the {cards[-1]} for the {len(cards)}, say)"


def _beside(anchor: str, distance: int) -> str:
    if distance == 0:
        return f"matches {anchor}"
    if abs(distance) > len(_NUMBERS):
        return ""
    side = "above" if distance > 0 else "below"
    return f"bids {_NUMBERS[abs(distance) - 1]} {side} {anchor}"


def _from_an_end(spec: Spec, is_large: bool, ranks: int) -> str:
    if ranks >= len(_FROM_AN_END):
        return ""
    if is_large:
        occasion = "after a tie" if has_equal_prizes(spec) else "for a large stake"
        return f"bids the {_FROM_AN_END[ranks]}highest card {occasion}"
    occasion = "when nothing is carried" if has_equal_prizes(spec) else "for a small stake"
    return f"bids the {_FROM_AN_END[ranks]}lowest card {occasion}"
