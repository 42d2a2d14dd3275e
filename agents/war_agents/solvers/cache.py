"""Tables on disk, so that each is computed once.

A file is a header of 4,096 bytes (JSON, padded with spaces), then the values as little-endian float32.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from war_env import Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.files import atomic_file, remove_leftovers

# Raise this with any change to the layout or to how a table is computed.
TABLE_FORMAT = 1
_HEADER_BYTES = 4096


def cache_folder() -> Path:
    """`WAR_CACHE_DIR`, or else the user's cache folder."""
    return Path(os.environ.get("WAR_CACHE_DIR") or user_cache_path("war-env", appauthor=False)).expanduser()


def table_path(kind: str, spec: Spec) -> Path:
    """Where a table of `spec` is kept."""
    game = spec.game if spec.players == 2 else f"{spec.game}-{spec.players}p"
    name = f"{kind}-{game}-{spec.cards}-{spec.ties}-{spec.objective}"
    if spec.prize_order != "shuffled":
        name += f"-{spec.prize_order}"
    if spec.hidden_bids:
        name += "-hidden"
    return cache_folder() / f"{name}.v{TABLE_FORMAT}.table"


def cached(path: Path, length: int, compute: Callable[[], Array]) -> Array:
    """The table at `path`, memory-mapped. If it is missing or damaged, one process computes it anew."""
    table = _read(path, length)
    if table is not None:
        return table

    with _lock(path):
        table = _read(path, length)  # Another process may have written it meanwhile.
        if table is not None:
            return table
        if os.path.lexists(path):
            progress.note(f"The cached table {path} is damaged, so it is being rebuilt.")
        remove_leftovers(path)  # They can take gigabytes, so they go before the long wait.
        table = compute().astype("<f4", copy=False)
        try:
            with atomic_file(path) as file:
                file.write(_header(path, table))
                file.write(table.data)
        except WarError as error:
            progress.note(f"{error} The result is kept in memory only; WAR_CACHE_DIR sets another cache folder.")
            return table
    return _mapped(path)


def keep_newest(kind: str, count: int) -> None:
    """Delete all but the `count` newest tables of a kind."""
    with suppress(OSError):
        oldest_first = sorted(cache_folder().glob(f"{kind}-*.table"), key=lambda path: path.stat().st_mtime)
        for path in oldest_first[:-count]:
            path.unlink()


def _header(path: Path, table: Array) -> bytes:
    fields = {"format": TABLE_FORMAT, "name": path.name, "length": len(table), "crc32": zlib.crc32(table.data)}
    return json.dumps(fields).encode().ljust(_HEADER_BYTES)


def _mapped(path: Path) -> Array:
    return np.memmap(path, "<f4", mode="r", offset=_HEADER_BYTES)


def _read(path: Path, length: int) -> Array | None:
    """The table at `path`; None if it is missing or damaged."""
    try:
        table = _mapped(path)
        with path.open("rb") as file:
            is_intact = len(table) == length and file.read(_HEADER_BYTES) == _header(path, table)
        return table if is_intact else None
    except (OSError, ValueError, OverflowError):
        return None


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        lock = FileLock(path.with_suffix(".lock"), fallback_to_soft=False)  # A marker file would outlive a kill.
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(lock.acquire(timeout=0))
        except Timeout:
            progress.note("Another process is computing this table. Waiting for it.")
            stack.enter_context(lock.acquire())
        except OSError:
            pass  # The folder is not writable, or has no locks. At worst, two processes compute the same table.
        yield
