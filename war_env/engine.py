"""What the two batched engines, bidding and classic, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from war_env.arrays import Array
from war_env.chance import Seed, row_keys
from war_env.errors import WarError, one_of, whole_number
from war_env.limits import MAX_ENVS


class Step(NamedTuple):
    """The outcome of one step of `n` games. Every array is new.

    Attributes:
        observation: `(n, seats, size)` float32.
        action_mask: `(n, seats, actions)` int8, 1 for each legal action.
        reward: `(n, players)` float64.
        done: `(n,)` bool, True where this step ended the game.
        illegal: `(n, players)` bool, True where a spent card was replaced by the lowest in hand.
    """

    observation: Array
    action_mask: Array
    reward: Array
    done: Array
    illegal: Array


class Batch(ABC):
    """Many games, stepped together. Build one with `war_env.batch`.

    A game's chance derives from the seed, its row and its episode, and from nothing else.

    Attributes:
        players: The number of seats.
        actions: The number of actions of a seat.
        observation_size: The length of a seat's observation.
    """

    players: int
    actions: int
    observation_size: int

    def __init__(self, games: int, record: np.dtype[Any], autoreset: str) -> None:
        self._games = np.zeros(whole_number("The number of games", games, 1, MAX_ENVS), record)
        self._every_row = np.ones(len(self), np.bool_)
        self._deals_at_once = one_of("autoreset", autoreset, ("next_step", "same_step")) == "same_step"

    def __len__(self) -> int:
        return len(self._games)

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None, rows: Array | None = None) -> None:
        """Deal new games, in every row or only where the booleans `rows` are True.

        A seed starts the rows' episodes afresh; without one, each row goes on to its next. `options` fixes
        this one deal, and keys that mean nothing to the game are ignored.
        """
        chosen = self._every_row if rows is None else np.asarray(rows)
        if rows is not None and (chosen.shape != (len(self),) or chosen.dtype != np.bool_):
            raise WarError(f"The rows to reset must be {len(self)} booleans, one for each game.")
        deal = self._fixed_deal(options) if options else None
        if seed is not None:
            self._games["key"][chosen] = row_keys(seed, len(self))[chosen]
            self._games["episode"][chosen] = 0
        self._deal(chosen, deal)

    def reseed(self, seed: Seed = None) -> None:
        """Change the chance to come, and leave the games that are under way as they stand."""
        self._games["key"] = row_keys(seed, len(self))

    def step(self, actions: Any, seats: int | None = None) -> Step:
        """Play one round or battle in every game, with `(n, players)` actions.

        Only the first `seats` seats are observed; the default is all. A refused action changes no game.
        """
        actions = self.check(actions)
        games, players = actions.shape
        step = Step(
            *self._views(seats),
            np.empty((games, players)),
            np.empty(games, np.bool_),
            np.empty((games, players), np.bool_),
        )
        self._advance(actions, step)
        return step

    def check(self, actions: Any) -> Array:
        """`actions` as an int64 array. Raises the error that `step` would."""
        checked, shape = np.asarray(actions), (len(self._games), self.players)
        if checked.dtype.kind not in "iu" or checked.shape != shape:
            raise WarError(
                f"Actions must be whole numbers of shape {shape}, one for each game and seat, "
                f"not {checked.dtype} of shape {checked.shape}."
            )
        checked = np.ascontiguousarray(checked, np.int64)
        self._check(checked)
        return checked

    def abandon(self, rows: Array) -> None:
        """End the games where the booleans `rows` are True, without a result. The next step deals them again."""
        self._games["over"][rows] = True

    def observe(self, seats: int | None = None) -> tuple[Array, Array]:
        """The observations and action masks of the first `seats` seats, shaped as in `Step`."""
        observation, mask = self._views(seats)
        self._observe(observation, mask)
        return observation, mask

    @property
    def done(self) -> Array:
        """`(n,)` bool: the games that are over and not yet dealt again."""
        return self._games["over"].copy()

    def get_state(self) -> dict[str, Array]:
        """A copy of everything that decides what happens next, hidden cards included."""
        return {name: self._games[name].copy() for name in self._games.dtype.names or ()}

    def set_state(self, state: Mapping[str, Array]) -> None:
        """Go back to a state from `get_state` of a batch with the same size and options."""
        games = np.zeros_like(self._games)
        for name in games.dtype.names or ():
            if name not in state or np.shape(state[name]) != games[name].shape:
                raise WarError(f"The state needs {name!r} of shape {games[name].shape}. Use one from get_state.")
            games[name] = state[name]
        if not self._is_playable(games):
            raise WarError("This state can't arise in these games. Use one from a batch with the same options.")
        self._games = games

    def _views(self, seats: int | None) -> tuple[Array, Array]:
        games = len(self._games)
        seats = self.players if seats is None else whole_number("seats", seats, 0, self.players)
        observation = np.empty((games, seats, self.observation_size), np.float32)
        return observation, np.empty((games, seats, self.actions), np.int8)

    def _advance_one(
        self, actions: Array, observation: Array, mask: Array, reward: Array, done: Array, illegal: Array
    ) -> None:
        """A step of a batch of one, into the caller's arrays, for actions known to be inside the space."""
        self._advance(actions, Step(observation, mask, reward, done, illegal))

    def _outside_the_space(self, action: int, row: int, seat: int) -> WarError:
        where = f" in game {row}" if len(self) > 1 else ""
        return WarError(f"player_{seat}{where} chose action {action}. Actions go from 0 to {self.actions - 1}.")

    @abstractmethod
    def info(self, seat: int) -> dict[str, Array]:
        """The environments' info for `seat`, as arrays over the games."""

    @abstractmethod
    def infos(self, row: int) -> list[dict[str, Any]]:
        """The environments' info in one game, as plain values for each seat."""

    @abstractmethod
    def view(self, row: int = 0) -> Any:
        """The public state of one game as plain data, for drawing."""

    @abstractmethod
    def _fixed_deal(self, options: Mapping[str, Any]) -> Any:
        """The checked deal that `options` asks for, or None."""

    @abstractmethod
    def _deal(self, rows: Array, deal: Any) -> None: ...

    @abstractmethod
    def _check(self, actions: Array) -> None: ...

    @abstractmethod
    def _advance(self, actions: Array, step: Step) -> None: ...

    @abstractmethod
    def _observe(self, observation: Array, mask: Array) -> None: ...

    @abstractmethod
    def _is_playable(self, games: Array) -> bool:
        """Whether kernels, which check no bounds, can safely run on `games`."""
