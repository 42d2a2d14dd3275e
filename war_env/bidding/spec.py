"""The rules of a bidding game, as one frozen value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from war_env.arrays import Array
from war_env.errors import WarError, one_of, whole_number

MAX_PLAYERS = 8
MAX_CARDS = 13
TIES = ("carry", "discard")
OBJECTIVES = ("win", "points")
DEFAULT_CARDS = {"tactic": 10, "blitz": 6}
RULE_OPTIONS = ("players", "cards", "ties", "objective")

_PACKED = np.dtype(
    [
        ("players", np.int64),
        ("cards", np.int64),
        ("total", np.int64),
        ("carries", np.bool_),
        ("points", np.bool_),
        ("prizes", np.int64, MAX_CARDS),  # by slot: bit `i` of a deck stands for `prizes[i]`
        ("slots", np.int64, MAX_CARDS + 1),  # by value: the mask of the slots that hold it
    ],
    align=True,
)


def _prizes(game: str, cards: int) -> tuple[int, ...]:
    return {"tactic": tuple(range(1, cards + 1)), "blitz": (1,) * cards}[game]


@dataclass(frozen=True)
class Spec:
    """The rules of Tactic or Blitz War. Build one with `Spec.of`."""

    players: int
    cards: int
    prizes: tuple[int, ...]
    ties: str
    objective: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "players", whole_number("players", self.players, 2, MAX_PLAYERS))
        object.__setattr__(self, "cards", whole_number("cards", self.cards, 2, MAX_CARDS))
        one_of("ties", self.ties, TIES)
        one_of("objective", self.objective, OBJECTIVES)
        given = self.prizes if isinstance(self.prizes, tuple) else ()
        object.__setattr__(self, "prizes", tuple(whole_number("A prize", prize, 1, MAX_CARDS) for prize in given))
        if all(self.prizes != _prizes(game, self.cards) for game in DEFAULT_CARDS):
            raise WarError("prizes must be a tuple of Tactic's prizes or of Blitz's. Use Spec.of.")

    @classmethod
    def of(
        cls,
        game: str = "tactic",
        *,
        players: int = 2,
        cards: int | None = None,
        ties: str = "carry",
        objective: str = "win",
    ) -> "Spec":
        """The spec of `"tactic"` or `"blitz"` with these options."""
        if isinstance(game, str) and game == "classic":
            raise WarError("Classic War has no bids, so no agents. Choose tactic or blitz, or `war simulate`.")
        one_of("game", game, DEFAULT_CARDS)
        cards = whole_number("cards", DEFAULT_CARDS[game] if cards is None else cards, 2, MAX_CARDS)
        return cls(whole_number("players", players, 2, MAX_PLAYERS), cards, _prizes(game, cards), ties, objective)

    @property
    def game(self) -> str:
        """`"tactic"` or `"blitz"`."""
        return next(game for game in DEFAULT_CARDS if _prizes(game, self.cards) == self.prizes)

    @property
    def total(self) -> int:
        """The points in all the prizes."""
        return sum(self.prizes)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `Spec.of` that give this spec."""
        return {"game": self.game} | {name: getattr(self, name) for name in RULE_OPTIONS}

    def __str__(self) -> str:
        rules = f"{self.players} players, {self.cards} cards, ties {self.ties}, objective {self.objective}"
        return f"{self.game.title()} War ({rules})"

    @cached_property
    def _packed(self) -> Array:
        packed = np.zeros(1, (np.record, _PACKED))
        packed[["players", "cards", "total"]] = (self.players, self.cards, self.total)
        packed[["carries", "points"]] = (self.ties == "carry", self.objective == "points")
        for slot, prize in enumerate(self.prizes):
            packed["prizes"][0, slot] = prize
            packed["slots"][0, prize] |= 1 << slot
        return packed


def checked_spec(spec: object) -> Spec:
    """`spec`, if it is one."""
    if not isinstance(spec, Spec):
        raise WarError(f"spec must be a Spec, such as war_env.Spec.of('tactic'), not {spec!r:.80}.")
    return spec


def packed(spec: Spec) -> Array:
    """`spec` as an array of one record, the form that kernels read."""
    return spec._packed
