"""Writing files so that a reader sees the old one or the whole new one, never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from war_env.errors import WarError

PARTIAL_SUFFIX = ".partial"


def cannot_write(path: Path, error: OSError) -> WarError:
    """The error for a full disk or an unwritable folder."""
    return WarError(
        f"Cannot write {path}: {error.strerror or error}. Free some space or choose a writable folder, "
        "then try again. What was saved before is intact."
    )


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only if the block ends without an error."""
    partial = path.parent / f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`; text is written as UTF-8."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
