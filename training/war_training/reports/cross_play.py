"""What a report learns from play: the cross-play table and ranking with their uncertainty, and the perfect opening."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.nash_averaging import nash_ranking
from war_agents.evaluation.tournaments import tournament
from war_agents.solvers.nash import Nash, is_solved, opening_of, seconds_to_solve
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed
from war_env.bidding.spec import Spec, as_flags
from war_training.reports.runs import Group
from war_training.runs.metrics import mean_and_interval

_Z = 1.959964
_REDRAWN_TABLES = 200


@dataclass(frozen=True)
class CrossPlay:
    """Each row's mean share of the win at tables with each column. The diagonal is NaN.

    Attributes:
        scores: `(n, n)`.
        reach: `(n, n)`, half the width of each score's 95% interval.
        ranking: As `nash_ranking`'s, each with its rating's `interval`, and the agents that it is `level_with`.
    """

    names: list[str]
    scores: Array
    reach: Array
    ranking: list[dict[str, Any]]

    @classmethod
    def of(cls, names: list[str], rounds: Sequence[Mapping[str, Any]], seed: int) -> "CrossPlay":
        """The table of some tournaments between the same settings, each with other seeds of theirs.

        An interval is the wider of two: from the games' noise, and by Student's t over the tournaments.
        """
        shares = np.array([each["games"] for each in rounds]) / sum(each["games"] for each in rounds)
        scores, reach = np.full((2, len(names), len(names)), np.nan)
        for row, column in permutations(range(len(names)), 2):
            own = [each["scores"][row][column] for each in rounds]
            ends = np.array([each["intervals"][row][column] for each in rounds])
            by_games = np.linalg.norm(shares * np.abs(ends - np.array(own)[:, None]).max(axis=1))
            low, high = mean_and_interval(own, -np.inf, np.inf)[1] or (0.0, 0.0)
            scores[row, column], reach[row, column] = shares @ own, max(by_games, (high - low) / 2)
        cross_play = cls(names, scores, reach, [])
        cross_play.ranking.extend(cross_play._ranked(seed))
        return cross_play

    def interval(self, row: int, column: int) -> tuple[float, float]:
        """A score's 95% interval."""
        score, reach = float(self.scores[row, column]), float(self.reach[row, column])
        return max(score - reach, 0.0), min(score + reach, 1.0)

    @property
    def is_level(self) -> Array:
        """`(n, n)` bool: the pairs whose scores against each other can't be told apart."""
        return np.asarray(np.abs(self.scores - self.scores.T) <= self.reach + self.reach.T)

    def _ranked(self, seed: int) -> list[dict[str, Any]]:
        """A rating's interval holds 95% of its values in tables that are redrawn from the scores' uncertainty."""
        places, rng = [str(place) for place in range(len(self.names))], np.random.default_rng(seed)
        redrawn: dict[str, list[float]] = {place: [] for place in places}
        for _ in range(_REDRAWN_TABLES):
            noise = np.zeros_like(self.scores)
            for row, column in combinations(range(len(places)), 2):
                noise[row, column] = rng.normal()
            for entry in nash_ranking(places, (self.scores + (noise - noise.T) * self.reach / _Z).clip(0, 1).tolist()):
                redrawn[entry["agent"]].append(entry["rating"])
        ranking = []
        for entry in nash_ranking(places, self.scores.tolist()):
            place, (low, high) = int(entry["agent"]), np.percentile(redrawn[entry["agent"]], [2.5, 97.5]).tolist()
            interval = [min(low, entry["rating"]), max(high, entry["rating"])]
            level = [self.names[other] for other in np.flatnonzero(self.is_level[place])]
            ranking.append(entry | {"agent": self.names[place], "interval": interval, "level_with": level})
        return ranking


_SECONDS_FOR_A_SOLVE = 1
_MOST_LINEUPS = 100
_MOST_ROUNDS = 5


def has_equilibrium(spec: Spec) -> bool:
    """Whether an equilibrium is at hand: cached, or solved in a moment."""
    return is_solved(spec) or seconds_to_solve(spec) <= _SECONDS_FOR_A_SOLVE


def played_out(groups: Sequence[Group], spec: Spec, games: int, seed: int, notes: list[str]) -> CrossPlay:
    """The tournament of the settings and some built-in agents.

    A table's games are shared among up to five rounds, in each of which a setting fields another seed.
    """
    built_in = ["nash", "random"] if has_equilibrium(spec) else ["random"]
    built_in += [name for name in HEURISTICS if name != "random"][: max(spec.players - len(groups) - len(built_in), 0)]
    field = list(groups)
    while math.comb(len(field) + len(built_in), spec.players) > _MOST_LINEUPS:
        field.pop()
    if len(field) < len(groups):
        notes.append(f"Cross-play covers the best {len(field)} settings. For others, use `war tournament`.")
    size = len(field) + len(built_in)
    rounds = min(max(len(group.finished) for group in field), _MOST_ROUNDS, games)
    progress.note(
        f"Playing {math.comb(size, spec.players) * games:,} games of {spec} for the cross-play table. "
        "Lower --games to save time, or skip the table with --games 0."
    )
    results = []
    for turn in range(rounds):
        count = len(range(turn, games, rounds))
        agents = [group.finished[turn % len(group.finished)].agent() for group in field]
        results.append(tournament([*agents, *built_in], count, derived_seed(seed, turn), **spec.options))
    return CrossPlay.of([group.name for group in field] + built_in, results, seed)


def perfect_opening(spec: Spec, notes: list[str]) -> dict[str, list[float]] | None:
    """The equilibrium's opening, unless that would take long to compute."""
    if has_equilibrium(spec):
        return opening_of(Nash(), spec)
    if not spec.hidden_bids and (spec.players == 2 or seconds_to_solve(spec) < math.inf):
        flags = as_flags(spec)
        notes.append(f"The equilibrium is left out, as solving can take long. To add it, run `war solve {flags}`.")
    return None
