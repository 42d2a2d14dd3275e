"""The results of finished games, by game, mode and opponents."""

import sqlite3
from dataclasses import dataclass

from war_app.table.database import Database
from war_app.table.opponents import short_name
from war_app.table.setup import Setup
from war_app.table.tables import Table

_TOTALS = """
    SELECT game, mode, opponents, COUNT(*), SUM(outcome = 'win'), SUM(outcome = 'draw'),
        SUM(outcome = 'lose'), TOTAL(right_guesses), TOTAL(guesses)
    FROM results {where} GROUP BY game, mode, opponents ORDER BY game DESC, mode, opponents
"""


@dataclass(frozen=True)
class Record:
    """How the human has done at one kind of table."""

    game: str
    mode: str
    opponents: list[str]
    games: int
    wins: int
    draws: int
    losses: int
    right_guesses: int
    guesses: int


def count(db: sqlite3.Connection, game_id: str, table: Table, now: str) -> None:
    """Add a finished game's result, within the transaction that saves its last move."""
    result = [game_id, *_kind(table.setup), table.outcome, *table.guesses, now]
    db.execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)", result)


def records(database: Database, setup: Setup | None = None) -> list[Record]:
    """The record at every kind of table, or only at that of `setup`."""
    query = _TOTALS.format(where="WHERE game = ? AND mode = ? AND opponents = ?" if setup else "")
    rows = database.run(lambda db: db.execute(query, _kind(setup) if setup else ()).fetchall())
    return [
        Record(str(game), str(mode), list(map(short_name, str(opponents).splitlines())), *map(int, totals))
        for game, mode, opponents, *totals in rows
    ]


def reset(database: Database) -> None:
    """Forget every result. Saved games stay."""
    database.run(lambda db: db.execute("DELETE FROM results"))


def _kind(setup: Setup) -> tuple[str, str, str]:
    opponents = "\n".join(sorted(setup.opponents))
    return setup.game, setup.variant, opponents.encode(errors="replace").decode()
