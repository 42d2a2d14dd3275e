"""What each bid of a round is worth against mixing rivals, estimated from a few standings, with any number of seats.

Trying every combination of bids takes 10,000 standings with four seats and ten cards. This tries each own bid against
one draw of the rivals' bids. Most of that draw's noise is in who takes the stake, and a control variate removes it:
the values of one standing for each possible taker, weighted by the takers' chances in many more draws, which are cheap.
"""

import numpy as np

from war_agents.solvers.one_round.payoffs import after_branches, write_branch
from war_agents.solvers.one_round.standings import Values
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import taking_seat

# Each own bid is tried against draw 0. Draw 1 gives the hands for the control variate, and the rest count the takers.
DRAWS = 48


def drawn_ranks(mixes: Array, uniforms: Array) -> Array:
    """`(n, DRAWS, players)`: bids drawn from `(n, players, size)` mixes over ranks, by as many uniform numbers."""
    ranks = np.zeros((len(mixes), *uniforms.shape[1:]), np.uint8)
    cumulative = mixes.cumsum(axis=2)
    for rank in range(mixes.shape[2] - 1):
        ranks += uniforms >= cumulative[:, None, :, rank]
    return ranks


def sampled_bid_values(positions: Positions, draws: Array, values: Values) -> Array:
    """`(n, size)`: an unbiased estimate of what each rank gets, if `values` judges what follows.

    The positions have one hand size, and `draws` is from `drawn_ranks`, with the own seat first.
    """
    size = hand_size(positions.hands)
    takers = positions.spec.players + 1  # nobody, and then each seat
    branches = size + takers
    weights = np.zeros((len(positions), size, takers))
    following, rewards = after_branches(positions, branches, _write_sampled_branches, draws, weights)

    by_branch = (rewards + values(following)).reshape(len(positions), branches)
    by_rank, by_taker = np.split(by_branch, [size], axis=1)
    return np.asarray(by_rank + np.einsum("nrt,nt->nr", weights, by_taker))


@kernel
def _write_sampled_branches(
    spec: Array, cards: Array, before: Arrays, after: Arrays, bids: Array, draws: Array, weights: Array
) -> None:
    """Write each position's branches: each own rank against draw 0, and then draw 1 with each taker, from -1.

    `weights[row, rank, 1 + taker]` becomes the fraction of the later draws in which that taker takes the stake, less 1
    for the taker in draw 0.
    """
    rules = spec[0]
    hands = before[0]
    players = len(bids)
    size = weights.shape[1]
    branches = size + players + 1
    weight_of_a_draw = 1 / (draws.shape[1] - 2)
    for row in range(len(hands)):
        first_branch = row * branches
        for draw in range(draws.shape[1]):
            for seat in range(players):
                bids[seat] = cards[hands[row, seat], draws[row, draw, seat]] + 1

            if draw == 1:
                for taker in range(-1, players):
                    write_branch(rules, before, row, bids, taker, after, first_branch + size + 1 + taker)
                continue

            for rank in range(size):
                bids[0] = cards[hands[row, 0], rank] + 1
                taker = taking_seat(rules, players, bids)
                if draw == 0:
                    write_branch(rules, before, row, bids, taker, after, first_branch + rank)
                    weights[row, rank, 1 + taker] -= 1.0
                else:
                    weights[row, rank, 1 + taker] += weight_of_a_draw
