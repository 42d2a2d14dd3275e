"""What the two batched engines, bidding and classic, have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from war_env._util.arrays import Array, as_array, exact_copy
from war_env._util.errors import WarError, one_of, whole_number
from war_env._util.limits import MAX_ENVS
from war_env._util.rng import Seed, row_keys, unseeded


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

    A game's random stream derives from the seed, its row and its episode, and from nothing else.

    Attributes:
        players: The number of seats.
        actions: The number of actions of a seat.
        observation_size: The length of a seat's observation.
    """

    players: int
    actions: int
    observation_size: int
    _options_code: np.uint32  # marks the states of batches with other rules

    def __init__(self, games: int, record: np.dtype[Any], autoreset: str) -> None:
        self._games = np.zeros(whole_number("The number of games", games, 1, MAX_ENVS), record)
        self._every_row = np.ones(len(self), np.bool_)
        self._deals_at_once = one_of("autoreset", autoreset, ("next_step", "same_step")) == "same_step"

    def __len__(self) -> int:
        return len(self._games)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None, rows: Array | None = None) -> None:
        """Deal new games, in every row or only where the booleans `rows` are True.

        A seed starts the rows' episodes afresh; without one, each row goes on to its next. `options` fixes
        this one deal, with `prizes` and the `bids` already made. Keys that mean nothing to the game are ignored.
        """
        chosen = self._every_row if rows is None else self._chosen(rows, "reset")
        deal = None if options is None else self.fixed_deal(checked_options(options))
        if seed is not None:
            self._games["key"][chosen] = row_keys(seed, len(self))[chosen]
            unseeded.discard(self)
            self._games["episode"][chosen] = 0
        self._deal(chosen, deal)

    def reseed(self, seed: Seed = None) -> None:
        """Change the random draws to come, and leave the games that are under way as they stand."""
        self._games["key"] = row_keys(seed, len(self))
        if seed is None:
            unseeded.add(self)
        else:
            unseeded.discard(self)

    def step(self, actions: Any, seats: int | None = None) -> Step:
        """Play one round or battle in every game, with `(n, players)` actions.

        Only the first `seats` seats are observed; the default is all. A refused action changes no game.
        """
        actions = self.check(actions)
        observation, mask = self._empty_observations(seats)
        reward = np.empty(actions.shape)
        done = np.empty(len(actions), np.bool_)
        illegal = np.empty(actions.shape, np.bool_)
        step = Step(observation, mask, reward, done, illegal)
        self._advance(actions, step)
        return step

    def check(self, actions: Any) -> Array:
        """`actions` as an int64 array. Raises the error that `step` would."""
        checked = as_array("Actions", actions)
        shape = (len(self._games), self.players)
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
        self._games["over"][self._chosen(rows, "abandon")] = True

    def observe(self, seats: int | None = None) -> tuple[Array, Array]:
        """The observations and action masks of the first `seats` seats, shaped as in `Step`."""
        observation, mask = self._empty_observations(seats)
        self._observe(observation, mask)
        return observation, mask

    @property
    def done(self) -> Array:
        """`(n,)` bool: the games that are over and not yet dealt again."""
        return self._games["over"].copy()

    def get_state(self) -> dict[str, Array]:
        """A copy of everything that decides what happens next, hidden cards included."""
        return self._state() | {"options": np.full(len(self), self._options_code)}

    def set_state(self, state: Mapping[str, Array]) -> None:
        """Go back to a state from `get_state` of a batch with the same size and options."""
        games = np.zeros_like(self._games)
        for name in games.dtype.names or ():
            games[name] = self._part_of(state, name, games[name])
        code = np.full(len(self), self._options_code)
        has_other_options = "options" in state and (self._part_of(state, "options", code) != code).any()
        if has_other_options or not self._is_playable(games, state):
            raise WarError("This state can't arise in these games. Use one from a batch with the same options.")
        self._games[:] = games
        unseeded.discard(self)

    def _state(self) -> dict[str, Array]:
        return {name: self._games[name].copy() for name in self._games.dtype.names or ()}

    def _part_of(self, state: Mapping[str, Array], name: str, like: Array) -> Array:
        """A copy of `state[name]`, if it has the shape of `like` and fits its type."""
        if not isinstance(state, Mapping) or name not in state:
            raise WarError(f"The state needs {name!r} of shape {like.shape}. Use one from get_state.")
        return exact_copy(f"The state's {name!r}", state[name], like.dtype, like.shape)

    def _central_state(self) -> Array:
        """`(n, size)`: all that any seat has seen, for a centralised critic."""
        return np.asarray(self.observe(1)[0][:, 0])

    def _reseed_copy(self, rows: Array | None = None) -> None:
        """Give new random streams to every row, or to those where the booleans `rows` are True."""
        chosen = self._every_row if rows is None else rows
        self._games["key"][chosen] = row_keys(None, int(chosen.sum()))

    def _chosen(self, rows: Any, verb: str) -> Array:
        chosen = as_array("rows", rows)
        if chosen.shape != (len(self),) or chosen.dtype != np.bool_:
            raise WarError(f"The rows to {verb} must be {len(self)} booleans, one for each game.")
        return chosen

    def _row(self, row: Any) -> int:
        return whole_number("row", row, -len(self), len(self) - 1) % len(self)

    def _empty_observations(self, seats: int | None) -> tuple[Array, Array]:
        """New arrays for the observations and the action masks of the first `seats` seats."""
        games = len(self._games)
        seats = self.players if seats is None else whole_number("seats", seats, 0, self.players)
        observation = np.empty((games, seats, self.observation_size), np.float32)
        mask = np.empty((games, seats, self.actions), np.int8)
        return observation, mask

    def _bound_to(self, actions: Array, step: Step) -> tuple[Callable[[], None], Callable[[], None]]:
        """For a batch of one, two functions that write into `step`: one plays `actions`, and one only observes.

        The caller must keep `actions` inside the action space.
        """
        advance = partial(self._advance, actions, step)
        observe = partial(self._observe, step.observation, step.action_mask)
        return advance, observe

    def _info_reader(self, row: int, seat: int, as_bids: Callable[[Any], Any]) -> Callable[[], dict[str, Any]]:
        """The function that gives one seat's part of `infos`, with any list of bids passed through `as_bids`."""
        return lambda: self.infos(row)[seat]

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
    def view(self, row: int = 0, seat: int | None = None) -> Any:
        """One game as plain data, for drawing: what `seat` is shown, or by default the whole table."""

    @abstractmethod
    def fixed_deal(self, options: Mapping[str, Any]) -> Any:
        """Internal: the checked deal that `options` asks for, or None."""

    @abstractmethod
    def _deal(self, rows: Array, deal: Any) -> None: ...

    @abstractmethod
    def _check(self, actions: Array) -> None: ...

    @abstractmethod
    def _advance(self, actions: Array, step: Step) -> None: ...

    @abstractmethod
    def _observe(self, observation: Array, mask: Array) -> None: ...

    @abstractmethod
    def _is_playable(self, games: Array, state: Mapping[str, Array]) -> bool:
        """Whether the `games` from `state` keep to the rules, so that kernels, which check no bounds, can run."""


def checked_options(options: Any) -> Mapping[str, Any]:
    """The `options` of a reset, if they are a mapping."""
    if not isinstance(options, Mapping):
        raise WarError(f"options must be a dict, as in {{'prizes': [3, 1, 2]}}, not {options!r:.80}.")
    return options
