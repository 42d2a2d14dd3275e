"""What each bid of a round is worth against mixing rivals, estimated from a few standings, with any number of seats.

Trying every combination of bids takes 10,000 standings with four seats and ten cards. This tries each own bid against
one draw of the rivals' bids. Most of that draw's noise is in who takes the stake, and a control variate removes it:
the values of one standing for each possible taker, weighted by the takers' chances in many more draws, which are cheap.
"""

import numpy as np

from war_agents.solvers.one_round.payoffs import branched, write_branch
from war_agents.solvers.one_round.standings import Values
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import taking_seat

DRAWS = 48


def drawn_ranks(mixes: Array, luck: Array) -> Array:
    """`(n, DRAWS, players)`: bids drawn from `(n, players, size)` mixes over ranks, by as many uniform numbers."""
    ranks = np.zeros((len(mixes), *luck.shape[1:]), np.uint8)
    for below in np.moveaxis(mixes.cumsum(axis=2)[..., :-1], 2, 0):
        ranks += luck >= below[:, None]
    return ranks


def sampled_bid_values(positions: Positions, draws: Array, values: Values) -> Array:
    """`(n, size)`: an unbiased estimate of what each rank gets, if `values` judges what follows.

    The positions have one hand size, and `draws` is from `drawn_ranks`, with the own seat first.
    """
    spec, size, count = positions.spec, hand_size(positions.hands), len(positions)
    branches, weights = size + spec.players + 1, np.zeros((count, size, spec.players + 1))
    following, rewards = branched(positions, branches, _branch, draws, weights)
    tried, by_taker = np.split((rewards + values(following)).reshape(count, branches), [size], axis=1)
    return np.asarray(tried + np.einsum("nrt,nt->nr", weights, by_taker))


@kernel
def _branch(
    spec: Array, cards: Array, before: Arrays, after: Arrays, bids: Array, draws: Array, weights: Array
) -> None:
    """Write each position's standings: each own rank against draw 0, then draw 1 with each taker, the first none.

    `weights[row, rank, 1 + taker]` becomes that taker's share of the other draws, less 1 for the taker in draw 0.
    """
    rules, hands, players, size = spec[0], before[0], len(bids), weights.shape[1]
    branches, share = size + players + 1, 1 / (draws.shape[1] - 2)
    for row in range(len(hands)):
        for draw in range(draws.shape[1]):
            for seat in range(players):
                bids[seat] = cards[hands[row, seat], draws[row, draw, seat]] + 1
            for branch in range(size, branches) if draw == 1 else range(size):
                taker = branch - size - 1
                if draw != 1:
                    bids[0] = cards[hands[row, 0], branch] + 1
                    taker = taking_seat(rules, players, bids)
                    weights[row, branch, 1 + taker] += share if draw else -1.0
                if draw < 2:
                    write_branch(rules, before, row, bids, taker, after, row * branches + branch)
