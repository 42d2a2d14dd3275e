"""The PettingZoo environments."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from war_env._util.arrays import Array
from war_env._util.errors import WarError, switch
from war_env.envs.base import METADATA, Adapter, no_game
from war_env.envs.one_game import OneGame
from war_env.games import ENV_NAMES

ByAgent = dict[str, Any]
# What a turn-by-turn env has, and a parallel one lacks.
_TURN_STATE = {
    "agent_selection",
    "rewards",
    "terminations",
    "truncations",
    "infos",
    "_cumulative_rewards",
    "observe",
    "last",
    "_accumulate_rewards",
    "_clear_rewards",
    "_deads_step_first",
    "_was_dead_step",
}


class ParallelWar(Adapter, ParallelEnv):  # type: ignore[misc]
    """One game in which all seats act at once."""

    _OPTIONS = (*Adapter._OPTIONS, "flat")

    def __init__(
        self,
        game: str,
        flat: bool = False,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        self._open(game, 1, render_mode, max_cycles, options)
        self.metadata = METADATA | {"name": f"{ENV_NAMES[game]}_v0", "is_parallelizable": True}
        self.possible_agents = [f"player_{seat}" for seat in range(self._games.players)]
        self.agents: list[str] = []
        self._flat = switch("flat", flat)
        self.observation_spaces = {agent: self._observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(self._games.actions) for agent in self.possible_agents}
        self.state_space = spaces.Box(0.0, 1.0, self.state().shape, np.float32)
        # A step's terminations and truncations are copies of these, which is quicker than building them.
        self._for_every_agent = {flag: dict.fromkeys(self.possible_agents, flag) for flag in (False, True)}
        self._cycles = 0

    @cached_property
    def _one(self) -> OneGame:
        return OneGame(self._games, self._games.players)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """The space of `agent`'s observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """The space of `agent`'s actions."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Deal a new game; `options` may fix the deal, and the `bids` of rounds that are already played."""
        self._before_dealing()
        self._games.reset(seed, options)
        self.agents = self.possible_agents[:]
        self._cycles = 0
        self._one.illegal.fill(False)
        self._one.observe()
        observations, _, infos = self._report()
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play one round or battle."""
        agents = self.agents
        if type(actions) is not dict and not isinstance(actions, Mapping):
            example = dict.fromkeys(self.possible_agents, 0)
            raise WarError(f"step takes a dict of actions by agent, as in {example}, not {actions!r:.80}.")
        if not agents:
            if actions:
                raise no_game()
            return {}, {}, {}, {}, {}

        # This runs once a round for one game, so every microsecond of Python here counts.
        games = self._games
        one = self._one
        if len(actions) != len(agents):
            raise self._wrong_agents(actions)
        for seat, agent in enumerate(agents):
            action = actions.get(agent)
            if type(action) is not int or not 0 <= action < games.actions:
                if agent not in actions:
                    raise self._wrong_agents(actions)
                action = self._action(action, agent)
            one.actions[seat] = action

        one.advance()
        self._cycles += 1
        over = one.done.item()
        cut_short = not over and self.max_cycles is not None and self._cycles >= self.max_cycles
        if over or cut_short:
            self.agents = []
        observations, rewards, infos = self._report()
        terminations = self._for_every_agent[over].copy()
        truncations = self._for_every_agent[cut_short].copy()
        return observations, rewards, terminations, truncations, infos

    def state(self) -> Array:
        """What `player_0` observes. With hidden bids, what it would observe with open ones and `history=True`."""
        return np.asarray(self._games._central_state()[0])

    def render(self) -> str | Array | None:
        """Draw the table as `render_mode` says."""
        return self._draw()

    def _observation_space(self) -> spaces.Space[Any]:
        if self._flat:
            return self._box()
        mask = spaces.Box(0, 1, (self._games.actions,), np.int8)
        return spaces.Dict({"observation": self._box(), "action_mask": mask})

    def _wrong_agents(self, actions: ByAgent) -> WarError:
        return WarError(f"step needs one action for each of {self.agents}, but got them for {list(actions)}.")

    def _report(self) -> tuple[ByAgent, ByAgent, ByAgent]:
        """Every agent's observation, reward and info."""
        one = self._one
        observations: ByAgent = {}
        rewards = {}
        infos = {}
        for seat, agent in enumerate(self.possible_agents):
            observation = one.observations[seat].copy()
            mask = one.masks[seat].copy()
            info = one.infos[seat]()
            info["illegal_bid"] = one.illegal.item(seat)
            if self._flat:
                observations[agent] = observation
                info["action_mask"] = mask
            else:
                observations[agent] = {"observation": observation, "action_mask": mask}
            rewards[agent] = one.reward.item(seat)
            infos[agent] = info
        if self.render_mode == "human":
            self._draw()
        return observations, rewards, infos


class _UnderTurns(ParallelWar):
    """The `unwrapped` of a turn-by-turn env. PettingZoo's wrappers read and set the turn's state on it."""

    turns: "_TurnByTurn"

    def __getattr__(self, name: str) -> Any:
        if name not in _TURN_STATE:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.turns, name)

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self.turns if name in _TURN_STATE else self, name, value)


class _TurnByTurn(parallel_to_aec_wrapper):  # type: ignore[misc]
    """PettingZoo's converter, but a bad bid is refused at its own seat's turn, which can then bid again."""

    def __init__(self, game: _UnderTurns) -> None:
        super().__init__(game)
        game.turns = self

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        game = self.env
        if not (self.terminations[agent] or self.truncations[agent]):
            action = game._action(action, agent)
            # The engine checks a whole round, so a legal action stands in for each of the other seats.
            _, masks = game._games.observe()
            actions = masks.argmax(axis=2)
            actions[0, game.possible_agents.index(agent)] = action
            game._games.check(actions)
        super().step(action)

    @property
    def max_cycles(self) -> int | None:
        limit: int | None = self.env.max_cycles
        return limit

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        self.env.max_cycles = limit


class _InOrder(OrderEnforcingWrapper):  # type: ignore[misc]
    """PettingZoo's guard against calls out of order, which also passes `max_cycles` on."""

    max_cycles = _TurnByTurn.max_cycles


def parallel_env(
    game: str = "tactic",
    *,
    flat: bool = False,
    render_mode: str | None = None,
    max_cycles: int | None = None,
    **options: Any,
) -> ParallelWar:
    """A PettingZoo parallel environment.

    Args:
        game: `"tactic"`, `"blitz"` or `"classic"`.
        flat: Observe a plain Box, with the action mask in info, instead of a dict of both.
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        max_cycles: Truncate the game after this many steps.
        **options: `players`, `cards`, `ties`, `objective`, `prize_order`, `hidden_bids`, `illegal` and `history`; or
            `mode` in classic War.
    """
    return ParallelWar(game, flat, render_mode, max_cycles, **options)


def env(game: str = "tactic", **options: Any) -> Any:
    """A PettingZoo AEC environment, with the arguments of `parallel_env`. No seat sees a bid before all are in."""
    return _InOrder(_TurnByTurn(_UnderTurns(game, **options)))
