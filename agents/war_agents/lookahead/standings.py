"""Two-player games between rounds, and one round of looking ahead from a position."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from war_agents.lookahead.matrix_game import solve_all
from war_agents.lookahead.ranks import cards_by_rank
from war_env.arrays import Array
from war_env.bidding.bits import lowest, only, to_flags
from war_env.bidding.positions import Positions, hand_size, openings
from war_env.bidding.rules import next_carry, prize_choices, turn_up, winning_bid
from war_env.bidding.spec import Spec, packed
from war_env.compiling import kernel, shared

WON, LOST, TIED = 0, 1, 2
SIGNS = (1, -1, 0)  # what each of those outcomes does to the lead, in stakes
_CELLS_AT_ONCE = 32768


@dataclass(frozen=True, eq=False)
class Standings:
    """`n` two-player games between rounds, before the next prize is turned up, all with one hand size.

    Attributes:
        spec: The rules.
        hands: `(n, 2)` int32 bit masks, own first.
        scores: `(n, 2)` int32.
        deck: `(n,)` int32 bit masks of the prizes to come.
        carry: `(n,)` int32.
    """

    spec: Spec
    hands: Array
    scores: Array
    deck: Array
    carry: Array

    def __len__(self) -> int:
        return len(self.deck)

    def __getitem__(self, rows: slice | Array) -> "Standings":
        return Standings(self.spec, self.hands[rows], self.scores[rows], self.deck[rows], self.carry[rows])

    @property
    def size(self) -> int:
        """The number of cards in each hand."""
        return hand_size(self.hands)

    @property
    def lead(self) -> Array:
        """`(n,)`: own score minus the opponent's."""
        return np.asarray(self.scores[:, 0] - self.scores[:, 1])

    @property
    def left(self) -> Array:
        """`(n,)`: the points that can still be won."""
        return np.asarray(deck_totals(self.spec.prizes)[self.deck] + self.carry * (self.deck > 0))


# What standings are worth to the first seat: the expected final reward under `win`, and the expected
# rewards still to come under `points`.
Values = Callable[[Standings], Array]


@cache
def deck_totals(prizes: tuple[int, ...]) -> Array:
    """The points in each deck, by its mask."""
    return np.asarray(to_flags(np.arange(1 << len(prizes)), len(prizes)) @ prizes, np.int32)


def settled_or(standings: Standings, estimate: Values) -> Array:
    """The standings' values: by the rules where the result is already certain, and otherwise `estimate`'s."""
    wins = standings.spec.objective == "win"
    values = np.sign(standings.lead).astype(np.float64) * wins
    if standings.size:
        rows = np.flatnonzero(np.abs(standings.lead) * wins <= standings.left)
        if len(rows):
            values[rows] = estimate(standings if len(rows) == len(standings) else standings[rows])
    return values


def by_hand_size(positions: Positions) -> Iterator[tuple[Array, Positions]]:
    """The positions in groups with one hand size, each small enough to look ahead from, with their rows."""
    sizes = np.bitwise_count(positions.hands[:, 0])
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        at_once = _CELLS_AT_ONCE // max(size, 1) ** 2
        for start in range(0, len(rows), at_once):
            yield rows[start : start + at_once], positions[rows[start : start + at_once]]


def without_repeats(positions: Positions) -> tuple[Positions, Array]:
    """The different positions, and each given one's index among them. Early in a batch, most are the same."""
    fields = np.column_stack([positions.hands, positions.scores, positions.deck, positions.prize, positions.carry])
    keys = np.ascontiguousarray(fields).view(f"V{fields.itemsize * fields.shape[1]}")[:, 0]
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return positions[first], copies


def with_each_prize(standings: Standings) -> Positions:
    """The positions that each next prize makes: `prize_choices` rows for each of `standings`."""
    spec, choices = standings.spec, prize_choices(standings.spec, standings.size)
    deck, prize = np.empty((2, len(standings) * choices), np.int32)
    _turn_up_each(packed(spec), standings.deck, choices, deck, prize)
    hands, scores, carry = (np.repeat(a, choices, axis=0) for a in (standings.hands, standings.scores, standings.carry))
    return Positions(spec, hands, scores, deck, prize, carry)


def before_the_prize(positions: Positions) -> Standings:
    """The standings that the positions came from."""
    slots = packed(positions.spec)["slots"][0, positions.prize] & ~positions.deck
    deck = (positions.deck | slots & -slots).astype(np.int32)
    return Standings(positions.spec, positions.hands, positions.scores, deck, positions.carry)


def before_the_deal(spec: Spec) -> Standings:
    """The standing before the first prize."""
    return before_the_prize(openings(spec)[:1])


def after_bids(positions: Positions) -> tuple[Standings, Array]:
    """The standings after each pair of bids, and the round's rewards, `(n, own rank, other's rank)`."""
    spec, size = positions.spec, hand_size(positions.hands)
    cells = size * size
    hands, scores = np.repeat(positions.hands, cells, axis=0), np.repeat(positions.scores, cells, axis=0)
    carry = np.repeat(positions.stake, cells)
    rewards = np.empty((len(positions), size, size))
    _play_each_pair(packed(spec), cards_by_rank(spec.cards), hands, scores, carry, np.empty(2, np.int64), rewards)
    return Standings(spec, hands, scores, np.repeat(positions.deck, cells), carry), rewards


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
def _turn_up_each(spec: Array, decks: Array, choices: int, deck: Array, prize: Array) -> None:
    for row in range(len(decks)):
        unseen = decks[row]
        for out in range(row * choices, (row + 1) * choices):
            prize[out] = spec[0].prizes[lowest(unseen) - 1]
            deck[out] = turn_up(spec[0], decks[row], prize[out])
            unseen &= unseen - 1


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
