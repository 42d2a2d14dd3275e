"""Playing many games between agents on the batched engine."""

from collections.abc import Iterator, Sequence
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

_SERIES_PER_BATCH, _GAMES_PER_BATCH = 8192, 2**18


class Played(NamedTuple):
    """A batch of finished series. The last axis of its arrays follows the agents as given, not the seats."""

    games: list[BiddingBatch]  # by place in the series
    seats: list[int]  # where each agent sat
    shares: Array  # (place in the series, n, players)
    scores: Array
    returns: Array


def whole_series(games: int, series: int) -> tuple[int, int]:
    """The checked `games`, rounded up to whole series, and `series`."""
    games, series = whole_number("games", games, 1, MAX_GAMES), whole_number("series", series, 1, MAX_SERIES)
    return -(-games // series) * series, series


def play(agents: Sequence[Agent], spec: Spec, games: int, seed: int, series: int = 1) -> Iterator[Played]:
    """Play `games` games in series of this length, a batch at a time. The seats rotate evenly from series to series.

    The results depend on the seed alone, not on the number of threads.
    """
    players, at_once = spec.players, min(_SERIES_PER_BATCH, _GAMES_PER_BATCH // series)

    def batches() -> Iterator[tuple[int, int, int]]:
        for rotation in range(players):
            count = len(range(rotation, games // series, players))
            for start in range(0, count, at_once):
                yield rotation, start, min(at_once, count - start)

    def play_batch(job: tuple[int, int, int]) -> Played:
        rotation, start, count = job
        seats = [(place + rotation) % players for place in range(players)]
        lineup, finished = list(map(Player, agents, seats)), list[BiddingBatch]()
        for place in range(series):
            for player in lineup if finished else ():
                player.remember(finished[-1], finished[-1].done)
            deals = derived_seed(seed, rotation, start, *[place] * bool(place))
            finished.append(BiddingBatch(spec, count, deals, illegal="raise"))
            play_out(finished[-1], lineup)
        shares, scores = np.stack([batch.shares for batch in finished]), np.stack([batch.scores for batch in finished])
        returns = game_returns(spec, scores, shares)
        return Played(finished, seats, shares[..., seats], scores[..., seats], returns[..., seats])

    return in_order(play_batch, batches(), threaded=all(map(is_thread_safe, agents)))
