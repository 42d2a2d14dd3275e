"""Finished games: their results by game, mode and opponents, the list of them, and the Daily's streak."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from war_app.play import watched_mixes
from war_app.play.database import Database
from war_app.play.games import Game, outcome_for
from war_app.play.names import seat_names
from war_app.play.setup import Setup
from war_env.bidding.rules import winners
from war_env.classic import batch

_TOTALS = """
    SELECT game, mode, opponents, COUNT(*), SUM(outcome = 'win'), SUM(outcome = 'draw'),
        SUM(outcome = 'lose'), TOTAL(right_guesses), TOTAL(guesses)
    FROM results {where} GROUP BY game, mode, opponents ORDER BY game DESC, mode, opponents
"""
_PAST_GAMES = """
    SELECT id, setup, standing, outcome, past_games.played_at FROM past_games LEFT JOIN results USING (id)
    ORDER BY past_games.played_at DESC LIMIT ? OFFSET ?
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


@dataclass(frozen=True)
class Daily:
    """Today's Daily, and for how many dates in a row, up to today or yesterday, one was finished."""

    date: str
    done: bool
    streak: int


class PastGame(NamedTuple):
    """A finished game that can be opened again."""

    id: str
    setup: Setup
    standing: list[int]
    outcome: str
    played_at: str


def add_result(db: sqlite3.Connection, game_id: str, game: Game, now: str) -> None:
    """Keep a finished game as a past game, with its result if it counts, within the transaction of its last move."""
    setup = game.setup
    db.execute("INSERT OR IGNORE INTO past_games SELECT * FROM saves WHERE id = ?", [game_id])
    if _counts(db, game_id, setup):
        result = [game_id, *_kind(setup), game.outcome, *game.guesses, now]
        db.execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)", result)
        if setup.day:
            db.execute("INSERT OR IGNORE INTO dailies VALUES (?, ?)", [setup.day.isoformat(), game_id])


def counts(database: Database, game_id: str, setup: Setup) -> bool:
    """Whether a game is for the statistics: no replay, no watched game, and no second go at a date's Daily."""
    if setup.day:
        return database.run(lambda db: _counts(db, game_id, setup))
    return not (setup.replay or setup.watch)


def daily(database: Database) -> Daily:
    """How the Dailies stand today."""
    dates = database.run(lambda db: {row["date"] for row in db.execute("SELECT date FROM dailies")})
    today = batch.today()
    done = today.isoformat() in dates

    streak = 0
    day = today if done else today - timedelta(days=1)
    while day.isoformat() in dates:
        streak += 1
        day -= timedelta(days=1)
    return Daily(today.isoformat(), done, streak)


def records(database: Database, setup: Setup | None = None) -> list[Record]:
    """The record at every kind of table, or only at that of `setup`."""
    query = _TOTALS.format(where="WHERE game = ? AND mode = ? AND opponents = ?" if setup else "")
    values = _kind(setup) if setup else ()
    rows = database.run(lambda db: db.execute(query, values).fetchall())
    return [
        Record(str(game), str(mode), seat_names(str(opponents).splitlines()), *map(int, totals))
        for game, mode, opponents, *totals in rows
    ]


def past_games(database: Database, offset: int, count: int) -> tuple[list[PastGame], int]:
    """Some past games, newest first, and how many there are. Rows that can't be read are passed over."""

    def read(db: sqlite3.Connection) -> tuple[list[sqlite3.Row], int]:
        rows = db.execute(_PAST_GAMES, [count, offset]).fetchall()
        [total] = db.execute("SELECT COUNT(*) FROM past_games").fetchone()
        return rows, total

    rows, total = database.run(read)
    games = []
    for game_id, setup, standing, outcome, played_at in rows:
        with suppress(ValueError, TypeError, RecursionError):
            scores = [int(score) for score in json.loads(standing)]
            if not outcome:  # A game that doesn't count has no result.
                outcome = outcome_for(winners(scores))
            games.append(PastGame(str(game_id), Setup.from_json(setup), scores, str(outcome), str(played_at)))
    return games, total


def reset(database: Database) -> None:
    """Forget every result and past game. Unfinished games and agents' memories stay."""

    def delete(db: sqlite3.Connection) -> None:
        for table in ("results", "past_games", "dailies"):
            db.execute(f"DELETE FROM {table}")
        db.execute("DELETE FROM saves WHERE finished")
        watched_mixes.drop_unused(db)

    database.run(delete)


def _kind(setup: Setup) -> tuple[str, str, str]:
    """The `game`, `mode` and `opponents` under which its results are totalled."""
    opponents = "\n".join(sorted(setup.opponents))
    return setup.game, setup.variant, opponents.encode(errors="replace").decode()


def _counts(db: sqlite3.Connection, game_id: str, setup: Setup) -> bool:
    if setup.replay or setup.watch:
        return False
    if not setup.day:
        return True
    earlier_go = db.execute("SELECT 1 FROM dailies WHERE date = ? AND id != ?", [setup.day.isoformat(), game_id])
    return earlier_go.fetchone() is None
