"""From Stable-Baselines3's policies to agents that run in NumPy, and back."""

from dataclasses import replace
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from war_agents.networks.network import Network, Standardiser
from war_agents.networks.policy import PolicyAgent
from war_env import Spec
from war_training.nn.exporting import as_lstm, as_network, cannot_hold, load_lstm, load_network


def actor_of(policy: Any) -> nn.Sequential:
    """The layers of a policy that turn its features into logits, Q-values or quantiles."""
    if hasattr(policy, "mlp_extractor"):
        extractor, layers = policy.pi_features_extractor, [*policy.mlp_extractor.policy_net, policy.action_net]
    elif hasattr(policy, "q_net"):
        extractor, layers = policy.q_net.features_extractor, policy.q_net.q_net
    elif hasattr(policy, "quantile_net"):
        extractor, layers = policy.quantile_net.features_extractor, policy.quantile_net.quantile_net
    elif hasattr(policy, "action_net"):
        extractor, layers = policy.features_extractor, policy.action_net
    else:
        raise cannot_hold(f"the policy {type(policy).__name__}")
    if type(extractor) is not FlattenExtractor:
        raise cannot_hold(f"the features extractor {type(extractor).__name__}")
    return nn.Sequential(*layers)


def as_trained(policy: Any, spec: Spec, inputs: str, statistics: VecNormalize | None = None) -> PolicyAgent:
    """A frozen copy of `policy`, behind the `statistics` that it was trained with."""
    network = as_network(actor_of(policy))
    if hasattr(policy, "quantile_net"):  # A Q-value is the mean of its quantiles, and the last layer is linear.
        weight, bias = (last.reshape(*last.shape[:-1], -1, spec.cards).mean(axis=-2) for last in _last(network))
        network = _with_last(network, weight, bias)
    standardiser = None
    if statistics and statistics.norm_obs:
        moments: Any = statistics.obs_rms
        deviation, limit = np.sqrt(moments.var + statistics.epsilon), min(statistics.clip_obs, 1e30)
        standardiser = Standardiser(moments.mean.astype(np.float64), deviation.astype(np.float64), float(limit))
    lstm = as_lstm(policy.lstm_actor) if hasattr(policy, "lstm_actor") else None
    masked, greedy = isinstance(policy, MaskableActorCriticPolicy), not hasattr(policy, "get_distribution")
    return PolicyAgent(spec, inputs, network, masked, greedy, standardiser, lstm)


def load_trained(policy: Any, agent: PolicyAgent, statistics: VecNormalize | None, count: float) -> None:
    """Copy the weights of `agent` into a policy of the same architecture. Its statistics weigh `count` samples."""
    network = agent.network
    if hasattr(policy, "quantile_net"):
        network = _with_last(network, *(np.tile(last, policy.n_quantiles) for last in _last(network)))
    load_network(actor_of(policy), network)
    for name in ("q_net", "quantile_net"):
        if hasattr(policy, name):
            getattr(policy, f"{name}_target").load_state_dict(getattr(policy, name).state_dict())
    if agent.lstm:
        load_lstm(policy.lstm_actor, agent.lstm)
    if statistics and agent.standardiser:
        moments: Any = statistics.obs_rms
        moments.mean, moments.count = agent.standardiser.mean.copy(), count
        moments.var = np.maximum(agent.standardiser.deviation**2 - statistics.epsilon, 0)


def _last(network: Network) -> list[Any]:
    return [network.weights[-1], network.biases[-1]]


def _with_last(network: Network, weight: Any, bias: Any) -> Network:
    return replace(network, weights=[*network.weights[:-1], weight], biases=[*network.biases[:-1], bias])
