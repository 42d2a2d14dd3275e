"""The SQLite file of saves and results: where it lies, and what happens when it is damaged."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from platformdirs import user_data_path

from war_app.play import schema
from war_env import WarError

T = TypeVar("T")

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WAIT_SECONDS = 10


class StorageError(WarError):
    """The database can't be used just now, through no fault of a move."""


class _DamagedError(Exception):
    pass


def database_path() -> Path:
    """`war.sqlite3` in `WAR_DATA_DIR`, or else in the user's data folder."""
    folder = os.environ.get("WAR_DATA_DIR") or user_data_path("war-env", appauthor=False)
    return Path(folder).expanduser() / "war.sqlite3"


class Database:
    """Runs each job in a transaction of its own, so any number of processes can share the file."""

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        self.path = path
        self._notify = notify
        self._lock = threading.Lock()  # Or two threads that meet damage would each set a file aside.
        self.run(_check_pages)

    def run(self, job: Callable[[sqlite3.Connection], T]) -> T:
        """Do all of `job` or none of it. A damaged file is set aside, and the job runs on a new one."""
        try:
            with self._lock:
                try:
                    return self._transact(job)
                except _DamagedError as damage:
                    self._set_aside(str(damage))
                    return self._transact(job)
        except (OSError, sqlite3.Error, _DamagedError) as error:
            raise StorageError(
                f"Cannot use the saved games in {self.path}: {getattr(error, 'strerror', None) or error}. "
                "Free some space, close any program that holds the file, or set WAR_DATA_DIR to a writable "
                "folder. What was saved before is intact."
            ) from error

    def _transact(self, job: Callable[[sqlite3.Connection], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                connection.text_factory = lambda stored: stored.decode(errors="replace")
                connection.execute("BEGIN IMMEDIATE")
                self._require_schema(connection)
                result = job(connection)
                connection.execute("COMMIT")
                return result
        except UnicodeDecodeError as error:  # SQLite's complaint quotes the damaged text.
            raise _DamagedError("its schema is garbled") from error
        except sqlite3.DatabaseError as error:
            if self._is_damage(error):
                raise _DamagedError(error) from error
            raise

    def _is_damage(self, error: sqlite3.DatabaseError) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The higher bits only refine it.
        if code == sqlite3.SQLITE_READONLY:  # SQLite won't write a file whose byte 18, a version, is above 2.
            return self.path.read_bytes()[18:19] > b"\2"
        return code in _DAMAGE or "unsupported file format" in str(error)

    def _require_schema(self, connection: sqlite3.Connection) -> None:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > schema.VERSION:
            raise StorageError(
                f"{self.path} has schema version {version}, and this release reads up to {schema.VERSION}. "
                "Upgrade war-env, or set WAR_DATA_DIR to another folder. The file is unchanged."
            )
        has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchone() is not None
        if has_tables or version:
            version = max(version, 1)  # A dump and a restore lose the number.
            if fault := schema.fault(connection, version):
                raise _DamagedError(fault)
        schema.upgrade(connection, version)

    def _set_aside(self, reason: str) -> None:
        stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        kept = self.path.with_stem(f"{self.path.stem}.damaged-{stamp}")
        for ending in ("-journal", ""):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{ending}").rename(f"{kept}{ending}")
        self._notify(
            f"The file of saves and statistics is damaged ({reason}). It has been set aside as {kept}, "
            "and you start afresh."
        )


def _check_pages(connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise _DamagedError("it fails SQLite's check")
