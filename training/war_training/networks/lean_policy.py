"""MaskablePPO's policy, with less overhead, and the learner's choice of regulariser and of bids to learn from."""

from collections.abc import Callable
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback

_MASKED = -1e8  # the logit that sb3-contrib gives to illegal actions


def masked_log_probs(logits: torch.Tensor, masks: Any) -> torch.Tensor:
    """`(actions, n)`: with the games along the last axis, torch sums over the few actions much faster."""
    legal = torch.as_tensor(masks, dtype=torch.bool)
    return torch.where(legal, logits, _MASKED).T.contiguous().log_softmax(dim=0)


class LeanPolicy(MaskableActorCriticPolicy):
    """The same networks and the same distribution, without building `torch.distributions` objects.

    It reports `regulariser(observations, masks, log_probs)` in place of the entropy, so PPO with an entropy
    coefficient of 1 adds that to its objective.
    """

    regulariser: Callable[[torch.Tensor, Any, torch.Tensor], torch.Tensor]

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        """Sampled actions, values, and the actions' log-probabilities."""
        log_probs, values = self._heads(obs, action_masks)
        noise = 0 if deterministic else -(-torch.rand_like(log_probs).clamp_min(1e-20).log()).log()  # Gumbel's
        actions = (log_probs + noise).max(dim=0).indices
        return actions, values, log_probs.gather(0, actions[None])[0]

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        """Values, the actions' log-probabilities, and the regulariser."""
        log_probs, values = self._heads(obs, action_masks)
        return values, log_probs.gather(0, actions[None])[0], self.regulariser(obs, action_masks, log_probs)

    def _heads(self, observations: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        for_policy, for_value = self.mlp_extractor(observations)
        return masked_log_probs(self.action_net(for_policy), masks), self.value_net(for_value)


class WarmUp(BaseCallback):
    """Leaves the first `rounds` bids of some envs out of the policy's gradient."""

    def __init__(self, rounds: int, envs: slice) -> None:
        super().__init__()
        self._samples = (slice(rounds), envs)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self.locals["rollout_buffer"].advantages[self._samples] = 0
