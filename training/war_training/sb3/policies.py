"""From Stable-Baselines3's policies to agents that run without torch, and back."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from war_agents.networks.graph_agent import GraphAgent, probes
from war_agents.networks.network import Network, Standardiser
from war_agents.networks.policy import PolicyAgent
from war_agents.networks.policy_inputs import INPUTS
from war_env import Spec
from war_training.nn.exporting import NotPlainError, as_lstm, as_network, load_lstm, load_network
from war_training.nn.graphs import as_graph, cannot_hold


class _MeanOfQuantiles(nn.Module):
    def __init__(self, cards: int) -> None:
        super().__init__()
        self.cards = cards

    def forward(self, quantiles: torch.Tensor) -> torch.Tensor:
        return torch.unflatten(quantiles, 1, (-1, self.cards)).mean(dim=1)


def actor_of(policy: Any) -> nn.Sequential:
    """The layers of a policy that turn its features into logits, Q-values or quantiles."""
    first, *others = _extractor_and_actor(policy)[1]
    # One flat chain, since checkpoints name the layers by their places in it.
    return nn.Sequential(*(first if isinstance(first, nn.Sequential) else [first]), *others)


def as_trained(policy: Any, spec: Spec, inputs: str, statistics: VecNormalize | None = None) -> PolicyAgent:
    """A frozen copy of `policy`, behind the `statistics` that it was trained with."""
    standardiser, (extractor, actor) = None, _extractor_and_actor(policy)
    if statistics and statistics.norm_obs:
        moments: Any = statistics.obs_rms
        deviation, limit = np.sqrt(moments.var + statistics.epsilon), min(statistics.clip_obs, 1e30)
        standardiser = Standardiser(moments.mean.astype(np.float64), deviation.astype(np.float64), float(limit))
    lstm = as_lstm(policy.lstm_actor) if hasattr(policy, "lstm_actor") else None
    options = isinstance(policy, MaskableActorCriticPolicy), not hasattr(policy, "get_distribution"), standardiser, lstm
    has_quantiles = hasattr(policy, "quantile_net")
    if type(extractor) is FlattenExtractor:
        with suppress(NotPlainError):
            network = as_network(actor)
            if has_quantiles:  # A Q-value is the mean of its quantiles, and the last layer is linear.
                means = (last.reshape(*last.shape[:-1], -1, spec.cards).mean(axis=-2) for last in _last(network))
                network = _with_last(network, *means)
            return PolicyAgent(spec, inputs, network, *options)
    seen = INPUTS[inputs].encode(probes(spec))
    seen = standardiser(seen) if standardiser else seen
    if not lstm:
        whole = nn.Sequential(extractor, actor, *[_MeanOfQuantiles(spec.cards)] * has_quantiles)
        return GraphAgent(spec, inputs, as_graph(whole, seen, spec.cards), *options)
    features = as_graph(extractor, seen)
    remembered = lstm.advanced(lstm.blank(len(seen)), features(seen))[0, -1]
    return GraphAgent(spec, inputs, as_graph(actor, remembered, spec.cards), *options, features)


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


def _extractor_and_actor(policy: Any) -> tuple[nn.Module, nn.Sequential]:
    if hasattr(policy, "mlp_extractor") and hasattr(policy.mlp_extractor, "policy_net"):
        return policy.pi_features_extractor, nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
    if hasattr(policy, "q_net"):
        return policy.q_net.features_extractor, policy.q_net.q_net
    if hasattr(policy, "quantile_net"):
        return policy.quantile_net.features_extractor, policy.quantile_net.quantile_net
    if hasattr(policy, "action_net") and not hasattr(policy, "mlp_extractor"):
        return policy.features_extractor, policy.action_net
    raise cannot_hold(f"the policy {type(policy).__name__}")


def _last(network: Network) -> list[Any]:
    return [network.weights[-1], network.biases[-1]]


def _with_last(network: Network, weight: Any, bias: Any) -> Network:
    return replace(network, weights=[*network.weights[:-1], weight], biases=[*network.biases[:-1], bias])
