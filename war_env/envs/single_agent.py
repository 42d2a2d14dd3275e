"""The Gymnasium environment: the learner sits at seat 0, and agents fill the other seats."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env._util.rng import Seed, checked_seed
from war_env.bidding.agent import Agent, prepared
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.players import Player
from war_env.envs.base import METADATA, Adapter, no_game
from war_env.envs.bids import Bids, NoBids
from war_env.envs.one_game import OneGame

Opponents = Agent | Sequence[Agent] | None


class AgainstAgents(Adapter):
    """Games in which only seat 0's actions come from outside."""

    _OPTIONS = (*Adapter._OPTIONS, "opponent")
    _viewer = 0

    def _seat(self, opponent: Opponents) -> None:
        games = self._games
        if not isinstance(games, BiddingBatch):
            if opponent is not None:
                raise WarError("Classic War has no choices, so it takes no opponent. Leave that option out.")
            self._opponents: list[Player] = []
            return
        others = games.players - 1
        agents: list[Any] = list(opponent) if isinstance(opponent, Sequence) else [opponent] * others
        if len(agents) != others:
            raise WarError(f"{games.players} players need 1 opponent or a list of {others}, not {len(agents)}.")
        self._opponents = [Player(prepared(agent, games.spec), seat) for seat, agent in enumerate(agents, start=1)]

    def _remember(self, ended: Array) -> None:
        games: Any = self._games
        for player in self._opponents:
            player.remember(games, ended)

    def _reset(self, seed: Seed, options: dict[str, Any] | None, rows: Array | None = None) -> None:
        """Deal again. A seed also makes the opponents forget, so that it decides everything from there on."""
        games: Any = self._games
        self._before_dealing(True if rows is None else rows)
        games.reset(seed, options, rows)
        if seed is not None:
            for player in self._opponents:
                player.forget(games, games._every_row if rows is None else rows)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._opponents = [player.twin() for player in self._opponents]


class WarEnv(AgainstAgents, gym.Env[Array, Any]):
    """One game against agents. `gym.make` builds it, and also takes the agents' names."""

    metadata = METADATA

    def __init__(
        self,
        game: str,
        opponent: Opponents = None,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        self._open(game, 1, render_mode, max_cycles, options)
        self._seat(opponent)
        self.observation_space = self._box()
        self.action_space = spaces.Discrete(self._games.actions)
        self._cycles: int | None = None

    @cached_property
    def _one(self) -> OneGame:
        return OneGame(self._games, 1, self._opponents, Bids)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Deal a new game; `options` may fix the deal, and the `bids` of rounds that are already played."""
        seed = None if seed is None else checked_seed(seed)
        self._reset(seed, options)
        super().reset(seed=seed)
        self._cycles = 0
        self._one.observe()
        info = self._info(False)
        if "bids" in info:
            info["bids"] = NoBids(info["bids"])
        return self._one.observations[0].copy(), info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play one round or battle."""
        if self._cycles is None:
            raise no_game()
        # This runs once a round for one game, so every microsecond of Python here counts.
        one = self._one
        is_plain = type(action) is int and 0 <= action < self._games.actions
        one.actions[0] = action if is_plain else self._action(action, "player_0")
        for bid in one.bidders:
            bid()
        one.advance()

        cycles = self._cycles + 1
        over = one.done.item()
        if over:
            self._remember(one.done)
        cut_short = not over and self.max_cycles is not None and cycles >= self.max_cycles
        self._cycles = None if over or cut_short else cycles
        return one.observations[0].copy(), one.reward.item(0), over, cut_short, self._info(one.illegal.item(0))

    def action_masks(self) -> Array:
        """`(actions,)` int8: 1 for each legal action."""
        return np.asarray(self._games.observe(1)[1][0, 0])

    def render(self) -> Any:
        """Draw the table as `render_mode` says."""
        return self._draw()

    def _info(self, illegal: bool) -> dict[str, Any]:
        if self.render_mode == "human":
            self._draw()
        info = self._one.infos[0]()
        info["action_mask"] = self._one.masks[0].copy()
        info["illegal_bid"] = illegal
        return info
