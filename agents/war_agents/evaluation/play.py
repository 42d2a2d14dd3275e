"""Playing many games between agents on the batched engine."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from war_env import BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env._util.errors import whole_number
from war_env._util.limits import MAX_GAMES, MAX_SERIES
from war_env._util.rng import derived_seed
from war_env._util.threads import in_order
from war_env.bidding.agent import Agent, is_thread_safe
from war_env.bidding.players import Player, play_out
from war_env.bidding.rules import game_returns

_SERIES_PER_BATCH = 8192
_GAMES_PER_BATCH = 2**18


class Played(NamedTuple):
    """A batch of finished series. The last axis of its arrays follows the agents as given, not the seats."""

    games: list[BiddingBatch]  # by place in the series
    seats: list[int]  # where each agent sat
    shares: Array  # (place in the series, n, players)
    scores: Array
    returns: Array


class _Job(NamedTuple):
    rotation: int  # the first agent's seat
    first_series: int
    series_count: int


def checked_size(games: int | None, series: int) -> tuple[int | None, int]:
    """`games`, which may be left open, and `series`, if they are in range."""
    if games is not None:
        games = whole_number("games", games, 1, MAX_GAMES)
    return games, whole_number("series", series, 1, MAX_SERIES)


def play(agents: Sequence[Agent], spec: Spec, games: int, seed: int, series: int = 1) -> Iterator[Played]:
    """Play `games` games in series of this length, a batch at a time. The seats rotate evenly from series to series.

    The results depend on the seed alone, not on the number of threads.
    """
    at_once = min(_SERIES_PER_BATCH, _GAMES_PER_BATCH // series)

    def jobs() -> Iterator[_Job]:
        for rotation in range(spec.players):
            count = len(range(rotation, games // series, spec.players))
            for start in range(0, count, at_once):
                yield _Job(rotation, start, min(at_once, count - start))

    play_batch = partial(_play_batch, agents, spec, seed, series)
    return in_order(play_batch, jobs(), threaded=all(map(is_thread_safe, agents)))


def _play_batch(agents: Sequence[Agent], spec: Spec, seed: int, series: int, job: _Job) -> Played:
    seats = [(place + job.rotation) % spec.players for place in range(spec.players)]
    lineup = [Player(agent, seat) for agent, seat in zip(agents, seats, strict=True)]
    finished: list[BiddingBatch] = []
    for place in range(series):
        if place == 0:
            deal_seed = derived_seed(seed, job.rotation, job.first_series)
        else:
            deal_seed = derived_seed(seed, job.rotation, job.first_series, place)
            for player in lineup:
                player.remember(finished[-1], finished[-1].done)
        games = BiddingBatch(spec, job.series_count, deal_seed, illegal="raise")
        play_out(games, lineup)
        finished.append(games)

    shares = np.stack([games.shares for games in finished])
    scores = np.stack([games.scores for games in finished])
    returns = game_returns(spec, scores, shares)
    return Played(finished, seats, shares[..., seats], scores[..., seats], returns[..., seats])
