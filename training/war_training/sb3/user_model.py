"""A user's own Stable-Baselines3 model as an agent."""

import inspect
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from war_agents.bots.heuristics import HEURISTICS
from war_agents.loading.names import AgentName, sb3_statistics_file
from war_agents.networks.policy import PolicyAgent, spent_to_lowest
from war_agents.networks.policy_inputs import INPUTS
from war_env import BiddingBatch, Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.hidden import INSTEAD
from war_env.bidding.history import rounds_so_far
from war_env.bidding.players import each_round, in_seats
from war_training.nn.graphs import cannot_hold
from war_training.sb3.internals import best_actions, is_unfinished, last_observations
from war_training.sb3.observations import ObservationLayout, layouts_for
from war_training.sb3.policies import as_trained

_WRAP_IT = "wrap it as an agent of your own, on positions.observation()"
_SAME_STATISTICS = 0.02
_COMPARED_GAMES, _SAME, _LEVEL_SHARE = 64, 1e-3, 0.1


class Sb3Agent:
    """Samples as the policy would. Without masks, the weight on spent cards goes to the lowest, as in the env."""

    def __init__(
        self, name: str, policy: Any, layouts: list[ObservationLayout], statistics: VecNormalize | None
    ) -> None:
        self.name, self._policy, self._layouts, self._statistics = name, policy, layouts, statistics
        self._layout = layout = layouts[0]
        self._inputs, self._is_recurrent = INPUTS[layout.kind], isinstance(policy, RecurrentActorCriticPolicy)
        self.depends_on = "history" if self._is_recurrent else self._inputs.depends_on

    def prepare(self, spec: Spec) -> None:
        """Refuse a game with other spaces. The model doesn't record the rest of its rules."""
        players, cards, _, hidden_bids = min(self._layouts, key=lambda each: each.hidden_bids != spec.hidden_bids)
        if spec.hidden_bids != hidden_bids:
            fix = "Add --hidden-bids." if hidden_bids else INSTEAD
            raise WarError(f"{self.name} was trained with hidden_bids={hidden_bids}, but this is {spec}. {fix}")
        if (spec.players, spec.cards) != (players, cards):
            raise WarError(
                f"{self.name} was trained with {players} players and {cards} cards, but this is {spec}. "
                f"Give its --game, with --players {players} --cards {cards}."
            )

    def __call__(self, positions: Positions) -> Array:
        self.prepare(positions.spec)
        policy, masks = self._policy, self._inputs.masks(positions)
        policy.set_training_mode(False)
        with torch.no_grad():
            if self._is_recurrent:
                mixes = self._remembering(positions).distribution.probs.cpu().numpy()
            elif hasattr(policy, "get_distribution"):
                legal = [masks.copy()] * isinstance(policy, MaskableActorCriticPolicy)
                mixes = policy.get_distribution(self._seen(positions), *legal).distribution.probs.cpu().numpy()
            else:  # Q-learners and ARS have no probabilities: they take their best action.
                mixes = np.eye(self._layout.cards)[best_actions(policy, self._seen(positions))]
        return self._inputs.by_card(positions, spent_to_lowest(mixes, masks))

    def as_trained(self, spec: Spec) -> PolicyAgent:
        """The same agent without torch, if a file can hold it."""
        trained = as_trained(self._policy, spec, self._layout.kind, self._statistics)
        games = BiddingBatch(spec, _COMPARED_GAMES, seed=0)
        for _ in each_round(games, in_seats([HEURISTICS["random"]] * spec.players)):
            positions = games.positions(0, history=True)
            # A Q-learner's two best actions can be level within rounding, so a few positions may differ.
            differs = np.abs(trained(positions) - self(positions)).max(axis=1) > _SAME
            if differs.mean() > _LEVEL_SHARE * trained.greedy:
                raise cannot_hold(f"{self.name}, whose policy does more than its layers show")
        return trained

    def _seen(self, positions: Positions) -> Any:
        encoded = self._inputs.encode(positions)
        return self._policy.obs_to_tensor(self._statistics.normalize_obs(encoded) if self._statistics else encoded)[0]

    def _remembering(self, positions: Positions) -> Any:
        """The distribution of a recurrent policy that has been shown each round of these games."""
        policy, (layers, _, width) = self._policy, self._policy.lstm_hidden_state_shape
        state = torch.zeros(2, layers, len(positions), width, device=policy.device)
        for rows, earlier in rounds_so_far(positions):
            going_on = torch.zeros(len(rows), device=policy.device)
            distribution, after = policy.get_distribution(self._seen(earlier), tuple(state[:, :, rows]), going_on)
            state[:, :, rows] = torch.stack(after)
        return distribution


def load(model: Any) -> Sb3Agent:
    """The agent of a model, or of the zip file that an `AgentName` points at. Reading one runs its pickled code."""
    if not isinstance(model, AgentName):
        if _is_reshaped(model.get_env()):
            raise _behind_a_wrapper(type(model).__name__)
        return _agent(type(model).__name__, model.policy, vars(model), model.get_vec_normalize_env())
    path = model.file
    if path is None or not zipfile.is_zipfile(path):
        raise WarError(
            f"There is no saved Stable-Baselines3 model at {model.source}. Give the zip file that model.save wrote."
        )
    policy, data = _saved_policy(path)
    return _agent(f"sb3:{model.source}", policy, data, sb3_statistics_file(path))


