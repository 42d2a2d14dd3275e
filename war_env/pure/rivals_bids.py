"""Drawing the rivals' hidden bids, among all that fit a seat's own bids and who took each round.

Late in a large game almost no random bids fit, so drawing until some do is no option.
"""

from typing import Any

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env._util.errors import WarError
from war_env._util.rng import branch, uniform
from war_env.bidding.bits import highest, lowest, only, size
from war_env.bidding.spec import MAX_CARDS, Spec, packed

# The walk for three seats or more. It ends on a fit, after so many fits or steps for each bid that it draws.
_FITS_A_BID, _STEPS_A_BID = 10, 100
_WARM, _COLD = 2.0, 12.0  # inverse temperatures
_FIRST_COOLING, _MOST_STEPS = 4000, 30_000_000


def with_rivals_bids(spec: Spec, bids: Array, takers: Array, rng: np.random.Generator) -> Array:
    """`(n, cards, players)` bids, of which only seat 0's are given, with the others' drawn."""
    bids, key, played = bids.copy(), rng.integers(2**64, dtype=np.uint64), np.count_nonzero(bids[..., 0], axis=1)
    if spec.players == 2:
        failed = _draw_exactly(bids, takers, played, key, np.zeros((MAX_CARDS + 2,) * 3))
    else:
        failed = _draw_by_walking(packed(spec), bids, takers, played, key, np.empty((2, MAX_CARDS), np.int64))
    if failed >= 0:
        own, rounds = bids[failed, :, 0], slice(played[failed])
        raise WarError(
            f"Found no bids of the rivals with which the own bids {own[rounds].tolist()} give the takers "
            f"{takers[failed, rounds].tolist()}, as in row {failed}. Give positions that a game can reach."
        )
    return np.where((np.arange(spec.cards) < played[:, None])[..., None], bids, 0)


@jitable
def _any_card(cards: int, draw: float) -> int:
    """One of `cards`, uniformly."""
    for _ in range(int(draw * size(cards))):
        cards &= cards - 1
    return lowest(cards)


@jitable
def _uses(card: int, won: int, lost: int, tied: int, under: int, over: int) -> tuple[int, int]:
    """The rounds that are free for the rival's `card` to lose, and to win, after its lower cards took their own."""
    if tied & only(card):
        return 0, 0
    to_lose = size(won >> card) - (size(won) - under - 1) if under < size(won) else 0
    return max(to_lose, 0), max(size(lost & (only(card) - 1)) - over, 0)


@kernel
def _draw_exactly(bids: Array, takers: Array, played: Array, key: Any, ways: Array) -> int:
    """Draw one rival's bids uniformly, by counting. Returns the first row that nothing fits, or -1.

    Each of its cards, from the lowest, is kept, or lost to a higher own card, or beat a lower one. `ways[card, under,
    over]` counts the ways to place the cards from `card` up, after `under` lower ones lost and `over` won.
    """
    cards = bids.shape[1]
    for row in range(len(bids)):
        stream, won, lost, tied = branch(key, row), 0, 0, 0
        for turn in range(played[row]):
            own = only(bids[row, turn, 0])
            won, lost = won | own * (takers[row, turn] == 0), lost | own * (takers[row, turn] == 1)
            tied |= own * (takers[row, turn] < 0)
            bids[row, turn, 1] = bids[row, turn, 0]
        for card in range(cards + 1, 0, -1):
            for under in range(size(won) + 1):
                for over in range(size(lost) + 1):
                    if card > cards:
                        ways[card, under, over] = under == size(won) and over == size(lost)
                        continue
                    to_lose, to_win = _uses(card, won, lost, tied, under, over)
                    then = ways[card + 1]
                    total = then[under, over] + to_lose * then[under + 1, over] + to_win * then[under, over + 1]
                    ways[card, under, over] = total
        if not ways[1, 0, 0]:
            return row
        losers = winners = 0
        for card in range(1, cards + 1):
            under, over, then = size(losers), size(winners), ways[card + 1]
            draw = uniform(stream, card) * ways[card, under, over] - then[under, over]
            if draw >= _uses(card, won, lost, tied, under, over)[0] * then[under + 1, over]:
                winners |= only(card)
            elif draw >= 0:
                losers |= only(card)
        # The cards with the fewest rounds to choose from go first, so that each has the number that was counted.
        while winners | losers:
            card = lowest(winners) if winners else highest(losers)
            free = lost & (only(card) - 1) if winners else won >> card << card
            own = _any_card(free, uniform(stream, cards + card))
            for turn in range(played[row]):
                bids[row, turn, 1] = card if bids[row, turn, 0] == own else bids[row, turn, 1]
            winners, losers = winners & ~only(card), losers & ~only(card)
            won, lost = won & ~only(own), lost & ~only(own)
    return -1


