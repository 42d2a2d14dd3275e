"""What every environment shares: its engine, its step limit, its rendering and its copies."""

import copy
import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from war_env._util.arrays import Array
from war_env._util.errors import WarError, one_of, whole_number
from war_env._util.limits import MAX_GAMES
from war_env._util.rng import checked_seed, unseeded
from war_env.engine import Batch
from war_env.games import batch_for

RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA = {"render_modes": RENDER_MODES, "render_fps": 1}


class Adapter:
    """An environment over a batch of games."""

    _games: Batch
    max_cycles: int | None
    render_mode: str | None
    _OPTIONS: tuple[str, ...] = ("render_mode", "max_cycles")
    _viewer: int | None = None  # the seat that pictures are drawn for
    # In a copy, the rows that still have the original's random streams. None where no row has.
    _inherited: Array | None = None

    def _open(self, game: str, games: int, render_mode: str | None, max_cycles: int | None, options: Any) -> None:
        if "autoreset" in options or "seed" in options:
            raise WarError("autoreset and seed are options of war_env.batch. Seed an env with reset(seed=...).")
        self._games = batch_for(self._OPTIONS, game, games, checked_seed(None), options)
        unseeded.add(self)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1, MAX_GAMES)

    def _box(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self._games.observation_size,), np.float32)

    def _action(self, action: Any, agent: str) -> int:
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if not 0 <= number < self._games.actions:
            top = self._games.actions - 1
            raise WarError(f"{agent} chose action {action!r}. Actions are whole numbers from 0 to {top}.")
        return number

    def _draw(self, row: int = 0) -> str | Array | None:
        if self.render_mode is None:
            return None
        # Imported here so that environments that are never drawn don't load rich and Pillow.
        from war_env.render import picture, text

        view = self._games.view(row, self._viewer)
        if self.render_mode == "rgb_array":
            return picture.draw(view)
        if self.render_mode == "ansi":
            return text.as_string(view)
        text.show(view)
        return None

    def __getstate__(self) -> dict[str, Any]:
        """A `OneGame` is bound to these very games, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_one"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._games = copy.deepcopy(self._games)
        self._reseed_copy()
        unseeded.add(self)

    def _reseed_copy(self) -> None:
        """A copy or a fork replays the games under way, and then deals its own: vectorisers copy one env."""
        self._inherited = np.ones(len(self._games), np.bool_)

    def _before_dealing(self, rows: Array | bool = True) -> None:
        """In a copy, give the `rows` that are about to be dealt again random streams of their own. True means all."""
        if self._inherited is not None:
            self._games._reseed_copy(self._inherited & rows)
            waiting = self._inherited & np.logical_not(rows)
            self._inherited = waiting if waiting.any() else None


def no_game() -> WarError:
    """The error for a step before the first reset or after the end."""
    return WarError("No game is under way: it is over, or was never dealt. Call reset() first.")
