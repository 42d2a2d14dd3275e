"""A standing as one number, which is the same for standings that needn't be told apart.

From the highest bits down, a key has the deck, the carry, and each seat's score and hand. Agent files of the kinds
`table` and `response` hold keys, so this must never change.
"""

from enum import IntEnum

import numpy as np

from war_agents.solvers.one_round.standings import Standings
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.bits import highest, squeeze
from war_env.bidding.fields import unchecked
from war_env.bidding.rules import full_hand
from war_env.bidding.spec import Spec, packed


class Detail(IntEnum):
    """What a key tells apart."""

    FACES = 0  # everything
    ORDER = 1  # not the cards' face values
    MERGED = 2  # nor the seats' order, nor anything in the scores that can't change a reward


DETAILS = {"order": Detail.ORDER, "position": Detail.FACES}  # by what an agent depends on


def has_keys(spec: Spec) -> bool:
    """Whether the game's standings fit into 63 bits."""
    return (spec.players + 1) * (spec.cards + spec.total.bit_length()) <= 63


def keys_of(standings: Standings, detail: Detail) -> tuple[Array, Array]:
    """The keys `(n,)`, and each seat's place in its key `(n, players)`."""
    keys = np.empty(len(standings), np.int64)
    places = np.empty(standings.hands.shape, np.uint8)
    fields = (standings.hands, standings.scores, standings.deck, standings.carry, standings.left)
    seat_keys = np.empty(standings.spec.players, np.int64)
    _write_keys(packed(standings.spec), int(detail), fields, seat_keys, keys, places)
    return keys, places


def standings_of(spec: Spec, keys: Array) -> Standings:
    """The standings that stand for these keys."""
    score_bits = spec.total.bit_length()
    score_mask = (1 << score_bits) - 1
    seat_bits = spec.cards + score_bits

    by_seat = keys[:, None] >> (seat_bits * np.arange(spec.players)[::-1])
    hands = by_seat & full_hand(spec.cards)
    scores = (by_seat >> spec.cards) & score_mask
    deck_and_carry = keys >> (seat_bits * spec.players)
    deck = deck_and_carry >> score_bits
    carry = deck_and_carry & score_mask
    return unchecked(Standings, spec, *(field.astype(np.int32) for field in (hands, scores, deck, carry)))


@kernel
def _write_keys(spec: Array, detail: int, standings: Arrays, seat_keys: Array, keys: Array, places: Array) -> None:
    """Write `keys` and `places`. `seat_keys` is scratch space for each seat's part of a key."""
    hands, scores, deck, carry, left = standings
    rules = spec[0]
    players = len(seat_keys)
    merges = detail == Detail.MERGED
    score_bits = highest(rules.total)
    seat_bits = rules.cards + score_bits
    for row in range(len(keys)):
        held = 0
        best = 0
        worst = rules.total
        for seat in range(players):
            held |= hands[row, seat]
            best = max(best, scores[row, seat])
            worst = min(worst, scores[row, seat])

        # A key counts scores from a floor, and all scores up to that are alike.
        if not merges:
            floor = 0
        elif rules.points:
            floor = best  # The scores so far change no later reward.
        else:
            floor = max(worst, best - left[row] - 1)  # A score this low can't win.

        closes_gaps = detail != Detail.FACES and (held & (held + 1)) != 0
        for seat in range(players):
            hand = squeeze(hands[row, seat], held) if closes_gaps else hands[row, seat]
            seat_keys[seat] = (max(scores[row, seat] - floor, 0) << rules.cards) | hand

        deck_and_carry = (np.int64(deck[row]) << score_bits) | carry[row]
        key = deck_and_carry << (seat_bits * players)
        for seat in range(players):
            place = seat
            if merges:
                # Sort the seats, by counting those that come before this one. That takes no branches.
                place = 0
                for other in range(players):
                    is_lower = seat_keys[other] < seat_keys[seat]
                    is_earlier_twin = (seat_keys[other] == seat_keys[seat]) & (other < seat)
                    place += is_lower | is_earlier_twin
            key |= seat_keys[seat] << (seat_bits * (players - 1 - place))
            places[row, seat] = place
        keys[row] = key
