"""What a report learns from play: the cross-play table and ranking with their uncertainty, and the perfect opening."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from typing import Any

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.nash_averaging import nash_ranking
from war_agents.evaluation.tournaments import tournament
from war_agents.solvers.nash import Nash, is_solved_within, opening_of, seconds_to_solve
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed
from war_env.bidding.spec import Spec, as_flags
from war_training.reports.runs import Group
from war_training.runs.metrics import mean_and_interval

_Z = 1.959964  # half the width of a 95% interval, in standard deviations
_REDRAWN_TABLES = 200
_SECONDS_FOR_A_SOLVE = 1
_MOST_LINEUPS = 100
_MOST_TOURNAMENTS = 5


@dataclass(frozen=True)
class CrossPlay:
    """Each row's mean share of the win at tables with each column. The diagonal is NaN.

    Attributes:
        scores: `(n, n)`.
        half_widths: `(n, n)`, half the width of each score's 95% interval.
        ranking: As `nash_ranking`'s, each with its rating's `interval`, and the agents that it is `level_with`.
    """

    names: list[str]
    scores: Array
    half_widths: Array
    ranking: list[dict[str, Any]]

    @classmethod
    def of(cls, names: list[str], tournaments: Sequence[Mapping[str, Any]], seed: int) -> "CrossPlay":
        """The table of some tournaments between the same settings, each with other seeds of theirs.

        An interval is the wider of two: from the games' noise, and by Student's t over the tournaments.
        """
        games = np.array([result["games"] for result in tournaments])
        weights = games / games.sum()
        scores = np.full((len(names), len(names)), np.nan)
        half_widths = np.full_like(scores, np.nan)
        for row, column in permutations(range(len(names)), 2):
            pair_scores = [result["scores"][row][column] for result in tournaments]
            scores[row, column] = weights @ pair_scores

            intervals = np.array([result["intervals"][row][column] for result in tournaments])  # (tournaments, 2)
            errors = np.abs(intervals - np.array(pair_scores)[:, None]).max(axis=1)
            from_games = np.linalg.norm(weights * errors)
            _, over_seeds = mean_and_interval(pair_scores, -np.inf, np.inf)
            from_seeds = (over_seeds[1] - over_seeds[0]) / 2 if over_seeds else 0.0
            half_widths[row, column] = max(from_games, from_seeds)

        unranked = cls(names, scores, half_widths, [])
        return replace(unranked, ranking=unranked._ranking(seed))

    def interval(self, row: int, column: int) -> tuple[float, float]:
        """A score's 95% interval."""
        score = float(self.scores[row, column])
        half_width = float(self.half_widths[row, column])
        return max(score - half_width, 0.0), min(score + half_width, 1.0)

    @property
    def is_level(self) -> Array:
        """`(n, n)` bool: the pairs whose scores against each other can't be told apart."""
        return np.asarray(np.abs(self.scores - self.scores.T) <= self.half_widths + self.half_widths.T)

    def _ranking(self, seed: int) -> list[dict[str, Any]]:
        """A rating's interval holds 95% of its values in tables that are redrawn from the scores' uncertainty."""
        rows = [str(row) for row in range(len(self.names))]  # Agents are ranked by row, since names may repeat.
        rng = np.random.default_rng(seed)
        redrawn_ratings: dict[str, list[float]] = {row: [] for row in rows}
        for _ in range(_REDRAWN_TABLES):
            for entry in nash_ranking(rows, self._redrawn_scores(rng).tolist()):
                redrawn_ratings[entry["agent"]].append(entry["rating"])

        ranking = []
        for entry in nash_ranking(rows, self.scores.tolist()):
            row = int(entry["agent"])
            low, high = np.percentile(redrawn_ratings[entry["agent"]], [2.5, 97.5]).tolist()
            interval = [min(low, entry["rating"]), max(high, entry["rating"])]
            level = [self.names[other] for other in np.flatnonzero(self.is_level[row])]
            ranking.append(entry | {"agent": self.names[row], "interval": interval, "level_with": level})
        return ranking

    def _redrawn_scores(self, rng: np.random.Generator) -> Array:
        """`(n, n)`: the scores with normal noise. Where one agent of a pair gains, the other loses."""
        noise = np.zeros_like(self.scores)
        for row, column in combinations(range(len(self.names)), 2):
            noise[row, column] = rng.normal()
        return np.asarray(self.scores + (noise - noise.T) * self.half_widths / _Z).clip(0, 1)


def has_equilibrium(spec: Spec) -> bool:
    """Whether an equilibrium is at hand: cached, or solved in a moment."""
    return is_solved_within(spec, _SECONDS_FOR_A_SOLVE)


def played_out(groups: Sequence[Group], spec: Spec, games: int, seed: int, notes: list[str]) -> CrossPlay:
    """The tournament of the settings and some built-in agents.

    A line-up's games are divided among up to five tournaments, in each of which a setting fields another seed.
    """
    built_in = ["nash", "random"] if has_equilibrium(spec) else ["random"]
    empty_seats = max(spec.players - len(groups) - len(built_in), 0)
    built_in += [name for name in HEURISTICS if name != "random"][:empty_seats]

    entered = list(groups)
    while math.comb(len(entered) + len(built_in), spec.players) > _MOST_LINEUPS:
        entered.pop()
    if len(entered) < len(groups):
        notes.append(f"Cross-play covers the best {len(entered)} settings. For others, use `war tournament`.")
    names = [group.name for group in entered] + built_in
    progress.note(
        f"Playing {math.comb(len(names), spec.players) * games:,} games of {spec} for the cross-play table. "
        "Lower --games to save time, or skip the table with --games 0."
    )

    most_seeds = max(len(group.finished) for group in entered)
    turns = min(most_seeds, _MOST_TOURNAMENTS, games)
    results = []
    for turn in range(turns):
        games_in_turn = len(range(turn, games, turns))
        agents = [group.finished[turn % len(group.finished)].agent() for group in entered]
        results.append(tournament([*agents, *built_in], games_in_turn, derived_seed(seed, turn), **spec.options))
    return CrossPlay.of(names, results, seed)


def perfect_opening(spec: Spec, notes: list[str]) -> dict[str, list[float]] | None:
    """The equilibrium's opening, unless that would take long to compute."""
    if has_equilibrium(spec):
        return opening_of(Nash(), spec)
    can_be_solved = (spec.players == 2 and not spec.hidden_bids) or seconds_to_solve(spec) < math.inf
    if can_be_solved:
        flags = as_flags(spec)
        notes.append(f"The equilibrium is left out, as solving can take long. To add it, run `war solve {flags}`.")
    return None
