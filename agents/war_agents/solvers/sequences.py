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
    return prod(_prize_digits(spec, prizes))


def deals_of(spec: Spec, prizes: int, numbers: Array) -> Array:
    """The first `prizes` prizes that `numbers` stand for, along a new last axis of length `cards`. Zeros follow."""
    values = np.array((0, *(fixed_order(spec) or spec.prizes)), np.int8)
    return np.asarray(values[_sequences(spec.cards, _prize_digits(spec, prizes), numbers)])


def bids_of(spec: Spec, rounds: int, numbers: Array) -> Array:
    """The first bids that `numbers` stand for, likewise."""
    return _sequences(spec.cards, list(range(spec.cards, spec.cards - rounds, -1)), numbers)


def deal_numbers(positions: Positions, rounds: int) -> Array:
    """`(n,)`: the numbers of the prizes, with the one on the table, in positions after `rounds` rounds."""
    spec, prizes = positions.spec, np.column_stack([past_of(positions)[0][:, :rounds], positions.prize])
    numbers, deck = np.zeros(len(positions), np.int64), full_hand(spec.cards)
    for turn, choices in enumerate(_prize_digits(spec, rounds + 1)):
        slots = packed(spec)["slots"][0, prizes[:, turn]] & deck
        lower = np.bitwise_count(deck & (slots & -slots) - 1)
        numbers, deck = numbers * choices + lower * (choices > 1), deck ^ slots & -slots
    return numbers


def bid_numbers(spec: Spec, bids: Array) -> Array:
    """The numbers of `(n, rounds, ...)` bids, without that second axis."""
    numbers, hands = np.zeros((len(bids), *bids.shape[2:]), np.int64), np.array(full_hand(spec.cards))
    for turn in range(bids.shape[1]):
        card = 1 << bids[:, turn].astype(np.int64) - 1
        numbers, hands = numbers * (spec.cards - turn) + np.bitwise_count(hands & card - 1), hands ^ card
    return numbers


def _prize_digits(spec: Spec, prizes: int) -> list[int]:
    return [prize_choices(spec, spec.cards - turn) for turn in range(prizes)]


def _sequences(cards: int, digits: list[int], numbers: Array) -> Array:
    sequences, unplayed = np.zeros((*numbers.shape, cards), np.int8), np.full(numbers.shape, full_hand(cards))
    for turn, ranks in enumerate(np.unravel_index(numbers, digits) if digits else ()):
        card = cards_by_rank(cards)[unplayed, ranks].astype(np.int64)
        sequences[..., turn], unplayed = card + 1, unplayed ^ 1 << card
    return sequences
