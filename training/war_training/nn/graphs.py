"""From any torch module to an ONNX graph, and its weights back into a module."""

import io
import logging
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from war_agents.networks.graph import Graph, GraphError, are_close, batches_of, parts_of
from war_env import WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_training.nn.frozen import frozen_copy, unwrapped, uses_autocast, usual_precision

_OPSET = 20
_EXAMPLE_ROWS = 3
_FOR_OTHER_INPUTS = "It must map inputs to logits. Give the spec and the inputs that it was built for."

# An export takes seconds, so each is kept for later modules of its structure, such as a run's next checkpoint.
_exported: dict[tuple[Any, ...], Any] = {}
_MOST_KEPT = 4


@contextmanager
def _usual_settings() -> Iterator[None]:
    """The tensors that a module makes as it runs must match its frozen copy's."""
    with usual_precision(), torch.device("cpu"):
        yield


@_usual_settings()
def as_graph(module: nn.Module, probes: Array, outputs: int | None = None) -> Graph:
    """The graph of `module` in eval mode. It has been checked against the module on these inputs."""
    frozen = _frozen(unwrapped(module))
    expected = _outputs_of(frozen, probes)
    wanted_shape = (len(probes), outputs or expected.shape[-1])
    if expected.shape != wanted_shape:
        fault = f"gives the shape {expected.shape} for inputs of shape {probes.shape}, and not {wanted_shape}"
        raise _refusal(frozen, fault, advice=_FOR_OTHER_INPUTS)

    key = _structure(frozen, probes)
    if key in _exported:
        # A kept export must match very closely, since a constant of the module's may have changed unseen.
        with suppress(WarError):
            graph = _checked_graph(_exported[key], frozen, probes, expected)
            if np.allclose(graph(probes), expected, rtol=1e-6, atol=1e-5):
                return graph

    model = _export(frozen, probes)
    graph = _checked_graph(model, frozen, probes, expected)
    _exported[key] = model
    for old_key in list(_exported)[:-_MOST_KEPT]:
        del _exported[old_key]
    return graph


@_usual_settings()
def load_graph(module: nn.Module, graph: Graph, probes: Array) -> None:
    """Copy the weights of `graph` into a module of the same architecture, and check it on these inputs."""
    module = unwrapped(module)
    with torch.no_grad():
        for name, tensor in _tensors(module).items():
            if name in graph.weights:  # A graph lacks those that its outputs don't need.
                tensor.copy_(torch.tensor(graph.weights[name]))
    if not are_close(_outputs_of(_frozen(module), probes), graph(probes)):
        raise WarError(
            f"With that agent's weights, {type(module).__name__} gives other outputs than the agent. Start from a run "
            "of the same network, and keep each of its tensors as a parameter or a buffer."
        )


def cannot_hold(what: str) -> WarError:
    """The error for a network that no agent file can hold."""
    return WarError(
        f"An agent file can't hold {what}. It holds a module that maps the game's inputs to logits with torch's own "
        "operations, reads the batch's size as x.shape[0], and doesn't branch on a tensor's values. Any other can "
        "play as an agent of your own, file.py:attribute."
    )


def _frozen(module: nn.Module) -> nn.Module:
    try:
        return frozen_copy(module)
    except Exception as error:
        raise _refusal(module, "can't be copied", error) from error


def _tensors(module: nn.Module) -> dict[str, torch.Tensor]:
    parameters = module.named_parameters(remove_duplicate=False)
    buffers = module.named_buffers(remove_duplicate=False)
    return dict([*parameters, *buffers])


def _structure(module: nn.Module, probes: Array) -> tuple[Any, ...]:
    """What an export depends on beside the weights, as far as that can be seen."""
    classes = []
    options = []
    for layer in module.modules():
        classes.append(type(layer))
        options.append({name: value for name, value in vars(layer).items() if isinstance(value, int | float | str)})
    shapes = {name: tensor.shape for name, tensor in _tensors(module).items()}
    return *classes, str(options), str(shapes), probes.shape[1]


def _outputs_of(module: nn.Module, inputs: Array) -> Array:
    try:
        with torch.no_grad():
            outputs = module(torch.tensor(inputs))
    except Exception as error:
        raise _refusal(module, f"fails on inputs of shape {inputs.shape}", error, _FOR_OTHER_INPUTS) from error
    if not isinstance(outputs, torch.Tensor) or not outputs.ndim:
        raise _refusal(module, f"returns a {type(outputs).__name__}, and not one batch of logits")
    return outputs.detach().float().numpy()


