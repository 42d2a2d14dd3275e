"""Moving torch's state to and from plain arrays, and keeping its global settings in check."""

import json
import re
from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from war_env import WarError
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed, seed_globals, seeded_globals

_TREE = "tree.json"  # the array that describes a state, and holds its parts that are no tensors
_CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (Counter, OrderedDict, dict, list, tuple, set)}


@contextmanager
def isolated(threads: int, device: str = "cpu") -> Iterator[None]:
    """Train on `threads` threads and `device`, and give the caller's generators and settings back afterwards."""
    require_device(device)
    before, kind = torch.get_num_threads(), torch.device(device).type
    others = range(torch.get_device_module(kind).device_count())
    try:
        with (
            seeded_globals(0),
            torch.random.fork_rng(others, enabled=kind != "cpu", device_type=kind),
            threadpool_limits(1, "blas"),
        ):
            torch.set_num_threads(threads)
            torch.set_flush_denormal(True)  # A sharp policy's tiny probabilities are otherwise very slow.
            yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise WarError(
            "Training ran out of memory. Lower ppo.envs, or whichever key sets the learner's batch, or network.layers."
        ) from error
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)


def require_device(name: str) -> None:
    """Refuse a device unless a tensor can go there and come back."""
    try:
        torch.ones(1, device=name).cpu()
    except Exception as error:  # Its class depends on the kind of device and on torch's build.
        reason = re.split(r"\n|\. ", str(error))[0].rstrip(".")
        reason = "torch knows no such kind of device" if reason.startswith("Expected one of") else reason
        raise WarError(
            f"The device {name} is not available to torch {torch.__version__} here: {reason:.100}. Train with --set "
            "device=cpu, or name a device that this machine and this build of torch have, such as cuda or mps."
        ) from None


def is_out_of_memory(error: Exception) -> bool:
    """Whether memory ran out. torch has no class of error for that on the CPU."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)


def reseed(seed: int, *path: int, device: str = "cpu") -> None:
    """Seed the global generators for one part of a run on `device`."""
    seed_globals(derived_seed(seed, *path))
    if device != "cpu":
        torch.manual_seed(derived_seed(seed, *path))


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, without that."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def is_storable(array: Any) -> bool:
    """Whether a checkpoint can hold `array` exactly."""
    return isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf" and array.itemsize <= 8


def state_arrays(name: str, part: Any) -> dict[str, Array]:
    """A copy of the state of a module, an optimiser, a scheduler, a tensor or an array."""
    if not (isinstance(part, torch.Tensor | np.ndarray) or hasattr(part, "state_dict")):
        raise WarError(
            f"pack takes modules, optimisers, schedulers, tensors and arrays, and {name} is a {type(part).__name__}. "
            "Keep a number in an array, or work it out from self.steps."
        )
    arrays: dict[str, Array] = {}

    def described(value: Any, path: str) -> Any:
        """A plain value as it is, and anything else as its kind and its content."""
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if kind := next((kind for kind, base in _CONTAINERS.items() if isinstance(value, base)), None):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return [kind, [[described(key, path), described(item, f"{path}.{key}")] for key, item in items]]
        array, kind = _as_array(value), str(value.dtype) if torch.is_tensor(value) else type(value).__name__
        if not is_storable(array) or np.ma.is_masked(array):
            raise WarError(
                f"pack can't store {name}{path}, of type {getattr(value, 'dtype', kind)}. Keep it as a dense tensor or "
                "an array, of real numbers with at most 64 bits."
            )
        key = path.removeprefix(".state.").removeprefix(".")
        while key in arrays or key == _TREE:
            key += "'"
        arrays[key] = np.array(array, array.dtype.newbyteorder("="))
        return [kind, key]

    tree = described(part.state_dict() if hasattr(part, "state_dict") else {"value": part}, "")
    return arrays | {_TREE: np.frombuffer(json.dumps(tree).encode(), np.uint8)}


def restore_state(name: str, part: Any, arrays: Mapping[str, Array]) -> None:
    """Put what `state_arrays` made back."""
    state = _rebuilt(json.loads(arrays[_TREE].tobytes()), arrays) if _TREE in arrays else _first_format(part, arrays)
    if not hasattr(part, "state_dict") and (shape := tuple(state["value"].shape)) != part.shape:
        raise WarError(f"{name} was packed with the shape {shape}, not {tuple(part.shape)}. Give it a fixed size.")
    if isinstance(part, np.ndarray):
        part[...] = state["value"]
    elif isinstance(part, torch.Tensor):
        part.detach().copy_(state["value"])
    else:
        part.load_state_dict(state)


def _as_array(value: Any) -> Any:
    if not torch.is_tensor(value) or value.layout != torch.strided or value.is_quantized:
        return value
    has_no_numpy_type = value.is_floating_point() and value.itemsize < 4 and value.dtype != torch.float16
    return (value.float() if has_no_numpy_type else value).numpy(force=True)


def _rebuilt(tree: Any, arrays: Mapping[str, Array]) -> Any:
    if not isinstance(tree, list):
        return tree
    kind, content = tree
    if kind in _CONTAINERS:
        items = {_rebuilt(key, arrays): _rebuilt(item, arrays) for key, item in content}
        return _CONTAINERS[kind](items if issubclass(_CONTAINERS[kind], dict) else items.values())
    if kind.startswith("torch."):
        return torch.tensor(arrays[content], dtype=getattr(torch, kind.removeprefix("torch.")))
    return arrays[content].copy() if kind == "ndarray" else arrays[content][()]


def _first_format(part: Any, arrays: Mapping[str, Array]) -> dict[str, Any]:
    """A state from a checkpoint of format 1: tensors by name, and the rest as JSON, with whole-number keys as text."""
    state: dict[str, Any] = {key: torch.tensor(array) for key, array in arrays.items() if key != "json"}
    text = arrays["json"].tobytes() if "json" in arrays else "{}"
    as_key = int if isinstance(part, torch.optim.lr_scheduler.LRScheduler | torch.optim.Optimizer) else str
    rest = json.loads(text, object_pairs_hook=lambda pairs: {as_key(k) if k.isdecimal() else k: v for k, v in pairs})
    if not isinstance(part, torch.optim.Optimizer):
        return state | dict(rest)
    for key, tensor in state.items():
        index, _, name = key.partition(".")
        rest.setdefault("state", {}).setdefault(int(index), {})[name] = tensor
    return part.state_dict() | dict(rest)
