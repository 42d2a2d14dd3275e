"""The hypotheses of `adaptive` about a rival: that it plays like a known agent, or by habits that counting can find."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from war_agents.bots.heuristics import is_large_stake
from war_env import Positions
from war_env._util.arrays import Array
from war_env.bidding.history import prize_slots

GOOD_PLAY = "good play"
# The known agents, which have equal prior weights.
KNOWN = (GOOD_PLAY, "random", "match", "one-up", "highest", "lowest", "hoard", "stake")
# How often a rival that plays like a known agent may bid at random instead, and the prior weight of each rate.
SLIP_RATES = (0.001, 0.15, 0.4)
SLIP_PRIORS = (0.8, 0.1, 0.1)


class Habit(NamedTuple):
    """A table of counts: in each situation, how often the rival's bid lay at each distance from an anchor.

    Attributes:
        anchor: Each position's anchor, also given what we bid for that prize in the last game. By default it is 0,
            so that the distance is the card itself.
        situation: Each position's, from the rival's seat. By default there is only one.
        situations: How many there are, given the cards.
        by_rank: Whether the distance is in ranks of the hand, not in face values.
    """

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


HABITS = {
    "prize": Habit(anchor=lambda positions, _: positions.prize),
    "stake": Habit(anchor=lambda positions, _: positions.stake),
    "each prize": Habit(situation=prize_slots, situations=lambda cards: cards),
    "each round": Habit(
        situation=lambda positions: positions.spec.cards - _hand_sizes(positions),
        situations=lambda cards: cards,
    ),
    "score": Habit(
        anchor=lambda positions, _: positions.prize,
        situation=lambda positions: np.sign(positions.lead) + 1,
        situations=lambda cards: 3,
    ),
    "rank": Habit(anchor=_stake_rank, by_rank=True),
    "ends": Habit(anchor=_end_rank, situation=is_large_stake, situations=lambda cards: 2, by_rank=True),
    "last game": Habit(anchor=lambda _, our_last_bids: our_last_bids),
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
