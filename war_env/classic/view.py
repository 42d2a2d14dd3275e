"""One game of classic War's public state as plain data."""

from dataclasses import dataclass

_FACES = {11: "J", 12: "Q", 13: "K", 14: "A"}


def rank_name(rank: int) -> str:
    """A rank as printed on a card."""
    return _FACES.get(rank, str(rank))


@dataclass(frozen=True)
class Battle:
    """A battle that has been fought."""

    shown: list[list[int]]  # the face-up pairs by seat, in order; a face-down pair lies between each two
    taker: int | None


@dataclass(frozen=True)
class ClassicView:
    """What both sides can see. Lists run by seat."""

    mode: str
    cards: list[int]
    battles: int
    last: Battle | None
    ending: str | None  # "cards", "war" (a side ran out in one), "limit" or "cycle"; None before the end
    winner: int | None

    @property
    def over(self) -> bool:
        """Whether the game has ended."""
        return self.ending is not None

    def explain_ending(self) -> str:
        """Why the game ended, in a sentence; empty before then."""
        is_draw = self.winner is None
        return {
            None: "",
            "cards": "One side holds every card.",
            "war": "Neither side could finish the war." if is_draw else "The smaller pile ran out in a war.",
            "limit": f"After {self.battles:,} battles, the {'piles are equal' if is_draw else 'larger pile wins'}.",
            "cycle": "An earlier position came again, so the game would never end.",
        }[self.ending]
