"""The routes behind Stats: results, past games, and what opponents remember."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query

from war_app.play import memories, statistics
from war_app.web import payloads
from war_app.web.payloads import Payload
from war_app.web.room import Room
from war_env._util.limits import MAX_GAMES

_GAMES_ON_A_PAGE = 20


def add_routes(router: APIRouter, room: Room) -> None:
    """Add these routes."""
    database = room.saves.database

    @router.get("/statistics")
    def records() -> Payload:
        """The results."""
        return {"records": list(map(asdict, statistics.records(database)))}

    @router.delete("/statistics")
    def reset() -> Payload:
        """Forget the results and the past games."""
        statistics.reset(database)
        return records()

    @router.get("/past-games")
    def past(offset: Annotated[int, Query(ge=0, le=MAX_GAMES)] = 0) -> Payload:
        """Some finished games, newest first, and the offset of the `next` ones."""
        games, total = statistics.past_games(database, offset, _GAMES_ON_A_PAGE)
        lines = [
            {
                **payloads.heading(game.id, game.setup),
                "standing": game.standing,
                "outcome": game.outcome,
                "played_at": game.played_at,
            }
            for game in games
        ]
        next_offset = offset + _GAMES_ON_A_PAGE
        return {"games": lines, "next": next_offset if next_offset < total else None}

    @router.get("/memories")
    def notes() -> Payload:
        """What the agents with a memory have kept."""
        return {"memories": list(map(asdict, memories.notes(database)))}

    @router.delete("/memories")
    def forget() -> Payload:
        """Make them forget."""
        memories.forget(database)
        return notes()
