"""A batch of classic War games."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from war_env._util.arrays import Array, as_array
from war_env._util.errors import WarError, one_of, whole_number
from war_env._util.limits import MAX_PILE_CARDS
from war_env._util.rng import Seed
from war_env._util.threads import over_rows
from war_env.classic import kernels
from war_env.classic.rules import ACE, BATTLE_LIMITS, DECK, NOBODY, daily_deck
from war_env.classic.view import Battle, ClassicView
from war_env.engine import Batch, Step

_SHUFFLED = np.empty(0, np.uint8)
_TOP_RANK = 99
_HALF = len(DECK) // 2
_cached_daily_deck = lru_cache(maxsize=1)(daily_deck)


def today() -> date:
    """The date that decides the daily deal."""
    return datetime.now(UTC).date()


def _capacity(cards: int) -> int:
    """The length of a ring for a game of so many cards: the least power of two that holds them twice."""
    return 1 << (2 * cards - 1).bit_length()


class ClassicBatch(Batch):
    """Games of classic War. The only action is 0, and a step is one battle.

    Attributes:
        mode: `"classic"`, `"quick"` or `"daily"`.
    """

    players = 2
    actions = 1
    observation_size = kernels.OBSERVATION_SIZE

    def __init__(self, games: int, seed: Seed = None, *, mode: str = "classic", autoreset: str = "next_step") -> None:
        super().__init__(games, kernels.GAME, autoreset)
        self.mode = one_of("mode", mode, BATTLE_LIMITS)
        self._limit = BATTLE_LIMITS[mode]
        self._options_code = np.uint32(self._limit)
        self._rings = np.zeros((len(self), 2, _capacity(len(DECK))), np.uint8)
        self.reseed(seed)
        self.reset()

    def endings(self) -> dict[str, Array]:
        """How each game will end: its `battles`, its `winner` (-1 for a draw), and whether by a `cycle`."""
        fields = {"battles": "last_battle", "winner": "winner", "cycle": "cycle"}
        return {name: self._games[field].copy() for name, field in fields.items()}

    def info(self, seat: int) -> dict[str, Array]:
        """`cards` in the pile of `seat`, `battles` fought, and whether a `cycle` ended the game; each `(n,)`."""
        seat = whole_number("seat", seat, 0, 1)
        games = self._games
        cycle = games["cycle"] & (games["battles"] == games["last_battle"])
        return {"cards": games["size"][:, seat].copy(), "battles": games["battles"].copy(), "cycle": cycle}

    def infos(self, row: int) -> list[dict[str, Any]]:
        """Each seat's `cards`, `battles` and `cycle` in one game."""
        game = self._games[self._row(row)]
        battles = int(game["battles"])
        cycle = bool(game["cycle"] and game["battles"] == game["last_battle"])
        return [{"cards": cards, "battles": battles, "cycle": cycle} for cards in game["size"].tolist()]

    def view(self, row: int = 0, seat: int | None = None) -> ClassicView:
        """The public state of one game."""
        row = self._row(row)
        game = self._games[row]
        last = ending = winner = None
        if game["battles"]:
            last = _last_battle(game, self._rings[row])
            if game["battles"] == game["last_battle"]:
                ending = _ending(game, last)
                winner = _seat(game["winner"])
        return ClassicView(self.mode, game["size"].tolist(), int(game["battles"]), last, ending, winner)

    def get_state(self) -> dict[str, Array]:
        """A copy of everything that decides what happens next, the piles included."""
        return super().get_state() | {"rings": self._rings.copy()}

    def set_state(self, state: Mapping[str, Array]) -> None:
        """Go back to a state from `get_state` of a batch with the same size and mode."""
        super().set_state(state)
        self._rings = np.array(state["rings"], np.uint8, order="C")

    def _usual_cards(self) -> Array:
        return _cached_daily_deck(today()) if self.mode == "daily" else _SHUFFLED

    def _scratch(self) -> Array:
        return np.empty((2, *self._rings.shape[1:]), np.uint8)

    def fixed_deal(self, options: Mapping[str, Any]) -> tuple[Array, int] | None:
        """Internal: the checked deal that `options` asks for, or None."""
        piles = options.get("piles")
        day = options.get("date")
        if piles is not None and day is not None:
            raise WarError("Both piles and date fix the deal. Give only one of them.")
        if day is not None:
            try:
                return daily_deck(date.fromisoformat(str(day))), _HALF
            except ValueError:
                raise WarError(f"date must be written as in '2026-12-25', not {day!r}.") from None
        if piles is None:
            return None
        try:
            first, second = (list(pile) for pile in piles)
        except (TypeError, ValueError):
            raise WarError(f"piles must be two lists of ranks, top card first, not {piles!r:.80}.") from None
        for pile in (first, second):
            whole_number("The number of cards in a pile", len(pile), 1, MAX_PILE_CARDS)
        ranks = np.array([whole_number("A rank", rank, 0, _TOP_RANK) for rank in first + second], np.uint8)
        # Published deals often count from 1 or 0. Here the lowest card is a 2, and 0 is observed as no card.
        return ranks + np.uint8(max(2 - int(ranks.min()), 0)), len(first)

    def _deal(self, rows: Array, deal: tuple[Array, int] | None) -> None:
        cards, split = deal or (self._usual_cards(), _HALF)
        # Repeating a ring keeps each card at its place, modulo the larger capacity.
        repeats = _capacity(len(cards)) // self._rings.shape[2]
        if repeats > 1:
            self._rings = np.tile(self._rings, repeats)
        kernels.deal(self._games, self._rings, rows, cards, split, self._limit, self._scratch())

    def _check(self, actions: Array) -> None:
        if not actions.any():
            return
        is_refused = (actions != 0) & ~self._games["over"][:, None]
        if is_refused.any():
            row, seat = np.argwhere(is_refused)[0]
            raise self._outside_the_space(actions[row, seat], row, seat)

    def _advance(self, actions: Array, step: Step) -> None:
        step.illegal[:] = False
        over_rows(self._advance_rows, len(self), self._usual_cards(), step)

    def _advance_rows(self, start: int, stop: int, cards: Array, step: Step) -> None:
        games = self._games[start:stop]
        rings = self._rings[start:stop]
        outputs = tuple(array[start:stop] for array in (step.observation, step.action_mask, step.reward, step.done))
        kernels.advance(games, rings, cards, self._limit, self._scratch(), self._deals_at_once, outputs)

    def _observe(self, observation: Array, mask: Array) -> None:
        kernels.observe(self._games, self._rings, self._limit, observation, mask)

    def _is_playable(self, games: Array, state: Mapping[str, Array]) -> bool:
        capacity = np.atleast_1d(as_array("The state's 'rings'", state.get("rings", ()))).shape[-1]
        shape = (len(self), 2, _capacity(max(capacity // 2, len(DECK))))
        rings = self._part_of(state, "rings", np.broadcast_to(np.uint8(0), shape))

        sizes = games["size"]
        cards = sizes.sum(axis=1)
        battles = games["battles"]
        last = games["last_battle"]
        least_laid = np.where(battles > 0, 1, 0)
        seats = (NOBODY, 0, 1)
        return bool(
            ((sizes >= 0) & (sizes <= capacity // 2)).all()
            and ((cards >= 2) & (cards <= capacity // 2)).all()
            and ((games["laid"] >= least_laid) & (games["laid"] <= cards)).all()
            and ((battles >= 0) & (battles <= last) & (last <= (self._limit or last))).all()
            and (games["over"] | ((battles < last) & sizes.all(axis=1))).all()
            and np.isin(games["winner"], seats).all()
            and np.isin(games["taker"], seats).all()
            and (games["top_rank"] >= ACE).all()
            and rings.any(axis=(1, 2)).all()
        )


def _seat(seat: int) -> int | None:
    return None if seat == NOBODY else int(seat)


def _last_battle(game: Any, rings: Array) -> Battle:
    """The latest battle. Its cards still lie behind each pile's top, and every second one was face up."""
    steps_back = np.arange(game["laid"], 0, -2)
    places = (game["top"] - steps_back[:, None]) % rings.shape[1]  # (pairs, 2)
    return Battle(rings[[0, 1], places].tolist(), _seat(game["taker"]))


def _ending(game: Any, last: Battle) -> str:
    """Why a finished game ended, as `ClassicView.ending` names it."""
    card_0, card_1 = last.shown[-1]
    if card_0 == card_1:
        return "war"
    if game["cycle"]:
        return "cycle"
    return "limit" if game["size"].all() else "cards"
