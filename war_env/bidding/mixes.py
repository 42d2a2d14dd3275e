"""What counts as a legal mix over a hand."""

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import lowest, nonzero

_SUM_TOLERANCE = 1e-3
_ROUNDING = 1e-6  # A solver or a network may give so much, of either sign, for what it leaves out.


@jitable
def total_in_hand(mix: Array, support: int, hand: int) -> float:
    """The probability of the cards in `hand`, or 0 if `mix` is not legal. `support` is `nonzero(mix)`."""
    in_hand = spent = 0.0
    is_negative = False
    while support:
        probability = mix[np.uint64(lowest(support) - 1)]
        is_negative |= probability < -_ROUNDING
        if support & -support & hand:
            in_hand += probability
        else:
            spent += probability
        support &= support - 1
    is_legal = not is_negative and abs(in_hand - 1) < _SUM_TOLERANCE and spent < _ROUNDING
    return in_hand if is_legal else 0.0


@kernel
def normalise(mixes: Array, hands: Array) -> int:
    """Remove rounding errors in place. Returns the first row that is not a legal mix, or -1."""
    for row in range(len(mixes)):
        mix = mixes[row]
        hand = hands[row, 0]
        total = total_in_hand(mix, nonzero(mix), hand)
        if not total:
            return row
        scale = 1 / total
        for card in range(len(mix)):
            mix[card] = max(mix[card], 0.0) * (scale * (hand >> card & 1))
    return -1


def without_rounding_errors(weights: Array) -> Array:
    """`weights`, with 0 for those that are below it by no more than a solver's rounding."""
    largest = np.max(weights, initial=0.0, where=np.isfinite(weights))
    return np.where((weights < 0) & (weights >= -_ROUNDING * largest), 0.0, weights)
