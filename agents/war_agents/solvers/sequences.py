"""Numbering the prizes of the first rounds, and one seat's bids in them.

A sequence's number has a digit for each round: the rank of its card among those that could have come.
"""

from math import prod

import numpy as np

from war_agents.solvers.one_round.ranks import cards_by_rank
from war_env._util.arrays import Array
from war_env.bidding.positions import Positions, past_of
from war_env.bidding.rules import full_hand, prize_choices
from war_env.bidding.spec import Spec, fixed_order, packed


def deal_count(spec: Spec, prizes: int) -> int:
    """In how many ways the first `prizes` prizes can come."""
    return prod(_prize_bases(spec, prizes))


def deals_of(spec: Spec, prizes: int, numbers: Array) -> Array:
    """The first `prizes` prizes that `numbers` stand for, along a new last axis of length `cards`. Zeros follow."""
    # Where a round has no choice, its digit is 0, which stands for the first prize of this list that is left.
    listed_prizes = np.array((0, *(fixed_order(spec) or spec.prizes)), np.int8)
    places = _sequences(spec.cards, _prize_bases(spec, prizes), numbers)
    return np.asarray(listed_prizes[places])


def bids_of(spec: Spec, rounds: int, numbers: Array) -> Array:
    """The first `rounds` bids that `numbers` stand for, along a new last axis of length `cards`. Zeros follow."""
    hand_sizes = list(range(spec.cards, spec.cards - rounds, -1))
    return _sequences(spec.cards, hand_sizes, numbers)


def deal_numbers(positions: Positions, rounds: int) -> Array:
    """`(n,)`: the numbers of the prizes, with the one on the table, in positions after `rounds` rounds."""
    spec = positions.spec
    past_prizes, _ = past_of(positions)
    prizes = np.column_stack([past_prizes[:, :rounds], positions.prize])
    numbers = np.zeros(len(positions), np.int64)
    deck = np.array(full_hand(spec.cards), np.int32)
    for turn, choices in enumerate(_prize_bases(spec, rounds + 1)):
        if choices > 1:  # Then the prizes are shuffled, and no two are equal.
            numbers = numbers * choices + prize_ranks(spec, deck, prizes[:, turn])
            deck = deck & ~packed(spec)["slots"][0, prizes[:, turn]]
    return numbers


def prize_ranks(spec: Spec, decks: Array, prizes: Array) -> Array:
    """How many prizes of each deck are lower than each of `prizes`."""
    return np.asarray(np.bitwise_count(decks & packed(spec)["cheaper"][0, prizes]))


def bid_numbers(spec: Spec, bids: Array) -> Array:
    """The numbers of `(n, rounds, ...)` bids, without that second axis."""
    numbers = np.zeros((len(bids), *bids.shape[2:]), np.int64)
    hands = np.array(full_hand(spec.cards))
    for turn in range(bids.shape[1]):
        card_mask = 1 << (bids[:, turn].astype(np.int64) - 1)
        ranks = np.bitwise_count(hands & (card_mask - 1))
        numbers = numbers * (spec.cards - turn) + ranks
        hands = hands ^ card_mask
    return numbers


def _prize_bases(spec: Spec, prizes: int) -> list[int]:
    """How many values each digit of a deal's number has."""
    return [prize_choices(spec, spec.cards - turn) for turn in range(prizes)]


def _sequences(cards: int, bases: list[int], numbers: Array) -> Array:
    """The cards, from 1, that `numbers` with digits in these `bases` stand for."""
    sequences = np.zeros((*numbers.shape, cards), np.int8)
    if not bases:
        return sequences
    unplayed = np.full(numbers.shape, full_hand(cards))
    for turn, ranks in enumerate(np.unravel_index(numbers, bases)):
        card_index = cards_by_rank(cards)[unplayed, ranks].astype(np.int64)
        sequences[..., turn] = card_index + 1
        unplayed = unplayed ^ (1 << card_index)
    return sequences
