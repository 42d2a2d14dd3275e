"""Dealing, continuing and playing saved games. A move counts once it is in the database, and only once."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from war_app.table import statistics
from war_app.table.database import Database, database_path
from war_app.table.setup import Setup
from war_app.table.tables import Choice, Table
from war_env.bidding.agent import Agent
from war_env.chance import checked_seed
from war_env.errors import WarError

_NO_MOVES = "[]"
_FINISHED_KEPT = 50
_TABLES_IN_MEMORY = 32


class NoSuchGameError(WarError):
    """The save was replaced, discarded or set aside."""

    def __init__(self) -> None:
        super().__init__("This game is no longer saved: it was replaced, discarded or set aside. Deal a new one.")


class StaleMoveError(WarError):
    """The move was meant for another turn, as a repeated request is."""

    def __init__(self) -> None:
        super().__init__("The game has moved on, perhaps in another window, so that move was not played.")


class Save(NamedTuple):
    """A saved game, before it is replayed."""

    id: str
    setup: Setup
    begun: bool
    finished: bool


class Saves:
    """The saved games of one user.

    Attributes:
        lock: Threads hold it while they read a table, since a move changes the table in place.
    """

    def __init__(self, notify: Callable[[str], None]) -> None:
        self.database = Database(database_path(), notify)
        self.lock = threading.RLock()
        self._notify = notify
        self._replayed: dict[str, tuple[tuple[object, ...], Table]] = {}

    def newest_first(self) -> Iterator[Save]:
        """Every save, from the one played last."""
        query = "SELECT rowid, * FROM saves ORDER BY played_at DESC"
        for row in self.database.run(lambda db: db.execute(query).fetchall()):
            try:
                setup = Setup.from_json(row["setup"])
            except ValueError as error:
                self._set_aside(row, error)
            else:
                yield Save(row["id"], setup, row["moves"] != _NO_MOVES, bool(row["finished"]))

    def deal(self, setup: Setup) -> str:
        """The id of a new game, which replaces the save of this setup. An untouched deal is new enough."""
        table = Table.of(setup, checked_seed(setup.seed))

        def find(db: sqlite3.Connection) -> sqlite3.Row | None:
            query = "SELECT rowid, * FROM saves WHERE setup = ?"
            return next(db.execute(query, [setup.to_json()]), None)

        def insert(db: sqlite3.Connection) -> str:
            old = find(db)
            if old and old["moves"] == _NO_MOVES:
                db.execute("UPDATE saves SET played_at = ? WHERE id = ?", [_now(), old["id"]])
                return str(old["id"])
            game_id = secrets.token_hex(8)
            db.execute("REPLACE INTO saves VALUES (?, ?, ?, ?, ?, ?, ?)", [game_id, *_stored(table), _now()])
            db.execute(
                "DELETE FROM saves WHERE id IN "
                "(SELECT id FROM saves WHERE finished ORDER BY played_at DESC LIMIT -1 OFFSET ?)",
                [_FINISHED_KEPT],
            )
            return game_id

        with self.lock:
            if replaced := self.database.run(find):
                try:
                    _replay(replaced)
                except ValueError as error:
                    self._set_aside(replaced, error)
            return self.database.run(insert)

    def open(self, game_id: str) -> Table:
        """The game as it is saved, checked by replaying it. One that fails is set aside."""
        query = "SELECT rowid, * FROM saves WHERE id = ?"
        with self.lock:
            row = self.database.run(lambda db: db.execute(query, [game_id]).fetchone())
            if row is None:
                raise NoSuchGameError
            stored = tuple(row[name] for name in ("setup", "seed", "moves", "standing", "finished"))
            known, table = self._replayed.pop(game_id, (None, None))
            if table is None or known != stored:
                try:
                    table = _replay(row)
                except ValueError as error:
                    self._set_aside(row, error)
                    raise NoSuchGameError from None
            self._remember(game_id, stored, table)
            return table

    def play(self, game_id: str, turn: int, choices: Sequence[Choice], opponents: Sequence[Agent]) -> Table:
        """Play `choices` from `turn` on, as far as the game lasts, and save them along with any result."""
        with self.lock:
            table = self.open(game_id)
            if turn != table.turn:
                raise StaleMoveError
            # Until the move is stored the table is forgotten, so any failure leaves the save as the truth.
            (_, _, moves_before, *_), _ = self._replayed.pop(game_id)
            for choice in choices:
                table.play(choice, opponents)
                if table.view.over:
                    break
            stored = _stored(table)

            def update(db: sqlite3.Connection) -> None:
                changed = db.execute(
                    "UPDATE saves SET moves = ?, standing = ?, finished = ?, played_at = ? WHERE id = ? AND moves = ?",
                    [*stored[2:], _now(), game_id, moves_before],
                )
                if not changed.rowcount:
                    raise StaleMoveError
                if table.view.over:
                    statistics.count(db, game_id, table, _now())

            self.database.run(update)
            self._remember(game_id, stored, table)
            return table

    def discard(self, game_id: str) -> None:
        """Delete a save. Its result, if it has one, stays."""
        self.database.run(lambda db: db.execute("DELETE FROM saves WHERE id = ?", [game_id]))

    def _remember(self, game_id: str, stored: tuple[object, ...], table: Table) -> None:
        self._replayed[game_id] = stored, table
        if len(self._replayed) > _TABLES_IN_MEMORY:
            del self._replayed[next(iter(self._replayed))]

    def _set_aside(self, row: sqlite3.Row, error: ValueError) -> None:
        reason = str(error).rstrip(".")

        def move(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO set_aside SELECT *, ? FROM saves WHERE rowid = ?", [reason, row["rowid"]])
            db.execute("DELETE FROM saves WHERE rowid = ?", [row["rowid"]])

        self.database.run(move)
        self._notify(
            f"A saved game is damaged ({reason}). It has been set aside in the table set_aside of "
            f"{self.database.path}, and you can start afresh."
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _stored(table: Table) -> tuple[str, str, str, str, bool]:
    moves, standing = (json.dumps(part, separators=(",", ":")) for part in (table.moves, table.standing))
    return table.setup.to_json(), str(table.seed), moves, standing, table.view.over


def _replay(row: sqlite3.Row) -> Table:
    if not isinstance(row["id"], str):
        raise ValueError("it has no id")
    setup = Setup.from_json(row["setup"])
    try:
        seed, moves, standing = int(row["seed"]), json.loads(row["moves"]), json.loads(row["standing"])
    except (ValueError, TypeError, RecursionError):
        raise ValueError("its seed or moves can't be read") from None
    if not isinstance(moves, list):
        raise ValueError("its moves are not a list")
    try:
        table = Table.of(setup, seed, moves)
    except WarError as error:
        raise ValueError(f"it breaks the rules: {error}") from None
    if table.standing != standing or table.view.over != row["finished"]:
        raise ValueError("its moves don't lead to its scores")
    return table
