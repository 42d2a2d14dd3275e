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
from war_env.bidding.rules import contending_cards, winning_bid
from war_env.bidding.spec import MAX_CARDS, Spec, packed

# The walk for three seats or more ends on a fit, once it has seen so many fits or made so many steps for each bid.
_FITS_A_BID = 10
_STEPS_A_BID = 100
_MOST_STEPS = 30_000_000
_WARM, _COLD = 2.0, 12.0  # inverse temperatures
_FIRST_COOLING = 4000  # steps without a fit from warm to cold; each further cooling takes half as long again


def with_rivals_bids(spec: Spec, bids: Array, takers: Array, rng: np.random.Generator) -> Array:
    """`(n, cards, players)` bids, of which only seat 0's are given, with the others' drawn."""
    bids = bids.copy()
    played = np.count_nonzero(bids[..., 0], axis=1)
    key = rng.integers(2**64, dtype=np.uint64)
    if spec.players == 2:
        failed = _draw_exactly(bids, takers, played, key, np.zeros((MAX_CARDS + 2,) * 3))
    else:
        failed = _draw_by_walking(packed(spec), bids, takers, played, key, np.empty((2, MAX_CARDS), np.int64))
    if failed >= 0:
        rounds = played[failed]
        raise WarError(
            f"Found no bids of the rivals with which the own bids {bids[failed, :rounds, 0].tolist()} give the takers "
            f"{takers[failed, :rounds].tolist()}, as in row {failed}. Give positions that a game can reach."
        )
    is_past = np.arange(spec.cards) < played[:, None]
    return np.where(is_past[..., None], bids, 0)


@jitable
def _any_card(cards: int, draw: float) -> int:
    """One of `cards`, uniformly."""
    for _ in range(int(draw * size(cards))):
        cards &= cards - 1
    return lowest(cards)


@jitable
def _free_rounds(card: int, won: int, lost: int, tied: int, under: int, over: int) -> tuple[int, int]:
    """The rounds left for the rival's `card` to lose, and to win, after `under` lower ones lost and `over` won."""
    if tied & only(card):
        return 0, 0
    to_lose = 0
    if under < size(won):
        higher_losers = size(won) - under - 1  # They choose their rounds first.
        to_lose = size(won >> card) - higher_losers
    to_win = size(lost & (only(card) - 1)) - over
    return max(to_lose, 0), max(to_win, 0)


@jitable
def _count_ways(cards: int, won: int, lost: int, tied: int, ways: Array) -> None:
    """Fill `ways[card, under, over]`.

    That counts the ways to place the rival's cards from `card` up, after `under` lower ones lost and `over` won.
    """
    for under in range(size(won) + 1):
        for over in range(size(lost) + 1):
            ways[cards + 1, under, over] = 0.0
    ways[cards + 1, size(won), size(lost)] = 1.0

    for card in range(cards, 0, -1):
        later = ways[card + 1]
        for under in range(size(won) + 1):
            for over in range(size(lost) + 1):
                to_lose, to_win = _free_rounds(card, won, lost, tied, under, over)
                total = later[under, over] + to_lose * later[under + 1, over] + to_win * later[under, over + 1]
                ways[card, under, over] = total


@jitable
def _draw_outcomes(cards: int, won: int, lost: int, tied: int, ways: Array, stream: Any) -> tuple[int, int]:
    """The rival's cards that lost a round, and those that won one. Each choice is as likely as its number of ways."""
    losers = winners = 0
    for card in range(1, cards + 1):
        under = size(losers)
        over = size(winners)
        later = ways[card + 1]
        to_lose, _ = _free_rounds(card, won, lost, tied, under, over)
        # The ways come in this order: the card does neither (below 0), it loses, it wins.
        draw = uniform(stream, card) * ways[card, under, over] - later[under, over]
        if draw >= to_lose * later[under + 1, over]:
            winners |= only(card)
        elif draw >= 0:
            losers |= only(card)
    return losers, winners


@jitable
def _bid_against(past: Array, own_cards: int, card: int, draw: float) -> int:
    """Have the rival bid `card` against one of `own_cards`, chosen uniformly. Returns that one."""
    own_card = _any_card(own_cards, draw)
    for turn in range(len(past)):
        past[turn, 1] = card if past[turn, 0] == own_card else past[turn, 1]
    return own_card


@kernel
def _draw_exactly(bids: Array, takers: Array, played: Array, key: Any, ways: Array) -> int:
    """Draw one rival's bids uniformly, by counting. Returns the first row that nothing fits, or -1.

    `won`, `lost` and `tied` are the masks of seat 0's past bids, by how their rounds ended. Each of the rival's cards
    lost to a higher one in `won`, or beat a lower one in `lost`, or met its equal in `tied`, or is still in hand.
    """
    cards = bids.shape[1]
    for row in range(len(bids)):
        stream = branch(key, row)
        past = bids[row, : played[row]]
        won = lost = tied = 0
        for turn in range(len(past)):
            own_card = only(past[turn, 0])
            won |= own_card if takers[row, turn] == 0 else 0
            lost |= own_card if takers[row, turn] == 1 else 0
            tied |= own_card if takers[row, turn] < 0 else 0
            past[turn, 1] = past[turn, 0]  # This stays in the tied rounds.

        _count_ways(cards, won, lost, tied, ways)
        if not ways[1, 0, 0]:
            return row
        losers, winners = _draw_outcomes(cards, won, lost, tied, ways, stream)

        # The cards with the fewest rounds to choose from go first, so that each has the number that was counted.
        while winners:
            card = lowest(winners)
            lower_cards = lost & (only(card) - 1)
            lost ^= only(_bid_against(past, lower_cards, card, uniform(stream, cards + card)))
            winners ^= only(card)
        while losers:
            card = highest(losers)
            higher_cards = won >> card << card
            won ^= only(_bid_against(past, higher_cards, card, uniform(stream, cards + card)))
            losers ^= only(card)
    return -1


