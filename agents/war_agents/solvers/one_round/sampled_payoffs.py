"""What each bid of a round is worth against mixing rivals, estimated from a few standings, with any number of seats.

Trying every combination of bids takes 10,000 standings with four seats and ten cards. This tries each own bid against
one draw of the rivals' bids. Most of that draw's noise is in who takes the stake, and a control variate removes it:
the values of one standing for each possible taker, weighted by the takers' chances in many more draws, which are cheap.
"""

import numpy as np

from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.standings import Standings, Values
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.bits import only
from war_env.bidding.fields import unchecked
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import next_carry, points_reward, taking_seat
from war_env.bidding.spec import packed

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
    branches = size + spec.players + 1
    hands, scores = np.empty((2, count * branches, spec.players), np.int32)
    carry, rewards = np.empty(count * branches, np.int32), np.empty(count * branches)
    weights, bids = np.zeros((count, size, spec.players + 1)), np.empty(spec.players, np.int64)
    before = cards_by_rank(spec.cards), positions.hands, positions.scores, positions.stake
    _branch(packed(spec), draws, *before, bids, hands, scores, carry, rewards, weights)
    following = unchecked(Standings, spec, hands, scores, np.repeat(positions.deck, branches), carry)
    tried, by_taker = np.split((rewards + values(following)).reshape(count, branches), [size], axis=1)
    return np.asarray(tried + np.einsum("nrt,nt->nr", weights, by_taker))


@kernel
def _branch(
    spec: Array,
    draws: Array,
    cards: Array,
    old_hands: Array,
    old_scores: Array,
    stakes: Array,
    bids: Array,
    hands: Array,
    scores: Array,
    carry: Array,
    rewards: Array,
    weights: Array,
) -> None:
    """Write each position's standings: each own rank against draw 0, then draw 1 with each taker, the first none.

    `weights[row, rank, 1 + taker]` becomes that taker's share of the other draws, less 1 for the taker in draw 0.
    """
    rules, players, size = spec[0], len(bids), weights.shape[1]
    branches, share = size + players + 1, 1 / (draws.shape[1] - 2)
    for row in range(len(stakes)):
        stake = stakes[row]
        for draw in range(draws.shape[1]):
            for seat in range(players):
                bids[seat] = cards[old_hands[row, seat], draws[row, draw, seat]] + 1
            for branch in range(size, branches) if draw == 1 else range(size):
                taker = branch - size - 1
                if draw != 1:
                    bids[0] = cards[old_hands[row, 0], branch] + 1
                    taker = taking_seat(rules, players, bids)
                    weights[row, branch, 1 + taker] += share if draw else -1.0
                if draw < 2:
                    out, gains = row * branches + branch, (stake * (taker == 0), stake * (taker >= 0))
                    for seat in range(players):
                        hands[out, seat] = old_hands[row, seat] ^ only(bids[seat])
                        scores[out, seat] = old_scores[row, seat] + stake * (seat == taker)
                    carry[out] = next_carry(rules, stake, taker >= 0)
                    rewards[out] = points_reward(players, gains[0], gains[1]) * rules.points
