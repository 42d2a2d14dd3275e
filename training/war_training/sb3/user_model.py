"""A user's own Stable-Baselines3 model as an agent."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from war_agents.naming.names import AgentName
from war_agents.trained.policy_inputs import INPUTS
from war_env.arrays import Array
from war_env.bidding.observation import observation_size
from war_env.bidding.positions import Positions
from war_env.bidding.spec import MAX_CARDS, MAX_PLAYERS, Spec
from war_env.errors import WarError


class Sb3Agent:
    """Samples as the policy would. Without masks, the weight on spent cards goes to the lowest, as in the env."""

    def __init__(self, policy: Any, name: str) -> None:
        self.name, self._policy = name, policy
        actions, inputs = policy.action_space, policy.observation_space
        self._layout = None
        if isinstance(actions, spaces.Discrete) and isinstance(inputs, spaces.Box) and 2 <= actions.n <= MAX_CARDS:
            self._layout = _layout_of(int(actions.n), inputs)
        if self._layout is None:
            raise WarError(
                f"{name} has the spaces {inputs} and {actions}, which are not those of a bidding game. "
                "Train it on gym.make('war_env/TacticWar-v0'), or wrap it as an agent of your own."
            )
        self._players, self._cards, kind = self._layout
        self._inputs = INPUTS["order" if kind == "order" else "faces"]
        self.depends_on = "history" if kind == "history" else self._inputs.depends_on

    def prepare(self, spec: Spec) -> None:
        """Refuse a game with other spaces. The model doesn't record the rest of its rules."""
        if (spec.players, spec.cards) != (self._players, self._cards):
            raise WarError(
                f"{self.name} was trained with {self._players} players and {self._cards} cards, but this is {spec}. "
                f"Give its --game, with --players {self._players} --cards {self._cards}."
            )

    def __call__(self, positions: Positions) -> Array:
        policy, masks = self._policy, self._inputs.masks(positions)
        seen = positions.observation(history=True) if self.depends_on == "history" else self._inputs.encode(positions)
        policy.set_training_mode(False)
        with torch.no_grad():
            tensor = policy.obs_to_tensor(seen)[0]
            if isinstance(policy, MaskableActorCriticPolicy):
                distribution: Any = policy.get_distribution(tensor, masks)
                mixes = distribution.distribution.probs.cpu().numpy()
            elif hasattr(policy, "get_distribution"):
                mixes = policy.get_distribution(tensor).distribution.probs.cpu().numpy()
            else:  # A Q-learner has no probabilities: it takes its best action.
                mixes = np.eye(self._cards)[policy.predict(seen, deterministic=True)[0]]
        legal = mixes * masks
        legal[np.arange(len(legal)), masks.argmax(axis=1)] += (mixes * ~masks).sum(axis=1)
        return self._inputs.by_card(positions, legal)


def _layout_of(cards: int, inputs: spaces.Box) -> tuple[int, int, str] | None:
    """The players, cards and kind of observation that have this space."""
    for kind in ("order",) if inputs.low.min() < 0 else ("faces", "history"):
        for players in range(2, MAX_PLAYERS + 1):
            spec = Spec.of(players=players, cards=cards)
            size = INPUTS["order"].size(spec) if kind == "order" else observation_size(spec, kind == "history")
            if inputs.shape == (size,):
                return players, cards, kind
    return None


def load(model: Any) -> Sb3Agent:
    """The agent of a model, or of the zip file that it was saved to. Reading one runs its pickled code."""
    if not isinstance(model, AgentName):
        return Sb3Agent(model.policy, type(model).__name__)
    path, model = Path(str(model.file)), model.source
    if not zipfile.is_zipfile(path):
        raise WarError(
            f"There is no saved Stable-Baselines3 model at {model}. Give the zip file that model.save wrote."
        )
    # The algorithms' own `load` would reseed the global generators, so only the policy is rebuilt.
    try:
        with torch.random.fork_rng(devices=[]):
            data, parameters, _ = load_from_zip_file(path, device="cpu")
            assert data is not None
            arguments = (data["observation_space"], data["action_space"], lambda _: 0.0)
            policy = data["policy_class"](*arguments, **data["policy_kwargs"])
            policy.load_state_dict(parameters["policy"])
    except Exception as error:
        raise WarError(f"The model {path} is damaged, or not Stable-Baselines3's: {error!r}. Save it again.") from error
    return Sb3Agent(policy, f"sb3:{model}")
