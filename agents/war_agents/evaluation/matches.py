"""An agent's results against opponents."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from copy import copy
from typing import Any

from war_agents.evaluation.cost import DEAR_GAME, graded, has_a_cost
from war_agents.evaluation.expectation import expected_summary, require_reach
from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.play import Played, play, whole_series
from war_agents.evaluation.records import record_file, recorded
from war_agents.loading.agents import AgentLike, rules_of
from war_agents.loading.seating import (
    LineupLike,
    default_lineups,
    fill_seats,
    is_population,
    lineups_in,
    load_lineups,
    population_lineups,
)
from war_agents.text.player import TextPlayer, invalid_replies
from war_env import Agent, Spec, WarError
from war_env._util import progress
from war_env._util.errors import switch
from war_env._util.rng import checked_seed, seeded_globals
from war_env.bidding.agent import prepared
from war_env.bidding.rules import return_range


def evaluate(
    agent: AgentLike,
    against: LineupLike | Sequence[LineupLike] | None = None,
    games: int = 10_000,
    seed: int = 0,
    *,
    series: int = 1,
    record: str | os.PathLike[str] | None = None,
    exact: bool = False,
    **rules: Any,
) -> dict[str, Any]:
    """Play `agent` against each opponent, sampling from both sides' probabilities and rotating the seats.

    Args:
        agent: Anything that `load` takes.
        against: Opponents, as a list or separated by commas. With three or more seats, `"A+B"` or an inner
            list seats several at one table. The default is each heuristic, or with three or more seats eight
            line-ups of them. `"population"` stands for twelve more varied bots.
        games: The number of games in each match.
        seed: Decides the deals, the sampled bids, and what agents draw from the global generators of `random`, NumPy
            and torch. The caller's are put back afterwards.
        series: The games in a row in which agents with a memory keep it. `games` is rounded up to whole series.
        record: A file to write every game to, as JSON Lines. `replay` reads it.
        exact: Give the expected results, with no sampling, or refuse. The intervals then have no width, and all
            counts of games are 0.
        **rules: `game`, `players`, `cards`, `ties`, `objective`, `prize_order` and `hidden_bids`. An agent file brings
            its own.

    Returns:
        `agent`, `rules`, `seed`, `series` and `results`: for each match, `opponent`, `games`, `wins`, `draws` (shared
        wins), `losses`, `score` (the mean share of the win) with its 95% `interval`, `mean_return` with its
        `return_interval`, `mean_points`, `by_game`, the score by place in the series, and `invalid_replies`, the moves
        for which the agent, if it is a player of text, gave no legal bid. A two-seat match against `nash` also has the
        `cost` of the agent's bids in a game, with its `cost_interval`: minus the mean return, with less luck.
        Intervals are taken over series.
    """
    (games, series), seed = whole_series(games, series), checked_seed(seed)
    if switch("exact", exact) and (series > 1 or record is not None):
        raise WarError(
            "An exact result plays no games, so it has no series and no record. Leave those out, or --exact."
        )
    given = [] if against is None else lineups_in(against)
    with seeded_globals(seed):
        (own,), *lineups = load_lineups([[agent], *(lineup for lineup in given if not is_population(lineup))])
        spec = rules_of([own.agent, *(seat.agent for lineup in lineups for seat in lineup)], rules)
        prepared(own.agent, spec)
        loaded = iter(lineups)
        lineups = [
            lineup
            for names in given
            for lineup in (load_lineups(population_lineups(spec)) if is_population(names) else [next(loaded)])
        ] or load_lineups(default_lineups(spec.players))
        seatings = [fill_seats(lineup, spec) for lineup in lineups]
        for others in seatings if exact else ():
            require_reach([seat.agent for seat in (own, *others)], spec)
        results = []
        with (
            nullcontext() if record is None else record_file(record) as file,
            progress.task("Playing", (spec.cards - 1 if exact else games) * len(lineups)) as advance,
        ):
            for lineup, others in zip(lineups, seatings, strict=True):
                agents = [seat.for_a_match(spec) for seat in (own, *others)]
                if isinstance(agents[0], TextPlayer):
                    agents[0] = copy(agents[0])  # It keeps a count of its own, even against itself.
                before = invalid_replies(agents[0]) or 0
                if exact:
                    found = _expected(agents, spec, advance)
                else:
                    batches, names = play(agents, spec, games, seed, series), [seat.name for seat in (own, *others)]
                    found = _sampled(agents, recorded(batches, names, file) if file else batches, spec, advance)
                found["invalid_replies"] = (invalid_replies(agents[0]) or 0) - before
                opponent = "+".join(seat.name for seat in (lineup if len(lineup) == 1 else others))
                results.append({"opponent": opponent, **found})
    return {"agent": own.name, "rules": spec.options, "seed": seed, "series": series, "results": results}


def _expected(agents: Sequence[Agent], spec: Spec, advance: progress.Advance) -> dict[str, Any]:
    found = expected_summary(agents, spec, advance)
    cost = max(0.0, -found["mean_return"])
    return found | ({"cost": cost, "cost_interval": [cost, cost]} if has_a_cost(agents) else {})


def _sampled(
    agents: Sequence[Agent], batches: Iterable[Played], spec: Spec, advance: progress.Advance
) -> dict[str, Any]:
    if not has_a_cost(agents):
        return summary(batches, spec, advance)
    costs = Tally(0, DEAR_GAME * (most := return_range(spec)[1]))
    found = summary(graded(batches, agents[1], costs), spec, advance)
    return found | {"cost": costs.mean, "cost_interval": [min(end, max(most, costs.mean)) for end in costs.interval]}


def summary(batches: Iterable[Played], spec: Spec, advance: progress.Advance | None = None) -> dict[str, Any]:
    """The first agent's results in `batches`."""
    shares, returns = Tally(), Tally(*return_range(spec))
    games = wins = losses = points = 0
    for batch in batches:
        own = batch.shares[..., 0]
        shares.add(own)
        returns.add(batch.returns[..., 0])
        wins, losses = wins + int((own == 1).sum()), losses + int((own == 0).sum())
        games, points = games + own.size, points + int(batch.scores[..., 0].sum())
        if advance:
            advance(own.size)
    return {
        "games": games,
        "wins": wins,
        "draws": games - wins - losses,
        "losses": losses,
        "score": shares.mean,
        "interval": shares.interval,
        "mean_return": returns.mean,
        "return_interval": returns.interval,
        "mean_points": points / games,
        "by_game": shares.by_place,
    }
