"""The tables of the database, and the upgrade of an older file. docs/reference/formats.md describes them."""

import re
import sqlite3
from functools import lru_cache

_GAME = ("seed TEXT NOT NULL", "moves TEXT NOT NULL", "standing TEXT NOT NULL", "finished INTEGER NOT NULL")
_PLAYED_AT = "played_at TEXT NOT NULL"
# The tables that each version adds. Any change to what they hold needs a new version.
_TABLES: dict[int, dict[str, tuple[str, ...]]] = {
    1: {
        "saves": ("id TEXT PRIMARY KEY", "setup TEXT NOT NULL UNIQUE", *_GAME, _PLAYED_AT),
        "results": (
            "id TEXT PRIMARY KEY",
            "game TEXT NOT NULL",
            "mode TEXT NOT NULL",
            "opponents TEXT NOT NULL",
            "outcome TEXT NOT NULL CHECK (outcome IN ('win', 'draw', 'lose'))",
            "right_guesses INTEGER NOT NULL",
            "guesses INTEGER NOT NULL",
            _PLAYED_AT,
        ),
        "set_aside": ("id", "setup", "seed", "moves", "standing", "finished", "played_at", "reason"),
    },
    2: {
        "past_games": ("id TEXT PRIMARY KEY", "setup TEXT NOT NULL", *_GAME, _PLAYED_AT),
        "dailies": ("date TEXT PRIMARY KEY", "id TEXT NOT NULL"),
        "memories": (
            "setup TEXT NOT NULL",
            "seat INTEGER NOT NULL",
            "memory BLOB NOT NULL",
            "crc32 INTEGER NOT NULL",
            "games INTEGER NOT NULL",
            "last_game TEXT NOT NULL",
            "noticed TEXT",
            "PRIMARY KEY (setup, seat)",
        ),
    },
    3: {"mixes": ("id TEXT NOT NULL", "turn INTEGER NOT NULL", "mixes TEXT NOT NULL", "PRIMARY KEY (id, turn)")},
}
# What fills a version's tables from the older ones.
_FILLINGS = {
    2: (
        "INSERT OR IGNORE INTO past_games SELECT * FROM saves WHERE finished AND id IN (SELECT id FROM results)",
        # A result has no date of its own. Where its save is gone, the day on which it ended stands in.
        """
        INSERT OR IGNORE INTO dailies
        SELECT COALESCE(
            CASE WHEN json_valid(setup) THEN json_extract(setup, '$.date') END, substr(results.played_at, 1, 10)
        ), id
        FROM results LEFT JOIN saves USING (id)
        WHERE mode = 'daily' AND id NOT IN (SELECT id FROM dailies) ORDER BY results.played_at
        """,
    ),
    # Watched games, and second goes at a Daily, are past games from this version on.
    3: (
        """
        INSERT OR IGNORE INTO past_games SELECT * FROM saves WHERE finished AND CASE WHEN json_valid(setup) THEN
            json_extract(setup, '$.watch') OR json_extract(setup, '$.date') IN (SELECT date FROM dailies)
        END
        """,
    ),
}
VERSION = max(_TABLES)


def fault(db: sqlite3.Connection, version: int) -> str:
    """What is wrong with the tables of a file of this version; empty if nothing is."""
    in_file = {name: _words(str(sql)) for name, sql in db.execute("SELECT name, sql FROM sqlite_master")}
    for added_in, tables in _TABLES.items():
        for name, columns in tables.items():
            is_expected = added_in <= version or name in in_file
            if is_expected and in_file.get(name) != _words(_definition(name, columns)):
                return f"its table {name} is missing or altered"
    return ""


def upgrade(db: sqlite3.Connection, version: int) -> None:
    """Bring a file up to date. The caller's transaction covers all of it, so a kill leaves the older file."""
    for later in range(version + 1, VERSION + 1):
        for name, columns in _TABLES[later].items():
            db.execute(_definition(f"IF NOT EXISTS {name}", columns))
        for statement in _FILLINGS.get(later, ()):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {later}")


def _definition(name: str, columns: tuple[str, ...]) -> str:
    return f"CREATE TABLE {name} ({', '.join(columns)})"


@lru_cache(maxsize=64)
def _words(sql: str) -> list[str]:
    """A definition's words and texts, sorted, so that a database tool's own layout and quoting don't count."""
    return sorted(re.findall(r"'[^']*'|[^\s\"`\[\](),]+", sql))
