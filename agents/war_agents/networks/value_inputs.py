"""What a value network sees. Stored agents rely on every detail of this.

The seat symmetry is built in: a standing is always shown from the side that leads (or, with no lead, from
the side with the higher cards), and the network's answer is negated for the other.
"""

from functools import lru_cache

import numpy as np

from war_agents.solvers.one_round.standings import Standings
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import highest, lowest, only, spread, squeeze
from war_env.bidding.spec import packed


def input_size(size: int) -> int:
    """The number of inputs with `size` cards in hand."""
    return 2 * size * size + 6 * size + 5


def encode(standings: Standings) -> tuple[Array, Array]:
    """The inputs `(n, input_size)`, and the factors `(n,)` that turn the outputs into values."""
    spec = standings.spec
    left = standings.left
    lead = standings.lead if spec.objective == "win" else np.zeros_like(standings.lead)
    fields = (standings.hands, standings.deck, standings.carry, lead, left)

    inputs = np.empty((len(standings), input_size(standings.size)), np.float32)
    sides = np.empty(len(standings))
    _encode(packed(spec), subset_sums(spec.prizes), standings.size, fields, inputs, sides)
    factors = sides if spec.objective == "win" else sides * left
    return inputs, factors


@kernel
def _encode(spec: Array, sums_below: Array, size: int, standings: Arrays, inputs: Array, sides: Array) -> None:
    """`sides` gets 1 where a standing is shown from the first seat, -1 from the second, and 0 if the two are equal."""
    prizes = spec[0].prizes
    hands, decks, carries, leads, lefts = standings
    for row in range(len(inputs)):
        out = inputs[row]
        deck = decks[row]
        carry = carries[row]
        lead = leads[row]
        left = lefts[row]
        own, other = hands[row, 0], hands[row, 1]
        sides[row] = np.sign(lead if lead else own - other)
        if sides[row] < 0:
            own, other = other, own
            lead = -lead

        # For each own card, which of the other hand's it beats, and which it ties.
        at = 0
        while own:
            card = own & -own
            spread(out, at, squeeze(card - 1, other), size)
            spread(out, at + size, squeeze(card, other), size)
            own ^= card
            at += 2 * size

        # The prizes, from the lowest up.
        remaining = deck
        while remaining:
            out[at] = prizes[lowest(remaining) - 1] * size / left - 1
            remaining &= remaining - 1
            at += 1

        out[at] = 2 * carry / left
        out[at + 1] = 2 * lead / left
        out[at + 2] = size / left
        at += 3

        # Which sets of the prizes would win, if the carry is won and if it is lost.
        needed = left - carry - lead
        at = write_subset_sum_features(out, at, sums_below[deck], size, needed - carry)
        at = write_subset_sum_features(out, at, sums_below[deck], size, needed + carry)

        # The same for the prizes but the top one, if that is won, lost and tied away.
        top = prizes[highest(deck) - 1]
        without_top = sums_below[deck ^ only(highest(deck))]
        at = write_subset_sum_features(out, at, without_top, size - 1, needed - carry - 2 * top)
        at = write_subset_sum_features(out, at, without_top, size - 1, needed + carry)
        write_subset_sum_features(out, at, without_top, size - 1, needed - top)


@lru_cache(maxsize=2)
def subset_sums(prizes: tuple[int, ...]) -> Array:
    """`[deck, points, m]`: the fraction of the deck's sets of m prizes that add up to less than `points`."""
    counts = np.zeros((1 << len(prizes), sum(prizes) + 2, len(prizes) + 1), np.float32)
    counts[0, 1:, 0] = 1
    for slot, prize in enumerate(prizes):
        # Each deck so far gives one more, with this prize. It has the same sets, and each with the prize added.
        without = counts[: 1 << slot]
        including = counts[1 << slot : 2 << slot]
        including[:] = without
        including[:, prize:, 1:] += without[:, :-prize, :-1]
    counts /= np.maximum(counts[:, -1:], 1)
    return counts


@jitable
def write_subset_sum_features(out: Array, at: int, sums_below: Array, size: int, needed: int) -> int:
    """For each m up to `size`, write the fraction of m-prize sets that would win, minus the fraction that would lose.

    A set wins if twice its points exceed `needed`. `sums_below` is the deck's part of `subset_sums`. Returns the end of
    what was written.
    """
    last = len(sums_below) - 1
    points_to_draw = min(max((needed + 1) >> 1, 0), last)
    points_to_win = min(max((needed >> 1) + 1, 0), last)
    for m in range(size + 1):
        out[at + m] = 1 - sums_below[points_to_win, m] - sums_below[points_to_draw, m]
    return at + size + 1
