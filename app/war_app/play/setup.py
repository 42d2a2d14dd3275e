"""What a player asks for when a game is dealt."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from war_app.play.names import seat_names
from war_env import Spec
from war_env._util.errors import WarError, one_of, whole_number
from war_env._util.rng import checked_seed
from war_env.classic.batch import today
from war_env.classic.rules import BATTLE_LIMITS


class Replay(NamedTuple):
    """A second go at a finished game's deal. Its `key` gives it a save of its own, and the opponents fresh draws."""

    key: int
    rounds_kept: int


@dataclass(frozen=True)
class Setup:
    """A game's rules and opponents. Each setup has at most one save.

    Attributes:
        spec: The rules of Tactic or Blitz; None in classic War.
        opponents: The agents by seat, as `war_agents.load` takes them, with absolute paths.
        mode: The mode of classic War.
        day: The date of a daily deal.
        seed: The seed, if the player chose one.
        watch: Whether agents fill every seat. Otherwise the human has seat 0.
        replay: Set if the player has seen this deal before.
    """

    spec: Spec | None = None
    opponents: tuple[str, ...] = ()
    mode: str | None = None
    day: date | None = None
    seed: int | None = None
    watch: bool = False
    replay: Replay | None = None

    def __post_init__(self) -> None:
        if self.seed is not None:
            checked_seed(self.seed)
        if self.replay:
            checked_seed(self.replay.key)
            most_rounds = self.spec.cards - 1 if self.spec else 0
            whole_number("The rounds kept", self.replay.rounds_kept, 0, most_rounds)
        if self.spec is None:
            one_of("mode", self.mode, BATTLE_LIMITS)
        if (self.mode == "daily") != (self.day is not None):
            raise WarError("A daily game has a date, and no other game has.")
        wanted = len(self.agent_seats)
        if len(self.opponents) != wanted or not all(isinstance(name, str) for name in self.opponents):
            raise WarError(f"This game takes {wanted} named opponents, not {list(self.opponents)!r:.80}.")

    @classmethod
    def classic(cls, mode: str = "classic", seed: int | None = None) -> "Setup":
        """Classic War. The daily deal is today's, whatever the seed."""
        return cls(mode=mode, day=today()) if mode == "daily" else cls(mode=mode, seed=seed)

    @property
    def agent_seats(self) -> range:
        """The seats of `opponents`."""
        if self.spec is None:
            return range(0)
        first = 0 if self.watch else 1
        return range(first, self.spec.players)

    @property
    def names(self) -> list[str]:
        """What each seat is called."""
        opponents = seat_names(self.opponents) if self.spec else ["Rival"]
        return opponents if self.watch else ["You", *opponents]

    @property
    def game(self) -> str:
        """`"tactic"`, `"blitz"` or `"classic"`."""
        return self.spec.game if self.spec else "classic"

    @property
    def rules(self) -> dict[str, Any]:
        """The game and its options, under the names of their flags."""
        return self.spec.options if self.spec else {"game": "classic", "mode": self.mode}

    @property
    def title(self) -> str:
        """The game's name."""
        return f"{(self.mode or self.game).title()} War"

    @property
    def variant(self) -> str:
        """What sets it apart in the statistics: the mode, or the seats and any unusual rules."""
        if self.spec is None:
            return str(self.mode)
        usual = Spec.of(self.game)
        parts = [f"{self.spec.players} players"]
        if self.spec.cards != usual.cards:
            parts.append(f"{self.spec.cards} cards")
        if self.spec.ties != usual.ties:
            parts.append(f"ties {self.spec.ties}")
        if self.spec.objective != usual.objective:
            parts.append(f"for {self.spec.objective}")
        if self.spec.prize_order != usual.prize_order:
            parts.append(f"{self.spec.prize_order} prizes")
        if self.spec.hidden_bids:
            parts.append("hidden bids")
        return ", ".join(parts)

    def to_json(self) -> str:
        """The stored form. Equal setups give equal text, by which their saves and memories are found."""
        day = self.day.isoformat() if self.day else None
        fields: dict[str, Any] = {"rules": self.rules, "opponents": self.opponents, "date": day, "seed": self.seed}
        if self.watch:
            fields["watch"] = self.watch
        if self.replay:
            fields["replay"] = self.replay
        return json.dumps(fields, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "Setup":
        """The setup that `to_json` wrote. Anything else raises ValueError."""
        try:
            fields = json.loads(text)
            rules = fields["rules"]
            return cls(
                spec=None if rules["game"] == "classic" else Spec.of(**rules),
                opponents=tuple(fields["opponents"]),
                mode=rules.get("mode"),
                day=None if fields["date"] is None else date.fromisoformat(fields["date"]),
                seed=fields["seed"],
                watch=bool(fields.get("watch")),
                replay=Replay(*fields["replay"]) if "replay" in fields else None,
            )
        except (KeyError, TypeError, RecursionError, json.JSONDecodeError):
            raise ValueError("its rules can't be read") from None
