"""An agent's results against opponents."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from war_agents.evaluation.cost import COSTLY_GAME, graded, has_a_cost
from war_agents.evaluation.expectation import expected_summary, require_reach
from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.play import Played, checked_size, play
from war_agents.evaluation.records import record_file
from war_agents.evaluation.unfinished import keeping_finished
from war_agents.loading.agents import AgentLike, rules_of
from war_agents.loading.seating import (
    LineupLike,
    Seated,
    default_lineups,
    fill_seats,
    is_population,
    lineups_in,
    load_lineups,
    population_lineups,
)
from war_agents.solvers.agent_checks import is_repeatable
from war_agents.text.job_size import games_to_play, meter_for
from war_agents.text.metering import Meter, Metered
from war_env import Agent, Spec, WarError
from war_env._util import progress
from war_env._util.errors import switch
from war_env._util.rng import checked_seed, seeded_globals
from war_env.bidding.agent import prepared
from war_env.bidding.rules import return_range


def evaluate(
    agent: AgentLike,
    against: LineupLike | Sequence[LineupLike] | None = None,
    games: int | None = None,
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
        games: The number of games in each match: by default 10,000, or with a player of text, as many as take
            450 prompts in all.
        seed: Decides the deals, the sampled bids, and what agents draw from the global generators of `random`, NumPy
            and torch. The caller's are put back afterwards.
        series: The games in a row in which agents with a memory keep it. `games` is rounded up to whole series.
        record: A file to write every game to, as JSON Lines, with any prompts and replies. `replay` reads it.
        exact: Give the expected results, with no sampling, or refuse. The intervals then have no width, and all
            counts of games are 0.
        **rules: `game`, `players`, `cards`, `ties`, `objective`, `prize_order` and `hidden_bids`. An agent file brings
            its own.

    Returns:
        `agent`, `rules`, `seed`, `series` and `results`: for each match, `opponent`, `games`, `wins`, `draws` (shared
        wins), `losses`, `score` (the mean share of the win) with its 95% `interval`, `mean_return` with its
        `return_interval`, `mean_points`, `by_game`, the score by place in the series, and `invalid_replies` and
        `opponents_invalid_replies`, the moves for which a player of text gave no legal bid. A two-seat match against
        `nash` also has the `cost` of the agent's bids in a game, with its `cost_interval`: minus the mean return, with
        less luck. Intervals are taken over series.

    Raises:
        WarError: For bad input, or an agent that fails. If some matches were finished, the error's `finished` is the
            result with those, and the record holds their games. The same goes for Ctrl-C.
    """
    games, series = checked_size(games, series)
    seed = checked_seed(seed)
    if switch("exact", exact) and (series > 1 or record is not None):
        raise WarError(
            "An exact result plays no games, so it has no series and no record. Leave those out, or --exact."
        )

    meter = Meter(remembers=True) if exact else meter_for(games)
    with seeded_globals(seed), meter.running():
        spec, matches = _matches(agent, against, rules)
        lineups = [[seat.agent for seat in seats] for _, seats in matches]
        if exact:
            for lineup in lineups:
                require_reach(lineup, spec)
            work_a_match = spec.cards - 1
        else:
            games = games_to_play(games, series, lineups, spec, meter)
            work_a_match = games

        results: list[dict[str, Any]] = []
        agent_name = matches[0].seats[0].name
        evaluation = {"agent": agent_name, "rules": spec.options, "seed": seed, "series": series, "results": results}
        with (
            keeping_finished(lambda: evaluation if results else None),
            nullcontext() if record is None else record_file(record) as recorder,
            progress.task("Playing", work_a_match * len(matches)) as advance,
        ):
            for opponent, seats in matches:
                agents = [seat.for_a_match(spec) for seat in seats]
                is_graded = has_a_cost(agents)
                meters = [Meter(moves={} if recorder else None) for _ in agents]
                for place in range(len(agents) if recorder else 1):
                    if not is_repeatable(agents[place]):  # Those that are send no prompts, and need no checks.
                        agents[place] = Metered(agents[place], meters[place])
                with Meter().running() as all_seats:
                    if exact:
                        figures = _expected(agents, is_graded, spec, advance)
                    else:
                        batches = play(agents, spec, work_a_match, seed, series)
                        if recorder:
                            batches = recorder.match(batches, [seat.name for seat in seats], meters)
                        figures = _sampled(batches, is_graded, spec, advance)
                figures["invalid_replies"] = meters[0].invalid_replies
                figures["opponents_invalid_replies"] = all_seats.invalid_replies - meters[0].invalid_replies
                results.append({"opponent": opponent, **figures})
    return evaluation


class _Match(NamedTuple):
    opponent: str  # the opponents' name in the result
    seats: list[Seated]  # the agent first


def _matches(
    agent: AgentLike, against: LineupLike | Sequence[LineupLike] | None, rules: Mapping[str, Any]
) -> tuple[Spec, list[_Match]]:
    """Load the agents, settle the rules, and make everyone ready to play."""
    given = [] if against is None else lineups_in(against)
    named = [names for names in given if not is_population(names)]
    (own,), *named_lineups = load_lineups([[agent], *named])
    spec = rules_of([own.agent, *(seat.agent for lineup in named_lineups for seat in lineup)], rules)
    prepared(own.agent, spec)

    # Which bots the population has depends on the rules, so they are loaded last.
    lineups = []
    for names in given:
        if is_population(names):
            lineups += load_lineups(population_lineups(spec))
        else:
            lineups.append(named_lineups.pop(0))
    if not lineups:
        lineups = load_lineups(default_lineups(spec.players))

    matches = []
    for lineup in lineups:
        opponents = fill_seats(lineup, spec)
        name = lineup[0].name if len(lineup) == 1 else "+".join(seat.name for seat in opponents)
        matches.append(_Match(name, [own, *opponents]))
    return spec, matches


def _expected(agents: Sequence[Agent], is_graded: bool, spec: Spec, advance: progress.Advance) -> dict[str, Any]:
    figures = expected_summary(agents, spec, advance)
    if is_graded:
        cost = max(0.0, -figures["mean_return"])
        figures |= {"cost": cost, "cost_interval": [cost, cost]}
    return figures


def _sampled(batches: Iterable[Played], is_graded: bool, spec: Spec, advance: progress.Advance) -> dict[str, Any]:
    if not is_graded:
        return summary(batches, spec, advance)
    highest_return = return_range(spec)[1]
    costs = Tally(0, COSTLY_GAME * highest_return)
    figures = summary(graded(batches, costs), spec, advance)
    ceiling = max(highest_return, costs.mean)
    return figures | {"cost": costs.mean, "cost_interval": [min(end, ceiling) for end in costs.interval]}


def summary(batches: Iterable[Played], spec: Spec, advance: progress.Advance | None = None) -> dict[str, Any]:
    """The first agent's results in `batches`."""
    shares = Tally()
    returns = Tally(*return_range(spec))
    games = wins = losses = points = 0
    for batch in batches:
        own_shares = batch.shares[..., 0]
        shares.add(own_shares)
        returns.add(batch.returns[..., 0])
        games += own_shares.size
        wins += int((own_shares == 1).sum())
        losses += int((own_shares == 0).sum())
        points += int(batch.scores[..., 0].sum())
        if advance:
            advance(own_shares.size)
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
