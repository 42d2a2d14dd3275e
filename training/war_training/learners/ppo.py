"""MaskablePPO against a weighted pool of opponents."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from war_agents.naming.loading import load
from war_agents.trained.policy import PolicyAgent
from war_env.arrays import Array
from war_env.bidding.agent import Agent
from war_training.config.schema import Config
from war_training.learners import torch_state
from war_training.learners.policy import LeanPolicy
from war_training.learners.soap import Soap
from war_training.sb3.vec_env import WarVecEnv


class PpoLearner:
    """Each advance plays one game in every env and trains on it, so no game is ever half played at a save."""

    def __init__(self, config: Config, pool: list[tuple[Agent, float]] | None = None, self_play: float = 0.0) -> None:
        self.config, self.steps = config, 0
        self.callback: BaseCallback | None = None
        spec, ppo = config.game.spec, config.ppo
        self.pool = pool or [(load(name), weight) for name, weight in config.opponents.items()]
        self.env = WarVecEnv(
            spec, ppo.envs, self.pool, inputs=config.network.inputs, self_play=self_play, illegal="raise"
        )
        self.rollout = ppo.envs * spec.cards
        torch_state.reseed(config.seed)
        self.model = MaskablePPO(
            LeanPolicy,
            self.env,
            n_steps=spec.cards,
            batch_size=_minibatch_size(self.rollout, ppo.minibatches),
            n_epochs=ppo.epochs,
            gamma=1.0,
            ent_coef=1.0,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            normalize_advantage=ppo.normalize_advantage,
            policy_kwargs={
                "net_arch": config.network.layers,
                "activation_fn": partial(torch.nn.ReLU, inplace=True),
                "optimizer_class": Soap if ppo.optimizer == "soap" else torch.optim.Adam,
                "optimizer_kwargs": {"betas": (ppo.momentum, 0.99)},
            },
            device="cpu",
        )
        self.model.set_logger(Logger(None, []))
        self.model.policy.regulariser = self.regulariser  # type: ignore[assignment]

    def advance(self) -> dict[str, float]:
        """One rollout, and the updates on it."""
        ppo, model = self.config.ppo, self.model
        self.env.seed(torch_state.reseed(self.config.seed, self.steps))
        # SB3's own schedules restart with every call of `learn`, so they are set from here.
        model.lr_schedule = ConstantSchedule(self._scheduled(ppo.learning_rate, ppo.final_learning_rate))
        model.learn(self.rollout, self.callback, log_interval=None)  # type: ignore[arg-type]
        self.steps += self.rollout
        return {
            "mean_return": float(self.env.last_returns.mean()),
            "entropy": -float(model.rollout_buffer.log_probs.mean()),
            "value_loss": float(model.logger.name_to_value["train/value_loss"]),
        }

    def regulariser(self, observations: torch.Tensor, masks: Any, log_probs: torch.Tensor) -> torch.Tensor:
        """What is added to PPO's objective for each sample: the entropy bonus."""
        entropy = -(log_probs.exp() * log_probs).sum(dim=0)
        return self._scheduled(self.config.ppo.entropy, self.config.ppo.final_entropy) * entropy

    def save(self) -> dict[str, Array]:
        """The weights and the optimiser's state."""
        policy = self.model.policy
        weights = torch_state.prefixed("policy", torch_state.module_arrays(policy))
        return weights | torch_state.prefixed("optimizer", torch_state.optimizer_arrays(policy.optimizer))

    def restore(self, steps: int, state: Mapping[str, Array]) -> None:
        """Go on from what `save` returned."""
        self.steps = steps
        torch_state.load_module(self.model.policy, torch_state.under("policy", state))
        torch_state.load_optimizer(self.model.policy.optimizer, torch_state.under("optimizer", state))

    def export(self) -> PolicyAgent:
        """The policy as it stands."""
        return self.agent_of(actor_of(self.model.policy))

    def agent_of(self, actor: torch.nn.Sequential) -> PolicyAgent:
        """A frozen copy of `actor`, as an agent."""
        return PolicyAgent(self.config.game.spec, self.config.network.inputs, torch_state.as_network(actor))

    def _scheduled(self, first: float, last: float | None) -> float:
        return first if last is None else first + (last - first) * self.steps / self.config.steps


def actor_of(policy: Any) -> torch.nn.Sequential:
    """The layers of an SB3 policy that turn observations into logits."""
    return torch.nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)


def _minibatch_size(rollout: int, minibatches: int) -> int:
    """A size that leaves no minibatch of one sample, which would turn the weights to NaN."""
    size = max(math.ceil(rollout / minibatches), 2)
    while rollout % size == 1:
        size += 1
    return size
