"""MaskablePPO against itself, a league of its past versions, and fixed opponents.

Plain self-play circles around an equilibrium. A slowly moving average of the policy damps that in two ways:
the policy is pulled toward it, as in magnetic mirror descent (Sokota et al., 2023), and it is what is saved.
"""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback

from war_agents.trained.policy import PolicyAgent
from war_env.arrays import Array
from war_training.config.schema import Config
from war_training.learners import torch_state
from war_training.learners.policy import masked_log_probs
from war_training.learners.ppo import PpoLearner, actor_of


class _WarmUp(BaseCallback):
    """Leaves the first `rounds` bids of some envs out of the policy's gradient."""

    def __init__(self, rounds: int, envs: slice) -> None:
        super().__init__()
        self._samples = (slice(rounds), envs)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self.locals["rollout_buffer"].advantages[self._samples] = 0


class SelfPlayLearner(PpoLearner):
    """PPO whose opponents are mostly itself."""

    def __init__(self, config: Config) -> None:
        self.settings = config.self_play
        super().__init__(config, self_play=1 - self.settings.league_share - self.settings.opponent_share)
        self.callback = _WarmUp(self.settings.opponent_warm_up, self.env.facing_opponents)
        self.actor = actor_of(self.model.policy)
        self.average = copy.deepcopy(self.actor).requires_grad_(False)
        self.league = [self.agent_of(self.actor)]

    def advance(self) -> dict[str, float]:
        """One rollout, then the average and the league move on."""
        settings, before = self.settings, self.steps
        fixed = settings.opponent_share / sum(weight for _, weight in self.pool)
        # Seats that don't fill a table of the learner's own go to the league, even when it has no share.
        past = max(settings.league_share, 1e-9) / len(self.league)
        self.env.set_opponents([*((a, w * fixed) for a, w in self.pool), *((agent, past) for agent in self.league)])
        metrics = super().advance()
        # Early on, the average looks back over a tenth of the run so far at most.
        rate = self.rollout / max(min(settings.average_steps, self.steps / 10), self.rollout)
        for slow, fast in zip(self.average.parameters(), self.actor.parameters(), strict=True):
            slow.lerp_(fast.detach(), rate)
        if self.steps // settings.league_every > before // settings.league_every:
            self.league = [*self.league, self.agent_of(self.actor)][-settings.league_size :]
        return metrics

    def regulariser(self, observations: torch.Tensor, masks: Any, log_probs: torch.Tensor) -> torch.Tensor:
        """The entropy bonus − pull × KL(policy ‖ average)."""
        anchor = masked_log_probs(self.average(observations), masks)
        divergence = (log_probs.exp() * (log_probs - anchor)).sum(dim=0)
        return super().regulariser(observations, masks, log_probs) - self.settings.pull * divergence

    def save(self) -> dict[str, Array]:
        """PPO's state, the average and the league."""
        state = super().save() | torch_state.prefixed("average", torch_state.module_arrays(self.average))
        for place, agent in enumerate(self.league):
            state |= torch_state.prefixed(f"league{place}", agent.parts()[1])
        return state

    def restore(self, steps: int, state: Mapping[str, Array]) -> None:
        """Go on from what `save` returned."""
        super().restore(steps, state)
        torch_state.load_module(self.average, torch_state.under("average", state))
        saved = (torch_state.under(f"league{place}", state) for place in range(self.settings.league_size))
        spec, settings = self.config.game.spec, self.league[0].parts()[0]
        self.league = [PolicyAgent.from_parts(spec, settings, tensors) for tensors in saved if tensors]

    def export(self) -> PolicyAgent:
        """The average."""
        return self.agent_of(self.average)
