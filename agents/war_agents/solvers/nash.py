"""The equilibrium's values, and the agent that plays it."""

from abc import ABC, abstractmethod
from functools import cache, lru_cache, partial
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from war_agents.solvers.cache import cached, table_path
from war_agents.solvers.costs import usable_memory
from war_agents.solvers.hidden_bids import solution as hidden
from war_agents.solvers.more_seats.solution import seconds_for, solution
from war_agents.solvers.one_round.grouping import by_hand_size, without_repeats
from war_agents.solvers.one_round.ranks import mixes_by_card
from war_agents.solvers.one_round.standings import Standings
from war_agents.solvers.one_round.value_agent import ValueAgent, optimism_of
from war_agents.solvers.table import Table
from war_agents.solvers.two_seats.induction import fill_table, perfect_play
from war_agents.solvers.two_seats.layout import Layout, ValueTable, mirrored_layout
from war_agents.solvers.two_seats.table_play import TableRound
from war_env import Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, ask, prepared
from war_env.bidding.hidden import require_open_bids
from war_env.bidding.positions import Positions, openings

_STANDINGS_PER_SECOND = 2_000_000  # roughly, on two cores
_WORTH_A_NOTE = 5_000_000  # standings
_ROUNDS: WeakKeyDictionary[ValueTable, dict[int, TableRound]] = WeakKeyDictionary()


@cache
def seconds_to_solve(spec: Spec) -> float:
    """Roughly how long solving a game takes; infinity if it is out of reach."""
    if spec.hidden_bids:
        return hidden.seconds_for(spec)
    if spec.players > 2:
        return seconds_for(spec)
    layout = mirrored_layout(spec)
    return layout.standings / _STANDINGS_PER_SECOND if layout.bytes <= usable_memory() else np.inf


def require_room(layout: Layout) -> None:
    """Refuse a table that doesn't fit in memory."""
    if layout.bytes > usable_memory():
        raise WarError(
            f"{layout.spec} is out of reach: it has {layout.standings:,} positions, which need "
            f"{layout.bytes / 1e9:,.1f} GB, and {usable_memory() / 1e9:,.1f} GB can be used here. Try fewer "
            "--cards, or --objective points --ties discard, or a later position; or train the learner nash-value."
        )


def solved(layout: Layout) -> Array:
    """The equilibrium's value at every standing of `layout`."""
    if layout.standings > _WORTH_A_NOTE:
        progress.note(f"Solving {layout.spec}: {layout.standings:,} positions.")
    return fill_table(layout, partial(perfect_play, layout), "Solving the game")


def is_solved(spec: Spec) -> bool:
    """Whether the cache holds a table for `spec`."""
    return table_path("nash", spec).is_file()


def is_solved_within(spec: Spec, seconds: float) -> bool:
    """Whether its solution is in the cache, or takes no longer than this."""
    return is_solved(spec) or seconds_to_solve(spec) <= seconds


def equilibrium(spec: Spec) -> ValueTable:
    """The values of a whole two-player game, from the cache if they are there."""
    if spec.players != 2:
        raise WarError(f"A game has values only with 2 players, not {spec.players}: with more, equilibria differ.")
    return _equilibrium(spec, table_path("nash", spec))


@lru_cache(maxsize=4)
def _equilibrium(spec: Spec, path: Path) -> ValueTable:
    layout = mirrored_layout(spec)
    require_room(layout)
    return ValueTable(layout, cached(path, layout.length, partial(solved, layout)))


def _round_of(table: ValueTable, size: int) -> TableRound:
    """The table's rounds with `size` cards in hand, which are kept for as long as the table is."""
    rounds = _ROUNDS.setdefault(table, {})
    if size not in rounds:
        rounds[size] = TableRound(table.layout, size, table.layout.part(table.values, size - 1))
    return rounds[size]


class ByRules(ABC):
    """A name under which another agent plays, depending on the rules."""

    @abstractmethod
    def agent_for(self, spec: Spec) -> Agent:
        """The agent that plays `spec`."""


def agent_for(agent: Agent, spec: Spec) -> Agent:
    """The agent that actually plays `spec` for `agent`."""
    return agent.agent_for(spec) if isinstance(agent, ByRules) else agent


class Nash(ValueAgent, ByRules):
    """The equilibrium of any game that can be solved. With two players, that is perfect play."""

    name = "nash"
    fingerprint = "nash"
    thread_safe = True

    def prepare(self, spec: Spec) -> None:
        """Solve the game, unless that has been done."""
        if spec.hidden_bids:
            self._hidden_solution(spec)
        elif spec.players == 2:
            equilibrium(spec)
        else:
            solution(spec)

    def agent_for(self, spec: Spec) -> Agent:
        """With hidden bids, or three or more seats, the table of mixes."""
        if type(self) is not Nash:
            return self
        if spec.hidden_bids:
            return self._hidden_solution(spec)
        return Table.of_solution(solution(spec)) if spec.players > 2 else self

    def values(self, standings: Standings) -> Array:
        """The equilibrium's values."""
        return equilibrium(standings.spec)(standings)

    def _with_two_seats(self, positions: Positions) -> Array:
        if type(self).values is not Nash.values:  # A subclass with values of its own can't play from the table.
            return super()._with_two_seats(positions)

        distinct, indices = without_repeats(positions)
        table = equilibrium(positions.spec)
        by_rank = np.ones((len(distinct), positions.spec.cards))  # A last card is certain.
        for size, rows, group in by_hand_size(distinct, at_once=len(distinct)):
            if size > 1:
                by_rank[rows, :size] = _round_of(table, size).mixes(group, optimism_of(self))
        return mixes_by_card(distinct, by_rank).take(indices, axis=0)

    def _with_more_seats(self, positions: Positions) -> Array:
        return Table.of_solution(solution(positions.spec))(positions)

    def _with_hidden_bids(self, positions: Positions) -> Array:
        return self._hidden_solution(positions.spec)(positions)

    def _hidden_solution(self, spec: Spec) -> hidden.HiddenSolution:
        if type(self).values is not Nash.values:  # A subclass with values of its own has no use for them there.
            require_open_bids(spec, self.name)
        return hidden.hidden_solution(spec)


def opening_of(agent: Agent, spec: Spec) -> dict[str, list[float]]:
    """The chance of each first bid, for each first prize."""
    positions = openings(spec)
    mixes = ask(prepared(agent, spec), positions).tolist()
    return {str(prize): mix for prize, mix in zip(positions.prize, mixes, strict=True)}
