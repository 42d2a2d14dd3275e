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
from war_env.bidding.mixes import without_rounding_errors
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

        # The learner has seat 0 of every game, and all the seats of the first `_self_play_games` games.
        # The envs are seat 0 of each game, then seat 1 of each of those first games, and so on.
        self._self_play_games = int(envs * self_play) // spec.players
        game_count = envs - self._self_play_games * (spec.players - 1)
        self._games = BiddingBatch(spec, game_count, 0, illegal=illegal)
        self._rows_by_seat = [np.arange(game_count)] + [np.arange(self._self_play_games)] * (spec.players - 1)
        self._row_of_env = np.concatenate(self._rows_by_seat)
        self.facing_opponents = slice(self._self_play_games, game_count)

        self._opponents: list[Player] = []
        self._next_deals: dict[int, Deal] = {}
        self._attributes: dict[str, list[Any]] = {}  # those that differ by env
        self._returns = np.zeros(envs)
        self._lengths = np.zeros(envs, np.int64)
        self.last_returns = np.zeros(envs)
        self.render_mode = "rgb_array"

        low = -1.0 if inputs == "order" else 0.0
        observation_space = spaces.Box(low, 1.0, (self._inputs.size(spec),), np.float32)
        super().__init__(envs, observation_space, spaces.Discrete(spec.cards))
        self.metadata = dict[str, Any](METADATA)
        self._opened = time.time()
        self.set_opponents(opponents)
        self.seed(seed)
        self.reset()
        unseeded.add(self)

    def set_opponents(self, opponents: Pool) -> None:
        """Change the pool, from the next deal on."""
        pool = _weighted(opponents)
        given = [weight for _, weight in pool]
        try:
            weights = without_rounding_errors(np.array(given, np.float64))
        except (TypeError, ValueError):
            weights = np.array([np.nan])
        if not (weights.ndim == 1 and 0 < weights.sum() < np.inf and (weights >= 0).all()):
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
        if options is None:
            options = {}
        if not isinstance(options, list | tuple):
            options = [options] * self.num_envs
        if len(options) != self.num_envs:
            raise WarError(f"Got {len(options)} options for {self.num_envs} envs. Give one dict, or one for each env.")

        deals: dict[int, Deal | None] = {}
        for row, env_options in zip(self._row_of_env.tolist(), options, strict=True):
            deal = None if env_options is None else self._games.fixed_deal(checked_options(env_options))
            if row in deals and deals[row] != deal:
                raise WarError("Envs that share a table in self-play must be given the same deal.")
            deals[row] = deal
        self._next_deals = {row: deal for row, deal in deals.items() if deal is not None}

    def reset(self) -> Array:
        """Deal new games."""
        deals = self._next_deals
        self._next_deals = {}
        return self._deal(np.ones(len(self._games), np.bool_), deals)

    def step_async(self, actions: Array) -> None:
        """Take the learner's actions."""
        actions = as_array("Actions", actions)
        cards = self._games.actions
        if (
            actions.shape != (self.num_envs,)
            or actions.dtype.kind not in "iu"
            or not 0 <= actions.min() <= actions.max() < cards
        ):
            raise WarError(f"Actions must be {self.num_envs} whole numbers from 0 to {cards - 1}.")
        self._actions = self._inputs.actions(self._positions, actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Play a round in every game."""
        if self._actions is None:
            raise WarError("step_wait has no actions to play. Call step_async first, or step.")
        games = self._games
        self_play_games = self._self_play_games

        actions = np.empty((len(games), games.players), np.int64)
        actions[:, 0] = self._actions[: len(games)]
        actions[:self_play_games, 1:] = self._actions[len(games) :].reshape(games.players - 1, self_play_games).T
        for opponent in self._opponents:
            opponent.act(games, actions)
        step = games.step(actions, seats=0)

        rewards = np.concatenate([step.reward[:, 0], step.reward[:self_play_games, 1:].T.ravel()])
        self._returns += rewards
        self._lengths += 1
        observation = self._observe()
        done = step.done[self._row_of_env]
        if done.any():
            infos = self._last_infos(observation, done)
            self.last_returns = np.where(done, self._returns, self.last_returns)
            observation = self._deal(step.done, {})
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

        pictures = []
        for seat, rows in enumerate(self._rows_by_seat):
            pictures += [picture.draw(self._games.view(row, seat)) for row in rows.tolist()]
        return pictures

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The attribute of each env. They all share those that `set_attr` didn't give them."""
        by_env = self._attributes.get(attr_name)
        values = [by_env[index] if by_env else getattr(self, attr_name) for index in self._chosen(indices)]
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
        shared = getattr(self, attr_name, _UNSET)
        by_env = self._attributes.setdefault(attr_name, [shared] * self.num_envs)
        for index in chosen:
            by_env[index] = value

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        """`action_masks` gives each env its own row. Any other method is called once, for all the envs together."""
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[self._chosen(indices)]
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
        """The envs that `indices` names, counted from 0."""
        count = self.num_envs
        if indices is None:
            return list(range(count))
        if not isinstance(indices, Iterable):
            indices = [indices]
        return [whole_number("An index", index, -count, count - 1) % count for index in indices]

    def _deal(self, is_dealt: Array, fixed_deals: Mapping[int, Deal]) -> Array:
        """Deal the games where `(games,)` `is_dealt` is True, each with new opponents. Returns the observations."""
        if self._next_rng is not None:
            self._rng = self._next_rng
            self._next_rng = None
        self._games.reset(int(self._rng.integers(2**63)), rows=is_dealt)
        for row, deal in fixed_deals.items():
            self._games.deal_row(row, deal)

        starts_anew = is_dealt[self._row_of_env]
        self._returns[starts_anew] = 0
        self._lengths[starts_anew] = 0
        self._draw_opponents(self._self_play_games + np.flatnonzero(is_dealt[self._self_play_games :]))
        return self._observe()

    def _draw_opponents(self, rows: Array) -> None:
        """Fill the other seats of these games anew. The rest keep theirs: fixed deals can end at different steps."""
        opponents = []
        for opponent in self._opponents:
            rows_left = np.setdiff1d(np.asarray(opponent.rows), rows, assume_unique=True)
            if len(rows_left):
                opponents.append(Player(opponent.agent, opponent.seat, rows_left))
        for seat in range(1, self._games.players):
            drawn = self._rng.choice(len(self._pool), len(rows), p=self._chances)
            opponents += drawn_from(self._pool, seat, drawn, rows)
        self._opponents = opponents

    def _last_infos(self, observations: Array, done: Array) -> list[dict[str, Any]]:
        """The infos of a step that ends some games, as a `Monitor` gives them."""
        seconds = round(time.time() - self._opened, 6)
        infos: list[dict[str, Any]] = []
        by_env = zip(done, observations, self._returns.tolist(), self._lengths.tolist(), strict=True)
        for has_ended, observation, total_reward, length in by_env:
            if has_ended:
                episode = {"r": total_reward, "l": length, "t": seconds}
                infos.append({"terminal_observation": observation, "TimeLimit.truncated": False, "episode": episode})
            else:
                infos.append({})
        return infos

    def _observe(self) -> Array:
        history = self._inputs.depends_on == "history"
        by_seat = [
            self._games.positions(seat, rows, history) for seat, rows in enumerate(self._rows_by_seat) if len(rows)
        ]
        self._positions = joined(by_seat)
        self._actions = None
        return self._inputs.encode(self._positions)


def _weighted(opponents: Pool) -> list[tuple[Any, Any]]:
    """Each opponent with its weight, which is 1 unless one is given."""
    if isinstance(opponents, Mapping):
        return list(opponents.items())
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [(opponents, 1.0)]
    pool = []
    for entry in opponents:
        if isinstance(entry, tuple | list) and len(entry) == 2:
            pool.append((entry[0], entry[1]))
        else:
            pool.append((entry, 1.0))
    return pool
