"""A game as a row of the database, and back again by replaying it."""

import json
import sqlite3

from war_app.play.games import Game
from war_app.play.setup import Setup
from war_env import WarError

COLUMNS = ("setup", "seed", "moves", "standing", "finished")


def as_stored(game: Game) -> tuple[str, str, str, str, bool]:
    """The values of `COLUMNS`."""
    moves, standing = (json.dumps(part, separators=(",", ":")) for part in (game.moves, game.scores))
    return game.setup.to_json(), str(game.seed), moves, standing, game.view.over


def is_begun(row: sqlite3.Row, setup: Setup) -> bool:
    """Whether a move was made in it, beyond those that a replay starts with."""
    moves = str(row["moves"])
    return moves.count("[") - 1 > setup.replay.rounds_kept if setup.replay else moves != "[]"


def replayed(row: sqlite3.Row) -> Game:
    """The game in `row`. Raises ValueError, with the reason, unless the rules lead to its standing."""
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
        game = Game.of(setup, seed, moves)
    except WarError as error:
        raise ValueError(f"it breaks the rules: {error}") from None
    if game.scores != standing or game.view.over != row["finished"]:
        raise ValueError("its moves don't lead to its scores")
    return game
