"""A native Stable-Baselines3 VecEnv over the batched engine."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from war_agents.loading.agents import AgentLike, load
from war_agents.networks.policy_inputs import INPUTS
from war_env import BiddingBatch
from war_env._util.arrays import Array, as_array
from war_env._util.errors import WarError, one_of, switch, whole_number
from war_env._util.limits import MAX_ENVS
from war_env._util.rng import unseeded
from war_env.bidding.agent import prepared
from war_env.bidding.deals import Deal
from war_env.bidding.players import Player, drawn_from
from war_env.bidding.positions import joined
from war_env.bidding.spec import RULE_OPTIONS, Spec, checked_spec
from war_env.engine import checked_options
from war_env.envs.base import METADATA

Pool = AgentLike | Mapping[Any, float] | Sequence[AgentLike | tuple[AgentLike, float]]
_ARGUMENTS = ("spec", "game", "opponent", "opponents", "inputs", "history", "self_play", "illegal", "max_cycles")
_UNSET: Any = ...


class WarVecEnv(VecEnv):
    """Many games at once for Stable-Baselines3, with masks for MaskablePPO. They reset on the step that ends them.

    That step's infos have the `episode` statistics of a `Monitor`. The other steps' are empty, for speed.

    Args:
        spec: The rules, such as `war_env.Spec.of("tactic")`.
        envs: The learner's seats that play at once.
        opponents: An agent, a list of them, or agents with their weights. Each other seat of each game draws one.
        inputs: `"faces"` for the environments' own observations and actions. With `"order"`, observations give
            only the hands' relative order, and an action is a rank in the hand.
        history: Add the past rounds to the environments' observations.
        self_play: The share of `envs` that sit at tables where the learner has every seat.
        illegal: `"lowest"` or `"raise"`, as in the environments.
        seed: Decides the deals and the opponents.

    Attributes:
        last_returns: Each env's return in its latest finished game.
        facing_opponents: The slice of the envs that play `opponents`, not the learner itself.
    """

    _actions: Array | None
    _next_rng: np.random.Generator | None

    def __init__(
        self,
        spec: Spec,
        envs: int,
        opponents: Pool = "random",
        *,
        inputs: str = "faces",
        history: bool = False,
        self_play: float = 0.0,
        illegal: str = "lowest",
        seed: int | None = None,
    ) -> None:
        envs = whole_number("envs", envs, 1, MAX_ENVS)
        spec = checked_spec(spec)
        if not (isinstance(self_play, int | float | np.number) and 0 <= self_play <= 1):
            raise WarError(f"self_play is a share from 0 to 1, not {self_play!r}.")
        if switch("history", history) and one_of("inputs", inputs, INPUTS) == "order":
            raise WarError("The past bids are face values, so history=True needs inputs='faces'.")
        self._inputs = INPUTS[one_of("inputs", "history" if history else inputs, INPUTS)]
        # The learner has seat 0 of every game, and all the seats of the first `_own_games` games.
        self._own_games = int(envs * self_play) // spec.players
        self._games = BiddingBatch(spec, envs - self._own_games * (spec.players - 1), 0, illegal=illegal)
        self._rows = [np.arange(self._own_games if seat else len(self._games)) for seat in range(spec.players)]
        self._tables = np.concatenate(self._rows)  # each env's game
        self._returns, self._lengths = np.zeros(envs), np.zeros(envs, np.int64)
        self._players: list[Player] = []
        self.render_mode = "rgb_array"
        self._next_deals: dict[int, Deal] = {}
        self._attributes: dict[str, list[Any]] = {}
        self.facing_opponents = slice(self._own_games, len(self._games))
        self.last_returns = np.zeros(envs)
        low = -1.0 if inputs == "order" else 0.0
        super().__init__(
            envs, spaces.Box(low, 1.0, (self._inputs.size(spec),), np.float32), spaces.Discrete(spec.cards)
        )
        self.metadata = dict[str, Any](METADATA)
        self._opened = time.time()
        self.set_opponents(opponents)
        self.seed(seed)
        self.reset()
        unseeded.add(self)

    def set_opponents(self, opponents: Pool) -> None:
        """Change the pool, from the next deal on."""
        pool = _weighted(opponents)
        try:
            weights = np.array([weight for _, weight in pool], np.float64)
        except (TypeError, ValueError):
            weights = np.array([np.nan])
        if not (weights.ndim == 1 and 0 < weights.sum() < np.inf and (weights >= 0).all()):
            given = [weight for _, weight in pool]
            raise WarError(f"The opponents' weights must be numbers of at least 0, and not all 0, not {given!r:.80}.")
        self._pool = [prepared(load(agent), self._games.spec) for agent, _ in pool]
        self._chances = weights / weights.sum()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the games at the next reset."""
        try:
            self._next_rng = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise WarError(f"seed must be a whole number of at least 0, not {seed!r:.80}.") from None
        self._is_seeded = seed is not None
        return [seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Fix the next `reset()`, as in `{"prizes": [3, 1, 2], "bids": [[2, 2]]}`: for all envs, or by a list."""
        if not isinstance(options, list | tuple):
            options = [{} if options is None else options] * self.num_envs
        if len(options) != self.num_envs:
            raise WarError(f"Got {len(options)} options for {self.num_envs} envs. Give one dict, or one for each env.")
        deals: dict[int, Deal | None] = {}
        for row, own in zip(self._tables.tolist(), options, strict=True):
            deal = None if own is None else self._games.fixed_deal(checked_options(own))
            if deals.setdefault(row, deal) != deal:
                raise WarError("Envs that share a table in self-play must be given the same deal.")
        self._next_deals = {row: deal for row, deal in deals.items() if deal is not None}

    def reset(self) -> Array:
        """Deal new games."""
        deals, self._next_deals = self._next_deals, {}
        return self._dealt(np.ones(len(self._games), np.bool_), deals)

    def step_async(self, actions: Array) -> None:
        """Take the learner's actions."""
        actions, cards = as_array("Actions", actions), self._games.actions
        if (
            actions.shape != (self.num_envs,)
            or actions.dtype.kind not in "iu"
            or not 0 <= actions.min() <= actions.max() < cards
        ):
            raise WarError(f"Actions must be {self.num_envs} whole numbers from 0 to {cards - 1}.")
        self._actions = self._inputs.actions(self._positions, actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Play a round in every game."""
        games, own, chosen = self._games, self._own_games, self._actions
        if chosen is None:
            raise WarError("step_wait has no actions to play. Call step_async first, or step.")
        actions = np.empty((len(games), games.players), np.int64)
        actions[:, 0] = chosen[: len(games)]
        actions[:own, 1:] = chosen[len(games) :].reshape(games.players - 1, own).T
        for player in self._players:
            player.act(games, actions)
        step = games.step(actions, seats=0)
        rewards = np.concatenate([step.reward[:, 0], step.reward[:own, 1:].T.ravel()])
        self._returns += rewards
        self._lengths += 1
        observation, done = self._observe(), step.done[self._tables]
        if done.any():
            infos = self._last_infos(observation, done)
            self.last_returns = np.where(done, self._returns, self.last_returns)
            observation = self._dealt(step.done, {})
        else:
            infos = [{} for _ in range(self.num_envs)]
        return observation, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        """`(envs, cards)` bool: the legal actions."""
        return self._inputs.masks(self._positions).copy()

    def close(self) -> None:
        """Nothing needs closing."""

    def get_images(self) -> Sequence[Array]:
        """A picture of each env's table, as its seat sees it."""
        from war_env.render import picture

        return [picture.draw(self._games.view(int(row), seat)) for seat, rows in enumerate(self._rows) for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The attribute of each env. They all share those that `set_attr` didn't give them."""
        own = self._attributes.get(attr_name)
        values = [own[index] if own else getattr(self, attr_name) for index in self._chosen(indices)]
        if any(value is _UNSET for value in values):
            raise AttributeError(f"Not all of these envs have the attribute {attr_name!r}.")
        return values

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute of your own. It changes no game."""
        if attr_name in (*RULE_OPTIONS, *_ARGUMENTS):
            raise WarError(f"set_attr can't change {attr_name}. Call set_opponents, or build another WarVecEnv.")
        chosen = self._chosen(indices)
        if len(set(chosen)) == self.num_envs:
            self._attributes.pop(attr_name, None)
            setattr(self, attr_name, value)
            return
        own = self._attributes.setdefault(attr_name, [getattr(self, attr_name, _UNSET)] * self.num_envs)
        for index in chosen:
            own[index] = value

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        """`action_masks` gives each env its own row. Any other method is called once, for all the envs together."""
        if method_name == "action_masks":
            return self.action_masks() if indices is None else self.action_masks()[self._chosen(indices)]
        if method_name in ("reset", "step", "render") or len(set(self._chosen(indices))) < self.num_envs:
            raise WarError(f"These envs play as one, so env_method can't {method_name} each. Call it on the VecEnv.")
        return [getattr(self, method_name)(*arguments, **keywords)] * self.num_envs

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Each env reports its episodes as a `Monitor` does, and has no other wrapper."""
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._reseed_copy()
        unseeded.add(self)

    def _reseed_copy(self) -> None:
        """An unseeded copy or fork deals its own games from the next deal on."""
        if not self._is_seeded:
            self._next_rng = np.random.default_rng()

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        chosen = indices if isinstance(indices, Iterable) else [indices]
        return [whole_number("An index", each, -self.num_envs, self.num_envs - 1) % self.num_envs for each in chosen]

    def _dealt(self, rows: Array, deals: Mapping[int, Deal]) -> Array:
        """Deal the games where the booleans `rows` are True, each with new opponents."""
        games, own, is_dealt = self._games, self._own_games, rows[self._tables]
        if self._next_rng is not None:
            self._rng, self._next_rng = self._next_rng, None
        games.reset(int(self._rng.integers(2**63)), rows=rows)
        for row, deal in deals.items():
            games.deal_row(row, deal)
        self._returns[is_dealt] = self._lengths[is_dealt] = 0
        facing = own + np.flatnonzero(rows[own:])
        # Games that began in the middle end at different steps, and the others keep their opponents.
        going_on = ((player, np.setdiff1d(np.asarray(player.rows), facing, True)) for player in self._players)
        self._players = [Player(player.agent, player.seat, left) for player, left in going_on if len(left)]
        for seat in range(1, games.players):
            drawn = self._rng.choice(len(self._pool), len(facing), p=self._chances)
            self._players += drawn_from(self._pool, seat, drawn, facing)
        return self._observe()

    def _last_infos(self, observation: Array, done: Array) -> list[dict[str, Any]]:
        seconds = round(time.time() - self._opened, 6)
        return [
            {"terminal_observation": last, "TimeLimit.truncated": False, "episode": {"r": r, "l": n, "t": seconds}}
            if ended
            else {}
            for ended, last, r, n in zip(done, observation, self._returns.tolist(), self._lengths.tolist(), strict=True)
        ]

    def _observe(self) -> Array:
        history = self._inputs.depends_on == "history"
        parts = [self._games.positions(seat, rows, history) for seat, rows in enumerate(self._rows) if len(rows)]
        self._positions, self._actions = joined(parts), None
        return self._inputs.encode(self._positions)


def _weighted(opponents: Pool) -> list[tuple[Any, Any]]:
    if isinstance(opponents, Mapping):
        return list(opponents.items())
    entries: Any = opponents if isinstance(opponents, Sequence) and not isinstance(opponents, str) else [opponents]
    return [tuple(each) if isinstance(each, tuple | list) and len(each) == 2 else (each, 1.0) for each in entries]
