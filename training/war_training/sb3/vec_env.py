"""A native Stable-Baselines3 VecEnv over the batched engine."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from war_agents.naming.loading import AgentLike, load
from war_agents.trained.policy_inputs import INPUTS
from war_env.arrays import Array
from war_env.bidding.agent import prepared
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.positions import joined
from war_env.bidding.spec import Spec
from war_env.errors import WarError, one_of, whole_number
from war_env.limits import MAX_ENVS

Pool = AgentLike | Mapping[Any, float] | Sequence[tuple[AgentLike, float]]


class WarVecEnv(VecEnv):
    """Many games at once for Stable-Baselines3, with masks for MaskablePPO. They reset on the step that ends them.

    Args:
        spec: The rules, such as `war_env.Spec.of("tactic")`.
        envs: The learner's seats that play at once.
        opponents: An agent, or agents with their weights. Each other seat of each game draws one.
        inputs: `"faces"` for the environments' own observations and actions. With `"order"`, observations give
            only the hands' relative order, and an action is a rank in the hand.
        self_play: The share of `envs` that sit at tables where the learner has every seat.
        illegal: `"lowest"` or `"raise"`, as in the environments.
        seed: Decides the deals and the opponents.

    Attributes:
        last_returns: Each env's return in its latest finished game.
        facing_opponents: The slice of the envs that play `opponents`, not the learner itself.
    """

    def __init__(
        self,
        spec: Spec,
        envs: int,
        opponents: Pool = "random",
        *,
        inputs: str = "faces",
        self_play: float = 0.0,
        illegal: str = "lowest",
        seed: int | None = None,
    ) -> None:
        envs = whole_number("envs", envs, 1, MAX_ENVS)
        if not 0 <= self_play <= 1:
            raise WarError(f"self_play is a share from 0 to 1, not {self_play!r}.")
        self._inputs = INPUTS[one_of("inputs", inputs, INPUTS)]
        # The learner has seat 0 of every game, and all the seats of the first `_own_tables` games.
        self._own_tables = int(envs * self_play) // spec.players
        self._games = BiddingBatch(spec, envs - self._own_tables * (spec.players - 1), illegal=illegal)
        self._rows = [np.arange(self._own_tables if seat else len(self._games)) for seat in range(spec.players)]
        self.render_mode = None
        self.facing_opponents = slice(self._own_tables, len(self._games))
        self.last_returns = np.zeros(envs)
        low = 0.0 if inputs == "faces" else -1.0
        super().__init__(
            envs, spaces.Box(low, 1.0, (self._inputs.size(spec),), np.float32), spaces.Discrete(spec.cards)
        )
        self.set_opponents(opponents)
        self.seed(seed)
        self.reset()

    def set_opponents(self, opponents: Pool) -> None:
        """Change the pool, from the next deal on."""
        if isinstance(opponents, Mapping):
            opponents = list(opponents.items())
        pool = opponents if isinstance(opponents, Sequence) and not isinstance(opponents, str) else [(opponents, 1.0)]
        weights = np.array([weight for _, weight in pool], np.float64)
        if not (weights.sum() > 0 and (weights >= 0).all()):
            raise WarError(f"The opponents' weights must be at least 0, and not all 0, not {weights.tolist()}.")
        self._pool = [prepared(load(agent), self._games.spec) for agent, _ in pool]
        self._chances = weights / weights.sum()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Start the chance afresh at the next reset."""
        self._next_chance: np.random.Generator | None = np.random.default_rng(seed)
        return [seed] * self.num_envs

    def reset(self) -> Array:
        """Deal new games."""
        if self._next_chance is not None:
            self._chance, self._next_chance = self._next_chance, None
        self._games.reset(int(self._chance.integers(2**63)))
        self._returns = np.zeros(self.num_envs)
        self._seating = []
        for seat in range(1, self._games.players):
            drawn = self._chance.choice(len(self._pool), len(self._games) - self._own_tables, p=self._chances)
            for index in np.unique(drawn):
                self._seating.append((self._pool[index], seat, self._own_tables + np.flatnonzero(drawn == index)))
        return self._observe()

    def step_async(self, actions: Array) -> None:
        """Take the learner's actions."""
        actions, cards = np.asarray(actions), self._games.actions
        if (
            actions.shape != (self.num_envs,)
            or actions.dtype.kind not in "iu"
            or not 0 <= actions.min() <= actions.max() < cards
        ):
            raise WarError(f"Actions must be {self.num_envs} whole numbers from 0 to {cards - 1}.")
        self._actions = self._inputs.actions(self._positions, actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Play a round in every game."""
        games, own = self._games, self._own_tables
        actions = np.empty((len(games), games.players), np.int64)
        actions[:, 0] = self._actions[: len(games)]
        actions[:own, 1:] = self._actions[len(games) :].reshape(games.players - 1, own).T
        for agent, seat, rows in self._seating:
            actions[rows, seat] = games._act(agent, seat, rows)
        step = games.step(actions, seats=0)
        rewards = np.concatenate([step.reward[:, 0], step.reward[:own, 1:].T.ravel()])
        self._returns += rewards
        observation, over = self._observe(), bool(step.done[0])
        if over:
            infos = [{"terminal_observation": last} for last in observation]
            self.last_returns = self._returns
            observation = self.reset()
        else:
            infos = [{} for _ in range(self.num_envs)]
        return observation, rewards.astype(np.float32), np.full(self.num_envs, over), infos

    def action_masks(self) -> Array:
        """`(envs, cards)` bool: the legal actions."""
        return self._inputs.masks(self._positions).copy()

    def close(self) -> None:
        """Nothing needs closing."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The attribute, once for each env: they all share it."""
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set the attribute, which all envs share."""
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        """Call the method once. `action_masks` gives each env its own row, and others repeat their result."""
        result = getattr(self, method_name)(*arguments, **keywords)
        if method_name == "action_masks":
            return result if indices is None else result[list(self._get_indices(indices))]
        return [result] * len(list(self._get_indices(indices)))

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """No env is wrapped."""
        return [False] * len(list(self._get_indices(indices)))

    def _observe(self) -> Array:
        parts = [self._games.positions(seat, rows) for seat, rows in enumerate(self._rows) if len(rows)]
        self._positions = joined(parts)
        return self._inputs.encode(self._positions)
