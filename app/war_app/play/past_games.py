"""The list of finished games that can be opened again."""

import json
from contextlib import suppress
from typing import NamedTuple

from war_app.play.database import Database
from war_app.play.games import outcome_for
from war_app.play.setup import Setup
from war_env.bidding.rules import winners

_PAGE = """
    SELECT id, setup, standing, outcome, past_games.played_at FROM past_games LEFT JOIN results USING (id)
    ORDER BY past_games.played_at DESC LIMIT ? OFFSET ?
"""


class PastGame(NamedTuple):
    """A line of the list."""

    id: str
    setup: Setup
    standing: list[int]
    outcome: str
    played_at: str


def page(database: Database, offset: int, count: int) -> tuple[list[PastGame], int]:
    """Some past games, newest first, and how many there are. Rows that can't be read are passed over."""
    rows, total = database.run(
        lambda db: (
            db.execute(_PAGE, [count, offset]).fetchall(),
            db.execute("SELECT COUNT(*) FROM past_games").fetchone(),
        )
    )
    games = []
    for game_id, setup, standing, outcome, played_at in rows:
        with suppress(ValueError, TypeError, RecursionError):
            scores = [int(score) for score in json.loads(standing)]
            outcome = outcome or outcome_for(winners(scores))  # A replay has no result.
            games.append(PastGame(str(game_id), Setup.from_json(setup), scores, str(outcome), str(played_at)))
    return games, total[0]
