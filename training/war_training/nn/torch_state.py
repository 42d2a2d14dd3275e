"""Keeping torch's global settings in check."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from war_env import WarError
from war_env._util.rng import derived_seed, seed_globals, seeded_globals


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
