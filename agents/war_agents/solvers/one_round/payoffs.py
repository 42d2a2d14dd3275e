"""The game of one round: where each combination of bids leads, and what that is worth."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.matrix_game import solve_all
from war_agents.solvers.one_round.ranks import cards_by_rank, rank_combinations
from war_agents.solvers.one_round.standings import Standings, Values, with_each_prize
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import only
from war_env.bidding.fields import unchecked
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import next_carry, points_reward, taking_seat, win_reward, win_share, winning_bid
from war_env.bidding.spec import packed

# How a round or a game of two seats can end for the first of them. The next three tuples are indexed by these.
WON, LOST, TIED = range(3)
SIGNS = (1, -1, 0)  # what a round does to the lead, in stakes
ROUND_REWARDS = (points_reward(2, 1, 1), points_reward(2, 0, 1), points_reward(2, 0, 0))  # under `points`, in stakes
FINAL_REWARDS = tuple(win_reward(2, win_share((lead, 0), 2, 0)) for lead in SIGNS)  # of a game, under `win`


def after_bids(positions: Positions) -> tuple[Standings, Array]:
    """The standings after each combination of bids, and the own rewards, `(n, own rank, next seat's rank, ...)`."""
    players = positions.spec.players
    size = hand_size(positions.hands)
    standings, rewards = after_ranks(positions, rank_combinations(players, size)[None])
    return standings, rewards.reshape(len(positions), *[size] * players)


def after_ranks(positions: Positions, ranks: Array) -> tuple[Standings, Array]:
    """The standings and the own rewards after each of `(n or 1, combinations, players)` ranks."""
    return after_branches(positions, ranks.shape[1], _play_each, ranks)


def after_branches(
    positions: Positions, branches: int, fill: Callable[..., None], *arguments: Array
) -> tuple[Standings, Array]:
    """`branches` standings after each position, and the own rewards on the way, `(n * branches,)`.

    The kernel `fill(spec, cards_by_rank, before, after, bids, *arguments)` chooses the branches, and writes each with
    `write_branch`. Its `bids` is scratch space.
    """
    spec = positions.spec
    count = len(positions) * branches
    hands, scores = np.empty((2, count, spec.players), np.int32)
    carry = np.empty(count, np.int32)
    rewards = np.empty(count)

    before = (positions.hands, positions.scores, positions.stake)
    after = (hands, scores, carry, rewards)
    bids = np.empty(spec.players, np.int64)
    fill(packed(spec), cards_by_rank(spec.cards), before, after, bids, *arguments)

    deck = np.repeat(positions.deck, branches)
    return unchecked(Standings, spec, hands, scores, deck, carry), rewards


def rewards_by_seat(positions: Positions, following: Standings) -> Array:
    """`(n, combinations of bids, players)`: every seat's reward on the way to the standings of `after_bids`."""
    spec = positions.spec
    gains = following.scores.reshape(len(positions), -1, spec.players) - positions.scores[:, None]
    if spec.objective != "points":
        return np.zeros(gains.shape)
    rivals_gains = gains.sum(axis=2, keepdims=True) - gains
    for_own_point = points_reward(spec.players, 1, 1)
    for_rivals_point = points_reward(spec.players, 0, 1)
    return np.asarray(gains * for_own_point + rivals_gains * for_rivals_point)


def bid_values_by_seat(payoffs: Array, mixes: Array) -> Array:
    """`(n, players, size)`: what each bid gets in `(n, combinations of bids, players)` games, against these mixes."""
    count, players, size = mixes.shape
    values = np.empty(mixes.shape)
    for seat in range(players):
        by_ranks = payoffs[..., seat].reshape(count, *[size] * players)
        own_rank_first = np.moveaxis(by_ranks, 1 + seat, 1)
        rivals = [mixes[:, other] for other in range(players) if other != seat]
        values[:, seat] = against_mixes(own_rank_first, rivals)
    return values


def against_mixes(payoffs: Array, rivals: Sequence[Array]) -> Array:
    """`(n, own rank)`: the mean of `(n, own rank, next seat's rank, ...)` payoffs under the rivals' mixes."""
    for mixes in reversed(rivals):
        payoffs = np.einsum("n...j,nj->n...", payoffs, mixes)
    return payoffs


def joint_chances(mixes: Sequence[Array]) -> Array:
    """`(n, combinations of bids)`: their chances under some seats' mixes. The last seat's bid changes fastest."""
    joint = mixes[0]
    for next_seat in mixes[1:]:
        joint = (joint[..., None] * next_seat[:, None]).reshape(len(next_seat), -1)
    return joint


def payoffs(positions: Positions, values: Values) -> Array:
    """`(n, own rank, other's rank)`: the one-round matrix games of positions with one hand size."""
    standings, rewards = after_bids(positions)
    return np.asarray(rewards + values(standings).reshape(rewards.shape))


def backed_up(standings: Standings, values: Values) -> Array:
    """The standings' values when the next round is played perfectly, and `values` judges what follows."""
    positions = with_each_prize(standings)
    position_values = np.empty(len(positions))
    for _, rows, group in by_hand_size(positions):
        position_values[rows], _ = solve_all(payoffs(group, values))
    return np.asarray(position_values.reshape(len(standings), -1).mean(axis=1))


@jitable
def outcome(rules: Any, own: int, other: int, bids: Array) -> int:
    """WON, LOST or TIED, for two bids. `bids` is scratch space."""
    bids[0], bids[1] = own, other
    winner = winning_bid(rules, 2, bids)
    if winner == own:
        return WON
    if winner == other:
        return LOST
    return TIED


@jitable
def write_branch(rules: Any, before: Arrays, row: int, bids: Array, taker: int, after: Arrays, out: int) -> None:
    """Write into row `out` of `after` what `row` of `before` leads to, if `taker` takes the stake on these `bids`."""
    old_hands, old_scores, stakes = before
    hands, scores, carry, rewards = after
    stake = stakes[row]
    # No branches on the taker, which the processor can't predict.
    for seat in range(len(bids)):
        hands[out, seat] = old_hands[row, seat] ^ only(bids[seat])
        scores[out, seat] = old_scores[row, seat] + stake * (seat == taker)
    carry[out] = next_carry(rules, stake, taker >= 0)
    own_gain = stake * (taker == 0)
    all_gains = stake * (taker >= 0)
    rewards[out] = points_reward(len(bids), own_gain, all_gains) if rules.points else 0.0


@kernel
def _play_each(spec: Array, cards: Array, before: Arrays, after: Arrays, bids: Array, ranks: Array) -> None:
    """Write a branch for each combination of `ranks`."""
    rules = spec[0]
    hands = before[0]
    players = len(bids)
    for row in range(len(hands)):
        combinations = ranks[min(row, len(ranks) - 1)]
        for cell in range(len(combinations)):
            for seat in range(players):
                bids[seat] = cards[np.uint64(hands[row, seat]), combinations[cell, seat]] + 1
            taker = taking_seat(rules, players, bids)
            write_branch(rules, before, row, bids, taker, after, row * len(combinations) + cell)
