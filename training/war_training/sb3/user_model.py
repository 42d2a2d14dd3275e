"""A user's own Stable-Baselines3 model as an agent."""

import inspect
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
from war_agents.networks.policy_inputs import Inputs
from war_env import BiddingBatch, Positions, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.history import rounds_so_far
from war_env.bidding.players import each_round, in_seats
from war_training.nn.frozen import usual_precision
from war_training.nn.graphs import cannot_hold
from war_training.sb3.internals import best_actions, last_observations
from war_training.sb3.normalising import statistics_of
from war_training.sb3.observations import ModelInputs, behind_a_wrapper, require_spaces_of_a_bidding_game
from war_training.sb3.policies import as_trained

# A model is compared with its copy without torch in so many games, to this tolerance in each probability.
_COMPARED_GAMES = 64
_TOLERANCE = 1e-3
_MOST_LEVEL = 0.1  # the fraction of positions in which a Q-learner's two best actions may be level within rounding


class Sb3Agent:
    """Samples as the policy would. Without masks, the weight on spent cards goes to the lowest, as in the env."""

    def __init__(self, name: str, policy: Any, recorded: ModelInputs, statistics: VecNormalize | None) -> None:
        self.name = name
        self._policy = policy
        self._recorded = recorded
        self._statistics = statistics
        self._inputs_by_spec: dict[Spec, Inputs] = {}
        self._is_recurrent = isinstance(policy, RecurrentActorCriticPolicy)
        self.depends_on = "history" if self._is_recurrent else recorded.depends_on

    def prepare(self, spec: Spec) -> None:
        """Refuse rules that don't fit the model, as far as it records them."""
        self._inputs(spec)

    def __call__(self, positions: Positions) -> Array:
        inputs = self._inputs(positions.spec)
        masks = inputs.masks(positions)
        self._policy.set_training_mode(False)
        with torch.no_grad(), usual_precision():
            mixes = self._mixes_over_actions(positions, masks)
        return inputs.by_card(positions, spent_to_lowest(mixes, masks))

    def as_trained(self, spec: Spec) -> PolicyAgent:
        """The same agent without torch, if a file can hold it."""
        trained = as_trained(self._policy, spec, self._inputs(spec).name, self._statistics)
        most_differing = _MOST_LEVEL if trained.greedy else 0

        games = BiddingBatch(spec, _COMPARED_GAMES, seed=0)
        for _ in each_round(games, in_seats([HEURISTICS["random"]] * spec.players)):
            positions = games.positions(0, history=True)
            differs = np.abs(trained(positions) - self(positions)).max(axis=1) > _TOLERANCE
            if differs.mean() > most_differing:
                raise cannot_hold(f"{self.name}, whose policy does more than its layers show")
        return trained

    def _inputs(self, spec: Spec) -> Inputs:
        if spec not in self._inputs_by_spec:
            self._inputs_by_spec[spec] = self._recorded.under(spec)
        return self._inputs_by_spec[spec]

    def _mixes_over_actions(self, positions: Positions, masks: Array) -> Array:
        """`(n, cards)`. Only MaskablePPO leaves out the illegal actions."""
        policy = self._policy
        if self._is_recurrent:
            distribution = self._recurrent_distribution(positions)
        elif isinstance(policy, MaskableActorCriticPolicy):
            distribution = policy.get_distribution(self._observations(positions), masks.copy())
        elif hasattr(policy, "get_distribution"):
            distribution = policy.get_distribution(self._observations(positions))
        else:  # Q-learners and ARS have no probabilities: they take their best action.
            actions = best_actions(policy, self._observations(positions))
            return np.asarray(np.eye(positions.spec.cards)[actions])
        return np.asarray(distribution.distribution.probs.cpu().numpy())

    def _observations(self, positions: Positions) -> Any:
        encoded: Any = self._inputs(positions.spec).encode(positions)
        if self._statistics:
            encoded = self._statistics.normalize_obs(encoded)
        return self._policy.obs_to_tensor(encoded)[0]

    def _recurrent_distribution(self, positions: Positions) -> Any:
        """The distribution of a recurrent policy that has been shown each round of these games."""
        policy = self._policy
        layers, _, width = policy.lstm_hidden_state_shape
        state = torch.zeros(2, layers, len(positions), width, device=policy.device)
        for rows, earlier in rounds_so_far(positions):
            episode_starts = torch.zeros(len(rows), device=policy.device)
            before = tuple(state[:, :, rows])
            distribution, after = policy.get_distribution(self._observations(earlier), before, episode_starts)
            state[:, :, rows] = torch.stack(after)
        return distribution


def load(model: Any) -> Sb3Agent:
    """The agent of a model, or of the zip file that an `AgentName` points at. Reading one runs its pickled code."""
    if not isinstance(model, AgentName):
        name = type(model).__name__
        if _is_reshaped(model.get_env()):
            raise behind_a_wrapper(name)
        return _agent(name, model.policy, vars(model), model.get_vec_normalize_env())

    path = model.file
    if path is None or not zipfile.is_zipfile(path):
        raise WarError(
            f"There is no saved Stable-Baselines3 model at {model.source}. Give the zip file that model.save wrote."
        )
    with torch.random.fork_rng(devices=[]), usual_precision():
        policy, attributes = _saved_policy(path)
    return _agent(f"sb3:{model.source}", policy, attributes, sb3_statistics_file(path))


def _agent(name: str, policy: Any, attributes: Mapping[str, Any], source: VecNormalize | Path | None) -> Sb3Agent:
    """The agent that sees what the model saw. `source` is where its statistics may be, as for `statistics_of`."""
    require_spaces_of_a_bidding_game(name, policy)
    statistics = statistics_of(name, attributes, source)
    given, original = last_observations(attributes)
    last_seen = original if statistics or given is None else given
    return Sb3Agent(name, policy, ModelInputs.of(name, policy, last_seen), statistics)


def _is_reshaped(envs: Any) -> bool:
    """Whether wrappers, such as a stack of frames, give a VecEnv's observations another shape than the game's."""
    if envs is None:
        return False
    game = envs.unwrapped
    if isinstance(game, DummyVecEnv):
        game = game.envs[0].unwrapped
    return game.observation_space.shape not in (None, envs.observation_space.shape)


def _saved_policy(path: Path) -> tuple[Any, dict[str, Any]]:
    """A zip file's policy and attributes. The algorithms' own `load` would reseed the global generators."""
    try:
        attributes, parameters, _ = load_from_zip_file(path, device="cpu")
        assert attributes is not None
        policy_class = attributes["policy_class"]
        weights = parameters["policy"]
    except ImportError as error:
        raise WarError(f"The model {path} needs code that is not installed here: {error}. Install it.") from error
    except Exception as error:
        raise WarError(f"The model {path} is damaged, or not Stable-Baselines3's: {error!r}. Save it again.") from error

    try:
        arguments = [attributes["observation_space"], attributes["action_space"]]
        if "lr_schedule" in inspect.signature(policy_class).parameters:
            arguments.append(lambda _: 0.0)
        policy = policy_class(*arguments, **attributes["policy_kwargs"])
        policy.load_state_dict(weights)
    except Exception as error:
        raise WarError(
            f"The policy of {path} can't be rebuilt without its algorithm: {error!r}. Load the model in Python, "
            "and give that."
        ) from error
    return policy, attributes
