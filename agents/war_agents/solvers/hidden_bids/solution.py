"""`nash` for two seats with hidden bids: a table of mixes that is near an equilibrium, and how near it is."""

from dataclasses import dataclass
from functools import lru_cache, partial
from math import inf, prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from war_agents.solvers.cache import cached, table_path
from war_agents.solvers.costs import Cost
from war_agents.solvers.hidden_bids.regrets import RegretMinimiser
from war_agents.solvers.hidden_bids.sequence_form import best_values, ending_values, first_value, plans_of
from war_agents.solvers.hidden_bids.states import InformationStates
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.ranks import mixes_by_card
from war_env import Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import require_own_rules
from war_env.bidding.fields import replace_unchecked


class _Goal(NamedTuple):
    exploitability: float
    usual_iterations: int


# The first seconds aim finely, which a small game reaches. After them a game stops at its own goal, which for the
# largest is rougher. Seconds here are estimates from the game's size, so the result never depends on the clock.
_FINE = 1e-5
_SECONDS_FOR_FINE = 3
_USUAL_GOAL = _Goal(8e-4, 1000)
_ROUGH_GOAL = _Goal(4.5e-3, 500)
_LONGEST_FOR_USUAL = 120  # seconds
_LONGEST = 1000
_MOST_ITERATIONS = 4000
_ITERATIONS_PER_CHECK = 25
_HISTORIES_PER_SECOND = 2_000_000_000
_STATES_PER_SECOND = 35_000_000
_SECONDS_FOR_ANY_ITERATION = 0.001

_NEVER = 1e-6  # A bid with a lower chance is what is left of the first iterations.
_TREMBLE = 1e-9  # a chance for every bid, so that there is a best response in every state


@dataclass(frozen=True, eq=False)
class HiddenSolution:
    """A solved game, and the agent that plays it. Once the result is certain, it bids any card.

    Attributes:
        mixes: `(view, rank, deal)` for each level.
        exploitability: What the best response wins from it.
    """

    levels: InformationStates
    mixes: list[Array]
    exploitability: float
    name = "nash"
    depends_on = "history"
    thread_safe = True
    is_repeatable = True

    @property
    def spec(self) -> Spec:
        """The rules."""
        return self.levels.spec

    @property
    def positions(self) -> int:
        """The information states whose result is in doubt."""
        return sum(int(self.levels.is_open(rounds).sum()) for rounds in range(len(self.mixes)))

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        positions = replace_unchecked(positions, spec=self.spec)
        by_rank = np.ones((len(positions), self.spec.cards))
        for size, rows, group in by_hand_size(positions, at_once=len(positions)):
            by_rank[rows] = 1 / size
            if size > 1:
                open_rows, views, deals = self.levels.index_of(group)
                by_rank[rows[open_rows], :size] = normalised(self.mixes[self.spec.cards - size][views, :, deals])
        return mixes_by_card(positions, by_rank)


def seconds_for(spec: Spec) -> float:
    """Roughly how long the solve takes; infinity if it is out of reach."""
    levels = InformationStates(spec)
    if spec.players > 2 or levels.cost == Cost.OUT_OF_REACH:
        return inf
    seconds = _seconds_per_iteration(levels)
    return max(min(_MOST_ITERATIONS * seconds, _SECONDS_FOR_FINE), _goal_for(seconds).usual_iterations * seconds)


def hidden_solution(spec: Spec) -> HiddenSolution:
    """The game's solution, from the cache if it is there."""
    return _solution(spec, table_path("nash", spec))


@lru_cache(maxsize=4)
def _solution(spec: Spec, path: Path) -> HiddenSolution:
    if spec.players > 2:
        raise WarError(
            f"With hidden bids, the solver covers 2 players, not {spec.players}. Train by self-play, and measure that "
            "with `war exploit`."
        )
    if seconds_for(spec) == inf:
        raise WarError(
            f"{spec} is out of reach: with hidden bids, the solver covers 6 shuffled prizes, or 8 in a fixed order. "
            "Try fewer --cards, or train the learner nash-policy."
        )

    levels = InformationStates(spec)
    shapes = [levels.shape(rounds) for rounds in range(levels.last + 1)]
    lengths = [1, *map(prod, shapes)]
    table = np.asarray(cached(path, sum(lengths), partial(_solved_table, levels)))
    exploitability, *parts = np.split(table, np.cumsum(lengths)[:-1])
    mixes = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
    return HiddenSolution(levels, mixes, float(exploitability[0]))


def _solved_table(levels: InformationStates) -> Array:
    """One flat array: the exploitability, and then each level's mixes."""
    mixes = [normalised(plan) for plan in _average_plans(levels)]
    mixes = [normalised(np.where(level < _NEVER, 0, level)) for level in mixes]
    stored = [level.astype(np.float32) for level in _with_best_bids_off_its_path(levels, mixes)]

    # The figure is that of the mixes as the agent will read them.
    plans = plans_of(levels, [normalised(level) for level in stored])
    exploitability = max(first_value(best_values(levels, ending_values(levels, plans))), 0)
    return np.concatenate([[exploitability], *(level.ravel() for level in stored)], dtype=np.float32)


def _average_plans(levels: InformationStates) -> list[Array]:
    seconds = _seconds_per_iteration(levels)
    learner = RegretMinimiser(levels)
    expected = round(seconds_for(levels.spec) / seconds)
    with progress.task("Solving the game", expected) as advance:
        while learner.iterations < min(_MOST_ITERATIONS, _LONGEST / seconds):
            for _ in range(_ITERATIONS_PER_CHECK):
                learner.iterate()
                advance(1 if learner.iterations < expected else 0)
            goal = _FINE if learner.iterations * seconds < _SECONDS_FOR_FINE else _goal_for(seconds).exploitability
            if learner.exploitability() <= goal:
                break
    return learner.average


def _with_best_bids_off_its_path(levels: InformationStates, mixes: list[Array]) -> list[Array]:
    """`mixes`, with a best response to them in each state that their own bids never lead to."""
    trembling = plans_of(levels, [level + _TREMBLE for level in mixes])
    values = best_values(levels, ending_values(levels, trembling))
    mended = []
    for level, plan, bid_values in zip(mixes, plans_of(levels, mixes), values, strict=True):
        is_best = bid_values.argmax(axis=1, keepdims=True) == np.arange(level.shape[1])[:, None]
        mended.append(np.where(plan.any(axis=1, keepdims=True), level, is_best))
    return mended


def normalised(weights: Array) -> Array:
    """In float64, adding up to 1 along the second axis. Where all are 0, they are equal."""
    totals = weights.sum(axis=1, keepdims=True, dtype=np.float64)
    return np.asarray(np.divide(weights, totals, out=np.full(weights.shape, 1 / weights.shape[1]), where=totals > 0))


def _goal_for(seconds_per_iteration: float) -> _Goal:
    is_affordable = _USUAL_GOAL.usual_iterations * seconds_per_iteration <= _LONGEST_FOR_USUAL
    return _USUAL_GOAL if is_affordable else _ROUGH_GOAL


def _seconds_per_iteration(levels: InformationStates) -> float:
    return _SECONDS_FOR_ANY_ITERATION + levels.histories / _HISTORIES_PER_SECOND + levels.count / _STATES_PER_SECOND
