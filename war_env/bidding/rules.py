"""The rules of Tactic and Blitz War: the one copy, which engine, solver and tables all call.

Hands and decks are bit masks (see `bits`), and `rules` is the record of `spec.packed`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable
from war_env._util.errors import WarError
from war_env.bidding.bits import highest, lowest, only, to_cards, to_hand
from war_env.bidding.bits import size as size_of
from war_env.bidding.spec import MAX_CARDS, Spec, fixed_order, packed


@jitable
def full_hand(cards: int) -> int:
    """A hand before the first round, and the deck before the first prize."""
    return (1 << cards) - 1


@jitable
def turn_up(rules: Any, deck: int, prize: int) -> int:
    """`deck` without `prize`. Equal prizes leave in a fixed order, so a deck shows only their number."""
    return deck ^ only(highest(deck & rules.slots[np.uint64(prize)]))


@jitable
def coming_slots(rules: Any, deck: int) -> int:
    """The part of a `deck`, which is not empty, that the next prize may come from."""
    if rules.shuffles:
        return deck
    next_prize = rules.order[rules.cards - size_of(deck)]
    return int(deck & rules.slots[next_prize])


@jitable
def playable(hand: int, card: int) -> int:
    """`card` if it is in `hand`, or else the lowest card that is."""
    return card if hand & only(card) else lowest(hand)


@jitable
def contending_cards(rules: Any, players: int, bids: Array) -> tuple[int, int]:
    """The masks of the cards that contend for the stake, and of those that only one seat bid.

    If ties carry, equal bids cancel and drop out. If they discard, all stay in, so a tie at the top leaves no winner.
    """
    shown = tied = 0
    for seat in range(players):
        tied |= shown & only(bids[seat])
        shown |= only(bids[seat])
    alone = shown & ~tied
    contenders = alone if rules.carries else shown
    return contenders, alone


@jitable
def winning_bid(rules: Any, players: int, bids: Array) -> int:
    """The card that takes the stake, or 0 if none does: the highest contender, if only one seat bid it."""
    contenders, alone = contending_cards(rules, players, bids)
    best = highest(alone)
    return best if best == highest(contenders) else 0


@jitable
def taking_seat(rules: Any, players: int, bids: Array) -> int:
    """The seat that takes the stake, or -1 if none does."""
    winner = winning_bid(rules, players, bids)
    taker = -1
    for seat in range(players):
        taker = seat if bids[seat] == winner else taker
    return taker


@jitable
def next_carry(rules: Any, stake: int, taken: bool) -> int:
    """The carry after a round for `stake`."""
    return stake if rules.carries and not taken else 0


@jitable
def score_rounds(rules: Any, rounds: int, prizes: Any, takers: Any, scores: Any) -> int:
    """Add the stakes of the first `rounds` to their takers' `scores`, and return the carry after them."""
    carry = 0
    for turn in range(rounds):
        stake = prizes[turn] + carry
        is_taken = takers[turn] >= 0
        if is_taken:
            scores[takers[turn]] += stake
        carry = next_carry(rules, stake, is_taken)
    return carry


@jitable
def points_reward(players: int, own_gain: Any, all_gains: Any) -> Any:
    """A round's reward under `points`: own gain minus the mean gain of the others."""
    return own_gain - (all_gains - own_gain) / (players - 1)


@jitable
def win_share(scores: Array | Sequence[int], players: int, seat: int) -> float:
    """1 / winners if `seat` ends among the winners, and otherwise 0."""
    # The engine runs this for every game, so it counts without a branch: the processor can't guess who has won.
    ahead = level = 0
    for other in range(players):
        ahead += scores[other] > scores[seat]
        level += scores[other] == scores[seat]
    return (ahead == 0) / level


@jitable
def win_reward(players: int, share: Any) -> Any:
    """The final reward under `win`."""
    return (players * share - 1.0) / (players - 1)


@jitable
def prize_total(rules: Any, deck: int) -> int:
    """The points in `deck`."""
    total = 0
    while deck:
        total += rules.prizes[lowest(deck) - 1]
        deck &= deck - 1
    return total


@jitable
def stake_ranks(rules: Any, deck: int, stake: int) -> tuple[int, int]:
    """The stake's lowest and highest rank, from 0, among itself and the prizes in `deck`.

    It is an input of stored networks, so it must never change.
    """
    below = rules.cheaper[np.uint64(min(stake, MAX_CARDS + 1))]
    not_above = rules.cheaper[np.uint64(min(stake + 1, MAX_CARDS + 1))]
    return size_of(deck & below), size_of(deck & not_above)


def cancelled_seats(spec: Spec, bids: Sequence[int]) -> list[int]:
    """The seats that lost a round only because their bids were equal."""
    contenders, alone = contending_cards(packed(spec)[0], spec.players, np.array(bids))
    return [seat for seat, card in enumerate(bids) if card >= highest(contenders) and not alone & only(card)]


def deck_of(spec: Spec, prizes: Iterable[int]) -> int:
    """The deck in which just these of the game's prizes are still face down."""
    deck = full_hand(spec.cards)
    for gone in (Counter(spec.prizes) - Counter(prizes)).elements():
        deck = turn_up(packed(spec)[0], deck, gone)
    return int(deck)


def prizes_in(spec: Spec, deck: int) -> list[int]:
    """The prizes of `deck`, lowest first."""
    return [spec.prizes[slot - 1] for slot in to_cards(deck)]


def possible_decks(spec: Spec, size: int) -> Array:
    """Every deck of `size` prizes that `turn_up` can leave: of equal prizes, those in the lowest slots stay."""
    if order := fixed_order(spec):
        return np.array([deck_of(spec, order[spec.cards - size :])], np.int32)
    decks = np.arange(1 << spec.cards, dtype=np.int32)
    # The slots whose prize equals the one below. A deck that has such a slot has the one below too.
    repeats = to_hand(slot + 1 for slot in range(1, spec.cards) if spec.prizes[slot] == spec.prizes[slot - 1])
    gaps = ((decks & repeats) >> 1) & ~decks
    return np.asarray(decks[(np.bitwise_count(decks) == size) & (gaps == 0)])


def prize_choices(spec: Spec, size: int) -> int:
    """How many different prizes can come from a deck of `size`. They are equally likely."""
    return min(size, 1 if fixed_order(spec) else len(set(spec.prizes)))


def require_prize_order(spec: Spec, prizes: Sequence[int]) -> None:
    """Refuse a deal that breaks a fixed order."""
    order = fixed_order(spec)
    if order and tuple(prizes) != order:
        raise WarError(
            f"With prize_order {spec.prize_order}, the prizes come as {list(order)}, not {list(prizes)}. For another "
            "order, set prize_order to shuffled."
        )


def game_returns(spec: Spec, scores: Array, shares: Array) -> Array:
    """What each seat's rewards add up to, from final scores and shares of the win with the seats on the last axis."""
    if spec.objective == "points":
        return np.asarray(points_reward(spec.players, scores, scores.sum(axis=-1, keepdims=True)))
    return np.asarray(win_reward(spec.players, shares))


def return_range(spec: Spec) -> tuple[float, float]:
    """The least and the most that a seat's rewards can add up to."""
    most = 1.0 if spec.objective == "win" else float(spec.total)
    return -most / (spec.players - 1), most


def winners(scores: Sequence[int]) -> list[int]:
    """The seats that share the win with these final scores."""
    return [seat for seat in range(len(scores)) if win_share(scores, len(scores), seat)]
