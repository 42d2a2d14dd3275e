"""The best response to copies of an agent in every other seat, by a walk over each level of the game.

Against fixed rivals the game has one player, so backward induction is exact with any number of seats. Each level
holds its positions from every seat, so the agent is asked about each of them once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from war_agents.solvers.more_seats.game_tree import GameTree
from war_agents.solvers.more_seats.graph import StandingGraph, blocks, slices
from war_agents.solvers.more_seats.keys import DETAILS
from war_agents.solvers.one_round.payoffs import after_bids, against_mixes
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.response import ExactResponse
from war_env import Spec
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.agent import Agent, dependency_of, is_thread_safe
from war_env.bidding.positions import Positions, from_seat
from war_env.bidding.rules import prize_choices

_ASKED_AT_ONCE = 32768  # standings


def levels_for(agent: Agent, spec: Spec) -> GameTree | StandingGraph:
    """Levels that tell apart all that the agent does."""
    detail = DETAILS.get(dependency_of(agent))
    return GameTree(spec) if detail is None else StandingGraph(spec, detail)


def mixes_in_level(
    agent: Agent, levels: GameTree | StandingGraph, size: int, advance: progress.Advance, effort_per_standing: float = 1
) -> Array:
    """`(positions, size)`: the agent's mix in each position of a level."""
    count = levels.count(size)
    choices = prize_choices(levels.spec, size)

    def ask(standings: slice) -> Array:
        return asked_by_rank(agent, levels.positions_of(size, standings))

    mixes = np.empty((count * choices, size))
    parts = slices(count, _ASKED_AT_ONCE)
    for part, answers in zip(parts, in_order(ask, parts, threaded=is_thread_safe(agent)), strict=True):
        mixes[part.start * choices : part.stop * choices] = answers
        advance(effort_per_standing * (part.stop - part.start))
    return mixes


class WalkedResponse(ExactResponse):
    """The best response, from the last level to the first.

    Attributes:
        ranks: For each hand size, the best rank in each position of that level.
    """

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self.levels = levels_for(agent, spec)
        self.cost = self.levels.cost
        self.positions = self.levels.positions
        self.ranks: dict[int, Array] = {}
        self._values: dict[int, Array] = {1: np.empty(0)}  # for each hand size, the value of each standing

    def _compute(self, description: str) -> None:
        # Counting a graph's levels lists them, with a progress bar of its own.
        counts = {size: self.levels.count(size) for size in range(2, self.spec.cards + 1)}
        with progress.task(description, 2 * self.levels.all_combinations) as advance:
            for size, count in counts.items():
                effort_per_standing = self.levels.combinations(size) / max(count, 1)
                mixes = mixes_in_level(self.agent, self.levels, size, advance, effort_per_standing)
                self._solve_level(size, mixes, advance, effort_per_standing)
                del mixes  # so that two levels' mixes are never in memory together

    def _solve_level(self, size: int, mixes: Array, advance: progress.Advance, effort_per_standing: float) -> None:
        """Keep a level's values and best ranks, against the agent's `mixes` in it."""
        count = self.levels.count(size)
        choices = prize_choices(self.spec, size)

        def stored_mixes(positions: Positions) -> Array:
            return np.asarray(mixes[self.levels.index_of(positions)])

        def value_bids(standings: slice) -> Array:
            return self._against_rivals(self.levels.positions_of(size, standings), stored_mixes)

        values = np.empty(count)
        ranks = np.empty(count * choices, np.uint8)
        parts = blocks(self.spec, size, count)
        for part, bid_values in zip(parts, in_order(value_bids, parts), strict=True):
            values[part] = bid_values.max(axis=1).reshape(-1, choices).mean(axis=1)
            ranks[part.start * choices : part.stop * choices] = bid_values.argmax(axis=1)
            advance(effort_per_standing * (part.stop - part.start))
        self._values[size] = values
        self.ranks[size] = ranks

    def _first_value(self) -> float:
        return float(self._values[self.spec.cards][0])

    def _values_of_round(self, positions: Positions) -> Array:
        return self._against_rivals(positions, partial(asked_by_rank, self.agent))

    def _against_rivals(self, positions: Positions, mixes_at: Callable[[Positions], Array]) -> Array:
        """`(n, size)`: what each rank gets, where `mixes_at` gives a rival's mixes in the positions as it sees them."""
        following, rewards = after_bids(positions)
        later = self.levels.values_after(positions, following, self._values[following.size])
        rivals = [mixes_at(from_seat(positions, seat)) for seat in range(1, self.spec.players)]
        return against_mixes(rewards + later.reshape(rewards.shape), rivals)