def _agent(name: str, policy: Any, data: Mapping[str, Any], at_hand: VecNormalize | Path | None) -> Sb3Agent:
    """The agent that sees what the model saw. `data` has the model's attributes, and `at_hand` any statistics."""
    layouts = layouts_for(name, policy)
    statistics = _statistics_of(name, data, at_hand, layouts)
    raw, space = last_observations(data)[bool(statistics)], policy.observation_space
    layouts = [layout for layout in layouts if layout.has_bounds_of(space) and (raw is None or layout.explains(raw))]
    if not layouts:
        raise _behind_a_wrapper(name)
    if len(layouts) > len({layout.hidden_bids for layout in layouts}):  # The game decides between open and hidden.
        raise WarError(
            f"The input size of {name} fits {' and '.join(map(str, layouts))}, and it holds no observation that "
            f"tells them apart. Train it before you save it, or {_WRAP_IT}."
        )
    return Sb3Agent(name, policy, layouts, statistics)


def _behind_a_wrapper(name: str) -> WarError:
    return WarError(f"{name} was trained behind a wrapper that changes the observations. With that, {_WRAP_IT}.")


def _is_reshaped(envs: Any) -> bool:
    """Whether wrappers, such as a stack of frames, give a VecEnv's observations another shape than the game's."""
    inner = envs and envs.unwrapped
    game = inner.envs[0].unwrapped if isinstance(inner, DummyVecEnv) else inner
    return bool(game) and game.observation_space.shape not in (None, envs.observation_space.shape)


def _saved_policy(path: Path) -> tuple[Any, dict[str, Any]]:
    """Only the policy is rebuilt, since the algorithms' own `load` would reseed the global generators."""
    with torch.random.fork_rng(devices=[]):
        try:
            data, parameters, _ = load_from_zip_file(path, device="cpu")
            assert data is not None
            kind, weights = data["policy_class"], parameters["policy"]
        except ImportError as error:
            raise WarError(f"The model {path} needs code that is not installed here: {error}. Install it.") from error
        except Exception as error:
            raise WarError(
                f"The model {path} is damaged, or not Stable-Baselines3's: {error!r}. Save it again."
            ) from error
        try:
            schedule = [lambda _: 0.0] * ("lr_schedule" in inspect.signature(kind).parameters)
            policy = kind(data["observation_space"], data["action_space"], *schedule, **data["policy_kwargs"])
            policy.load_state_dict(weights)
        except Exception as error:
            raise WarError(
                f"The policy of {path} can't be rebuilt without its algorithm: {error!r}. Load the model in Python, "
                "and give that."
            ) from error
    return policy, data


def _statistics_of(
    name: str, data: Mapping[str, Any], at_hand: VecNormalize | Path | None, layouts: list[ObservationLayout]
) -> VecNormalize | None:
    """The statistics that the model's observations were standardised with, if they were."""
    given, original = last_observations(data)
    if given is not None and any(layout.explains(given) for layout in layouts):
        return None
    if original is None and not isinstance(at_hand, VecNormalize):
        return None
    if at_hand is None and given is None and "buffer_size" in data:
        progress.note(f"{name} was loaded with a plain env, so it is taken to have been trained without VecNormalize.")
        return None
    if at_hand is None:
        raise WarError(
            f"{name} was trained behind VecNormalize, and may play otherwise without its statistics. Save those as "
            "vecnormalize.pkl beside the model's zip file, or load the model with them as its env. If only rewards "
            "were normalised, load it with no env."
        )
    statistics = _read_statistics(at_hand) if isinstance(at_hand, Path) else at_hand
    if not statistics.norm_obs:
        return statistics
    # Statistics that were frozen have seen fewer steps than the model, but new ones have seen next to none.
    moments: Any = statistics.obs_rms
    has_seen_enough = moments.count >= data["num_timesteps"] * (0.5 if statistics.training else 0.01)
    fits = statistics.observation_space == data["observation_space"] and has_seen_enough
    lags = is_unfinished(data) or name.removesuffix(".zip").endswith("_steps")
    if fits and isinstance(at_hand, Path) and not (given is None or _could_give(statistics, given, layouts[0], lags)):
        # RL Zoo keeps only a run's last statistics, for its earlier models too.
        is_earlier = (
            Path(name.removeprefix("sb3:")).stem.startswith(("best_model", "rl_model"))
            and moments.count > 1.05 * data["num_timesteps"]
        )
        if fits := is_earlier:
            progress.note(f"{at_hand} is from later in training than {name}, which may therefore play otherwise.")
    if not fits:
        raise WarError(
            f"The statistics of {at_hand if isinstance(at_hand, Path) else 'its env'} are not those that {name} was "
            "trained with. Use the VecNormalize from its training: save each model with it, in a folder of their own."
        )
    return statistics


def _could_give(statistics: VecNormalize, given: Array, layout: ObservationLayout, lags: bool) -> bool:
    """Whether the first of the standardised inputs `given`, which are flags in every layout, came from a 0 or a 1."""
    moments: Any = statistics.obs_rms
    of_flags = np.array([statistics.normalize_obs(np.full_like(given, flag)) for flag in (0, 1)])
    gaps = np.abs(of_flags - given).min(axis=0) / (1 + np.abs(given))
    lag = lags * 10 * len(given) / moments.count  # A callback saves a model whose last inputs are a step behind.
    return bool(gaps[:, : 4 * layout.cards].max() <= _SAME_STATISTICS + lag)


def _read_statistics(path: Path) -> VecNormalize:
    try:
        statistics = pickle.loads(path.read_bytes())
    except Exception as error:
        raise WarError(f"The statistics in {path} can't be read: {error!r}. Save them again.") from error
    if not isinstance(statistics, VecNormalize):
        raise WarError(f"{path} holds no VecNormalize. Put there the statistics that the model was trained with.")
    return statistics
