"""Playing many games between agents on the batched engine."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from war_env.arrays import Array
from war_env.bidding.agent import Agent, is_thread_safe
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.spec import Spec
from war_env.chance import derived_seed
from war_env.threads import in_order

_GAMES_PER_BATCH = 8192


class Played(NamedTuple):
    """A batch of finished games. The columns of its arrays follow the agents as given, not the seats."""

    games: BiddingBatch
    seats: list[int]  # where each agent sat
    shares: Array  # (n, players)
    scores: Array
    returns: Array


def play(agents: Sequence[Agent], spec: Spec, games: int, seed: int) -> Iterator[Played]:
    """Play `games` games, a batch at a time, with the seats rotated evenly.

    The results depend on the seed alone, not on the number of threads.
    """
    players = spec.players

    def batches() -> Iterator[tuple[int, int, int]]:
        for rotation in range(players):
            count = len(range(rotation, games, players))
            for start in range(0, count, _GAMES_PER_BATCH):
                yield rotation, start, min(_GAMES_PER_BATCH, count - start)

    def play_batch(job: tuple[int, int, int]) -> Played:
        rotation, start, count = job
        batch = BiddingBatch(spec, count, derived_seed(seed, rotation, start), illegal="raise")
        seats = [(place + rotation) % players for place in range(players)]
        actions, returns = np.empty((count, players), np.int64), np.zeros((count, players))
        for _ in range(spec.cards):
            for seat, agent in zip(seats, agents, strict=True):
                actions[:, seat] = batch._act(agent, seat)
            returns += batch.step(actions, seats=0).reward
        return Played(batch, seats, batch.shares[:, seats], batch.scores[:, seats], returns[:, seats])

    return in_order(play_batch, batches(), threaded=all(map(is_thread_safe, agents)))
