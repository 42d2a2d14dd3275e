"""The best response to copies of an agent in every other seat, by a walk over each level of the game.

Against fixed rivals the game has one player, so backward induction is exact with any number of seats. Each level
holds its positions from every seat, so the agent is asked about each of them once.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from war_agents import progress
from war_agents.exact.feasibility import Levels, cells_of
from war_agents.exact.multiplayer.graph import blocks
from war_agents.lookahead.one_round import after_bids, against_mixes, by_hand_size
from war_agents.lookahead.ranks import mixes_by_rank
from war_env.arrays import Array
from war_env.bidding.agent import Agent, ask, is_thread_safe, name_of
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import prize_choices
from war_env.threads import in_order

_STANDINGS_TO_ASK = 32768


@dataclass(frozen=True, eq=False)
class Response:
    """What the best response to `agent` gets: for each hand size, a value for each standing of that level."""

    agent: Agent
    levels: Levels
    values: dict[int, Array] = field(default_factory=lambda: {1: np.empty(0)})

    @property
    def gain(self) -> float:
        """Its expected return in a game."""
        return float(self.values[self.levels.spec.cards][0])

    def bid_values(self, positions: Positions) -> Array:
        """`(n, cards)`, by rank: what each bid gets, with the best response after it. Past the hand, -inf."""
        values = np.full((len(positions), positions.spec.cards), -np.inf)
        values[:, 0] = 0
        for rows, group in by_hand_size(positions):
            if (size := hand_size(group.hands)) > 1:
                values[rows, :size] = self.against(group, partial(_mixes, self.agent))
        return values

    def against(self, positions: Positions, mixes_at: Callable[[Positions], Array]) -> Array:
        """`(n, size)`: the values of the bids, for positions of one level, given each rival's mix."""
        following, rewards = after_bids(positions)
        later = self.levels.values_after(positions, following, self.values[following.size])
        rivals = [mixes_at(from_seat(positions, seat)) for seat in range(1, positions.spec.players)]
        return against_mixes(rewards + later.reshape(rewards.shape), rivals)


def walked(agent: Agent, levels: Levels) -> Response:
    """The best response to `agent`."""
    spec, response = levels.spec, Response(agent, levels)
    counts = {size: levels.count(size) for size in range(2, spec.cards + 1)}
    with progress.task(f"Finding the best response to {name_of(agent)}", 2 * cells_of(levels)) as advance:
        for size, count in counts.items():
            choices, share = prize_choices(spec, size), cells_of(levels, [size]) / max(count, 1)
            mixes, values = np.empty((count * choices, size)), np.empty(count)
            parts = [
                slice(start, min(start + _STANDINGS_TO_ASK, count)) for start in range(0, count, _STANDINGS_TO_ASK)
            ]
            asked = in_order(partial(_answers, agent, levels, size), parts, threaded=is_thread_safe(agent))
            for part, answers in zip(parts, asked, strict=True):
                mixes[part.start * choices : part.stop * choices] = answers
                advance(share * (part.stop - part.start))
            parts = blocks(spec, size, count)
            for part, best in zip(parts, in_order(partial(_best, response, size, mixes), parts), strict=True):
                values[part] = best.reshape(-1, choices).mean(axis=1)
                advance(share * (part.stop - part.start))
            response.values[size] = values
    return response


def _mixes(agent: Agent, positions: Positions) -> Array:
    return mixes_by_rank(positions, ask(agent, positions))[:, : hand_size(positions.hands)]


def _answers(agent: Agent, levels: Levels, size: int, standings: slice) -> Array:
    return _mixes(agent, levels.positions_of(size, standings))


def _best(response: Response, size: int, mixes: Array, standings: slice) -> Array:
    levels = response.levels
    values = response.against(levels.positions_of(size, standings), lambda seen: mixes[levels.index_of(seen)])
    return np.asarray(values.max(axis=1))
