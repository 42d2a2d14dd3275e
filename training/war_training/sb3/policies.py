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
from war_env._util.arrays import Array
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
    _, actor = _extractor_and_actor(policy)
    first, *others = actor
    # One flat chain, since checkpoints name the layers by their places in it.
    if isinstance(first, nn.Sequential):
        return nn.Sequential(*first, *others)
    return nn.Sequential(first, *others)


def as_trained(policy: Any, spec: Spec, inputs: str, statistics: VecNormalize | None = None) -> PolicyAgent:
    """A frozen copy of `policy`, behind the `statistics` that it was trained with."""
    extractor, actor = _extractor_and_actor(policy)
    has_quantiles = hasattr(policy, "quantile_net")
    standardiser = _as_standardiser(statistics) if statistics and statistics.norm_obs else None
    lstm = as_lstm(policy.lstm_actor) if hasattr(policy, "lstm_actor") else None
    options: dict[str, Any] = {
        "masked": isinstance(policy, MaskableActorCriticPolicy),
        "greedy": not hasattr(policy, "get_distribution"),
        "standardiser": standardiser,
        "lstm": lstm,
    }

    if type(extractor) is FlattenExtractor:
        with suppress(NotPlainError):
            network = as_network(actor)
            if has_quantiles:
                network = _with_quantiles_averaged(network, spec.cards)
            return PolicyAgent(spec, inputs, network, **options)

    observations = INPUTS[inputs].encode(probes(spec))
    if standardiser:
        observations = standardiser(observations)

    if lstm:  # It runs in NumPy, between two graphs.
        extractor_graph = as_graph(extractor, observations)
        lstm_outputs = lstm.advanced(lstm.blank(len(observations)), extractor_graph(observations))[0, -1]
        actor_graph = as_graph(actor, lstm_outputs, spec.cards)
        return GraphAgent(spec, inputs, actor_graph, extractor=extractor_graph, **options)

    whole = nn.Sequential(extractor, actor)
    if has_quantiles:
        whole.append(_MeanOfQuantiles(spec.cards))
    return GraphAgent(spec, inputs, as_graph(whole, observations, spec.cards), **options)


def load_trained(policy: Any, agent: PolicyAgent, statistics: VecNormalize | None, count: float) -> None:
    """Copy the weights of `agent` into a policy of the same architecture. Its statistics weigh `count` samples."""
    network = agent.network
    if hasattr(policy, "quantile_net"):
        network = _with_quantiles_equal(network, policy.n_quantiles)
    load_network(actor_of(policy), network)
    for name in ("q_net", "quantile_net"):
        if hasattr(policy, name):
            getattr(policy, f"{name}_target").load_state_dict(getattr(policy, name).state_dict())

    if agent.lstm:
        load_lstm(policy.lstm_actor, agent.lstm)
    if statistics and agent.standardiser:
        moments: Any = statistics.obs_rms
        moments.count = count
        moments.mean = agent.standardiser.mean.copy()
        moments.var = np.maximum(agent.standardiser.deviation**2 - statistics.epsilon, 0)


def _extractor_and_actor(policy: Any) -> tuple[nn.Module, nn.Sequential]:
    """The layers from observations to features, and those from features to outputs. An LSTM would lie between."""
    if hasattr(policy, "mlp_extractor") and hasattr(policy.mlp_extractor, "policy_net"):
        return policy.pi_features_extractor, nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
    if hasattr(policy, "q_net"):
        return policy.q_net.features_extractor, policy.q_net.q_net
    if hasattr(policy, "quantile_net"):
        return policy.quantile_net.features_extractor, policy.quantile_net.quantile_net
    if hasattr(policy, "action_net") and not hasattr(policy, "mlp_extractor"):
        return policy.features_extractor, policy.action_net
    raise cannot_hold(f"the policy {type(policy).__name__}")


def _as_standardiser(statistics: VecNormalize) -> Standardiser:
    moments: Any = statistics.obs_rms
    deviation = np.sqrt(moments.var + statistics.epsilon)
    limit = min(statistics.clip_obs, 1e30)  # A file holds only finite numbers.
    return Standardiser(moments.mean.astype(np.float64), deviation.astype(np.float64), float(limit))


def _with_quantiles_averaged(network: Network, cards: int) -> Network:
    """A network of Q-values. Each is the mean of its quantiles, and the last layer is linear."""
    weight = network.weights[-1]
    mean_weight = weight.reshape(len(weight), -1, cards).mean(axis=1)
    mean_bias = network.biases[-1].reshape(-1, cards).mean(axis=0)
    return _with_last_layer(network, mean_weight, mean_bias)


def _with_quantiles_equal(network: Network, quantiles: int) -> Network:
    """A network of quantiles, each of which is the Q-value that `network` gives."""
    return _with_last_layer(network, np.tile(network.weights[-1], quantiles), np.tile(network.biases[-1], quantiles))


def _with_last_layer(network: Network, weight: Array, bias: Array) -> Network:
    return replace(network, weights=[*network.weights[:-1], weight], biases=[*network.biases[:-1], bias])
