"""What agents with a memory keep of the games at a table: the same rules, with the same opponents in the same seats."""

import io
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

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
    memories = {}
    for seat, agent in zip(setup.agent_seats, agents, strict=False):
        if setup.spec and has_memory(agent):
            memories[seat] = initial_memories(agent, setup.spec, 1)
    if not memories:
        return memories

    query = "SELECT rowid, seat, memory, crc32 FROM memories WHERE setup = ?"
    rows = database.run(lambda db: db.execute(query, [_lineup_key(setup)]).fetchall())
    for rowid, seat, stored, checksum in rows:
        if seat not in memories:
            continue
        blank = memories[seat]
        header = _header_of(blank)
        is_intact = isinstance(stored, bytes) and zlib.crc32(stored) == checksum
        if is_intact and stored.startswith(header):
            memories[seat] = np.frombuffer(stored, blank.dtype, offset=len(header)).reshape(blank.shape)
        else:
            _delete(database, rowid)
            fault = "no longer fits it" if is_intact else "is damaged"
            notify(f"What {setup.names[seat]} remembered of this table {fault}, so it starts afresh.")
    return memories


def after_game(
    game_id: str, game: BiddingGame, agents: Sequence[Agent], memories: Memories
) -> list[tuple[object, ...]]:
    """The rows for `store`, once the agents have been shown the finished game."""
    rows: list[tuple[object, ...]] = []
    for seat, before in memories.items():
        agent = agents[game.setup.agent_seats.index(seat)]
        after = remembered(agent, game.seen_from(seat, history=True, memory=before))
        noticed = None
        if isinstance(agent, Adaptive) and seat != YOU:
            # An agent lists its rivals from the next seat on, so counting back from the end reaches seat 0.
            noticed = agent.habits_in(game.spec, after)[0][YOU - seat]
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
    rows = database.run(lambda db: db.execute(query, [last_game]).fetchall())
    readable = []
    for setup, seat, games, noticed in rows:
        with suppress(ValueError, TypeError, IndexError):  # No game can find a row that is damaged here.
            habit = None if noticed is None else str(noticed)
            readable.append(_note(Setup.from_json(setup), seat, int(games), habit))
    return readable


def forget(database: Database) -> None:
    """Make every agent forget every game."""
    database.run(lambda db: db.execute("DELETE FROM memories"))


def _delete(database: Database, rowid: int) -> None:
    database.run(lambda db: db.execute("DELETE FROM memories WHERE rowid = ?", [rowid]))


def _note(setup: Setup, seat: int, games: int, noticed: str | None) -> Note:
    """`noticed` is None for an agent that doesn't describe habits, and empty if it has found none."""
    agent = setup.names[seat]
    whom = setup.names[YOU] if setup.watch else "you"
    played = "1 game" if games == 1 else f"{games} games"
    if noticed is None:
        story = f"{agent} remembers {played}."
    elif noticed:
        story = f"{agent}'s note on {whom} after {played}: {noticed}."
    else:
        story = f"After {played}, {agent} has found no habit in {whom}."
    return Note(agent, setup.title, setup.variant, games, noticed or "", story, setup.names)


def _lineup_key(setup: Setup) -> str:
    return replace(setup, seed=None, replay=None).to_json()


def _as_bytes(memory: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(memory))
    return file.getvalue()


def _header_of(memory: Array) -> bytes:
    """The start of its stored form, which gives its type and shape."""
    stored = _as_bytes(memory)
    return stored[: len(stored) - memory.nbytes]
