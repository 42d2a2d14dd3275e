"""What an agent's bids give up against perfect play: its result against `nash`, with less of the luck."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from war_agents.evaluation.intervals import Tally
from war_agents.evaluation.play import Played
from war_agents.solvers.nash import Nash, equilibrium
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_env import Agent, Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.history import rounds_so_far
from war_env.bidding.positions import from_seat, past_of

# A game can cost several times the highest return, though the mean can't exceed it. A short match may have no such
# game, so its interval imagines some that cost this many times as much. With 1, it covers the mean only 9 times in 10.
COSTLY_GAME = 1.5


def has_a_cost(agents: Sequence[Agent], spec: Spec) -> bool:
    """Whether the first of these agents plays `nash` alone, with open bids."""
    return len(agents) == 2 and type(agents[1]) is Nash and not spec.hidden_bids


def graded(batches: Iterable[Played], nash: Agent, costs: Tally) -> Iterator[Played]:
    """The same batches. The first agent's cost in each game is added to `costs`."""
    for batch in batches:
        finished = [games.positions(batch.seats[0], history=True) for games in batch.games]
        costs.add(np.array([game_costs(positions, nash) for positions in finished]))
        yield batch


def game_costs(finished: Positions, nash: Agent) -> Array:
    """`(n,)`: the sum, over each game, of the position's value less the value of the bid against the mix of `nash`."""
    spec = finished.spec
    own_bids = past_of(finished)[1][..., 0].astype(int)  # (n, round)
    costs = np.zeros(len(finished))
    rounds_with_a_choice = islice(rounds_so_far(finished), spec.cards - 1)
    for turn, (_, positions) in enumerate(rounds_with_a_choice):
        lower_cards = (1 << (own_bids[:, turn] - 1)) - 1
        ranks = np.bitwise_count(positions.hands[:, 0] & lower_cards)
        for _, rows, group in by_hand_size(positions):
            matrices = payoffs(group, equilibrium(spec))
            bid_values = np.einsum("nij,nj->ni", matrices, asked_by_rank(nash, from_seat(group, 1)))
            costs[rows] += bid_values.max(axis=1) - bid_values[np.arange(len(group)), ranks[rows]]
    return costs
