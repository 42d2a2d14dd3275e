"""A game as a row of the database, and back again by replaying it."""

import json
import sqlite3
from typing import NamedTuple

from war_app.play.games import Game
from war_app.play.setup import Setup
from war_env import WarError


class StoredGame(NamedTuple):
    """The columns of a row that hold the game."""

    setup: str
    seed: str
    moves: str
    standing: str  # the scores
    finished: bool


def as_stored(game: Game) -> StoredGame:
    """What a row holds of `game`."""
    moves = json.dumps(game.moves, separators=(",", ":"))
    standing = json.dumps(game.scores, separators=(",", ":"))
    return StoredGame(game.setup.to_json(), str(game.seed), moves, standing, game.view.over)


def stored_in(row: sqlite3.Row) -> StoredGame:
    """What `row` holds, unchecked."""
    return StoredGame(*(row[column] for column in StoredGame._fields))


def is_begun(row: sqlite3.Row, setup: Setup) -> bool:
    """Whether a move was made in it, beyond those that a replay starts with."""
    moves = str(row["moves"])
    if not setup.replay:
        return moves != "[]"
    rounds = moves.count("[") - 1  # A list of lists. Counting can't fail on a damaged row, as parsing would.
    return rounds > setup.replay.rounds_kept


def replayed(row: sqlite3.Row) -> Game:
    """The game in `row`. Raises ValueError, with the reason, unless the rules lead to its standing."""
    if not isinstance(row["id"], str):
        raise ValueError("it has no id")
    setup = Setup.from_json(row["setup"])
    try:
        seed = int(row["seed"])
        moves = json.loads(row["moves"])
        standing = json.loads(row["standing"])
    except (ValueError, TypeError, RecursionError):
        raise ValueError("its seed or moves can't be read") from None
    if not isinstance(moves, list):
        raise ValueError("its moves are not a list")

    try:
        game = Game.of(setup, seed, moves)
    except WarError as error:
        raise ValueError(f"it breaks the rules: {error}") from None
    if game.scores != standing or game.view.over != row["finished"]:
        raise ValueError("its moves don't lead to its scores")
    return game
