"""Converting between a hand's cards and their ranks in it, 0 being the lowest."""

from functools import cache

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.agent import Agent, ask
from war_env.bidding.bits import to_flags
from war_env.bidding.positions import Positions, hand_size, known_hands


@cache
def cards_by_rank(cards: int) -> Array:
    """`(2**cards, cards)`: for each hand, the index of its card of each rank; then the spent cards'."""
    is_spent = ~to_flags(np.arange(1 << cards), cards)
    return np.argsort(is_spent, axis=1, kind="stable").astype(np.int8)


@cache
def rank_combinations(players: int, size: int) -> Array:
    """`(size**players, players)`: every combination of the seats' ranks. The last seat's changes fastest."""
    by_seat = np.indices([size] * players, np.uint8).reshape(players, -1)
    return np.ascontiguousarray(by_seat.T)


def mixes_by_card(positions: Positions, by_rank: Array) -> Array:
    """Probabilities over the ranks in the own hand, as `(n, cards)` probabilities over cards."""
    mixes = np.empty((len(positions), positions.spec.cards))
    _scatter(known_hands(positions), by_rank, mixes)
    return mixes


def pure_mixes(positions: Positions, ranks: Array) -> Array:
    """`(n, cards)` probabilities with which each position's card of this rank is certain."""
    return mixes_by_card(positions, np.eye(positions.spec.cards)[ranks])


def mixes_by_rank(positions: Positions, by_card: Array) -> Array:
    """Probabilities over cards, as `(n, cards)` probabilities over ranks; zero past the hand's size."""
    own_cards = cards_by_rank(positions.spec.cards)[positions.hands[:, 0]]
    return np.take_along_axis(by_card, own_cards, axis=1)


def asked_by_rank(agent: Agent, positions: Positions) -> Array:
    """`(n, size)`: the agent's mixes over ranks, in positions with one hand size."""
    return mixes_by_rank(positions, ask(agent, positions))[:, : hand_size(positions.hands)]


@kernel
def _scatter(hands: Array, by_rank: Array, mixes: Array) -> None:
    for row in range(len(mixes)):
        rank = 0
        for card in range(mixes.shape[1]):
            held = (hands[row, 0] >> card) & 1
            mixes[row, card] = by_rank[row, rank] if held else 0.0
            rank += held