def _export(module: nn.Module, probes: Array) -> Any:
    """The model, with each weight under its own name, and without the exporter's notes, which name local files."""
    try:
        with progress.waiting(f"exporting {type(module).__name__} to ONNX"), _quiet():
            program = _traced(module, torch.tensor(probes[:_EXAMPLE_ROWS]))
            exported: Any = torch.onnx.export(program, opset_version=_OPSET, optimize=False, verbose=False)
    except Exception as error:
        raise _refusal(module, "can't be exported to ONNX", error) from error

    model = exported.model_proto
    for part in parts_of(model):
        for field in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    return model


def _traced(module: nn.Module, example: torch.Tensor) -> Any:
    """The module as a `torch.export` program, for any batch size.

    The lenient tracer handles more modules, and its errors are clearer. Only the strict one can follow `len(x)`.
    """
    shapes: Any = torch.export.ShapesCollection()  # It fits any signature, such as `forward(self, *inputs)`.
    shapes[example] = {0: torch.export.Dim.DYNAMIC}
    trace = partial(torch.export.export, module, (example,), dynamic_shapes=shapes)
    try:
        return trace(strict=False)
    except Exception:
        with suppress(Exception):
            return trace(strict=True)
        raise


def _checked_graph(model: Any, module: nn.Module, probes: Array, expected: Array) -> Graph:
    """`model` with the present weights of `module`. It is refused unless the two agree, in batches of several sizes."""
    from onnx.numpy_helper import from_array

    tensors = _tensors(module)
    for weight in model.graph.initializer:
        if weight.name in tensors:
            weight.CopyFrom(from_array(tensors[weight.name].detach().numpy(), weight.name))

    try:
        graph = Graph(model.SerializeToString(deterministic=True), probes.shape[1], expected.shape[1])
        graph.check(probes)
        batches = [probes[rows] for rows in batches_of(len(probes))]
        agrees_on_batches = (are_close(graph(batch), _outputs_of(module, batch)) for batch in batches)
        if not (are_close(graph(probes), expected) and all(agrees_on_batches)):
            raise GraphError("its graph gives other outputs, as when a module keeps a state from call to call")
    except GraphError as error:
        if uses_autocast(module, torch.tensor(probes)):
            fault = "turns on torch.autocast in its forward, and an agent file computes in float32"
            advice = "Give that autocast enabled=self.training, or put it around your calls of the module."
            raise _refusal(module, fault, advice=advice) from None
        raise _refusal(module, f"was exported, but {error}") from None
    return graph


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns, logs and prints about its own workings."""
    log = logging.getLogger("torch.onnx")
    callers_level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        log.setLevel(callers_level)


def _refusal(module: nn.Module, fault: str, error: BaseException | None = None, advice: str = "") -> WarError:
    """The error for a module with this `fault`. It names the layer where `error` arose, and its first cause."""
    errors = []
    while error:
        errors.append(error)
        error = error.__cause__

    layers = dict(module.named_modules())
    layer = _innermost_layer(layers, errors)
    if layer and layer in layers:
        fault += f", at its layer {layer}, a {type(layers[layer]).__name__}"
    if errors:
        first_line = str(errors[-1]).strip().partition("\n")[0]
        fault += f" ({type(errors[-1]).__name__}: {first_line:.200})"

    name = type(module).__name__
    if advice:
        return WarError(f"{name} {fault}. {advice}")
    return cannot_hold(f"{name}, which {fault}")


def _innermost_layer(layers: Mapping[str, nn.Module], errors: list[BaseException]) -> str:
    """The name of the last layer that these errors' tracebacks show running or being translated, if any."""
    names = {id(layer): name for name, layer in layers.items()}
    innermost = ""
    for error in errors:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            running = names.get(id(frame.f_locals.get("self")))
            # The exporter works on a `node`, which lists the names and classes of the layers around it.
            around_node = getattr(frame.f_locals.get("node"), "meta", {}).get("nn_module_stack")
            translated = list(around_node.values())[-1][0] if around_node else ""
            innermost = running or translated or innermost
    return innermost
