"""A tournament: every agent against every other."""

import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.nash_averaging import nash_ranking
from war_agents.evaluation.play import play, whole_series
from war_agents.loading.agents import AgentLike, rules_of
from war_agents.loading.entrants import Entrant, Entrants, entrants_of
from war_agents.loading.seating import Seated
from war_agents.text.player import invalid_replies
from war_env import Spec, WarError
from war_env._util import progress
from war_env._util.limits import MAX_LINEUPS
from war_env._util.rng import checked_seed, derived_seed, seeded_globals

# For each line-up, as its entrants' indices, the shares of each.
Tallies = dict[tuple[int, ...], list[Tally]]


def tournament(
    agents: Sequence[AgentLike] | str | os.PathLike[str],
    games: int = 10_000,
    seed: int = 0,
    *,
    series: int = 1,
    time_limit: float | None = None,
    **rules: Any,
) -> dict[str, Any]:
    """Play `games` games at every table that different agents can fill.

    Args:
        agents: At least as many as there are seats: anything that `load` takes, or `"population"`. A folder stands for
            its agent files, its runs, each `.py` file's `agent`, and each student's folder with one of those. Any that
            fails forfeits, and so does whatever else is there.
        games: The number of games at each table.
        seed: As for `evaluate`.
        series: As for `evaluate`.
        time_limit: The seconds that loading a `.py` file or an ONNX graph, and each call of it, may take.
            The default is 30. If it is given, code that is named by itself is held to it too, and forfeits likewise.
        **rules: As for `evaluate`.

    Returns:
        `agents`, `rules`, `seed`, `games`, `series`; `scores[i][j]`, the mean share of the win of agent `i` at tables
        with agent `j` (None on the diagonal), with `intervals`; `ranking`, best first, with each `agent`,
        its mean `score`, that score's `interval`, and `by_game`; `nash_ranking`, best first, with each `agent`, its
        `weight` in the maximum-entropy equilibrium of the table, and its `rating` against that mixture; `forfeits`,
        each with its `agent` and `reason`, none of whose games count; and each agent's `invalid_replies`.
    """
    (games, series), seed = whole_series(games, series), checked_seed(seed)
    given = entrants_of(agents, time_limit)
    _require_few_lineups(
        sum(not isinstance(each, Entrant) or bool(each.name) for each in given), rules_of([], rules).players
    )
    with seeded_globals(seed), Entrants(given, time_limit, seed) as entrants:
        spec = entrants.load(rules)
        _require_enough(entrants, spec)
        _require_few_lineups(len(entrants.seats), spec.players)
        before = {index: invalid_replies(seat.agent) or 0 for index, seat in entrants.seats.items()}
        by_lineup, originals = _played(entrants, spec, games, seed, series), None
        while originals is None:
            _require_enough(entrants, spec)
            with entrants.forfeiting():
                originals = originals_of(list(entrants.seats.values()), spec, seed, series)
    places = {index: place for place, index in enumerate(entrants.seats)}
    by_lineup = {
        tuple(map(places.__getitem__, t)): tallies for t, tallies in by_lineup.items() if {*t} <= places.keys()
    }
    names = [seat.name for seat in entrants.seats.values()]
    asked = {"agents": names, "rules": spec.options, "seed": seed, "games": games, "series": series}
    forfeits = [entrants.forfeits[index] for index in sorted(entrants.forfeits)]
    invalid = [(invalid_replies(seat.agent) or 0) - before[index] for index, seat in entrants.seats.items()]
    return asked | _rankings(names, by_lineup, originals) | {"forfeits": forfeits, "invalid_replies": invalid}


def _require_few_lineups(agents: int, players: int) -> None:
    if (count := math.comb(agents, players)) > MAX_LINEUPS:
        raise WarError(f"That makes {count:,} tables, and the limit is {MAX_LINEUPS:,}. Name fewer agents.")


def _require_enough(entrants: Entrants, spec: Spec) -> None:
    if len(entrants.seats) < spec.players:
        raise WarError(
            f"A tournament for {spec.players} players needs {spec.players} agents or more, not {len(entrants.seats)}."
            + "".join(f"\n{each['agent']} forfeits: {each['reason']}" for each in entrants.forfeits.values())
        )


