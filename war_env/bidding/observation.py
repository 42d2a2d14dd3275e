"""The observation vector of the bidding games. docs/reference/environments.md describes each field."""

from typing import Any, Literal

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable
from war_env.bidding.bits import spread
from war_env.bidding.spec import Spec

# An option of a kernel: True for on, and None for off. numba compiles for each type, and drops the branches that None
# rules out. So games without the option neither run its code nor wait for that to compile.
Switch = Literal[True] | None


def as_switch(is_on: bool) -> Switch:
    """`is_on` in the form that kernels take."""
    return True if is_on else None


def observation_size(spec: Spec, history: bool = False) -> int:
    """The length of one seat's observation."""
    if spec.hidden_bids:
        for_a_round = 2 + spec.players  # the prize, the own bid, and whether each seat took it
    elif history:
        for_a_round = 1 + spec.players  # the prize, and each seat's bid
    else:
        for_a_round = 0
    return position_size(spec.players, spec.cards) + spec.cards * for_a_round


@jitable
def position_size(players: int, cards: int) -> int:
    """The length of an observation without the past rounds."""
    return (players + 2) * cards + 2 + players


@jitable
def seat_after(seat: int, places: int, players: int) -> int:
    """The seat that is `places` after `seat`."""
    return seat + places - (players if seat + places >= players else 0)


@jitable
def write_position(out: Array, rules: Any, players: int, cards: int, hidden: Switch, position: tuple[Any, ...]) -> None:
    """Write what each of the first `len(out)` seats sees at the start of its row of `out`."""
    seats, width = out.shape
    hands, scores, deck, prize, carry = position
    per_point = np.float32(1) / np.float32(rules.total)
    stake_at = (players + 2) * cards
    # The stores go in the order of their addresses, which memory takes much faster.
    for seat in range(players):
        if seat < seats:
            for place in range(players):
                hand = 0 if hidden is not None and place else hands[np.uint64(seat_after(seat, place, players))]
                spread(out, seat * width + place * cards, hand, cards)
            spread(out, seat * width + players * cards, deck, cards)
            spread(out, seat * width + (players + 1) * cards, (1 << prize) >> 1, cards)
            out[seat, np.uint64(stake_at)] = np.float32(prize + carry) * per_point
            out[seat, np.uint64(stake_at + 1)] = np.float32(carry) * per_point
            for place in range(players):
                score = scores[np.uint64(seat_after(seat, place, players))]
                out[seat, np.uint64(stake_at + 2 + place)] = np.float32(score) * per_point


@jitable
def place_from(seat: int, other: int, players: int) -> int:
    """How many places `other` is after `seat`; or -1, for nobody."""
    return seat_after(other, players - seat, players) if other >= 0 else -1


@jitable
def write_history(out: Array, rules: Any, seat: int, played: int, prizes: Array, bids: Array) -> None:
    """Write the first `played` rounds after the position in one seat's `out`, and zeros for the rounds to come."""
    players = rules.players
    cards = rules.cards
    for past in range(cards):
        start = position_size(players, cards) + past * (1 + players)
        out[start] = prizes[past] / rules.prizes[cards - 1] if past < played else 0.0
        for place in range(players):
            out[start + 1 + place] = bids[past, seat_after(seat, place, players)] / cards if past < played else 0.0


@jitable
def write_hidden_round(out: Array, rules: Any, players: int, past: int, prize: int, bids: Array, taker: int) -> None:
    """Write what each of the first `len(out)` seats knows of one past round, in its row of `out`."""
    cards = rules.cards
    seats = len(out)
    prize_at = position_size(players, cards) + past
    per_prize = np.float32(1) / np.float32(rules.prizes[np.uint64(cards - 1)])
    per_card = np.float32(1) / np.float32(cards)
    for seat in range(players):
        if seat < seats:
            place = seat_after(max(taker, 0), players - seat, players)
            out[seat, np.uint64(prize_at)] = np.float32(prize) * per_prize
            out[seat, np.uint64(prize_at + cards)] = np.float32(bids[seat]) * per_card
            out[seat, np.uint64(prize_at + (2 + place) * cards)] = taker >= 0


@jitable
def clear_hidden_rounds(out: Array, rules: Any, players: int) -> None:
    """Write zeros over all that `write_hidden_round` can write."""
    cards = rules.cards
    seats, width = out.shape
    for seat in range(players):
        if seat < seats:
            for block in range(2 + players):
                spread(out, seat * width + position_size(players, cards) + block * cards, 0, cards)
