"""Moving torch's state to and from plain arrays, and keeping its global settings in check."""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from war_agents.trained.network import Network
from war_env.arrays import Array
from war_env.chance import derived_seed
from war_env.errors import WarError


@contextmanager
def isolated(threads: int) -> Iterator[None]:
    """Train on `threads` threads, and give the caller's global generators and settings back afterwards."""
    before = torch.get_num_threads(), random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]), threadpool_limits(1, "blas"):
            torch.set_num_threads(threads)
            torch.set_flush_denormal(True)  # A sharp policy's tiny probabilities are otherwise very slow.
            yield
    except RuntimeError as error:
        if "DefaultCPUAllocator" not in str(error):  # torch has no class of error for this.
            raise
        raise WarError(
            "Training ran out of memory. Lower ppo.envs, nash_value.batch or network.layers, or raise ppo.minibatches."
        ) from error
    finally:
        torch.set_num_threads(before[0])
        torch.set_flush_denormal(False)
        random.setstate(before[1])
        np.random.set_state(before[2])  # noqa: NPY002


def reseed(seed: int, *path: int) -> int:
    """Seed the global generators, which Stable-Baselines3 draws from, for one part of a run."""
    own = derived_seed(seed, *path)
    torch.default_generator.manual_seed(own)
    np.random.seed(own % 2**32)  # noqa: NPY002
    return own


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """`arrays`, named under `prefix`."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays that `prefixed` named."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def module_arrays(module: torch.nn.Module) -> dict[str, Array]:
    """A copy of a module's weights."""
    return {name: tensor.numpy().copy() for name, tensor in module.state_dict().items()}


def load_module(module: torch.nn.Module, arrays: Mapping[str, Array]) -> None:
    """Put `module_arrays` back."""
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def optimizer_arrays(optimizer: torch.optim.Optimizer) -> dict[str, Array]:
    """A copy of an optimiser's running state."""
    states = optimizer.state_dict()["state"].items()
    return {f"{index}.{name}": tensor.numpy().copy() for index, state in states for name, tensor in state.items()}


def load_optimizer(optimizer: torch.optim.Optimizer, arrays: Mapping[str, Array]) -> None:
    """Put `optimizer_arrays` back."""
    states: dict[int, dict[str, torch.Tensor]] = {}
    for key, array in arrays.items():
        index, _, name = key.partition(".")
        states.setdefault(int(index), {})[name] = torch.tensor(array)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})


def as_network(modules: Iterable[torch.nn.Module], precision: type = np.float32) -> Network:
    """The NumPy form of linear layers with ReLUs between them, rounded to `precision`."""
    layers = [module for module in modules if isinstance(module, torch.nn.Linear)]

    def rounded(tensor: torch.Tensor) -> Array:
        return tensor.detach().numpy().astype(precision).astype(np.float32, order="C")

    return Network([rounded(layer.weight.T) for layer in layers], [rounded(layer.bias) for layer in layers])
