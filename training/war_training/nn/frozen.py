"""A user's torch module as an agent file runs it: unwrapped, on the CPU, in float32, whatever the caller's settings."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

_PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)


@contextmanager
def usual_precision() -> Iterator[None]:
    """Set the caller's autocast and default dtype aside, until the block ends."""
    callers_dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    finally:
        torch.set_default_dtype(callers_dtype)


def without_parallelism(module: nn.Module) -> nn.Module:
    """The module inside `DataParallel` or `DistributedDataParallel`, or else `module` itself."""
    for wrapper in _PARALLEL:
        if isinstance(module, wrapper) and type(module).forward is wrapper.forward:  # A subclass's may do more.
            return module.get_submodule("module")
    return module


def unwrapped(module: nn.Module) -> nn.Module:
    """The module inside any wrappers from `torch.compile` and for parallelism, in any order."""
    inner = without_parallelism(getattr(module, "_orig_mod", module))
    return module if inner is module else unwrapped(inner)


def frozen_copy(module: nn.Module) -> nn.Module:
    """A copy in eval mode, on the CPU, in which float32 takes the place of the precision of the module's weights."""
    replaced = {weight.dtype for weight in module.parameters() if weight.is_floating_point()} - {torch.float32}

    # `deepcopy` refuses a tensor with a gradient that a forward pass left in an attribute, and `cpu` would miss it.
    copied: dict[int, Any] = {}
    for layer in module.modules():
        for value in vars(layer).values():
            if isinstance(value, torch.Tensor):
                dtype = torch.float32 if value.dtype in replaced else value.dtype
                copied[id(value)] = value.detach().to("cpu", dtype, copy=True)
    frozen = copy.deepcopy(module, copied).cpu().float().eval()

    for layer in frozen.modules():
        if isinstance(layer, nn.DataParallel):
            layer.device_ids = []  # It would send the batch to the GPUs.
    if replaced:
        _keep_in_float32(frozen, replaced)
    return frozen


def _keep_in_float32(module: nn.Module, dtypes: set[torch.dtype]) -> None:
    """Have the module's own casts to these dtypes, such as `x.double()`, give float32."""
    forward = module.forward

    @wraps(forward)
    def forward_in_float32(*args: Any, **kwargs: Any) -> Any:
        with _InFloat32(dtypes):
            return forward(*args, **kwargs)

    module.forward = forward_in_float32


class _InFloat32(TorchFunctionMode):
    """Turns each result that has one of these dtypes into float32."""

    def __init__(self, dtypes: set[torch.dtype]) -> None:
        super().__init__()
        self._dtypes = dtypes

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        return result.float() if isinstance(result, torch.Tensor) and result.dtype in self._dtypes else result


def uses_autocast(module: nn.Module, inputs: torch.Tensor) -> bool:
    """Whether the module computes anything under the CPU's autocast, given these inputs."""
    with torch.no_grad(), _AutocastWatch() as watch:
        module(inputs)
    return bool(watch.was_on)


class _AutocastWatch(TorchFunctionMode):
    was_on = False

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.was_on |= torch.is_autocast_enabled("cpu")
        return function(*args, **(kwargs or {}))
