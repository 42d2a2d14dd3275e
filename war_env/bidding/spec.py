"""The rules of a bidding game, as one frozen value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError, one_of, switch, whole_number

MAX_PLAYERS = 8
MAX_CARDS = 13
TIES = ("carry", "discard")
OBJECTIVES = ("win", "points")
DEFAULT_CARDS = {"tactic": 10, "blitz": 6}
PRIZE_ORDERS = ("shuffled", "descending", "ascending")
# The options that stored rules may lack, with what that means. `Spec.options` leaves them out at these values.
LATER_OPTIONS = {"prize_order": "shuffled", "hidden_bids": False}
RULE_OPTIONS = ("players", "cards", "ties", "objective", *LATER_OPTIONS)

_PACKED = np.dtype(
    [
        ("players", np.int64),
        ("cards", np.int64),
        ("total", np.int64),
        ("carries", np.bool_),
        ("points", np.bool_),
        ("shuffles", np.bool_),
        ("order", np.int8, MAX_CARDS),  # the prizes by round, before any shuffle
        ("prizes", np.int64, MAX_CARDS),  # by slot: bit `i` of a deck stands for `prizes[i]`
        ("slots", np.int64, MAX_CARDS + 1),  # by value: the mask of the slots that hold it
        ("cheaper", np.int64, MAX_CARDS + 2),  # by value: the mask of the slots that hold less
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
    prize_order: str = "shuffled"
    hidden_bids: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "players", whole_number("players", self.players, 2, MAX_PLAYERS))
        object.__setattr__(self, "cards", whole_number("cards", self.cards, 2, MAX_CARDS))
        for name, choices in (("ties", TIES), ("objective", OBJECTIVES), ("prize_order", PRIZE_ORDERS)):
            object.__setattr__(self, name, one_of(name, getattr(self, name), choices))
        object.__setattr__(self, "hidden_bids", switch("hidden_bids", self.hidden_bids))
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
        prize_order: str = "shuffled",
        hidden_bids: bool = False,
    ) -> "Spec":
        """The spec of `"tactic"` or `"blitz"` with these options."""
        if isinstance(game, str) and game == "classic":
            raise WarError("Classic War has no bids, so no agents. Choose tactic or blitz, or `war simulate`.")
        one_of("game", game, DEFAULT_CARDS)
        cards = whole_number("cards", DEFAULT_CARDS[game] if cards is None else cards, 2, MAX_CARDS)
        return cls(players, cards, _prizes(game, cards), ties, objective, prize_order, hidden_bids)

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
        """The arguments of `Spec.of` that give this spec: `prize_order` and `hidden_bids` only where they are set."""
        options = {name: getattr(self, name) for name in ("game", *RULE_OPTIONS)}
        return {name: value for name, value in options.items() if value != LATER_OPTIONS.get(name)}

    def __str__(self) -> str:
        rules = f"{self.players} players, {self.cards} cards, ties {self.ties}, objective {self.objective}"
        if self.prize_order != "shuffled":
            rules += f", {self.prize_order} prizes"
        if self.hidden_bids:
            rules += ", hidden bids"
        return f"{self.game.title()} War ({rules})"

    @cached_property
    def _packed(self) -> Array:
        packed = np.zeros(1, (np.record, _PACKED))
        packed["players"] = self.players
        packed["cards"] = self.cards
        packed["total"] = self.total
        packed["carries"] = self.ties == "carry"
        packed["points"] = self.objective == "points"
        packed["shuffles"] = self.prize_order == "shuffled"
        packed["order"][0, : self.cards] = fixed_order(self) or self.prizes
        for slot, prize in enumerate(self.prizes):
            packed["prizes"][0, slot] = prize
            packed["slots"][0, prize] |= 1 << slot
            packed["cheaper"][0, prize + 1 :] |= 1 << slot
        return packed


def checked_spec(spec: object) -> Spec:
    """`spec`, if it is one."""
    if not isinstance(spec, Spec):
        raise WarError(f"spec must be a Spec, such as war_env.Spec.of('tactic'), not {spec!r:.80}.")
    return spec


def fixed_order(spec: Spec) -> tuple[int, ...]:
    """The prizes by round; empty if they are shuffled."""
    return {"shuffled": (), "ascending": spec.prizes, "descending": spec.prizes[::-1]}[spec.prize_order]


def as_flags(spec: Spec) -> str:
    """The rules as a command takes them."""
    flags = []
    for name, value in spec.options.items():
        flag = f"--{name.replace('_', '-')}"
        flags.append(flag if value is True else f"{flag} {value}")
    return " ".join(flags)


def packed(spec: Spec) -> Array:
    """`spec` as an array of one record, the form that kernels read."""
    return spec._packed
