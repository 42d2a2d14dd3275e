"""The observation vector of the bidding games. docs/tactic.md describes each field."""

from typing import Any

import numpy as np

from war_env.arrays import Array
from war_env.bits import spread
from war_env.compiling import shared
from war_env.spec import Spec


def observation_size(spec: Spec, history: bool = False) -> int:
    """The length of one seat's observation."""
    position = (spec.players + 2) * spec.cards + 2 + spec.players
    return position + (spec.cards * (1 + spec.players) if history else 0)


@shared
def seat_after(seat: int, places: int, players: int) -> int:
    """The seat that is `places` after `seat`."""
    return seat + places - (players if seat + places >= players else 0)


@shared
def write_position(
    out: Array, at: int, rules: Any, seat: int, hands: Array, scores: Array, deck: int, prize: int, carry: int
) -> int:
    """Write what `seat` sees into the flat array `out` from index `at`. Returns the index after it."""
    players, cards = rules.players, rules.cards
    per_point = np.float32(1) / np.float32(rules.total)
    numbers = at + (players + 2) * cards
    for place in range(players):
        other = seat_after(seat, place, players)
        spread(out, at + place * cards, hands[other], cards)
        out[np.uint64(numbers + 2 + place)] = np.float32(scores[other]) * per_point
    spread(out, at + players * cards, deck, cards)
    spread(out, at + (players + 1) * cards, (1 << prize) >> 1, cards)
    out[np.uint64(numbers)] = np.float32(prize + carry) * per_point
    out[np.uint64(numbers + 1)] = np.float32(carry) * per_point
    return int(numbers + 2 + players)


@shared
def write_history(out: Array, at: int, rules: Any, seat: int, played: int, prizes: Array, bids: Array) -> None:
    """Write the first `played` rounds into `out` from index `at`, and zeros for the rounds to come."""
    players, cards = rules.players, rules.cards
    for past in range(cards):
        start = at + past * (1 + players)
        out[start] = prizes[past] / rules.prizes[cards - 1] if past < played else 0.0
        for place in range(players):
            out[start + 1 + place] = bids[past, seat_after(seat, place, players)] / cards if past < played else 0.0
