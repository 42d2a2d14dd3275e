"""What a report learns from the agents themselves: their cross-play and their openings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from war_agents import progress
from war_agents.exact.equilibrium import Nash, is_solved
from war_agents.heuristics import HEURISTICS
from war_agents.matches.nash_averaging import nash_ranking
from war_agents.matches.tournaments import tournament
from war_env.bidding.agent import Agent, ask, prepared
from war_env.bidding.positions import Positions
from war_env.bidding.rules import full_hand, turn_up
from war_env.bidding.spec import Spec, packed
from war_env.chance import derived_seed
from war_training.reports.runs import Group

_CARDS_SOLVED_AT_ONCE = 7
_MOST_TABLES = 100
_MOST_ROUNDS = 5


class CrossPlay(NamedTuple):
    """Each row's mean share of the win at tables with each column."""

    names: list[str]
    scores: list[list[float | None]]
    ranking: list[dict[str, Any]]


def has_equilibrium(spec: Spec) -> bool:
    """Whether perfect play is at hand: cached, or a matter of seconds."""
    return spec.players == 2 and (spec.cards <= _CARDS_SOLVED_AT_ONCE or is_solved(spec))


def cross_play(groups: Sequence[Group], spec: Spec, games: int, seed: int, notes: list[str]) -> CrossPlay:
    """The tournament of the settings and some built-in agents.

    A table's games are shared among up to five rounds, in each of which a setting fields another seed.
    """
    built_in = ["nash", "random"] if has_equilibrium(spec) else ["random"]
    built_in += [name for name in HEURISTICS if name != "random"][: max(spec.players - len(groups) - len(built_in), 0)]
    field = list(groups)
    while math.comb(len(field) + len(built_in), spec.players) > _MOST_TABLES:
        field.pop()
    if len(field) < len(groups):
        notes.append(f"Cross-play covers the best {len(field)} settings. For others, use `war tournament`.")
    size = len(field) + len(built_in)
    rounds = min(max(len(group.finished) for group in field), _MOST_ROUNDS, games)
    progress.note(
        f"Playing {math.comb(size, spec.players) * games:,} games of {spec} for the cross-play table. "
        "Lower --games to save time, or skip the table with --games 0."
    )
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for turn in range(rounds):
        count = len(range(turn, games, rounds))
        agents = [group.finished[turn % len(group.finished)].agent() for group in field]
        result = tournament([*agents, *built_in], count, derived_seed(seed, turn), **spec.options)
        for row, column in permutations(range(size), 2):
            totals[row, column] += result["scores"][row][column] * count / games
    names = [group.name for group in field] + built_in
    scores = [[totals.get((row, column)) for column in range(size)] for row in range(size)]
    return CrossPlay(names, scores, nash_ranking(names, scores))


def opening_of(agent: Agent, spec: Spec) -> dict[str, list[float]]:
    """The chance of each first bid, for each first prize."""
    prizes, full = sorted(set(spec.prizes)), full_hand(spec.cards)
    decks = [turn_up(packed(spec)[0], full, prize) for prize in prizes]
    hands = np.full((len(prizes), spec.players), full, np.int32)
    table = np.array([decks, prizes, [0] * len(prizes)], np.int32)
    mixes = ask(prepared(agent, spec), Positions(spec, hands, np.zeros_like(hands), *table))
    return dict(zip(map(str, prizes), mixes.tolist(), strict=True))


def perfect_opening(spec: Spec, notes: list[str]) -> dict[str, list[float]] | None:
    """The equilibrium's opening, unless that would take long to compute."""
    if has_equilibrium(spec):
        return opening_of(Nash(), spec)
    if spec.players == 2:
        flags = " ".join(f"--{option} {value}" for option, value in spec.options.items())
        notes.append(f"The equilibrium is left out, as solving can take long. To add it, run `war solve {flags}`.")
    return None
