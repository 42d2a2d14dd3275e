"""The mixes from which the agents of a watched game drew their bids.

They are stored, since asking again may not give them: an agent can have learned since, or its file can be gone.
"""

import json
import sqlite3
from contextlib import suppress

import numpy as np

from war_app.play.database import Database
from war_app.play.games import BiddingGame, Mixes


def store(db: sqlite3.Connection, game_id: str, game: BiddingGame) -> None:
    """Keep those of the rounds just played, within the transaction that saves the move."""
    rows = [(game_id, turn, json.dumps(mixes)) for turn, mixes in game.mixes_played.items()]
    db.executemany("INSERT OR IGNORE INTO mixes VALUES (?, ?, ?)", rows)


def by_round(database: Database, game_id: str, game: BiddingGame) -> list[Mixes | None]:
    """Every seat's mix in each round so far; None where they weren't stored, or can't be read."""
    rows = database.run(lambda db: db.execute("SELECT turn, mixes FROM mixes WHERE id = ?", [game_id]).fetchall())
    readable = {}
    for turn, stored in rows:
        with suppress(ValueError, TypeError, RecursionError):
            mixes = np.array(json.loads(stored), float).reshape(game.spec.players, game.spec.cards)
            if np.isfinite(mixes).all():
                readable[turn] = mixes.tolist()
    return [readable.get(turn) for turn in range(game.turn)]


def drop_unused(db: sqlite3.Connection) -> None:
    """Delete those of the games that are gone."""
    db.execute("DELETE FROM mixes WHERE id NOT IN (SELECT id FROM saves UNION SELECT id FROM past_games)")