def _played(entrants: Entrants, spec: Spec, games: int, seed: int, series: int) -> Tallies:
    by_lineup, lineups = {}, list(combinations(entrants.seats, spec.players))
    with progress.task("Playing", games * len(lineups)) as advance:
        for lineup in lineups:
            if entrants.seats.keys() >= set(lineup):
                with entrants.forfeiting():
                    agents = [entrants.seats[index].for_a_match(spec) for index in lineup]
                    tallies = [Tally() for _ in lineup]
                    for batch in play(agents, spec, games, derived_seed(seed, *lineup), series):
                        for place, tally in enumerate(tallies):
                            tally.add(batch.shares[..., place])
                        advance(batch.shares[..., 0].size)
                    by_lineup[lineup] = tallies
            else:
                advance(games)
    return by_lineup


def _rankings(names: list[str], by_lineup: Tallies, originals: list[int]) -> dict[str, Any]:
    overall = [Tally() for _ in names]
    beside: dict[tuple[int, int], Tally] = defaultdict(Tally)
    for lineup, tallies in by_lineup.items():
        for index, tally in zip(lineup, tallies, strict=True):
            overall[index] += tally
            for other in set(lineup) - {index}:
                beside[index, other] += tally
    cells = [[beside.get((row, column)) for column in range(len(names))] for row in range(len(names))]
    ranking = [
        {"agent": name, "score": tally.mean, "interval": tally.interval, "by_game": tally.by_place}
        for name, tally in sorted(zip(names, overall, strict=True), key=lambda entry: -entry[1].mean)
    ]
    return {
        "scores": [[cell.mean if cell else None for cell in row] for row in cells],
        "intervals": [[cell.interval if cell else None for cell in row] for row in cells],
        "ranking": ranking,
        "nash_ranking": nash_ranking(names, _scores_without_copies(by_lineup, originals), originals),
    }


def _scores_without_copies(by_lineup: Tallies, originals: list[int]) -> list[list[float]]:
    """Each agent's mean score beside each other, at the tables that seat no copy, if there are any."""
    lineups = [lineup for lineup in by_lineup if all(originals[index] == index for index in lineup)] or list(by_lineup)
    totals, counts = np.zeros((2, len(originals), len(originals)))
    for lineup in lineups:
        totals[np.ix_(lineup, lineup)] += [[tally.mean] for tally in by_lineup[lineup]]
        counts[np.ix_(lineup, lineup)] += 1
    scores: list[list[float]] = (totals / np.maximum(counts, 1)).tolist()
    return scores


_GAMES = 256


def originals_of(agents: Sequence[Seated], spec: Spec, seed: int, series: int = 1) -> list[int]:
    """For each agent, the index of the first that plays like it: its own, unless it is a copy.

    A copy makes the same bids from the same seeds, against `random` and against each of `agents`. Players of
    text take no part in that, since their moves are dear.
    """
    talkers = {index for index, seat in enumerate(agents) if invalid_replies(seat.agent) is not None}
    rivals = [Seated("random", HEURISTICS["random"]), *(seat for i, seat in enumerate(agents) if i not in talkers)]

    @cache
    def bids(index: int, rival: int) -> bytes:
        lineup = [seat.for_a_match(spec) for seat in (agents[index], *[rivals[rival]] * (spec.players - 1))]
        digest = hashlib.sha256()
        for batch in play(lineup, spec, max(_GAMES, series * spec.players), seed, series):
            for games in batch.games:
                digest.update(games.get_state()["bids"].tobytes())
        return digest.digest()

    def play_alike(one: int, other: int) -> bool:
        if agents[one].agent is agents[other].agent or {one, other} & talkers:
            return agents[one].agent is agents[other].agent
        return all(bids(one, r) == bids(other, r) for r in range(len(rivals)))

    originals: list[int] = []
    for index in range(len(agents)):
        originals.append(next((first for first in dict.fromkeys(originals) if play_alike(first, index)), index))
    return originals
