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
    inputs = np.empty((len(standings), input_size(standings.size)), np.float32)
    factors, left = np.empty(len(standings)), standings.left
    lead = standings.lead * (spec.objective == "win")
    fields = (standings.hands, standings.deck, standings.carry, lead, left)
    _encode(packed(spec), subset_sums(spec.prizes), standings.size, fields, inputs, factors)
    return inputs, factors if spec.objective == "win" else factors * left


@kernel
def _encode(spec: Array, sums_below: Array, size: int, standings: Arrays, inputs: Array, factors: Array) -> None:
    prizes, (hands, decks, carries, leads, lefts) = spec[0].prizes, standings
    for row in range(len(inputs)):
        out, deck, carry, lead, left = inputs[row], decks[row], carries[row], leads[row], lefts[row]
        own, other = hands[row, 0], hands[row, 1]
        factors[row] = np.sign(lead if lead else own - other)
        if factors[row] < 0:
            own, other, lead = other, own, -lead
        # For each own card, which of the other hand's it beats, and which it ties.
        at = 0
        while own:
            card = own & -own
            spread(out, at, squeeze(card - 1, other), size)
            spread(out, at + size, squeeze(card, other), size)
            own, at = own ^ card, at + 2 * size
        unseen = deck
        while unseen:
            out[at] = prizes[lowest(unseen) - 1] * size / left - 1
            unseen, at = unseen & (unseen - 1), at + 1
        out[at], out[at + 1], out[at + 2] = 2 * carry / left, 2 * lead / left, size / left
        # The subset-sum features if the carry is won and lost; then also if the top prize is won, lost and tied away.
        needed, top = left - carry - lead, prizes[highest(deck) - 1]
        at = write_subset_sum_features(out, at + 3, sums_below[deck], size, needed - carry)
        at = write_subset_sum_features(out, at, sums_below[deck], size, needed + carry)
        rest = sums_below[deck ^ only(highest(deck))]
        at = write_subset_sum_features(out, at, rest, size - 1, needed - carry - 2 * top)
        at = write_subset_sum_features(out, at, rest, size - 1, needed + carry)
        write_subset_sum_features(out, at, rest, size - 1, needed - top)


@lru_cache(maxsize=2)
def subset_sums(prizes: tuple[int, ...]) -> Array:
    """`[deck, points, m]`: the share of the deck's sets of m prizes that add up to less than `points`."""
    counts = np.zeros((1 << len(prizes), sum(prizes) + 2, len(prizes) + 1), np.float32)
    counts[0, 1:, 0] = 1
    for slot, prize in enumerate(prizes):
        without, including = counts[: 1 << slot], counts[1 << slot : 2 << slot]
        including[:] = without
        including[:, prize:, 1:] += without[:, :-prize, :-1]
    counts /= np.maximum(counts[:, -1:], 1)
    return counts


@jitable
def write_subset_sum_features(out: Array, at: int, sums_below: Array, size: int, needed: int) -> int:
    """For each m, the share of m-prize sets that would win the game, minus the share that would lose it.

    A set wins if twice its points exceed `needed`.
    """
    last = len(sums_below) - 1
    losing, not_winning = min(max((needed + 1) >> 1, 0), last), min(max((needed >> 1) + 1, 0), last)
    for m in range(size + 1):
        out[at + m] = 1 - sums_below[not_winning, m] - sums_below[losing, m]
    return at + size + 1
