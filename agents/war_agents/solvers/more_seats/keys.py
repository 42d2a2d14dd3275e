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
    keys, places = np.empty(len(standings), np.int64), np.empty(standings.hands.shape, np.uint8)
    fields = standings.hands, standings.scores, standings.deck, standings.carry, standings.left
    _write_keys(packed(standings.spec), int(detail), fields, np.empty(standings.spec.players, np.int64), keys, places)
    return keys, places


def standings_of(spec: Spec, keys: Array) -> Standings:
    """The standings that stand for these keys."""
    points = spec.total.bit_length()
    width = spec.cards + points
    seats, centre = keys[:, None] >> width * np.arange(spec.players)[::-1], keys >> width * spec.players
    hands, scores = seats & full_hand(spec.cards), seats >> spec.cards & full_hand(points)
    fields = hands, scores, centre >> points, centre & full_hand(points)
    return unchecked(Standings, spec, *(field.astype(np.int32) for field in fields))


@kernel
def _write_keys(spec: Array, detail: int, standings: Arrays, seats: Array, keys: Array, places: Array) -> None:
    hands, scores, deck, carry, left = standings
    rules, players, merges = spec[0], len(seats), detail == Detail.MERGED
    points = highest(rules.total)
    width = rules.cards + points
    for row in range(len(keys)):
        held, best, worst = 0, 0, rules.total
        for seat in range(players):
            held |= hands[row, seat]
            best, worst = max(best, scores[row, seat]), min(worst, scores[row, seat])
        # All scores that are too low to win are alike, and under `points` all scores are.
        floor = 0 if not merges else best if rules.points else max(worst, best - left[row] - 1)
        has_gaps = detail != Detail.FACES and held & (held + 1) != 0
        for seat in range(players):
            hand = squeeze(hands[row, seat], held) if has_gaps else hands[row, seat]
            seats[seat] = max(scores[row, seat] - floor, 0) << rules.cards | hand
        key = (np.int64(deck[row]) << points | carry[row]) << width * players
        for seat in range(players):
            place = 0 if merges else seat
            for other in range(players * merges):
                place += (seats[other] < seats[seat]) | ((seats[other] == seats[seat]) & (other < seat))
            key |= seats[seat] << width * (players - 1 - place)
            places[row, seat] = place
        keys[row] = key
