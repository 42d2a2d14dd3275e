"""Safetensors files with a versioned JSON header and a checksum: agent files and checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from war_env import WarError
from war_env._util.arrays import Array
from war_env._util.files import write_atomically

_KEY = "war_env"


class DamagedError(ValueError):
    """A file that is not what was written. The message says how."""


class Contents(NamedTuple):
    """What a file holds."""

    header: dict[str, Any]
    tensors: dict[str, Array]
    checksum: str


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def write(path: Path, header: Mapping[str, Any], tensors: Mapping[str, Array]) -> None:
    """Write the file atomically. `header` has its `format` version."""
    tensors = {name: np.asarray(tensor, tensor.dtype.newbyteorder("="), "C") for name, tensor in tensors.items()}
    text = json.dumps({**header, "sha256": _checksum(header, tensors)})
    write_atomically(path, save(tensors, {_KEY: text}))


def names_in(path: Path) -> list[str]:
    """The names of the file's tensors. A file that can't be read has none."""
    with suppress(OSError, SafetensorError), safe_open(path, "np") as file:
        return list(file.keys())
    return []


def read(path: Path, newest_format: int) -> Contents:
    """Read and verify the file. Nothing in it is ever run."""
    try:
        with safe_open(path, "np") as file:
            text = (file.metadata() or {}).get(_KEY)
            tensors = {name: file.get_tensor(name) for name in file.keys()} if text else {}  # noqa: SIM118
    except OSError as error:
        raise WarError(f"Cannot read {path}: {error}.") from None
    except (SafetensorError, TypeError):
        raise DamagedError("it is cut short, or not a safetensors file") from None

    try:
        header = json.loads(text or "")
        checksum = header.pop("sha256")
        is_too_new = header["format"] > newest_format
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedError("it has no war-env header") from None

    if is_too_new:
        raise WarError(
            f"{path} has format {header['format']}; this release reads up to {newest_format}. Upgrade war-env."
        )
    if checksum != _checksum(header, tensors):
        raise DamagedError("its checksum doesn't match")
    return Contents(header, tensors, checksum)
