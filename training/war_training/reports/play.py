"""What a report learns from the agents themselves: their cross-play and their openings."""

import math
from collections.abc import Sequence

from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.tournaments import tournament
from war_agents.solvers.nash import Nash, is_solved, opening_of, seconds_to_solve
from war_env._util import progress
from war_env._util.rng import derived_seed
from war_env.bidding.spec import Spec, as_flags
from war_training.reports.cross_play import CrossPlay
from war_training.reports.runs import Group

_SECONDS_FOR_A_SOLVE = 1
_MOST_LINEUPS = 100
_MOST_ROUNDS = 5


def has_equilibrium(spec: Spec) -> bool:
    """Whether an equilibrium is at hand: cached, or solved in a moment."""
    return is_solved(spec) or seconds_to_solve(spec) <= _SECONDS_FOR_A_SOLVE


def cross_play(groups: Sequence[Group], spec: Spec, games: int, seed: int, notes: list[str]) -> CrossPlay:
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
