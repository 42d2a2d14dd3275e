"""A tournament: every agent against every other."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from war_agents import progress
from war_agents.matches.copies import originals_of
from war_agents.matches.intervals import Tally
from war_agents.matches.nash_averaging import nash_ranking
from war_agents.matches.play import play
from war_agents.naming.loading import AgentLike, rules_of
from war_agents.naming.seating import load_tables
from war_env.arrays import Array
from war_env.bidding.agent import prepared
from war_env.chance import checked_seed, derived_seed
from war_env.errors import WarError, whole_number
from war_env.limits import MAX_GAMES, MAX_TOURNAMENT_TABLES


def tournament(agents: Sequence[AgentLike], games: int = 10_000, seed: int = 0, **rules: Any) -> dict[str, Any]:
    """Play `games` games at every table that different agents can fill.

    Args:
        agents: At least as many as there are seats; anything that `load` takes.
        games: The number of games at each table.
        seed: Decides the deals and the sampled bids.
        **rules: As for `evaluate`.

    Returns:
        `agents`, `rules`, `seed`, `games`; `scores[i][j]`, the mean share of the win of agent `i` at tables
        with agent `j` (None on the diagonal), with `intervals`; `ranking`, best first, with each `agent`,
        its mean `score` and that score's `interval`; and `nash_ranking`, best first, with each `agent`, its
        `weight` in the maximum-entropy equilibrium of the table, and its `rating` against that mix.
    """
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    (field,) = load_tables([[agents] if isinstance(agents, str) else agents])
    spec = rules_of([seat.agent for seat in field], rules)
    count = math.comb(len(field), spec.players)
    if not count:
        raise WarError(
            f"A tournament for {spec.players} players needs {spec.players} agents or more, not {len(field)}."
        )
    if count > MAX_TOURNAMENT_TABLES:
        raise WarError(f"That makes {count:,} tables, and the limit is {MAX_TOURNAMENT_TABLES:,}. Name fewer agents.")
    for seat in field:
        prepared(seat.agent, spec)
    overall = [Tally() for _ in field]
    beside: dict[tuple[int, int], Tally] = defaultdict(Tally)
    by_table: dict[tuple[int, ...], Array] = defaultdict(lambda: np.zeros(spec.players))
    with progress.task("Playing", games * count) as advance:
        for table in combinations(range(len(field)), spec.players):
            for batch in play([field[index].agent for index in table], spec, games, derived_seed(seed, *table)):
                for place, index in enumerate(table):
                    overall[index].add(batch.shares[:, place])
                for place, other in permutations(range(spec.players), 2):
                    beside[table[place], table[other]].add(batch.shares[:, place])
                by_table[table] += batch.shares.sum(axis=0) / games
                advance(len(batch.shares))
    originals = originals_of([seat.agent for seat in field], spec, seed)
    cells = [[beside.get((row, column)) for column in range(len(field))] for row in range(len(field))]
    ranking = [
        {"agent": field[index].name, "score": overall[index].mean, "interval": overall[index].interval}
        for index in np.argsort([-tally.mean for tally in overall], kind="stable")
    ]
    names = [seat.name for seat in field]
    scores = [[cell.mean if cell else None for cell in row] for row in cells]
    return {
        "agents": names,
        "rules": spec.options,
        "seed": seed,
        "games": games,
        "scores": scores,
        "intervals": [[cell.interval if cell else None for cell in row] for row in cells],
        "ranking": ranking,
        "nash_ranking": nash_ranking(names, _scores_without_copies(by_table, originals), originals),
    }


def _scores_without_copies(by_table: Mapping[tuple[int, ...], Array], originals: list[int]) -> list[list[float]]:
    """Each agent's mean score beside each other, at the tables that seat no copy, if there are any."""
    tables = [table for table in by_table if all(originals[index] == index for index in table)] or list(by_table)
    totals, counts = np.zeros((2, len(originals), len(originals)))
    for table in tables:
        totals[np.ix_(table, table)] += by_table[table][:, None]
        counts[np.ix_(table, table)] += 1
    scores: list[list[float]] = (totals / np.maximum(counts, 1)).tolist()
    return scores
