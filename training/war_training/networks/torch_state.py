"""Moving torch's state to and from plain arrays, and keeping its global settings in check."""

import json
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from war_env.arrays import Array
from war_env.chance import derived_seed
from war_env.errors import WarError

_PLAIN = "json"  # the array that holds the parts of a state that are no tensors


@contextmanager
def isolated(threads: int) -> Iterator[None]:
    """Train on `threads` threads, and give the caller's global generators and settings back afterwards."""
    before = torch.get_num_threads(), random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]), threadpool_limits(1, "blas"):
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
        torch.set_num_threads(before[0])
        torch.set_flush_denormal(False)
        random.setstate(before[1])
        np.random.set_state(before[2])  # noqa: NPY002


def is_out_of_memory(error: Exception) -> bool:
    """Whether memory ran out. torch has no class of error for that on the CPU."""
    return isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error)


def reseed(seed: int, *path: int) -> int:
    """Seed the global generators for one part of a run."""
    own = derived_seed(seed, *path)
    torch.default_generator.manual_seed(own)
    random.seed(own)
    np.random.seed(own % 2**32)  # noqa: NPY002
    return own


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, without that."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def packed(name: str, part: Any) -> dict[str, Array]:
    """A copy of the state of a module, an optimiser, a scheduler, a tensor or an array."""
    if isinstance(part, torch.Tensor | np.ndarray):
        return {"value": _copied(part)}
    if isinstance(part, torch.nn.Module):
        return {key: _copied(tensor) for key, tensor in part.state_dict().items()}
    if not hasattr(part, "state_dict"):
        raise WarError(
            f"pack takes modules, optimisers, schedulers, tensors and arrays, and {name} is a {type(part).__name__}. "
            "Keep a number in an array, or work it out from self.steps."
        )
    rest, arrays = part.state_dict(), {}
    if isinstance(part, torch.optim.Optimizer):
        states = rest["state"].items()
        arrays = {f"{i}.{key}": _copied(v) for i, state in states for key, v in state.items() if torch.is_tensor(v)}
        rest = rest | {"state": {i: {k: v for k, v in s.items() if not torch.is_tensor(v)} for i, s in states}}
    return arrays | {_PLAIN: np.frombuffer(json.dumps(rest, default=float).encode(), np.uint8)}


def unpack_into(part: Any, arrays: Mapping[str, Array]) -> None:
    """Put what `packed` made back."""
    tensors = {key: torch.tensor(array) for key, array in arrays.items() if key != _PLAIN}
    rest = json.loads(arrays[_PLAIN].tobytes()) if _PLAIN in arrays else {}
    if isinstance(part, np.ndarray):
        part[...] = arrays["value"]
    elif isinstance(part, torch.Tensor):
        part.detach().copy_(tensors["value"])
    elif isinstance(part, torch.optim.Optimizer):
        states = {int(index): state for index, state in rest.pop("state", {}).items()}
        for key, tensor in tensors.items():
            index, _, name = key.partition(".")
            states.setdefault(int(index), {})[name] = tensor
        part.load_state_dict(part.state_dict() | rest | {"state": states})
    else:
        part.load_state_dict(tensors if isinstance(part, torch.nn.Module) else rest)


def _copied(values: torch.Tensor | Array) -> Array:
    return np.array(values.detach().cpu().numpy() if isinstance(values, torch.Tensor) else values)
