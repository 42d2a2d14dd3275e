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

# What torch.fx shows as a step: a layer's class, a function, or the name of a tensor's method.
_ACTIVATIONS: dict[Any, str] = {
    **dict.fromkeys((nn.ReLU, functional.relu, functional.relu_, torch.relu, "relu", "relu_"), "relu"),
    **dict.fromkeys((nn.Tanh, functional.tanh, torch.tanh, "tanh"), "tanh"),
}
_NO_EFFECT = (nn.Identity, nn.Flatten, nn.Dropout, "float", "contiguous")
_LOG_SOFTMAX = (nn.LogSoftmax, functional.log_softmax, torch.log_softmax, "log_softmax")
_PROBED_ROWS = 16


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
    name = type(module).__name__
    input_kind = inputs_called(inputs)
    input_size = input_kind.size(checked_spec(spec))

    with suppress(NotPlainError):
        network = as_network(module)
        takes = len(network.weights[0])
        gives = len(network.biases[-1])
        if (takes, gives) != (input_size, spec.cards):
            raise WarError(
                f"The module has {takes} inputs and {gives} outputs, but {spec} with the inputs {inputs!r} needs "
                f"{input_size} and {spec.cards}. Give the spec and the inputs that it was built for."
            )
        _require_same_mixes(module, network)
        return PolicyAgent(spec, inputs, network, name=name)

    graph = as_graph(module, input_kind.encode(probes(spec)), spec.cards)
    try:
        return GraphAgent.from_logits(spec, inputs, graph, name)
    except GraphError as error:
        raise cannot_hold(f"{name}, since {error}") from None


def relu_network(*widths: int) -> nn.Sequential:
    """Linear layers of these widths, with a ReLU between each two. It starts by giving 0 for every input."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths[:-1]):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    last = nn.Linear(widths[-2], widths[-1])
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(*layers, last)


def copy_of_relu_network(module: nn.Module) -> Network:
    """`as_network` for what `relu_network` made. It traces nothing, so a learner can afford it at every step."""
    parameters = [_as_array(parameter.t()) for parameter in module.parameters()]
    weights = parameters[::2]
    biases = parameters[1::2]
    return Network(weights, biases, usual_activations(len(weights)))


def as_network(module: nn.Module, precision: type = np.float32) -> Network:
    """The NumPy form of a chain of layers, rounded to `precision`."""
    weights: list[Array] = []
    biases: list[Array] = []
    activations: list[str] = []
    for step in _steps(module):
        if isinstance(step, nn.Linear):
            bias = torch.zeros(step.out_features, device="cpu") if step.bias is None else step.bias
            weights.append(_as_array(step.weight.T, precision))
            biases.append(_as_array(bias, precision))
            activations.append("none")
        elif activations and activations[-1] == "none":
            activations[-1] = step
        else:  # An activation comes first, or follows another.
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
    weights = []
    biases = []
    for input_weight, hidden_weight, input_bias, hidden_bias in layers:
        weights.append(_as_array(torch.cat([input_weight, hidden_weight], dim=1).T))
        biases.append(_as_array(input_bias + hidden_bias))
    return Lstm(weights, biases)


def load_lstm(module: nn.LSTM, lstm: Lstm) -> None:
    """Copy the weights of `lstm` into a module of the same size."""
    layers: Any = module.all_weights
    with torch.no_grad():
        for layer, weight, bias in zip(layers, lstm.weights, lstm.biases, strict=True):
            input_weight, hidden_weight, input_bias, hidden_bias = layer
            input_weight.copy_(torch.tensor(weight[: -lstm.width].T))
            hidden_weight.copy_(torch.tensor(weight[-lstm.width :].T))
            input_bias.copy_(torch.tensor(bias))
            hidden_bias.zero_()


def _steps(module: nn.Module) -> Iterator[Any]:
    """What `module` does, in order: each a Linear layer or the name of an activation."""
    root = nn.Sequential(module)  # so that a lone layer is one step
    try:
        previous, *nodes = fx.Tracer().trace(root).nodes
    except Exception as error:
        raise NotPlainError from error

    for node in nodes:
        if node.all_input_nodes != [previous] or node.args[0] is not previous:
            raise NotPlainError
        layer = root.get_submodule(node.target) if node.op == "call_module" else None
        kind = node.target if layer is None else type(layer)
        is_last_log_softmax = kind in _LOG_SOFTMAX and node is nodes[-2]  # It leaves the mixes as they are.
        if kind is nn.Linear:
            yield layer
        elif kind in _ACTIVATIONS:
            yield _ACTIVATIONS[kind]
        elif not (node.op == "output" or kind in _NO_EFFECT or is_last_log_softmax):
            raise NotPlainError
        previous = node


def _require_same_mixes(module: nn.Module, network: Network) -> None:
    """Raise NotPlainError if the module does more than its layers show, as hooks and some options make it."""
    inputs = np.random.default_rng(0).random((_PROBED_ROWS, len(network.weights[0])), np.float32)
    was_training = {layer: layer.training for layer in module.modules()}
    try:
        with torch.no_grad(), usual_precision():
            logits = module.eval()(torch.from_numpy(inputs).to(next(module.parameters())))
    finally:
        for layer, training in was_training.items():
            layer.training = training

    by_module = logits.cpu().float().log_softmax(1)
    by_network = torch.from_numpy(network(inputs)).log_softmax(1)
    has_full_precision = logits.is_cpu and logits.element_size() >= 4  # A GPU may multiply in TF32.
    rounding = 1e-4 if has_full_precision else 1e-2
    if by_network.isfinite().all() and not torch.allclose(by_module, by_network, rtol=rounding, atol=rounding):
        raise NotPlainError


def _as_array(tensor: torch.Tensor, precision: type = np.float32) -> Array:
    """A float32 copy, rounded to `precision`."""
    rounded: Array = tensor.detach().cpu().float().numpy().astype(precision)
    return np.array(rounded, np.float32, order="C")
