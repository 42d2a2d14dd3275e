"""Solving games in the background, so that play goes on meanwhile."""

import os
import threading
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from war_agents.solvers.grading import bid_values
from war_agents.solvers.hidden_bids.solution import HiddenSolution, hidden_solution
from war_agents.solvers.more_seats.solution import Solution, solution
from war_agents.solvers.nash import Nash, equilibrium, is_solved, is_solved_within, seconds_to_solve
from war_agents.solvers.two_seats.layout import ValueTable
from war_env import WarError
from war_env._util import progress
from war_env._util.processes import Child
from war_env.bidding.agent import ask
from war_env.bidding.positions import openings
from war_env.bidding.spec import Spec, as_flags

# How long a solve may take during play.
_SECONDS_FOR_TWO_SEATS = 50
_SECONDS_FOR_MORE_SEATS = 120
Solved = ValueTable | Solution | HiddenSolution


def _equilibrium_of(spec: Spec) -> Solved:
    """The game's equilibrium, from the cache if it is there."""
    if spec.hidden_bids:
        return hidden_solution(spec)
    return equilibrium(spec) if spec.players == 2 else solution(spec)


def out_of_reach(spec: Spec) -> str:
    """Why `spec` can't be solved during play; empty if it can."""
    most_seconds = _SECONDS_FOR_TWO_SEATS if spec.players == 2 else _SECONDS_FOR_MORE_SEATS
    if is_solved_within(spec, most_seconds):
        return ""
    if spec.hidden_bids and seconds_to_solve(spec) == np.inf:
        return f"With hidden bids, {spec.players} seats and {spec.cards} cards, the game is too large to solve."
    if spec.players > 2 and seconds_to_solve(spec) == np.inf:
        return f"With {spec.players} seats and {spec.cards} cards, the game is too large to solve."
    return f"So large a game must be solved beforehand, where it fits in memory: run `war solve {as_flags(spec)}`."


@dataclass
class Solve:
    """One game's solve: the fraction of it that is done, and then its values or why there are none."""

    progress: float = 0.0
    values: Solved | None = None
    error: str = ""
    ended: threading.Event = field(default_factory=threading.Event)


class Solver:
    """Starts each solve when it is first asked for, and runs one new solve at a time."""

    def __init__(self) -> None:
        self._solves: dict[Spec, Solve] = {}
        self._starting = threading.Lock()
        self._solving = threading.Lock()

    def solve(self, spec: Spec) -> Solve:
        """The solve of `spec` as it stands. A failure is reported once, and the next call tries again."""
        if reason := out_of_reach(spec):
            raise WarError(reason)
        with self._starting:
            if spec not in self._solves:
                self._solves[spec] = Solve()
                threading.Thread(target=self._run, args=(spec, self._solves[spec]), daemon=True).start()
            solve = self._solves[spec]
            if solve.error:
                del self._solves[spec]
                raise WarError(solve.error)
            return solve

    def _run(self, spec: Spec, solve: Solve) -> None:
        def listener(fraction: float) -> None:
            solve.progress = fraction

        try:
            if not is_solved(spec):
                with self._solving:
                    _in_another_process(spec, listener)
            # This only reads the cache, unless that is damaged or can't be written.
            with progress.listening(listener):
                values = _equilibrium_of(spec)
            _compile_first_use(spec, values)
            solve.progress = 1.0
            solve.values = values
        except Exception as error:
            solve.error = f"The game could not be solved. {error} Ask again."
        finally:
            solve.ended.set()


def _compile_first_use(spec: Spec, values: Solved) -> None:
    """Compile now what the first move or advice will need."""
    positions = openings(spec)
    ask(Nash(), positions)
    if isinstance(values, Solution):
        uniform_mixes = np.ones((1, spec.players, spec.cards)) / spec.cards
        values.bid_values(positions[:1], uniform_mixes)
    else:
        bid_values(positions)


def _in_another_process(spec: Spec, listener: progress.Listener) -> None:
    with closing(Child(detached=True)) as child:
        child.call(_solve_into_the_cache, spec, listener=listener)


def _solve_into_the_cache(spec: Spec) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # Moves come first.
    _equilibrium_of(spec)
