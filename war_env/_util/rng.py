"""Random numbers as a pure function of the seed, the game's row, its episode and what they are for.

No generator carries state, so threads, batch sizes and interruptions can't change a game.
The mixing function is SplitMix64's (Steele, Lea and Flood, 2014).
"""

import os
import random
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any
from weakref import WeakSet

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable
from war_env._util.errors import WarError, whole_number
from war_env._util.limits import MAX_SEED

Seed = int | Sequence[int] | None


@jitable
def branch(key: Any, index: Any) -> Any:
    """The `index`th 64-bit number of the stream `key`. Each can be the key of a further stream."""
    x = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@jitable
def uniform(key: Any, index: int) -> float:
    """The `index`th number of the stream `key`, in [0, 1)."""
    return float(branch(key, index) >> np.uint64(11)) * 2.0**-53


@jitable
def shuffle(items: Array, count: int, key: Any) -> None:
    """Shuffle the first `count` of `items` in place (Fisher-Yates)."""
    for last in range(1, count):
        other = ((branch(key, last) >> np.uint64(16)) * np.uint64(last + 1)) >> np.uint64(48)
        items[last], items[other] = items[other], items[last]


def checked_seed(seed: int | None) -> int:
    """`seed` if it is valid, or a fresh one from the operating system for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def derived_seed(seed: int, *path: int) -> int:
    """An independent seed for the part of a job that `path` numbers."""
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1, np.uint64)[0])


def row_keys(seed: Seed, rows: int) -> Array:
    """A key for each row. With a list of seeds, each row plays as a single game with its seed would."""
    if isinstance(seed, list | tuple):
        if len(seed) != rows:
            raise WarError(f"Got {len(seed)} seeds for {rows} games. Give one seed, or one for each game.")
        return np.concatenate([row_keys(row_seed, 1) for row_seed in seed])
    stream = branch(np.array([checked_seed(seed)], np.uint64), np.zeros(1, np.uint64))  # type: ignore[arg-type]
    return np.asarray(branch(stream, np.arange(rows, dtype=np.uint64)))


def seed_globals(seed: int) -> None:
    """Seed the global generators that users' code draws from: those of `random`, NumPy and, if it is loaded, torch."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed the global generators for the length of a job, and give the caller's states back afterwards."""
    torch = sys.modules.get("torch")
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    torch_state = torch.get_rng_state() if torch else None

    seed_globals(seed)
    hook = _SeedsTorch(seed)
    sys.meta_path.insert(0, hook)
    try:
        yield
    finally:
        sys.meta_path.remove(hook)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        if torch:
            torch.set_rng_state(torch_state)


class _SeedsTorch:
    """Seeds torch as soon as it is imported: a user's file may build a network on its next line."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        module_spec = PathFinder.find_spec(name) if name == "torch" else None
        if module_spec is None:
            return None
        loader: Any = module_spec.loader
        run_module = loader.exec_module

        def run_and_seed(torch: Any) -> None:
            run_module(torch)
            torch.default_generator.manual_seed(self._seed)

        loader.exec_module = run_and_seed
        return module_spec


# The batches and envs that must not repeat each other's games. A forked process has a copy of each, random state
# included, so it calls their `_reseed_copy`.
unseeded: WeakSet[Any] = WeakSet()


def _after_fork() -> None:
    for games in list(unseeded):
        games._reseed_copy()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
