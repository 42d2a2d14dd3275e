"""The seven heuristic agents. Each picks a set of cards, and bids uniformly among them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import kernel
from war_env.bidding.bits import lowest, size, to_flags
from war_env.bidding.positions import Positions, known_hands
from war_env.bidding.rules import stake_ranks
from war_env.bidding.spec import MAX_CARDS, packed

# For each hand, the mask of its highest card.
_TOP_CARD = np.array([(1 << hand.bit_length()) >> 1 for hand in range(1 << MAX_CARDS)], np.int32)


@cache
def _uniform_mixes(cards: int) -> Array:
    """`(2**cards, cards)`: for each mask of cards, the uniform mix over them."""
    flags = to_flags(np.arange(1 << cards), cards)
    return np.asarray(flags / np.maximum(flags.sum(axis=1, keepdims=True), 1))


@dataclass(frozen=True)
class Heuristic:
    """An agent that plays the `mixes` of a rule of thumb."""

    name: str
    depends_on: str
    mixes: Callable[[Positions], Array] = field(compare=False)
    thread_safe = True
    is_repeatable = True

    @property
    def fingerprint(self) -> str:
        """What decides how it plays, for caching its counter."""
        return self.name

    def __call__(self, positions: Positions) -> Array:
        return self.mixes(positions)


def _among(pick: Callable[[Positions], Array], positions: Positions) -> Array:
    """The uniform mixes over the cards that `pick` returns, as a bit mask for each position."""
    return _uniform_mixes(positions.spec.cards).take(pick(positions), 0)


def _random(positions: Positions) -> Array:
    return known_hands(positions)[:, 0]


def _lowest(positions: Positions) -> Array:
    hand = known_hands(positions)[:, 0]
    return np.asarray(hand & -hand)


def _highest(positions: Positions) -> Array:
    return _TOP_CARD.take(known_hands(positions)[:, 0])


def _cheapest_above(positions: Positions, floor: Array, otherwise: Array) -> Array:
    """The lowest card in hand that is higher than `floor`, or else the card in the mask `otherwise`."""
    above = (known_hands(positions)[:, 0] >> floor) << floor
    return np.where(above, above & -above, otherwise)


def _match(positions: Positions) -> Array:
    return _cheapest_above(positions, positions.prize - 1, _highest(positions))


def _one_up(positions: Positions) -> Array:
    return _cheapest_above(positions, positions.prize, _lowest(positions))


def is_large_stake(positions: Positions) -> Array:
    """Whether the stake is above the game's mean prize."""
    return np.asarray(positions.stake * positions.spec.cards > positions.spec.total)


def _hoard(positions: Positions) -> Array:
    return np.where(is_large_stake(positions), _highest(positions), _lowest(positions))


def _stake(positions: Positions) -> Array:
    """The uniform mixes over the cards whose rank in the hand is the stake's rank among the prizes left."""
    spec = positions.spec
    prize = positions.prize
    lowest_cards = _lowest_cards(spec.cards)
    mixes = np.zeros((len(prize), spec.cards))
    _mix_by_rank(packed(spec), lowest_cards, known_hands(positions), positions.deck, prize, positions.carry, mixes)
    return mixes


@cache
def _lowest_cards(cards: int) -> Array:
    """`[hand, count]`: the mask of the hand's `count` lowest cards."""
    flags = to_flags(np.arange(1 << cards), cards)
    held_up_to = flags.cumsum(axis=1)  # (hands, cards)
    counts = np.arange(cards + 1)
    is_among = flags[:, None] & (held_up_to[:, None] <= counts[:, None])  # (hands, counts, cards)
    return np.asarray(is_among @ (1 << np.arange(cards)), np.int16)


@kernel
def _mix_by_rank(
    spec: Array, lowest_cards: Array, hands: Array, deck: Array, prize: Array, carry: Array, mixes: Array
) -> None:
    for row in range(np.uint64(len(mixes))):
        first, last = stake_ranks(spec[0], deck[row], prize[row] + carry[row])
        hand = np.uint64(hands[row, 0])
        picks = lowest_cards[hand, np.uint64(last + 1)] ^ lowest_cards[hand, np.uint64(first)]
        probability = 1 / size(picks)
        while picks:
            mixes[row, np.uint64(lowest(picks) - 1)] = probability
            picks &= picks - 1


HEURISTICS = {
    agent.name: agent
    for agent in (
        Heuristic("random", "order", partial(_among, _random)),
        Heuristic("match", "position", partial(_among, _match)),
        Heuristic("one-up", "position", partial(_among, _one_up)),
        Heuristic("highest", "order", partial(_among, _highest)),
        Heuristic("lowest", "order", partial(_among, _lowest)),
        Heuristic("hoard", "order", partial(_among, _hoard)),
        Heuristic("stake", "order", _stake),
    )
}
