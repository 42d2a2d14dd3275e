"""The Gymnasium vector environment, on the batched engine."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from war_env._util.arrays import Array, as_array
from war_env._util.errors import WarError, is_just, one_of, switch, whole_number
from war_env._util.limits import MAX_GAMES
from war_env._util.rng import Seed
from war_env.engine import Step, checked_options
from war_env.envs.base import METADATA, no_game
from war_env.envs.single_agent import AgainstAgents, Opponents

Info = dict[str, Any]


class WarVectorEnv(AgainstAgents, VectorEnv[Array, Array, Array]):
    """Many games against agents. `gym.make_vec` builds it, with the arguments of Gymnasium's own vector envs.

    Every array that it returns is new, whatever `copy` says, and there is no env checker to disable.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _OPTIONS = (*AgainstAgents._OPTIONS, "max_episode_steps", "autoreset_mode")

    def __init__(
        self,
        game: str,
        num_envs: int,
        opponent: Opponents = None,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        observation_mode: str = "same",
        copy: bool = True,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        self._open(game, num_envs, render_mode, max_cycles, options)
        self._seat(opponent)
        one_of("observation_mode", observation_mode, ("same", "different"))
        switch("copy", copy)

        mode = getattr(autoreset_mode, "value", autoreset_mode)
        modes = [choice.value for choice in AutoresetMode]
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, modes))
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        unlimited = max_episode_steps is None or is_just(max_episode_steps, -1)
        self._time_limit = None if unlimited else whole_number("max_episode_steps", max_episode_steps, 1, MAX_GAMES)

        self.num_envs = len(self._games)
        self.single_observation_space = self._box()
        self.single_action_space = spaces.Discrete(self._games.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._cycles = np.zeros(self.num_envs, np.int32)
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._is_dealt = False

    def reset(self, *, seed: Seed = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        """Deal new games: all, or those that the booleans `options["reset_mask"]` choose."""
        rows = None if options is None else checked_options(options).get("reset_mask")
        rows = np.ones(self.num_envs, np.bool_) if rows is None else self._games._chosen(rows, "reset")
        if not (self._is_dealt or rows.all()):
            raise no_game()
        observation, mask = self._deal(rows, seed, options)
        self._is_dealt = True
        super().reset(seed=seed if isinstance(seed, int) else None)
        return observation, self._info(mask, np.zeros(self.num_envs, np.bool_), rows)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        """Play one round or battle in every game."""
        if not self._is_dealt:
            raise no_game()
        actions = as_array("Actions", actions)
        if actions.dtype.kind not in "iu" or actions.shape != (self.num_envs,):
            raise WarError(
                f"Actions must be {self.num_envs} whole numbers, one for each game, "
                f"not {actions.dtype} of shape {actions.shape}."
            )
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise WarError("A game has ended, and autoreset is disabled. Call reset(options={'reset_mask': ended}).")

        self._before_dealing(self._ended)
        step = self._play(actions)
        cut_short = self._cut_short(step.done)
        self._ended = step.done | cut_short
        observation = step.observation[:, 0]
        info = self._info(step.action_mask[:, 0], step.illegal[:, 0].copy())
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            observation, info = self._dealt_at_once(observation, info)
        return observation, step.reward[:, 0].copy(), step.done, cut_short, info

    def action_masks(self) -> Array:
        """`(num_envs, actions)` int8: 1 for each legal action."""
        return self._games.observe(1)[1][:, 0]

    def render(self) -> Any:
        """Draw every table as `render_mode` says."""
        return tuple(self._draw(row) for row in range(self.num_envs)) if self.render_mode else None

    def _play(self, own_actions: Array) -> Step:
        games: Any = self._games
        shape = (self.num_envs, games.players)
        # Classic War has no opponent to write the other seat's action, which is always 0.
        actions = np.empty(shape, np.int64) if self._opponents else np.zeros(shape, np.int64)
        actions[:, 0] = own_actions
        for player in self._opponents:
            player.act(games, actions)
        step: Step = games.step(actions, seats=1)
        self._remember(step.done)
        return step

    def _deal(self, rows: Array, seed: Seed = None, options: dict[str, Any] | None = None) -> tuple[Array, Array]:
        self._reset(seed, options, rows)
        self._cycles = self._cycles * ~rows
        self._ended = self._ended & ~rows
        observation, mask = self._games.observe(1)
        return observation[:, 0], mask[:, 0]

    def _cut_short(self, done: Array) -> Array:
        """Count the step, and end games at a limit. Like `TimeLimit`, `max_episode_steps` marks a last round too."""
        cut_short = np.zeros(self.num_envs, np.bool_)
        self._cycles = (self._cycles + 1) * ~self._ended
        if self.max_cycles is None and self._time_limit is None:
            return cut_short
        if self.max_cycles is not None:
            cut_short |= (self._cycles >= self.max_cycles) & ~done
        if self._time_limit is not None:
            cut_short |= self._cycles >= self._time_limit
        if cut_short.any():
            self._games.abandon(cut_short)
        return cut_short

    def _dealt_at_once(self, last_observation: Array, last_info: Info) -> tuple[Array, Info]:
        """Deal the games that have just ended, with what they last showed in the info."""
        ended = self._ended
        final_obs = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended):
            final_obs[row] = last_observation[row]
        final_info = {key: ended.copy() if key.startswith("_") else value for key, value in last_info.items()}

        observation, mask = self._deal(ended)
        info = self._info(mask, last_info["illegal_bid"] & ~ended)
        info.update(final_obs=final_obs, _final_obs=ended.copy(), final_info=final_info, _final_info=ended.copy())
        return observation, info

    def _info(self, mask: Array, illegal: Array, rows: Array | None = None) -> Info:
        if self.render_mode == "human":
            self.render()
        info = self._games.info(0) | {"action_mask": mask, "illegal_bid": illegal}
        # Gymnasium's convention: "_key" says which envs have "key".
        if rows is None:
            rows = self._games._every_row
        return info | {f"_{key}": rows.copy() for key in info}
