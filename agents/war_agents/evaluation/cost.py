"""What an agent's bids give up against perfect play: its result against `nash`, with less of the luck."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.play import Played
from war_agents.solvers.grading import bid_costs
from war_agents.solvers.nash import Nash
from war_env import Agent, Positions
from war_env._util.arrays import Array
from war_env.bidding.history import rounds_so_far
from war_env.bidding.positions import past_of

# A game can cost several times the highest return, though the mean can't exceed it. A short match may have no such
# game, so its interval imagines some that cost this many times as much. With 1, it covers the mean only 9 times in 10.
COSTLY_GAME = 1.5


def has_a_cost(agents: Sequence[Agent]) -> bool:
    """Whether the first of these agents plays `nash` alone."""
    return len(agents) == 2 and type(agents[1]) is Nash


def graded(batches: Iterable[Played], costs: Tally) -> Iterator[Played]:
    """The same batches. The first agent's cost in each game is added to `costs`."""
    for batch in batches:
        finished = [games.positions(batch.seats[0], history=True) for games in batch.games]
        costs.add(np.array([costs_by_round(positions).sum(axis=1) for positions in finished]))
        yield batch


def costs_by_round(finished: Positions) -> Array:
    """`(n, rounds)`: the cost of each own bid that was a choice."""
    actions = past_of(finished)[1][..., 0] - 1  # (n, round)
    rounds_with_a_choice = islice(rounds_so_far(finished), finished.spec.cards - 1)
    costs = []
    for turn, (rows, positions) in enumerate(rounds_with_a_choice):
        costs.append(bid_costs(positions)[rows, actions[:, turn]])
    return np.column_stack(costs)
