"""Writing files so that nothing is lost: a reader sees the old one or the whole new one, never a part."""

import json
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os.path import exists, isfile
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from war_env._util.errors import WarError

PARTIAL_SUFFIX = ".partial"
_SNIFFED_BYTES = 65536
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds


class InUseError(WarError):
    """A file can't be replaced. Windows refuses that while another program has it open."""


def cannot_write(path: Path, error: OSError) -> WarError:
    """The error for a full disk or an unwritable folder."""
    return WarError(
        f"Cannot write {path}: {error.strerror or error}. Free some space or choose a writable folder, "
        "then try again. What was saved before is intact."
    )


def require_same_kind(path: Path, flag: str, kind: str, starts_like_one: Callable[[bytes], bool]) -> None:
    """Refuse an output that would replace anything but an empty file or an earlier file of its `kind`."""
    if not exists(path):
        return
    if not isfile(path):
        raise WarError(f"{path} is not a plain file. Give {flag} a file's name.")
    try:
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
    except OSError as error:
        raise cannot_write(path, error) from error
    if start and not starts_like_one(start):
        raise WarError(f"{path} is not {kind}, so it is left as it is. Give {flag} another name, or delete that file.")


def read_json(path: Path, newest_format: int) -> dict[str, Any]:
    """The object in one of our JSON files; empty if that is missing or damaged. A later `format` is refused."""
    try:
        stored = dict(json.loads(path.read_bytes()))
        version = float(stored["format"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return {}
    if version > newest_format:
        raise WarError(f"{path} has format {version:g}, from a later release. Upgrade war-env.")
    return stored


def remove_leftovers(path: Path) -> None:
    """Delete the parts of `path` that processes were writing when they were killed."""
    partial = re.compile(rf"\.{re.escape(path.name)}\.(?:(\d{{1,9}})-)?[0-9a-f]{{8}}{re.escape(PARTIAL_SUFFIX)}")
    with suppress(OSError):
        for name in os.listdir(path.parent):  # noqa: PTH208 - only names
            if match := partial.fullmatch(name):
                writer_pid = match[1]
                if writer_pid is None or not psutil.pid_exists(int(writer_pid)):
                    path.with_name(name).unlink()


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only if the block ends without an error."""
    remove_leftovers(path)
    partial = path.parent / f".{path.name}.{os.getpid()}-{secrets.token_hex(4)}{PARTIAL_SUFFIX}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    for pause in _PAUSES:
        try:
            partial.replace(path)
            return
        except PermissionError:
            if not exists(path):
                raise
            time.sleep(pause)
    raise InUseError(f"Cannot replace {path}: it is open in another program, or read-only. Close it, and try again.")


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`; text is written as UTF-8."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
