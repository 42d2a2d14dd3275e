"""From torch modules to agents that run without torch, and plain networks back into modules."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import fx, nn
from torch.nn import functional

from war_agents.networks.graph import GraphError
from war_agents.networks.graph_agent import GraphAgent, probes
from war_agents.networks.network import Lstm, Network, usual_activations
from war_agents.networks.policy import PolicyAgent
from war_agents.networks.policy_inputs import inputs as inputs_called
from war_env import WarError
from war_env._util.arrays import Array
from war_env.bidding.spec import Spec, checked_spec
from war_training.nn.frozen import unwrapped, usual_precision, without_parallelism
from war_training.nn.graphs import as_graph, cannot_hold

_ACTIVATIONS: dict[Any, str] = {
    **dict.fromkeys((nn.ReLU, functional.relu, functional.relu_, torch.relu, "relu", "relu_"), "relu"),
    **dict.fromkeys((nn.Tanh, functional.tanh, torch.tanh, "tanh"), "tanh"),
}
_NO_EFFECT = (nn.Identity, nn.Flatten, nn.Dropout, "float", "contiguous")
_LOG_SOFTMAX = (nn.LogSoftmax, functional.log_softmax, torch.log_softmax, "log_softmax")
_PROBES = 16


class NotPlainError(Exception):
    """A module is more than a chain of layers that NumPy runs."""


def as_agent(module: nn.Module, spec: Spec, inputs: str = "faces") -> PolicyAgent:
    """A frozen copy of a torch network, as an agent that runs without torch and that `war_agents.save` can write.

    It bids by the softmax of the legal outputs. A chain of `Linear` layers with ReLU or tanh runs in NumPy. Any other
    module is exported to ONNX, in eval mode, and checked on real positions.

    Args:
        module: From a batch of inputs to logits, one for each card. It is left as it was.
        spec: The rules that it plays.
        inputs: What it is given, as in `war_agents.inputs`.

    Example:
        ```python
        spec = war_env.Spec.of("blitz")
        network = torch.nn.Linear(war_agents.inputs("order").size(spec), spec.cards)
        agent = war_training.as_agent(network, spec, inputs="order")
        ```
    """
    if not isinstance(module, nn.Module):
        raise WarError(f"Give a torch.nn.Module from inputs to logits, not {module!r:.80}.")
    module = without_parallelism(module)
    name, wanted = type(module).__name__, (inputs_called(inputs).size(checked_spec(spec)), spec.cards)
    with suppress(NotPlainError):
        network = as_network(module)
        if (found := (len(network.weights[0]), len(network.biases[-1]))) != wanted:
            raise WarError(
                f"The module has {found[0]} inputs and {found[1]} outputs, but {spec} with the inputs {inputs!r} needs "
                f"{wanted[0]} and {wanted[1]}. Give the spec and the inputs that it was built for."
            )
        _check_against(module, network)
        return PolicyAgent(spec, inputs, network, name=name)
    graph = as_graph(module, inputs_called(inputs).encode(probes(spec)), spec.cards)
    try:
        return GraphAgent.from_logits(spec, inputs, graph, name)
    except GraphError as error:
        raise cannot_hold(f"{name}, since {error}") from None


def relu_network(*widths: int) -> nn.Sequential:
    """Linear layers of these widths, with a ReLU between each two. It starts by giving 0 for every input."""
    hidden = [part for ins, outs in pairwise(widths[:-1]) for part in (nn.Linear(ins, outs), nn.ReLU())]
    last = nn.Linear(widths[-2], widths[-1])
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(*hidden, last)


def copy_of_relu_network(module: nn.Module) -> Network:
    """`as_network` for what `relu_network` made. It traces nothing, so a learner can afford it at every step."""
    weights = [_as_array(each.t(), np.float32) for each in module.parameters()]
    return Network(weights[::2], weights[1::2], usual_activations(len(weights) // 2))


def as_network(module: nn.Module, precision: type = np.float32) -> Network:
    """The NumPy form of a chain of layers, rounded to `precision`."""
    weights, biases, activations = [], [], []
    for step in _steps(module):
        if isinstance(step, nn.Linear):
            weights.append(_as_array(step.weight.T, precision))
            biases.append(
                _as_array(torch.zeros(step.out_features, device="cpu") if step.bias is None else step.bias, precision)
            )
            activations.append("none")
        elif activations[-1:] == ["none"]:
            activations[-1] = step
        else:
            raise NotPlainError
    if not weights:
        raise NotPlainError
    return Network(weights, biases, tuple(activations))


def load_network(module: nn.Module, network: Network) -> None:
    """Copy the weights of `network` into a module of the same architecture."""
    layers = (step for step in _steps(unwrapped(module)) if isinstance(step, nn.Linear))
    with torch.no_grad():
        for layer, weight, bias in zip(layers, network.weights, network.biases, strict=True):
            layer.weight.copy_(torch.tensor(weight.T))
            if layer.bias is not None:
                layer.bias.copy_(torch.tensor(bias))


def as_lstm(module: nn.LSTM) -> Lstm:
    """The NumPy form of an LSTM."""
    if module.bidirectional or module.proj_size or not module.bias:
        raise cannot_hold("an LSTM that is bidirectional, has a projection or has no bias")
    layers: Any = module.all_weights
    weights = [_as_array(torch.cat([of_inputs, of_state], dim=1).T) for of_inputs, of_state, _, _ in layers]
    return Lstm(weights, [_as_array(one + other) for _, _, one, other in layers])


def load_lstm(module: nn.LSTM, lstm: Lstm) -> None:
    """Copy the weights of `lstm` into a module of the same size."""
    layers: Any = module.all_weights
    with torch.no_grad():
        for layer, weight, bias in zip(layers, lstm.weights, lstm.biases, strict=True):
            parts = weight[: -lstm.width].T, weight[-lstm.width :].T, bias, np.zeros_like(bias)
            for tensor, part in zip(layer, parts, strict=True):
                tensor.copy_(torch.tensor(part))


def _steps(module: nn.Module) -> Iterator[Any]:
    """What `module` does, in order: each a Linear layer or the name of an activation."""
    root = nn.Sequential(module)
    try:
        previous, *nodes = fx.Tracer().trace(root).nodes
    except Exception as error:
        raise NotPlainError from error
    for node in nodes:
        layer = root.get_submodule(node.target) if node.op == "call_module" else None
        kind = node.target if layer is None else type(layer)
        if node.all_input_nodes != [previous] or node.args[0] is not previous:
            raise NotPlainError
        if kind is nn.Linear:
            yield layer
        elif kind in _ACTIVATIONS:
            yield _ACTIVATIONS[kind]
        elif not (node.op == "output" or kind in _NO_EFFECT or (kind in _LOG_SOFTMAX and node is nodes[-2])):
            raise NotPlainError
        previous = node


def _check_against(module: nn.Module, network: Network) -> None:
    """Refuse a module that does more than its layers show, as hooks and some options make it."""
    inputs = np.random.default_rng(0).random((_PROBES, len(network.weights[0])), np.float32)
    modes = {each: each.training for each in module.modules()}
    try:
        with torch.no_grad(), usual_precision():
            logits = module.eval()(torch.from_numpy(inputs).to(next(module.parameters())))
    finally:
        for each, mode in modes.items():
            each.training = mode
    own = torch.from_numpy(network(inputs)).log_softmax(1)
    rounding = 1e-4 if logits.is_cpu and logits.element_size() >= 4 else 1e-2  # A GPU may multiply in TF32.
    if own.isfinite().all() and not torch.allclose(logits.cpu().float().log_softmax(1), own, rounding, rounding):
        raise NotPlainError


def _as_array(tensor: torch.Tensor, precision: type = np.float32) -> Array:
    return np.array(tensor.detach().cpu().float().numpy().astype(precision), np.float32, order="C")
