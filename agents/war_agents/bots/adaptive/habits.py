"""The hypotheses of `adaptive` about a rival: that it plays like a known agent, or by habits that counting can find."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from war_agents.bots.heuristics import is_large_stake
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
# How often a rival that plays like a known agent may bid at random instead, and the prior weight of each rate.
SLIP_RATES = (0.001, 0.15, 0.4)
SLIP_PRIORS = (0.8, 0.1, 0.1)
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


class Habit(NamedTuple):
    """A table of counts: in each situation, how often the rival's bid lay at each distance from an anchor.

    Attributes:
        words: What a rival does, given the rules, the situation and the distance.
        anchor: Each position's anchor, also given what we bid for that prize in the last game. By default it is 0,
            so that the distance is the card itself.
        situation: Each position's, from the rival's seat. By default there is only one.
        situations: How many there are, given the cards.
        by_rank: Whether the distance is in ranks of the hand, not in face values.
    """

    words: Callable[[Spec, int, int], str]
    anchor: Callable[[Positions, Array], Array | int] = lambda positions, our_last_bids: 0
    situation: Callable[[Positions], Array | int] = lambda positions: 0
    situations: Callable[[int], int] = lambda cards: 1
    by_rank: bool = False


def _hand_sizes(positions: Positions) -> Array:
    return np.bitwise_count(positions.hands[:, 0]).astype(np.int64)


def _stake_rank(positions: Positions, _: Array) -> Array:
    is_smaller = positions.face_down & (positions.stake[:, None] > positions.spec.prizes)
    return np.asarray(is_smaller.sum(axis=1))


def _end_rank(positions: Positions, _: Array) -> Array:
    """The rank of the highest card for a large stake, and of the lowest for a small one."""
    return np.where(is_large_stake(positions), _hand_sizes(positions) - 1, 0)


def _beside(anchor: str, distance: int) -> str:
    if distance == 0:
        return f"matches {anchor}"
    number = _NUMBERS[abs(distance) - 1] if abs(distance) <= len(_NUMBERS) else "far"
    side = "above" if distance > 0 else "below"
    return f"bids {number} {side} {anchor}"


def _words_beside(anchor: str) -> Callable[[Spec, int, int], str]:
    return lambda spec, situation, distance: _beside(anchor, distance)


def _words_for_a_prize(spec: Spec, slot: int, card: int) -> str:
    prize = spec.prizes[slot]
    if spec.prizes.count(prize) == 1:
        return f"bids the {card} for the {prize}"
    return f"bids the {card} in round {spec.cards - slot}"


def _words_for_a_round(spec: Spec, played: int, card: int) -> str:
    return f"bids the {card} in round {played + 1}"


def _words_for_a_lead(spec: Spec, situation: int, distance: int) -> str:
    lead = ("behind", "level", "ahead")[situation]
    return f"{_beside('the prize', distance)} when {lead}"


def _words_for_an_end(spec: Spec, is_large: int, distance: int) -> str:
    if is_large:
        return f"{_from_the_end('highest', -distance)} for a large stake"
    return f"{_from_the_end('lowest', distance)} for a small stake"


def _from_the_end(end: str, distance: int) -> str:
    if distance == 0:
        return f"bids the {end} card"
    return f"bids {_NUMBERS[distance - 1]} from the {end} card"


HABITS = {
    "prize": Habit(_words_beside("the prize"), anchor=lambda positions, _: positions.prize),
    "stake": Habit(_words_beside("the stake"), anchor=lambda positions, _: positions.stake),
    "each prize": Habit(_words_for_a_prize, situation=prize_slots, situations=lambda cards: cards),
    "each round": Habit(
        _words_for_a_round,
        situation=lambda positions: positions.spec.cards - _hand_sizes(positions),
        situations=lambda cards: cards,
    ),
    "score": Habit(
        _words_for_a_lead,
        anchor=lambda positions, _: positions.prize,
        situation=lambda positions: np.sign(positions.lead) + 1,
        situations=lambda cards: 3,
    ),
    "rank": Habit(_words_beside("the stake's rank among the prizes left"), anchor=_stake_rank, by_rank=True),
    "ends": Habit(
        _words_for_an_end,
        anchor=_end_rank,
        situation=is_large_stake,
        situations=lambda cards: 2,
        by_rank=True,
    ),
    "last game": Habit(
        _words_beside("my last game's bid for that prize"),
        anchor=lambda _, our_last_bids: our_last_bids,
    ),
}


class Counting(NamedTuple):
    """A hypothesis that weighs each card by the product of its weights in some habits' tables.

    Attributes:
        prior: Its prior weight.
        strengths: For each of those habits, the strength of the prior on its weights. Near 0, one bid outweighs it.
    """

    prior: float
    strengths: dict[str, float]


# Stored memories have beliefs and counts in the order of `KNOWN` and of this table.
COUNTING = (
    Counting(0.5, {"prize": 0.1}),
    Counting(0.3, {"stake": 0.1}),
    Counting(0.3, {"each prize": 0.03}),
    Counting(0.3, {"prize": 0.3, "each prize": 0.5}),
    Counting(0.1, {"each round": 0.05}),
    Counting(0.2, {"score": 0.1}),
    Counting(0.2, {"rank": 0.2}),
    Counting(0.2, {"ends": 0.2}),
    Counting(0.1, {"last game": 0.1}),
)
