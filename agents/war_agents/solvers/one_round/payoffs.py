"""The game of one round: where each combination of bids leads, and what that is worth."""

from collections.abc import Callable, Sequence
from functools import reduce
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

WON, LOST, TIED = 0, 1, 2
SIGNS = (1, -1, 0)  # what each of those outcomes does to the lead, in stakes
# What the rules pay one of two seats for each of them: a round under `points`, in stakes, and a game under `win`.
ROUND_REWARDS = (points_reward(2, 1, 1), points_reward(2, 0, 1), points_reward(2, 0, 0))
FINAL_REWARDS = tuple(win_reward(2, win_share((lead, 0), 2, 0)) for lead in SIGNS)


def after_bids(positions: Positions) -> tuple[Standings, Array]:
    """The standings after each combination of bids, and the own rewards, `(n, own rank, next seat's rank, ...)`."""
    players, size = positions.spec.players, hand_size(positions.hands)
    ranks = rank_combinations(players, size)
    standings, rewards = after_ranks(positions, ranks[None])
    return standings, rewards.reshape(len(positions), *[size] * players)


def after_ranks(positions: Positions, ranks: Array) -> tuple[Standings, Array]:
    """The standings and the own rewards after each of `(n or 1, combinations, players)` ranks."""
    return branched(positions, ranks.shape[1], _play_each, ranks)


def branched(positions: Positions, branches: int, fill: Callable[..., None], *more: Array) -> tuple[Standings, Array]:
    """Some standings after each position, with the own rewards. The kernel `fill` writes them with `write_branch`."""
    spec, count = positions.spec, len(positions) * branches
    (hands, scores), carry = np.empty((2, count, spec.players), np.int32), np.empty(count, np.int32)
    before, after = (positions.hands, positions.scores, positions.stake), (hands, scores, carry, np.empty(count))
    fill(packed(spec), cards_by_rank(spec.cards), before, after, np.empty(spec.players, np.int64), *more)
    return unchecked(Standings, spec, hands, scores, np.repeat(positions.deck, branches), carry), after[-1]


def rewards_by_seat(positions: Positions, following: Standings) -> Array:
    """`(n, combinations of bids, players)`: every seat's reward on the way to the standings of `after_bids`."""
    spec = positions.spec
    gains = following.scores.reshape(len(positions), -1, spec.players) - positions.scores[:, None]
    if spec.objective != "points":
        return np.zeros(gains.shape)
    one_point = points_reward(spec.players, 1, 1), points_reward(spec.players, 0, 1)  # won, and won by another
    return np.asarray(gains * one_point[0] + (gains.sum(axis=2, keepdims=True) - gains) * one_point[1])


def bid_values_by_seat(payoffs: Array, mixes: Array) -> Array:
    """`(n, players, size)`: what each bid gets in `(n, combinations of bids, players)` games, against these mixes."""
    (count, players, size), values = mixes.shape, np.empty(mixes.shape)
    for seat in range(players):
        own = np.moveaxis(payoffs[..., seat].reshape(count, *[size] * players), 1 + seat, 1)
        values[:, seat] = against_mixes(own, [mixes[:, other] for other in range(players) if other != seat])
    return values


def against_mixes(payoffs: Array, rivals: Sequence[Array]) -> Array:
    """`(n, own rank)`: the mean of `(n, own rank, next seat's rank, ...)` payoffs under the rivals' mixes."""
    for mixes in reversed(rivals):
        payoffs = np.einsum("n...j,nj->n...", payoffs, mixes)
    return payoffs


def joint_chances(mixes: Sequence[Array]) -> Array:
    """`(n, combinations of bids)`: their chances under some seats' mixes. The last seat's bid changes fastest."""
    return reduce(lambda joint, own: (joint[..., None] * own[:, None]).reshape(len(own), -1), mixes)


def payoffs(positions: Positions, values: Values) -> Array:
    """`(n, own rank, other's rank)`: the one-round matrix games of positions with one hand size."""
    standings, rewards = after_bids(positions)
    return np.asarray(rewards + values(standings).reshape(rewards.shape))


def backed_up(standings: Standings, values: Values) -> Array:
    """The standings' values when the next round is played perfectly, and `values` judges what follows."""
    positions = with_each_prize(standings)
    solved = np.empty(len(positions))
    for _, rows, group in by_hand_size(positions):
        solved[rows] = solve_all(payoffs(group, values))[0]
    return np.asarray(solved.reshape(len(standings), -1).mean(axis=1))


@jitable
def outcome(rules: Any, own: int, other: int, bids: Array) -> int:
    """WON, LOST or TIED, for two bids. `bids` is scratch space."""
    bids[0], bids[1] = own, other
    winner = winning_bid(rules, 2, bids)
    return WON if winner == own else LOST if winner == other else TIED


@jitable
def write_branch(rules: Any, before: Arrays, row: int, bids: Array, taker: int, after: Arrays, out: int) -> None:
    """Write what a `row` of the positions leads to, if `taker` takes the stake on these `bids`."""
    (old_hands, old_scores, stakes), (hands, scores, carry, rewards) = before, after
    stake = stakes[row]
    for seat in range(len(bids)):
        hands[out, seat] = old_hands[row, seat] ^ only(bids[seat])
        scores[out, seat] = old_scores[row, seat] + stake * (seat == taker)
    carry[out] = next_carry(rules, stake, taker >= 0)
    rewards[out] = points_reward(len(bids), stake * (taker == 0), stake * (taker >= 0)) if rules.points else 0.0


@kernel
def _play_each(spec: Array, cards: Array, before: Arrays, after: Arrays, bids: Array, ranks: Array) -> None:
    rules, hands = spec[0], before[0]
    for row in range(len(hands)):
        tried = ranks[min(row, len(ranks) - 1)]
        for cell in range(len(tried)):
            for seat in range(len(bids)):
                bids[seat] = cards[np.uint64(hands[row, seat]), tried[cell, seat]] + 1
            write_branch(rules, before, row, bids, taking_seat(rules, len(bids), bids), after, row * len(tried) + cell)
