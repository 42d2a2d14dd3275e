"""All that reaches into Stable-Baselines3: its private names, and a leaner policy for MaskablePPO."""

from collections.abc import Mapping
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

_MASKED = -1e8  # the logit that sb3-contrib gives to illegal actions


def masked_log_probs(logits: torch.Tensor, masks: Any) -> torch.Tensor:
    """`(actions, n)`: with the games along the last axis, torch sums over the few actions much faster."""
    legal = torch.as_tensor(masks, dtype=torch.bool, device=logits.device)
    return torch.where(legal, logits, _MASKED).T.contiguous().log_softmax(dim=0)


class LeanPolicy(MaskableActorCriticPolicy):
    """The same networks and the same distribution, without building `torch.distributions` objects."""

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        """Sampled actions, values, and the actions' log-probabilities."""
        log_probs, values = self._heads(obs, action_masks)
        if deterministic:
            actions = log_probs.max(dim=0).indices
        else:  # With Gumbel noise added, the largest is a draw from the softmax.
            uniform = torch.rand_like(log_probs).clamp_min(1e-20)
            gumbel = -torch.log(-torch.log(uniform))
            actions = (log_probs + gumbel).max(dim=0).indices
        return actions, values, log_probs.gather(0, actions[None])[0]

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        """Values, the actions' log-probabilities, and the entropies."""
        log_probs, values = self._heads(obs, action_masks)
        entropies = -(log_probs.exp() * log_probs).sum(dim=0)
        return values, log_probs.gather(0, actions[None])[0], entropies

    def _heads(self, observations: torch.Tensor, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        for_policy, for_value = self.mlp_extractor(observations)
        return masked_log_probs(self.action_net(for_policy), masks), self.value_net(for_value)


def follow_budget(model: Any, steps: int, budget: int) -> None:
    """Have the next `learn` go on after `steps` of a run's `budget`, in new games.

    SB3 would count each call of `learn` as a whole run, and so restart its schedules.
    """

    def set_progress(done: int, _: int) -> None:
        model._current_progress_remaining = max(1 - done / budget, 0.0)

    model._update_current_progress_remaining = set_progress
    model.num_timesteps = steps
    model._n_calls = steps // model.n_envs
    model._last_obs = None
    set_progress(steps, budget)
    if hasattr(model, "exploration_schedule"):
        model.exploration_rate = model.exploration_schedule(model._current_progress_remaining)


def last_observations(attributes: Mapping[str, Any]) -> tuple[Any, Any]:
    """What a model's network was given last, and an observation from before any `VecNormalize`. Either may be None.

    Loading with an env forgets the first. Only Q-learners and models behind `VecNormalize` keep the second.
    """
    return attributes.get("_last_obs"), attributes.get("_last_original_obs")


def is_unfinished(attributes: Mapping[str, Any]) -> bool:
    """Whether a model was saved in the middle of `learn`."""
    return bool(attributes["num_timesteps"] < attributes["_total_timesteps"])


def best_actions(policy: Any, observations: torch.Tensor) -> Any:
    """The actions of a policy that has no probabilities."""
    return policy._predict(observations, True).cpu().numpy()
