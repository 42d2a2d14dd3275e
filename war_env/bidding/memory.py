"""What an agent remembers of earlier games against the same opponents.

The agent holds no state. The caller keeps one memory for each series, and hands it back with the positions. So series
run side by side in a batch or on threads, and the agent is never copied or reset.
"""

from typing import Any

import numpy as np

from war_env.arrays import Array
from war_env.bidding.agent import Agent, blamed_on, has_memory, initial_memories, name_of
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.fields import altered
from war_env.bidding.positions import Positions
from war_env.errors import WarError


class Player:
    """An agent at one seat of a batch, with a memory for each row. Until a game has ended, it stores nothing."""

    def __init__(self, agent: Agent, seat: int) -> None:
        self.agent, self.seat, self.has_memory = agent, seat, has_memory(agent)
        self._memories: Array | None = None

    def act(self, games: BiddingBatch) -> Array:
        """Its action in each game."""
        return games._act(self.agent, self.seat, None, self._memories)

    def remember(self, games: BiddingBatch, ended: Array) -> None:
        """Show it the games that have just ended, where the booleans `ended` are True."""
        if self.has_memory and len(rows := np.flatnonzero(ended)):
            if self._memories is None:
                self._memories = initial_memories(self.agent, games.spec, len(games)).copy()
            finished = altered(games.positions(self.seat, rows, history=True), memory=self._memories[rows])
            self._memories[rows] = remembered(self.agent, finished)

    def twin(self) -> "Player":
        """The same agent, with its own copy of the memories."""
        twin = Player(self.agent, self.seat)
        twin._memories = None if self._memories is None else self._memories.copy()
        return twin

    def forget(self, games: BiddingBatch, rows: Array) -> None:
        """Start new series where the booleans `rows` are True."""
        if self._memories is not None:
            self._memories[rows] = initial_memories(self.agent, games.spec, 1)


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