@jitable
def _misfit(rules: Any, bids: Array, taker: int) -> int:
    """0 if `taker` takes a round with these bids. Otherwise, roughly how far the cards in its way must move."""
    shown = tied = misfit = 0
    for seat in range(len(bids)):
        tied |= shown & only(bids[seat])
        shown |= only(bids[seat])
    alone = shown & ~tied
    if taker < 0:
        return (
            size(alone) if rules.carries else (highest(shown) - highest(shown ^ only(highest(shown)))) * (alone > tied)
        )
    for seat in range(len(bids)):
        above = bids[seat] - bids[taker]
        is_cancelled = rules.carries and above > 0 and tied & only(bids[seat])
        # Seat 0's card can't give way, so it outweighs the rivals', which all push the taker's up.
        misfit += (above + 1) * (1 if seat else len(bids)) if seat != taker and above >= 0 and not is_cancelled else 0
    return misfit


@jitable
def _exchange(bids: Array, seats: int, first: int, second: int) -> int:
    """Have each of `seats` bid `first` where it bid `second`, and the reverse. Returns the rounds that changed."""
    changed = 0
    while seats:
        seat = lowest(seats) - 1
        for turn in range(len(bids)):
            is_moved = (bids[turn, seat] == first) | (bids[turn, seat] == second)
            bids[turn, seat] ^= (first ^ second) * is_moved
            changed |= is_moved << turn
        seats &= seats - 1
    return changed


@kernel
def _draw_by_walking(spec: Array, bids: Array, takers: Array, played: Array, key: Any, misfits: Array) -> int:
    """Draw several rivals' bids by a Metropolis walk. Returns the first row in which it found no fit, or -1.

    A step exchanges two cards in one rival's bids, or in those of all who bid either in some round, which keeps a tie.
    Bids that fit are all equally likely at any fixed temperature. The walk passes through some that don't, and is
    cooled the longer it stays among those. That and its short length are why it is only nearly uniform.
    """
    rules, (_, cards, players) = spec[0], bids.shape
    for row in range(len(bids)):
        stream, past, total = branch(key, row), bids[row, : played[row]], 0
        for turn in range(len(past)):
            for seat in range(1, players):
                past[turn, seat] = past[turn, 0]
            misfits[0, turn] = _misfit(rules, past[turn], takers[row, turn])
            total += misfits[0, turn]
        drawn, fits, away, cooling = len(past) * (players - 1), 0, 0, _FIRST_COOLING
        for step in range(_MOST_STEPS):
            if not total and (fits >= _FITS_A_BID * drawn or step >= _STEPS_A_BID * drawn):
                break
            draw: Any = np.int64(branch(stream, 2 * step))  # four draws of 16 bits
            turn, seat = (draw & 0xFFFF) * len(past) >> 16, 1 + ((draw >> 16 & 0xFFFF) * (players - 1) >> 16)
            first, second, seats = past[turn, seat], 1 + ((draw >> 32 & 0xFFFF) * cards >> 16), 1 << seat
            for other in range(1, players * (draw >> 48 & 1)):
                seats |= (past[turn, other] == first or past[turn, other] == second) << other
            changed, proposed = _exchange(past, seats, first, second), 0
            for turn in range(len(past)):
                is_new = changed >> turn & 1
                misfits[1, turn] = _misfit(rules, past[turn], takers[row, turn]) if is_new else misfits[0, turn]
                proposed += misfits[1, turn]
            cold = _WARM + (_COLD - _WARM) * away / cooling
            if proposed <= total or uniform(stream, 2 * step + 1) < np.exp(cold * (total - proposed)):
                total = proposed
                for turn in range(len(past)):
                    misfits[0, turn] = misfits[1, turn]
            else:
                _exchange(past, seats, first, second)
            fits, away = fits + (total == 0), (away + 1) * (total > 0)
            if away == cooling:
                away, cooling = 0, cooling + cooling // 2
        if total:
            return row
    return -1
