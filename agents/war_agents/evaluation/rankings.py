"""From the results of a tournament's line-ups to its table of scores and its two rankings."""

from collections import defaultdict
from typing import Any

import numpy as np

from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.nash_averaging import nash_ranking

# For each line-up, as its agents' numbers, each agent's shares of the win.
Tallies = dict[tuple[int, ...], list[Tally]]


def score_table(agents: int, by_lineup: Tallies) -> dict[str, Any]:
    """The `scores` and `intervals` of each agent at tables with each other. They are None for two that haven't met."""
    beside: dict[tuple[int, int], Tally] = defaultdict(Tally)
    for lineup, tallies in by_lineup.items():
        for agent, tally in zip(lineup, tallies, strict=True):
            for other in set(lineup) - {agent}:
                beside[agent, other] += tally
    cells = [[beside.get((row, column)) for column in range(agents)] for row in range(agents)]
    return {
        "scores": [[cell.mean if cell else None for cell in row] for row in cells],
        "intervals": [[cell.interval if cell else None for cell in row] for row in cells],
    }


def rankings(names: list[str], by_lineup: Tallies, originals: list[int]) -> dict[str, Any]:
    """The `ranking` by mean score, and the `nash_ranking`. `originals` has the first agent that plays like each."""
    overall = [Tally() for _ in names]
    for lineup, tallies in by_lineup.items():
        for agent, tally in zip(lineup, tallies, strict=True):
            overall[agent] += tally
    entries: list[dict[str, Any]] = [
        {"agent": name, "score": tally.mean, "interval": tally.interval, "by_game": tally.by_place}
        for name, tally in zip(names, overall, strict=True)
    ]
    return {
        "ranking": sorted(entries, key=lambda entry: -entry["score"]),
        "nash_ranking": nash_ranking(names, _scores_without_copies(by_lineup, originals), originals),
    }


def _scores_without_copies(by_lineup: Tallies, originals: list[int]) -> list[list[float]]:
    """Each agent's mean score beside each other, at the tables that seat no copy, if there are any."""
    without_copies = [lineup for lineup in by_lineup if all(originals[agent] == agent for agent in lineup)]
    totals = np.zeros((len(originals), len(originals)))
    counts = np.zeros_like(totals)
    for lineup in without_copies or by_lineup:
        pairs = np.ix_(lineup, lineup)
        totals[pairs] += [[tally.mean] for tally in by_lineup[lineup]]
        counts[pairs] += 1
    scores: list[list[float]] = (totals / np.maximum(counts, 1)).tolist()
    return scores
