"""What agents with a memory keep of the games at a table: the same rules, with the same opponents in the same seats."""

import io
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import methodcaller

import numpy as np

from war_agents.bots.adaptive.agent import Adaptive
from war_app.play.database import Database
from war_app.play.games import YOU, BiddingGame, Memories
from war_app.play.setup import Setup
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, has_memory, initial_memories
from war_env.bidding.players import remembered


@dataclass(frozen=True)
class Note:
    """One agent's memory of one table, in words."""

    agent: str
    title: str
    variant: str
    games: int
    noticed: str  # the clearest habit of seat 0, as in "bids one above the prize, 8 times in 10"; or empty
    story: str
    names: list[str]  # of all the seats


def recalled(database: Database, setup: Setup, agents: Sequence[Agent], notify: Callable[[str], None]) -> Memories:
    """The memory of each agent that has one. One that is damaged, or no longer fits its agent, starts afresh."""
    seated = [(seat, agent) for seat, agent in zip(setup.agent_seats, agents, strict=False) if has_memory(agent)]
    memories = {seat: initial_memories(agent, setup.spec, 1) for seat, agent in seated if setup.spec}
    query = "SELECT rowid, seat, memory, crc32 FROM memories WHERE setup = ?"
    rows = database.run(lambda db: db.execute(query, [_lineup_key(setup)]).fetchall()) if memories else []
    for rowid, seat, stored, checksum in rows:
        if seat not in memories:
            continue
        is_whole = isinstance(stored, bytes) and zlib.crc32(stored) == checksum
        blank = memories[seat]
        header = (whole := _as_bytes(blank))[: len(whole) - blank.nbytes]  # It has the type and the shape.
        if is_whole and stored.startswith(header):
            memories[seat] = np.frombuffer(stored, blank.dtype, offset=len(header)).reshape(blank.shape)
        else:
            database.run(methodcaller("execute", "DELETE FROM memories WHERE rowid = ?", [rowid]))
            fault = "no longer fits it" if is_whole else "is damaged"
            notify(f"What {setup.names[seat]} remembered of this table {fault}, so it starts afresh.")
    return memories


def after_game(
    game_id: str, game: BiddingGame, agents: Sequence[Agent], memories: Memories
) -> list[tuple[object, ...]]:
    """The rows for `store`, once the agents have been shown the finished game."""
    rows: list[tuple[object, ...]] = []
    for seat, before in memories.items():
        agent = agents[game.setup.agent_seats.index(seat)]
        after = remembered(agent, game.seen_from(seat, True, before))
        noticed = agent.habits_in(game.spec, after)[0][YOU - seat] if isinstance(agent, Adaptive) and seat else None
        stored = _as_bytes(after)
        rows.append((_lineup_key(game.setup), seat, stored, zlib.crc32(stored), game_id, noticed))
    return rows


def store(db: sqlite3.Connection, rows: Sequence[tuple[object, ...]]) -> None:
    """Keep the new memories, within the transaction that saves the game's last move."""
    db.executemany(
        "INSERT INTO memories VALUES (?1, ?2, ?3, ?4, 1, ?5, ?6) ON CONFLICT (setup, seat) DO UPDATE "
        "SET memory = ?3, crc32 = ?4, games = games + 1, last_game = ?5, noticed = ?6",
        rows,
    )


def notes(database: Database, last_game: str | None = None) -> list[Note]:
    """Every memory; or those whose latest game is `last_game`."""
    query = "SELECT setup, seat, games, noticed FROM memories WHERE ?1 IS NULL OR last_game = ?1 ORDER BY setup, seat"
    found = []
    for text, seat, games, noticed in database.run(lambda db: db.execute(query, [last_game]).fetchall()):
        with suppress(ValueError, TypeError, IndexError):  # No game can find a row that is damaged here.
            found.append(_note(Setup.from_json(text), seat, int(games), noticed and str(noticed)))
    return found


def forget(database: Database) -> None:
    """Make every agent forget every game."""
    database.run(lambda db: db.execute("DELETE FROM memories"))


def _note(setup: Setup, seat: int, games: int, noticed: str | None) -> Note:
    agent, whom = setup.names[seat], setup.names[YOU] if setup.watch else "you"
    played = f"{games} game{'s' * (games != 1)}"
    stories = {None: f"{agent} remembers {played}.", "": f"After {played}, {agent} has found no habit in {whom}."}
    story = stories.get(noticed, f"{agent}'s note on {whom} after {played}: {noticed}.")
    return Note(agent, setup.title, setup.variant, games, noticed or "", story, setup.names)


def _lineup_key(setup: Setup) -> str:
    return replace(setup, seed=None, replay=None).to_json()


def _as_bytes(memory: Array) -> bytes:
    np.save(file := io.BytesIO(), np.ascontiguousarray(memory))
    return file.getvalue()
