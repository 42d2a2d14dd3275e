"""The best response to copies of an agent in every other seat, by a walk over each level of the game.

Against fixed rivals the game has one player, so backward induction is exact with any number of seats. Each level
holds its positions from every seat, so the agent is asked about each of them once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from war_agents.solvers.more_seats.game_tree import GameTree
from war_agents.solvers.more_seats.graph import StandingGraph, blocks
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


class WalkedResponse(ExactResponse):
    """It keeps, for each hand size, a value for each standing of that level, and the best rank in each position."""

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        detail = DETAILS.get(dependency_of(agent))
        self.levels = levels = GameTree(spec) if detail is None else StandingGraph(spec, detail)
        self.cost, self.positions = levels.cost, levels.positions
        self._values: dict[int, Array] = {1: np.empty(0)}
        self.ranks: dict[int, Array] = {}

    def _compute(self, description: str) -> None:
        spec, levels, threaded = self.spec, self.levels, is_thread_safe(self.agent)
        counts = {size: levels.count(size) for size in range(2, spec.cards + 1)}
        with progress.task(description, 2 * levels.all_combinations) as advance:
            for size, count in counts.items():
                choices, share = prize_choices(spec, size), levels.combinations(size) / max(count, 1)
                mixes, values = np.empty((count * choices, size)), np.empty(count)
                parts = [slice(first, min(first + _ASKED_AT_ONCE, count)) for first in range(0, count, _ASKED_AT_ONCE)]
                for part, answers in zip(
                    parts, in_order(partial(self._answers, size), parts, threaded=threaded), strict=True
                ):
                    mixes[part.start * choices : part.stop * choices] = answers
                    advance(share * (part.stop - part.start))
                parts = blocks(spec, size, count)
                self.ranks[size] = np.empty(len(mixes), np.uint8)
                for part, bids in zip(parts, in_order(partial(self._bids, size, mixes), parts), strict=True):
                    values[part] = bids.max(axis=1).reshape(-1, choices).mean(axis=1)
                    self.ranks[size][part.start * choices : part.stop * choices] = bids.argmax(axis=1)
                    advance(share * (part.stop - part.start))
                self._values[size] = values

    def _first_value(self) -> float:
        return float(self._values[self.spec.cards][0])

    def _values_of_round(self, positions: Positions) -> Array:
        return self._against(positions, partial(asked_by_rank, self.agent))

    def _against(self, positions: Positions, mixes_at: Callable[[Positions], Array]) -> Array:
        following, rewards = after_bids(positions)
        later = self.levels.values_after(positions, following, self._values[following.size])
        rivals = [mixes_at(from_seat(positions, seat)) for seat in range(1, self.spec.players)]
        return against_mixes(rewards + later.reshape(rewards.shape), rivals)

    def _answers(self, size: int, standings: slice) -> Array:
        return asked_by_rank(self.agent, self.levels.positions_of(size, standings))

    def _bids(self, size: int, mixes: Array, standings: slice) -> Array:
        return self._against(self.levels.positions_of(size, standings), lambda seen: mixes[self.levels.index_of(seen)])