@jitable
def _misfit(rules: Any, bids: Array, taker: int) -> int:
    """0 if the rules give a round with these bids to `taker`, who is -1 for nobody.

    Otherwise it is a guess at how far the bids are from that, which only steers the walk: for nobody, how many cards
    stand alone; for a seat, how far the cards in its way must move.
    """
    players = len(bids)
    wanted = bids[taker] if taker >= 0 else 0
    if winning_bid(rules, players, bids) == wanted:
        return 0

    contenders, alone = contending_cards(rules, players, bids)
    if taker < 0:
        return max(size(alone), 1)
    distance = 0
    for seat in range(players):
        above = bids[seat] - wanted
        is_in_the_way = above == 0 or (above > 0 and contenders & only(bids[seat]))
        if seat != taker and is_in_the_way:
            # Seat 0's card can't give way, so it outweighs the rivals', which all push the taker's up.
            weight = players if seat == 0 else 1
            distance += weight * (above + 1)
    return max(distance, 1)


@jitable
def _exchange(bids: Array, seats: int, first: int, second: int) -> int:
    """Have each of `seats` bid `first` where it bid `second`, and the reverse. Returns the rounds that changed.

    Both `seats` and the rounds are masks. It has no branch, since the processor couldn't guess which bids move.
    """
    changed = 0
    while seats:
        seat = lowest(seats) - 1
        for turn in range(len(bids)):
            is_moved = (bids[turn, seat] == first) | (bids[turn, seat] == second)
            bids[turn, seat] ^= (first ^ second) * is_moved
            changed |= is_moved << turn
        seats &= seats - 1
    return changed


@jitable
def _propose(past: Array, cards: int, bits: Any) -> tuple[int, int, int]:
    """A step of the walk, from 64 random `bits`: a mask of rivals, and the two cards that they exchange."""
    rounds, players = past.shape
    # Each 16 of the bits choose one thing.
    turn = (bits & 0xFFFF) * rounds >> 16
    seat = 1 + ((bits >> 16 & 0xFFFF) * (players - 1) >> 16)
    first = past[turn, seat]
    second = 1 + ((bits >> 32 & 0xFFFF) * cards >> 16)
    keeps_ties = bits >> 48 & 1

    seats = 1 << seat
    if keeps_ties:
        for other in range(1, players):
            if past[turn, other] == first or past[turn, other] == second:
                seats |= 1 << other
    return seats, first, second


@jitable
def _walk(rules: Any, past: Array, takers: Array, stream: Any, misfits: Array, proposed_misfits: Array) -> bool:
    """Walk from the `(rounds, players)` bids in `past`, changing them in place. Returns whether they end as a fit."""
    rounds, players = past.shape
    total = 0
    for turn in range(rounds):
        misfits[turn] = _misfit(rules, past[turn], takers[turn])
        total += misfits[turn]

    hidden_bids = rounds * (players - 1)
    fits = steps_since_fit = 0
    cooling_steps = _FIRST_COOLING
    for step in range(_MOST_STEPS):
        if total == 0 and (fits >= _FITS_A_BID * hidden_bids or step >= _STEPS_A_BID * hidden_bids):
            break
        seats, first, second = _propose(past, rules.cards, np.int64(branch(stream, 2 * step)))
        changed = _exchange(past, seats, first, second)
        proposed_total = 0
        for turn in range(rounds):
            is_changed = changed >> turn & 1
            proposed_misfits[turn] = _misfit(rules, past[turn], takers[turn]) if is_changed else misfits[turn]
            proposed_total += proposed_misfits[turn]

        coldness = _WARM + (_COLD - _WARM) * steps_since_fit / cooling_steps
        if proposed_total <= total or uniform(stream, 2 * step + 1) < np.exp(coldness * (total - proposed_total)):
            total = proposed_total
            for turn in range(rounds):
                misfits[turn] = proposed_misfits[turn]
        else:
            _exchange(past, seats, first, second)  # A second time undoes it.

        if total == 0:
            fits += 1
            steps_since_fit = 0
        else:
            steps_since_fit += 1
        if steps_since_fit == cooling_steps:
            steps_since_fit = 0
            cooling_steps += cooling_steps // 2
    return total == 0


@kernel
def _draw_by_walking(spec: Array, bids: Array, takers: Array, played: Array, key: Any, scratch: Array) -> int:
    """Draw several rivals' bids by a Metropolis walk. Returns the first row in which it found no fit, or -1.

    A step exchanges two cards in one rival's bids, or in those of all who bid either in some round, which keeps a tie.
    Bids that fit are all equally likely at any fixed temperature. The walk passes through some that don't, and is
    cooled the longer it stays among those. That and its short length are why it is only nearly uniform.
    """
    for row in range(len(bids)):
        past = bids[row, : played[row]]
        for turn in range(len(past)):  # Every rival starts with seat 0's bids.
            for seat in range(1, past.shape[1]):
                past[turn, seat] = past[turn, 0]
        if not _walk(spec[0], past, takers[row], branch(key, row), scratch[0], scratch[1]):
            return row
    return -1
