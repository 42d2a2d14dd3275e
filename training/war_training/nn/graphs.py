"""From any torch module to an ONNX graph, and its weights back into a module."""

import io
import logging
import traceback
import warnings
from collections.abc import Iterator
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
from war_training.nn.frozen import frozen_copy, unwrapped, usual_precision

_OPSET, _EXAMPLE_ROWS, _MOST_KEPT = 20, 3, 4
_KEPT_ROUNDING = 1e-6, 1e-5  # relative and absolute
_FOR_OTHER_INPUTS = "It must map inputs to logits. Give the spec and the inputs that it was built for."
# An export takes seconds, so each is kept for later modules of its structure, such as a run's next checkpoint.
_exported: dict[tuple[Any, ...], Any] = {}


@contextmanager
def _usual_settings() -> Iterator[None]:
    """The tensors that a module makes as it runs must match its frozen copy's."""
    with usual_precision(), torch.device("cpu"):
        yield


@_usual_settings()
def as_graph(module: nn.Module, probes: Array, outputs: int | None = None) -> Graph:
    """The graph of `module` in eval mode. It has been checked against the module on these inputs."""
    own = _frozen(unwrapped(module))
    expected = _outputs_of(own, probes)
    if expected.shape != (wanted := (len(probes), outputs or expected.shape[-1])):
        fault = f"gives the shape {expected.shape} for inputs of shape {probes.shape}, and not {wanted}"
        raise _refusal(own, fault, advice=_FOR_OTHER_INPUTS)
    key = _structure(own, probes)
    with suppress(KeyError, WarError):
        graph = _checked(_exported[key], own, probes, expected)
        if np.allclose(graph(probes), expected, *_KEPT_ROUNDING):  # A constant of the module's may have changed.
            return graph
    graph = _checked(model := _export(own, probes), own, probes, expected)
    _exported[key] = model
    for old in list(_exported)[:-_MOST_KEPT]:
        del _exported[old]
    return graph


@_usual_settings()
def load_graph(module: nn.Module, graph: Graph, probes: Array) -> None:
    """Copy the weights of `graph` into a module of the same architecture, and check it on these inputs."""
    with torch.no_grad():
        for name, tensor in _tensors(module := unwrapped(module)).items():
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
    return dict((*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)))


def _structure(module: nn.Module, probes: Array) -> tuple[Any, ...]:
    """What an export depends on beside the weights, as far as that can be seen."""
    options = [{k: v for k, v in vars(each).items() if isinstance(v, int | float | str)} for each in module.modules()]
    shapes = {name: each.shape for name, each in _tensors(module).items()}
    return *map(type, module.modules()), str(options), str(shapes), probes.shape[1]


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
    for part in parts_of(model := exported.model_proto):
        for field in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    return model


def _traced(module: nn.Module, example: torch.Tensor) -> Any:
    """Running the module's code follows more modules, and has the clearer errors. Reading it can follow `len(x)`."""
    shapes = torch.export.ShapesCollection()  # It fits any signature, such as `forward(self, *inputs)`.
    shapes[example] = {0: torch.export.Dim.DYNAMIC}
    trace = partial(torch.export.export, module, (example,), dynamic_shapes=shapes)
    try:
        return trace(strict=False)
    except Exception:
        with suppress(Exception):
            return trace(strict=True)
        raise


def _checked(model: Any, module: nn.Module, probes: Array, expected: Array) -> Graph:
    """`model`, with the present weights of `module`."""
    from onnx.numpy_helper import from_array

    tensors = _tensors(module)
    for each in model.graph.initializer:
        if each.name in tensors:
            each.CopyFrom(from_array(tensors[each.name].detach().numpy(), each.name))
    try:
        graph = Graph(model.SerializeToString(deterministic=True), probes.shape[1], expected.shape[1])
        graph.check(probes)
        others = (are_close(graph(probes[rows]), _outputs_of(module, probes[rows])) for rows in batches_of(len(probes)))
        if not (are_close(graph(probes), expected) and all(others)):
            raise GraphError("its graph gives other outputs, as when a module keeps a state from call to call")
    except GraphError as error:
        raise _refusal(module, f"was exported, but {error}") from None
    return graph


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns, logs and prints about its own workings."""
    before = (log := logging.getLogger("torch.onnx")).level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        log.setLevel(before)


def _refusal(module: nn.Module, fault: str, error: BaseException | None = None, advice: str = "") -> WarError:
    """Names the innermost layer that was running, or being translated, when `error` arose."""
    names, layer, cause = {id(each): name for name, each in module.named_modules()}, "", ""
    while error:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            stack = getattr(frame.f_locals.get("node"), "meta", {}).get("nn_module_stack") or {"": ("",)}
            layer = names.get(id(frame.f_locals.get("self"))) or [*stack.values()][-1][0] or layer
        cause, error = f" ({type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.200})", error.__cause__
    kinds = {name: type(each).__name__ for name, each in module.named_modules()}
    where = f", at its layer {layer}, a {kinds[layer]}" if layer and layer in kinds else ""
    if advice:
        return WarError(f"{kinds['']} {fault}{where}{cause}. {advice}")
    return cannot_hold(f"{kinds['']}, which {fault}{where}{cause}")
