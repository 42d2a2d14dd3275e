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
from war_agents.solvers.one_round.normal_form import solve_rounds
from war_agents.solvers.one_round.payoffs import after_bids, bid_values_by_seat, rewards_by_seat
from war_env import Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.rules import prize_choices

_COMBINATIONS_PER_SECOND = 1_000_000  # roughly, on two cores
_SECONDS_WITHOUT_A_NOTE = 3
# A seat has two values in a standing: if it plays as the others do, and if it plays the best response to them.
_IN_EQUILIBRIUM, _AS_RESPONDER = range(2)


@dataclass(frozen=True)
class Solution:
    """A solved game.

    Attributes:
        mixes: For each hand size, `(standings * next prizes, place in the key, rank)`: the equilibrium.
        exploitability: What the best response wins from it.
        positions: How many its table has.
        graph: The standings.
        expected: For each hand size, `(standings, place in the key)`: what each seat gets if all play it.
    """

    mixes: dict[int, Array]
    exploitability: float
    positions: int
    graph: StandingGraph
    expected: dict[int, Array]

    def bid_values(self, positions: Positions, mixes: Array) -> Array:
        """`(n, size)`: what each own rank gets against `(n, players, size)` mixes, if all then play `self.mixes`."""
        following, _ = after_bids(positions)
        rewards = rewards_by_seat(positions, following)
        # With fewer than two cards the rules give every value, so any level will do.
        later = self.graph.look_up(following, self.expected[max(following.size, 2)])
        return bid_values_by_seat(rewards + later.reshape(rewards.shape), mixes)[:, 0]


def seconds_for(spec: Spec) -> float:
    """Roughly how long the solve takes; infinity if it is out of reach."""
    graph = StandingGraph(spec, Detail.MERGED)
    if graph.cost == Cost.OUT_OF_REACH:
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

    # The lengths of the parts of `_solved_table`.
    sizes = range(2, spec.cards + 1)
    lengths = [1]
    for size in sizes:
        lengths.append(graph.count(size) * prize_choices(spec, size) * spec.players * size)
        lengths.append(graph.count(size) * spec.players)
    table = np.asarray(cached(path, sum(lengths), partial(_solved_table, graph)))

    parts = iter(np.split(table, np.cumsum(lengths)[:-1]))
    exploitability = float(next(parts)[0])
    mixes = {}
    expected = {}
    for size in sizes:
        mixes[size] = next(parts).reshape(-1, spec.players, size)
        expected[size] = next(parts).reshape(-1, spec.players)
    positions = sum(len(level) for level in mixes.values())
    return Solution(mixes, exploitability, positions, graph, expected)


def _solved_table(graph: StandingGraph) -> Array:
    """One flat array: the exploitability, and then each level's mixes and expected values, from two cards up."""
    spec = graph.spec
    sizes = range(2, spec.cards + 1)
    position_counts = {size: graph.count(size) * prize_choices(spec, size) for size in sizes}
    if seconds_for(spec) > _SECONDS_WITHOUT_A_NOTE:
        progress.note(f"Solving {spec}: {sum(position_counts.values()):,} positions.")

    stored = []
    values = np.empty((2, 0, spec.players))  # (_IN_EQUILIBRIUM or _AS_RESPONDER, standing, place in the key)
    total_effort = sum(count * size**2 for size, count in position_counts.items())
    with progress.task("Solving the game", total_effort) as advance:
        for size in sizes:
            below = values
            values = np.empty((2, graph.count(size), spec.players))
            parts = blocks(spec, size, graph.count(size))
            solved = in_order(partial(_solve_block, graph, size, below), parts)
            for part, (mixes, by_position) in zip(parts, solved, strict=True):
                values[:, part] = by_position.reshape(2, -1, prize_choices(spec, size), spec.players).mean(axis=2)
                stored.append(mixes.ravel())
                advance(len(mixes) * size**2)
            stored.append(values[_IN_EQUILIBRIUM].ravel())

    exploitability = max(values[_AS_RESPONDER, 0, 0], 0)
    return np.concatenate([[exploitability], *stored], dtype=np.float32)


def _solve_block(graph: StandingGraph, size: int, below: Array, standings: slice) -> tuple[Array, Array]:
    """The mixes `(n, players, size)`, and `(2, n, players)`: what each seat gets by them and by its best response."""
    positions = graph.positions_of(size, standings)
    following, _ = after_bids(positions)
    rewards = rewards_by_seat(positions, following)
    payoffs = rewards + graph.look_up(following, below[_IN_EQUILIBRIUM]).reshape(rewards.shape)
    responder_payoffs = rewards + graph.look_up(following, below[_AS_RESPONDER]).reshape(rewards.shape)

    # A key sorts its seats, so those in the same state are neighbours.
    states = (positions.scores << graph.spec.cards) | positions.hands
    starts_a_group = np.diff(states, prepend=states[:, :1]) != 0
    stored_mixes = solve_rounds(payoffs, starts_a_group.cumsum(axis=1), size).astype(np.float32)

    # The values are those of the mixes as the agent will read them, so that the exploitability is exactly its own.
    mixes = stored_mixes / stored_mixes.sum(axis=2, keepdims=True, dtype=np.float64)
    in_equilibrium = (bid_values_by_seat(payoffs, mixes) * mixes).sum(axis=2)
    as_responder = bid_values_by_seat(responder_payoffs, mixes).max(axis=2)
    return stored_mixes, np.stack([in_equilibrium, as_responder])
