"""What a value network sees. Stored agents rely on every detail of this.

The seat symmetry is built in: a standing is always shown from the side that leads (or, with no lead, from
the side with the higher cards), and the network's answer is negated for the other.
"""

import numpy as np

from war_agents.networks.subset_sum_features import subset_sums, write_subset_sum_features
from war_agents.solvers.one_round.standings import Standings
from war_env._util.arrays import Array
from war_env._util.compiling import kernel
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
    centre = (standings.deck, standings.carry, lead, left)
    _encode(packed(spec), subset_sums(spec.prizes), standings.size, standings.hands, *centre, inputs, factors)
    return inputs, factors if spec.objective == "win" else factors * left


@kernel
def _encode(
    spec: Array,
    sums_below: Array,
    size: int,
    hands: Array,
    decks: Array,
    carries: Array,
    leads: Array,
    lefts: Array,
    inputs: Array,
    factors: Array,
) -> None:
    prizes = spec[0].prizes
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
