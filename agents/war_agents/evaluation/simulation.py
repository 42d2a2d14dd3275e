"""Statistics of classic War, the baseline in which nobody has a choice."""

from collections import Counter
from typing import Any

import numpy as np

from war_agents.evaluation.intervals import Tally
from war_env import ClassicBatch
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.errors import one_of, whole_number
from war_env._util.limits import MAX_GAMES
from war_env._util.rng import checked_seed, derived_seed
from war_env._util.threads import in_order
from war_env.classic.rules import BATTLE_LIMITS, NOBODY

_GAMES_PER_BATCH = 4096


def simulate(mode: str = "classic", games: int = 100_000, seed: int = 0) -> dict[str, Any]:
    """Play games of classic War to their ends.

    Args:
        mode: `"classic"`, `"quick"`, or `"daily"`, in which every game is today's.
        games: How many.
        seed: Decides the deals.

    Returns:
        `mode`, `seed`, `games`, `wins` (by seat), `draws` (cycles included), `cycles`, the first seat's `score`
        with its 95% `interval`, and `mean_battles`, `sd_battles`, `median_battles` and `most_battles`.
    """
    one_of("mode", mode, BATTLE_LIMITS)
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = checked_seed(seed)

    def endings(start: int) -> dict[str, Array]:
        return ClassicBatch(min(_GAMES_PER_BATCH, games - start), derived_seed(seed, start), mode=mode).endings()

    score = Tally()
    battles = Tally()
    cycles = 0
    winners: Counter[int] = Counter()
    lengths: Counter[int] = Counter()
    with progress.task("Playing", games) as advance:
        for batch in in_order(endings, range(0, games, _GAMES_PER_BATCH)):
            winners.update(_counts(batch["winner"]))
            lengths.update(_counts(batch["battles"]))
            score.add(np.where(batch["winner"] == NOBODY, 0.5, batch["winner"] == 0))
            battles.add(batch["battles"])
            cycles += int(batch["cycle"].sum())
            advance(len(batch["winner"]))
    sorted_lengths, counts = np.array(sorted(lengths.items())).T
    return {
        "mode": mode,
        "seed": seed,
        "games": games,
        "wins": [winners[0], winners[1]],
        "draws": winners[NOBODY],
        "cycles": cycles,
        "score": score.mean,
        "interval": score.interval,
        "mean_battles": battles.mean,
        "sd_battles": battles.deviation,
        "median_battles": int(sorted_lengths[np.searchsorted(counts.cumsum(), games / 2)]),
        "most_battles": int(sorted_lengths[-1]),
    }


def _counts(values: Array) -> dict[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))
