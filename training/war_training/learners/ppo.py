"""MaskablePPO against a weighted pool of opponents."""

import math
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from war_agents.networks.policy import PolicyAgent
from war_env import Agent
from war_env._util.limits import MAX_TRAINING_ENVS
from war_training.config.keys import CommonKeys
from war_training.config.scalars import REAL, WHOLE, WORD, Proportion, Rate, Weight
from war_training.learners.base import Learner, PackedLearner


class PpoLearner(PackedLearner):
    """Each advance plays one game in every env and trains on it, so no game is ever half played at a save."""

    name = "ppo"
    section = "ppo"

    class Settings(Learner.Settings):
        """For the learners `ppo` and `self-play`. Each rollout is one whole game in every env."""

        envs: Annotated[int, Field(ge=1, le=MAX_TRAINING_ENVS), WHOLE] = 1024
        """The learner's seats that play at once."""
        minibatches: Annotated[int, Field(ge=1, le=1024), WHOLE] = 8
        """Gradient steps in each pass over a rollout."""
        epochs: Annotated[int, Field(ge=1, le=100), WHOLE] = 2
        """Passes over each rollout."""
        optimizer: Annotated[Literal["adam", "soap", "muon"], WORD] = "adam"
        """SOAP's and Muon's steps cost more than Adam's, and achieve far more. Muon can be part of a CUDA graph."""
        learning_rate: Rate = 1e-3
        """The step size at the start."""
        final_learning_rate: Proportion | None = None
        """The step size at the end, reached linearly. By default it stays as it is."""
        momentum: Annotated[float, Field(ge=0, le=0.999), REAL] = 0.9
        """The optimiser's first beta. Self-play wants 0: momentum makes the circling around an equilibrium grow."""
        entropy: Weight = 0.01
        """The entropy bonus at the start."""
        final_entropy: Weight | None = None
        """The entropy bonus at the end, reached linearly. By default it stays as it is."""
        clip_range: Rate = 0.2
        """PPO's clipping of the probability ratio."""
        gae_lambda: Proportion = 0.9
        """The lambda of generalised advantage estimation. Rewards are never discounted."""
        normalize_advantage: bool = False
        """Whether to standardise advantages in each minibatch, which weakens the entropy bonus."""

    def __init__(self, config: CommonKeys, pool: list[tuple[Agent, float]] | None = None) -> None:
        import torch
        from sb3_contrib import MaskablePPO
        from stable_baselines3.common.logger import Logger

        from war_training.nn.optimisers import OPTIMIZERS
        from war_training.nn.torch_state import reseed
        from war_training.sb3.internals import LeanPolicy
        from war_training.sb3.policies import actor_of
        from war_training.sb3.vec_env import WarVecEnv

        super().__init__(config)
        ppo = self.settings
        self.env = WarVecEnv(
            self.spec,
            ppo.envs,
            pool or self.opponents,
            inputs=config.network.inputs,
            illegal="raise",
        )
        self.rollout = ppo.envs * self.spec.cards  # the steps of one advance

        reseed(config.seed)
        self.model = MaskablePPO(
            LeanPolicy,
            self.env,
            n_steps=self.spec.cards,
            batch_size=_minibatch_size(self.rollout, ppo.minibatches),
            n_epochs=ppo.epochs,
            gamma=1.0,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            normalize_advantage=ppo.normalize_advantage,
            policy_kwargs={
                "net_arch": config.network.layers,
                "activation_fn": partial(torch.nn.ReLU, inplace=True),
                "optimizer_class": OPTIMIZERS[ppo.optimizer],
                "optimizer_kwargs": {"betas": (ppo.momentum, 0.99)},
            },
            device=self.device,
        )
        self.model.set_logger(Logger(None, []))
        self.actor = actor_of(self.model.policy)

    def advance(self) -> dict[str, float]:
        """One rollout, and the updates on it."""
        model = self.model
        ppo = self.settings
        done = self.steps / self.config.steps
        learning_rate = scheduled(ppo.learning_rate, ppo.final_learning_rate, done)
        self.env.seed(self.seed)
        # SB3's own schedules restart with every call of `learn`, so they are set from here.
        model.lr_schedule = lambda _: learning_rate
        model.ent_coef = scheduled(ppo.entropy, ppo.final_entropy, done)
        model.learn(self.rollout, log_interval=None)  # type: ignore[arg-type]
        self.steps += self.rollout

        logged = model.logger.name_to_value
        return {
            "mean_return": float(self.env.last_returns.mean()),
            "entropy": -float(model.rollout_buffer.log_probs.mean()),
            "value_loss": float(logged["train/value_loss"]),
            "approx_kl": float(logged["train/approx_kl"]),
            "clip_fraction": float(logged["train/clip_fraction"]),
        }

    def start_from(self, agent: Agent) -> None:
        """Take the agent's policy. The critic starts afresh."""
        self.load_weights(agent, self.actor)

    def export(self) -> PolicyAgent:
        """The policy as it stands."""
        from war_training.nn.exporting import as_agent

        return as_agent(self.actor, self.spec, self.config.network.inputs)

    def _parts(self) -> dict[str, Any]:
        return {"policy": self.model.policy, "optimizer": self.model.policy.optimizer}


def scheduled(first: float, last: float | None, done: float) -> float:
    """A setting that moves linearly from `first` to `last`, if there is one, at this fraction of the run."""
    if last is None:
        return first
    return first + (last - first) * done


def _minibatch_size(rollout: int, minibatches: int) -> int:
    """A size that leaves no minibatch of one sample, which would turn the weights to NaN."""
    size = max(math.ceil(rollout / minibatches), 2)
    while rollout % size == 1:
        size += 1
    return size
