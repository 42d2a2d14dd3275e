"""The hypotheses of `adaptive` about a rival: that it plays like a known agent, or by habits that counting can find."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.history import prize_slots

GOOD_PLAY = "good play"
# Each known agent's prior weight, and what a rival that plays like it does.
KNOWN = {
    GOOD_PLAY: (1.0, ""),
    "random": (1.0, ""),
    "match": (1.0, "matches the prize"),
    "one-up": (1.0, "bids one above the prize"),
    "highest": (1.0, "bids the highest card in hand"),
    "lowest": (1.0, "bids the lowest card in hand"),
    "hoard": (1.0, "bids the highest card for a large stake, and the lowest for a small one"),
    "stake": (1.0, "bids by the stake's rank among the prizes left"),
}
# Where all prizes are 1, as in Blitz, these two don't look at them.
WITH_EQUAL_PRIZES = {"match": KNOWN["lowest"][1], "one-up": "bids the lowest card in hand, but keeps the 1"}
# How often a rival that plays like one bids at random instead, and the prior weight of that.
SLIPS = ((0.001, 0.8), (0.15, 0.1), (0.4, 0.1))
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


class Habit(NamedTuple):
    """A table of counts: in each situation, how often the rival's bid lay at each distance from an anchor.

    Attributes:
        situations: How many there are, given the cards.
        situation: Each position's, from the rival's seat.
        anchor: Each position's anchor, also given what we bid for that prize in the last game.
        by_rank: Whether the distance is in ranks of the hand, not in face values.
        words: What a rival does, given the rules, the situation and the distance.
    """

    situations: Callable[[int], int]
    situation: Callable[[Positions], Array | int]
    anchor: Callable[[Positions, Array], Array | int]
    by_rank: bool
    words: Callable[[Spec, int, int], str]


def _beside(distance: int, anchor: str) -> str:
    if not distance:
        return f"matches {anchor}"
    number = _NUMBERS[abs(distance) - 1] if abs(distance) <= len(_NUMBERS) else "far"
    return f"bids {number} {'above' if distance > 0 else 'below'} {anchor}"


def _nth(distance: int, end: str) -> str:
    return f"bids {_NUMBERS[distance - 1]} from the {end} card" if distance else f"bids the {end} card"


def _size(positions: Positions) -> Array:
    return np.bitwise_count(positions.hands[:, 0]).astype(np.int64)


def _stake_rank(positions: Positions) -> Array:
    return np.asarray((positions.face_down & (positions.stake[:, None] > positions.spec.prizes)).sum(axis=1))


def _is_large(positions: Positions) -> Array:
    return np.asarray(positions.stake * positions.spec.cards > positions.spec.total)


def _for_the_prize(spec: Spec, slot: int, card: int) -> str:
    is_unique = spec.prizes.count(spec.prizes[slot]) == 1
    return f"bids the {card} " + (f"for the {spec.prizes[slot]}" if is_unique else f"in round {spec.cards - slot}")


_BY_LEAD = ("when behind", "when level", "when ahead")
HABITS = {
    "prize": Habit(lambda _: 1, lambda _: 0, lambda p, _: p.prize, False, lambda _, __, d: _beside(d, "the prize")),
    "stake": Habit(lambda _: 1, lambda _: 0, lambda p, _: p.stake, False, lambda _, __, d: _beside(d, "the stake")),
    "each prize": Habit(lambda cards: cards, prize_slots, lambda *_: 0, False, _for_the_prize),
    "each round": Habit(
        lambda cards: cards,
        lambda p: p.spec.cards - _size(p),
        lambda *_: 0,
        False,
        lambda _, played, card: f"bids the {card} in round {played + 1}",
    ),
    "score": Habit(
        lambda _: 3,
        lambda p: np.sign(p.lead) + 1,
        lambda p, _: p.prize,
        False,
        lambda _, sign, d: f"{_beside(d, 'the prize')} {_BY_LEAD[sign]}",
    ),
    "rank": Habit(
        lambda _: 1,
        lambda _: 0,
        lambda p, _: _stake_rank(p),
        True,
        lambda _, __, d: _beside(d, "the stake's rank among the prizes left"),
    ),
    "ends": Habit(
        lambda _: 2,
        _is_large,
        lambda p, _: (_size(p) - 1) * _is_large(p),
        True,
        lambda _, large, d: (
            _nth(-d, "highest") + " for a large stake" if large else _nth(d, "lowest") + " for a small stake"
        ),
    ),
    "last game": Habit(
        lambda _: 1,
        lambda _: 0,
        lambda _, ours: ours,
        False,
        lambda _, __, d: _beside(d, "my last game's bid for that prize"),
    ),
}
# Each counting hypothesis's prior weight, and the habits whose weights it multiplies. With each goes its prior's
# strength: near 0, one bid is enough to convince it.
COUNTING = (
    (0.5, {"prize": 0.1}),
    (0.3, {"stake": 0.1}),
    (0.3, {"each prize": 0.03}),
    (0.3, {"prize": 0.3, "each prize": 0.5}),
    (0.1, {"each round": 0.05}),
    (0.2, {"score": 0.1}),
    (0.2, {"rank": 0.2}),
    (0.2, {"ends": 0.2}),
    (0.1, {"last game": 0.1}),
)
