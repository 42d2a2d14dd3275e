"""The matrix game of one round: where each pair of bids leads, and what that is worth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from war_agents.lookahead.matrix_game import solve_all
from war_agents.lookahead.ranks import cards_by_rank
from war_agents.lookahead.standings import Standings, Values, with_each_prize
from war_env.arrays import Array
from war_env.bidding.bits import only
from war_env.bidding.fields import unchecked
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import next_carry, winning_bid
from war_env.bidding.spec import packed
from war_env.compiling import kernel, shared

WON, LOST, TIED = 0, 1, 2
SIGNS = (1, -1, 0)  # what each of those outcomes does to the lead, in stakes
_CELLS_AT_ONCE = 32768


def by_hand_size(positions: Positions) -> Iterator[tuple[Array, Positions]]:
    """The positions in groups with one hand size, each small enough to look ahead from, with their rows.

    Finished games are left out.
    """
    sizes = np.bitwise_count(positions.hands[:, 0])
    for size in np.unique(sizes[sizes > 0]).tolist():
        rows = np.flatnonzero(sizes == size)
        at_once = _CELLS_AT_ONCE // size**2
        for start in range(0, len(rows), at_once):
            yield rows[start : start + at_once], positions[rows[start : start + at_once]]


def without_repeats(positions: Positions) -> tuple[Positions, Array]:
    """The different positions, and each given one's index among them. Early in a batch, most are the same."""
    fields = np.column_stack([positions.hands, positions.scores, positions.deck, positions.prize, positions.carry])
    keys = np.ascontiguousarray(fields).view(f"V{fields.itemsize * fields.shape[1]}")[:, 0]
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return positions[first], copies


def after_bids(positions: Positions) -> tuple[Standings, Array]:
    """The standings after each pair of bids, and the round's rewards, `(n, own rank, other's rank)`."""
    spec, size = positions.spec, hand_size(positions.hands)
    cells = size * size
    hands, scores = np.repeat(positions.hands, cells, axis=0), np.repeat(positions.scores, cells, axis=0)
    carry = np.repeat(positions.stake, cells)
    rewards = np.empty((len(positions), size, size))
    _play_each_pair(packed(spec), cards_by_rank(spec.cards), hands, scores, carry, np.empty(2, np.int64), rewards)
    return unchecked(Standings, spec, hands, scores, np.repeat(positions.deck, cells), carry), rewards


def payoffs(positions: Positions, values: Values) -> Array:
    """`(n, own rank, other's rank)`: the one-round matrix games of positions with one hand size."""
    standings, rewards = after_bids(positions)
    return np.asarray(rewards + values(standings).reshape(rewards.shape))


def backed_up(standings: Standings, values: Values) -> Array:
    """The standings' values when the next round is played perfectly, and `values` judges what follows."""
    positions = with_each_prize(standings)
    solved = np.empty(len(positions))
    for rows, group in by_hand_size(positions):
        solved[rows] = solve_all(payoffs(group, values))[0]
    return np.asarray(solved.reshape(len(standings), -1).mean(axis=1))


@shared
def outcome(rules: Any, own: int, other: int, bids: Array) -> int:
    """WON, LOST or TIED, for two bids. `bids` is scratch space."""
    bids[0], bids[1] = own, other
    winner = winning_bid(rules, 2, bids)
    return WON if winner == own else LOST if winner == other else TIED


@kernel
def _play_each_pair(
    spec: Array, cards: Array, hands: Array, scores: Array, stakes: Array, bids: Array, rewards: Array
) -> None:
    """Turn copies of each position into its standings, in place. `stakes` becomes the carry."""
    count, size, _ = rewards.shape
    cell = 0
    for row in range(count):
        for own_rank in range(size):
            for other_rank in range(size):
                own, other = cards[hands[cell, 0], own_rank] + 1, cards[hands[cell, 1], other_rank] + 1
                result, stake = outcome(spec[0], own, other, bids), stakes[cell]
                hands[cell, 0] ^= only(own)
                hands[cell, 1] ^= only(other)
                scores[cell, 0] += stake * (result == WON)
                scores[cell, 1] += stake * (result == LOST)
                stakes[cell] = next_carry(spec[0], stake, result != TIED)
                rewards[row, own_rank, other_rank] = SIGNS[result] * stake * spec[0].points
                cell += 1
