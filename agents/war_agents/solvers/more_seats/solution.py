"""An equilibrium for three or more seats, by backward induction with an equilibrium of each round's game.

Such a game has many equilibria and no value. One table serves every seat, so that copies of the agent play the same
one. Beside it, the induction finds each seat's best response to that table, and so its exact exploitability.
"""

from dataclasses import dataclass
from functools import lru_cache, partial
from math import factorial, inf
from pathlib import Path

import numpy as np

from war_agents.solvers.cache import cached, table_path
from war_agents.solvers.costs import Cost
from war_agents.solvers.more_seats.graph import StandingGraph, blocks
from war_agents.solvers.more_seats.keys import Detail
from war_agents.solvers.more_seats.table_agent import TableAgent
from war_agents.solvers.one_round.normal_form import solve_rounds
from war_agents.solvers.one_round.payoffs import after_bids, bid_values_by_seat, rewards_by_seat
from war_env import Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.rules import prize_choices

_COMBINATIONS_PER_SECOND = 1_000_000  # roughly, on two cores
_SECONDS_WITHOUT_A_NOTE = 3


@dataclass(frozen=True)
class Solution:
    """The agent that plays the equilibrium, what the best response wins from it, and the positions in its table."""

    agent: TableAgent
    exploitability: float
    positions: int
    graph: StandingGraph
    expected: dict[int, Array]  # by hand size: `(standings, place in the key)`

    def bid_values(self, positions: Positions, mixes: Array) -> Array:
        """`(n, size)`: what each own rank gets against `(n, players, size)` mixes, if all then play as the agent."""
        following = after_bids(positions)[0]
        rewards, below = rewards_by_seat(positions, following), self.expected[max(following.size, 2)]
        return bid_values_by_seat(rewards + self.graph.look_up(following, below).reshape(rewards.shape), mixes)[:, 0]


def seconds_for(spec: Spec) -> float:
    """Roughly how long the solve takes; infinity if it is out of reach."""
    if (graph := StandingGraph(spec, Detail.MERGED)).cost == Cost.OUT_OF_REACH:
        return inf
    return graph.all_combinations / factorial(spec.players) / _COMBINATIONS_PER_SECOND


def solution(spec: Spec) -> Solution:
    """The game's solution, from the cache if it is there."""
    return _solution(spec, table_path("nash", spec))


@lru_cache(maxsize=4)
def _solution(spec: Spec, path: Path) -> Solution:
    graph = StandingGraph(spec, Detail.MERGED)
    if graph.cost == Cost.OUT_OF_REACH:
        raise WarError(
            f"{spec} is out of reach: it has up to {graph.positions:.1e} positions. Try fewer --cards or "
            "--players, or the agent expert, or train the learner nash-policy."
        )
    sizes, seats = range(2, spec.cards + 1), spec.players
    ends = np.cumsum([1, *(graph.count(s) * seats * each for s in sizes for each in (prize_choices(spec, s) * s, 1))])
    exploitability, *parts = np.split(np.asarray(cached(path, ends[-1], partial(_solved, graph))), ends[:-1])
    mixes = {size: part.reshape(-1, seats, size) for size, part in zip(sizes, parts[::2], strict=True)}
    expected = {size: part.reshape(-1, seats) for size, part in zip(sizes, parts[1::2], strict=True)}
    positions = sum(map(len, mixes.values()))
    return Solution(TableAgent(spec, graph.keys, mixes), float(exploitability[0]), positions, graph, expected)


def _solved(graph: StandingGraph) -> Array:
    """The exploitability, and then the mixes and the values of each level."""
    spec, sizes = graph.spec, range(2, graph.spec.cards + 1)
    counts = {size: graph.count(size) * prize_choices(spec, size) for size in sizes}
    if seconds_for(spec) > _SECONDS_WITHOUT_A_NOTE:
        progress.note(f"Solving {spec}: {sum(counts.values()):,} positions.")
    values, stored = np.empty((2, 0, spec.players)), []
    with progress.task("Solving the game", sum(count * size**2 for size, count in counts.items())) as advance:
        for size in sizes:
            below, values = values, np.empty((2, graph.count(size), spec.players))
            parts = blocks(spec, size, graph.count(size))
            solved = in_order(partial(_solve_block, graph, size, below), parts)
            for part, (found, by_position) in zip(parts, solved, strict=True):
                values[:, part] = by_position.reshape(2, -1, prize_choices(spec, size), spec.players).mean(axis=2)
                stored.append(found.ravel())
                advance(len(found) * size**2)
            stored.append(values[0].ravel())
    return np.concatenate([[max(values[1, 0, 0], 0)], *stored], dtype=np.float32)


def _solve_block(graph: StandingGraph, size: int, below: Array, standings: slice) -> tuple[Array, Array]:
    """The mixes `(n, players, size)`, and `(2, n, players)`: what each seat gets by them and by its best response."""
    positions = graph.positions_of(size, standings)
    following = after_bids(positions)[0]
    rewards = rewards_by_seat(positions, following)
    own, response = (rewards + graph.look_up(following, values).reshape(rewards.shape) for values in below)
    states = positions.scores << graph.spec.cards | positions.hands
    stored = solve_rounds(own, (np.diff(states, prepend=states[:, :1]) != 0).cumsum(axis=1), size).astype(np.float32)
    mixes = stored / stored.sum(axis=2, keepdims=True, dtype=np.float64)
    values = (bid_values_by_seat(own, mixes) * mixes).sum(axis=2), bid_values_by_seat(response, mixes).max(axis=2)
    return stored, np.stack(values)
