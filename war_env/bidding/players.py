"""Agents in their seats of a batch, and the loop that plays a game out.

An agent holds no state. A `Player` keeps one memory for each series, and hands it back with the positions. So series
run side by side in a batch or on threads, and the agent is never copied or reset.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError
from war_env.bidding.agent import Agent, blamed_on, has_memory, initial_memories, name_of
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions


class Player:
    """An agent at one seat of a batch, or of its `rows`, with a memory for each row once a game has ended."""

    def __init__(self, agent: Agent, seat: int, rows: Array | None = None) -> None:
        self.agent = agent
        self.seat = seat
        self.rows = rows
        self.has_memory = has_memory(agent)
        self._memories: Array | None = None

    def act(self, games: BiddingBatch, actions: Array) -> None:
        """Write its part of the `(n, players)` actions."""
        rows = slice(None) if self.rows is None else self.rows
        actions[rows, self.seat] = games.draw_actions(self.agent, self.seat, self.rows, self._memories)

    def remember(self, games: BiddingBatch, ended: Array) -> None:
        """Show it the games that have just ended, where the booleans `ended` are True."""
        if not self.has_memory or not ended.any():
            return
        if self._memories is None:
            self._memories = initial_memories(self.agent, games.spec, len(games)).copy()
        rows = np.flatnonzero(ended)
        finished = replace_unchecked(games.positions(self.seat, rows, history=True), memory=self._memories[rows])
        self._memories[rows] = remembered(self.agent, finished)

    def twin(self) -> "Player":
        """The same agent, with its own copy of the memories."""
        twin = Player(self.agent, self.seat, self.rows)
        twin._memories = None if self._memories is None else self._memories.copy()
        return twin

    def forget(self, games: BiddingBatch, rows: Array) -> None:
        """Start new series where the booleans `rows` are True."""
        if self._memories is not None:
            self._memories[rows] = initial_memories(self.agent, games.spec, 1)


def in_seats(agents: Sequence[Agent]) -> list[Player]:
    """The agents in their order, from seat 0."""
    return [Player(agent, seat) for seat, agent in enumerate(agents)]


def each_round(games: BiddingBatch, players: Sequence[Player] = (), rounds: int | None = None) -> Iterator[Array]:
    """Play new games to their end, or for some `rounds`, and yield each round's actions before they are played.

    Meanwhile the caller may look at the games, and write the actions of any seat.
    """
    for _ in range(games.spec.cards if rounds is None else rounds):
        actions = np.empty((len(games), games.players), np.int64)
        for player in players:
            player.act(games, actions)
        yield actions
        games.step(actions, seats=0)


def play_out(games: BiddingBatch, players: Sequence[Player], rounds: int | None = None) -> None:
    """Play new games to their end, or for some `rounds`."""
    for _ in each_round(games, players, rounds):
        pass


def drawn_from(pool: Sequence[Agent], seat: int, draws: Array, rows: Array) -> list[Player]:
    """The players of one seat, where the game in each of `rows` has drawn an index into `pool`."""
    return [Player(pool[index], seat, rows[draws == index]) for index in np.unique(draws)]


def remembered(agent: Any, finished: Positions) -> Array:
    """The agent's memories after the `finished` games, checked against those that it had before."""
    before = np.asarray(finished.memory)
    with blamed_on(agent):
        after = np.asarray(agent.remember(finished))
    if after.shape != before.shape or not np.can_cast(after.dtype, before.dtype, "same_kind"):
        raise WarError(
            f"remember of {name_of(agent)} must return new memories like games.memory, {before.dtype} of shape "
            f"{before.shape}, not {after.dtype} of shape {after.shape}."
        )
    with np.errstate(over="ignore"):
        stored = after.astype(before.dtype)
    if before.dtype.kind in "iu" and (stored != after).any():
        raise WarError(f"The memory of {name_of(agent)} has outgrown {before.dtype}. Give initial_memory a wider type.")
    return stored
