"""A tournament: every agent against every other."""

import math
import os
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from war_agents.evaluation.copies import originals_of
from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.play import checked_size, play
from war_agents.evaluation.rankings import Tallies, rankings, score_table
from war_agents.evaluation.unfinished import keeping_finished
from war_agents.loading.agents import AgentLike, rules_of
from war_agents.loading.entrants import Entrants, can_play, entrants_of
from war_agents.text.job_size import games_to_play, meter_for
from war_agents.text.metering import Meter, Metered
from war_env import Spec, WarError
from war_env._util import progress
from war_env._util.limits import MAX_LINEUPS
from war_env._util.rng import checked_seed, derived_seed, seeded_globals


def tournament(
    agents: Sequence[AgentLike] | str | os.PathLike[str],
    games: int | None = None,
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
        games: The number of games at each table, with the default of `evaluate`.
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

    Raises:
        WarError: For bad input, or if an agent fails that can't forfeit. If some tables were finished, the error's
            `finished` is the result without its rankings, and with None for the other scores.
    """
    games, series = checked_size(games, series)
    seed = checked_seed(seed)
    given = entrants_of(agents, time_limit)
    _require_few_lineups(sum(map(can_play, given)), rules_of([], rules).players)

    with seeded_globals(seed), meter_for(games).running() as meter, Entrants(given, time_limit, seed) as entrants:
        spec = entrants.load(rules)
        _require_enough(entrants, spec)
        _require_few_lineups(len(entrants.seats), spec.players)
        lineups = combinations([seat.agent for seat in entrants.seats.values()], spec.players)
        tables = _Tables(entrants, spec, games_to_play(games, series, lineups, spec, meter), seed, series)
        with keeping_finished(lambda: tables.result() if tables.tallies() else None):
            tables.play()
            originals = tables.originals()
    result = tables.result()
    return result | rankings(result["agents"], tables.tallies(), originals)


def _require_few_lineups(agents: int, players: int) -> None:
    count = math.comb(agents, players)
    if count > MAX_LINEUPS:
        raise WarError(f"That makes {count:,} tables, and the limit is {MAX_LINEUPS:,}. Name fewer agents.")


def _require_enough(entrants: Entrants, spec: Spec) -> None:
    if len(entrants.seats) < spec.players:
        reasons = [f"\n{forfeit['agent']} forfeits: {forfeit['reason']}" for forfeit in entrants.forfeits.values()]
        raise WarError(
            f"A tournament for {spec.players} players needs {spec.players} agents or more, not {len(entrants.seats)}."
            + "".join(reasons)
        )


class _Tables:
    """The matches of a tournament. An entrant's index stays the same when others forfeit, and its place doesn't."""

    def __init__(self, entrants: Entrants, spec: Spec, games: int, seed: int, series: int) -> None:
        self.entrants = entrants
        self.spec = spec
        self.games = games
        self.seed = seed
        self.series = series
        self._meters = {index: Meter() for index in entrants.seats}
        self._by_indices: Tallies = {}

    def play(self) -> None:
        """Play each line-up, but for those with an entrant that has forfeited."""
        lineups = list(combinations(self.entrants.seats, self.spec.players))
        with progress.task("Playing", self.games * len(lineups)) as advance:
            for lineup in lineups:
                if all(index in self.entrants.seats for index in lineup):
                    with self.entrants.forfeiting():
                        self._by_indices[lineup] = self._match(lineup, advance)
                else:
                    advance(self.games)

    def _match(self, lineup: tuple[int, ...], advance: progress.Advance) -> list[Tally]:
        agents = [Metered(self.entrants.seats[index].for_a_match(self.spec), self._meters[index]) for index in lineup]
        tallies = [Tally() for _ in lineup]
        for batch in play(agents, self.spec, self.games, derived_seed(self.seed, *lineup), self.series):
            for place, tally in enumerate(tallies):
                tally.add(batch.shares[..., place])
            advance(batch.shares[..., 0].size)
        return tallies

    def originals(self) -> list[int]:
        """See `originals_of`. An entrant can still forfeit here, and then the search starts again."""
        while True:
            _require_enough(self.entrants, self.spec)
            seats = self.entrants.seats
            text_players = {place for place, index in enumerate(seats) if self._meters[index].prompts}
            with self.entrants.forfeiting():
                return originals_of(list(seats.values()), text_players, self.spec, self.seed, self.series)

    def tallies(self) -> Tallies:
        """Those of the finished line-ups whose entrants are all still in, by their places."""
        places = {index: place for place, index in enumerate(self.entrants.seats)}
        return {
            tuple(places[index] for index in lineup): tallies
            for lineup, tallies in self._by_indices.items()
            if all(index in places for index in lineup)
        }

    def result(self) -> dict[str, Any]:
        """The tournament's result so far, without the rankings."""
        seats = self.entrants.seats
        return {
            "agents": [seat.name for seat in seats.values()],
            "rules": self.spec.options,
            "seed": self.seed,
            "games": self.games,
            "series": self.series,
            **score_table(len(seats), self.tallies()),
            "forfeits": [self.entrants.forfeits[index] for index in sorted(self.entrants.forfeits)],
            "invalid_replies": [self._meters[index].invalid_replies for index in seats],
        }
