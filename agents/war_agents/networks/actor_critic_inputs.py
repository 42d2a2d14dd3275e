"""What the networks of `nash-policy` see, with any number of seats. Stored agents rely on every detail of this.

No rule knows where a rival sits, so the rivals are sorted by score and hand.
docs/reference/formats.md lists the inputs.
"""

from functools import cache
from typing import Any

import numpy as np

from war_agents.solvers.one_round.standings import Standings
from war_env import Positions
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import highest, only, size, spread, squeeze
from war_env.bidding.rules import full_hand, prize_total, stake_ranks
from war_env.bidding.spec import Spec, packed


def input_size(spec: Spec) -> int:
    """The number of inputs."""
    pairs = spec.players * (spec.players - 1) // 2
    for_the_table = 4 * spec.cards
    for_own_cards = spec.cards + (spec.players - 1) * 2 * spec.cards
    for_the_seats = spec.players * (spec.cards + 2)
    for_the_stake = 3
    return for_the_table + for_own_cards + for_the_seats + for_the_stake + 5 * pairs


def encode(games: Positions | Standings) -> Array:
    """`(n, input_size)` float32. Between rounds, the carry stands in for the stake."""
    spec = games.spec
    stakes = games.stake if isinstance(games, Positions) else games.carry
    fields = (games.hands, games.scores, games.deck, stakes)
    scratch_hands, scratch_scores = np.empty((2, spec.players), np.int64)
    out = np.zeros((len(games), input_size(spec)), np.float32)
    _encode(packed(spec), _prospects(spec.prizes, spec.players), fields, scratch_hands, scratch_scores, out)
    return out


@cache
def _prospects(prizes: tuple[int, ...], players: int) -> Array:
    """`[deck, 2 * total + lead]`: the mean sign of one seat's final lead over another, if prizes went out by lot."""
    leads = np.arange(-2 * sum(prizes), 2 * sum(prizes) + 1)
    table = np.sign(leads)[None].astype(np.float64)  # for the empty deck
    for prize in prizes:
        # Each deck so far gives one more, with this prize. That goes to either of the two seats, or to another.
        padded = np.pad(table, ((0, 0), (prize, prize)), "edge")
        if_lost = padded[:, : -2 * prize]
        if_won = padded[:, 2 * prize :]
        with_prize = (if_lost + if_won + (players - 2) * table) / players
        table = np.vstack([table, with_prize])
    return table.astype(np.float32)


@kernel
def _encode(spec: Array, prospects: Array, games: Arrays, hands: Array, scores: Array, outs: Array) -> None:
    rules = spec[0]
    players = len(hands)
    all_hands, all_scores, decks, stakes = games
    for row in range(len(outs)):
        out = outs[row]
        deck = decks[row]
        stake = stakes[row]
        left = max(prize_total(rules, deck) + stake, 1)

        best = 0
        for seat in range(players):
            hands[seat] = all_hands[row, seat]
            scores[seat] = 0 if rules.points else all_scores[row, seat]
            best = max(best, scores[seat])
        for seat in range(players):  # All scores that are too low to win are alike.
            scores[seat] = max(scores[seat], best - left - 1)
        _sort_rivals(hands, scores)

        at = _write_table(out, rules, size(hands[0]), deck, stake, left)
        at = _write_own_cards(out, at, rules.cards, hands)
        at = _write_seats(out, at, rules.cards, hands, scores, best, left)
        out[at] = stake / left
        out[at + 1] = left / rules.total
        out[at + 2] = min(stake / rules.prizes[rules.cards - 1], 2.0) - 1
        _write_pairs(out, at + 3, prospects[deck], 2 * rules.total, hands, scores, stake, left)


@jitable
def _sort_rivals(hands: Array, scores: Array) -> None:
    """Sort all seats but the first by score and then hand, highest first."""
    for seat in range(2, len(hands)):
        for at in range(seat, 1, -1):
            if (scores[at], hands[at]) > (scores[at - 1], hands[at - 1]):
                hands[at], hands[at - 1] = hands[at - 1], hands[at]
                scores[at], scores[at - 1] = scores[at - 1], scores[at]


@jitable
def _write_table(out: Array, rules: Any, held: int, deck: int, stake: int, left: int) -> int:
    """Write the size of a hand, the deck, the stake's ranks, and the prizes, highest first. Returns their end."""
    cards = rules.cards
    lowest_rank, highest_rank = stake_ranks(rules, deck, stake)
    spread(out, 0, (1 << held) >> 1, cards)
    spread(out, cards, deck, cards)
    spread(out, 2 * cards, full_hand(highest_rank + 1) ^ full_hand(lowest_rank), cards)
    remaining = int(deck)
    for rank in range(size(deck)):
        out[3 * cards + rank] = rules.prizes[highest(remaining) - 1] * held / (2 * left)
        remaining ^= only(highest(remaining))
    return int(4 * cards)


@jitable
def _write_own_cards(out: Array, start: int, cards: int, hands: Array) -> int:
    """Write each own card's chance to beat all random bids, and how it fares against each rival. Returns their end."""
    held = size(hands[0])
    per_card = 1 / max(held, 1)
    spread(out, start, full_hand(held), cards)
    at = start + cards
    for seat in range(1, len(hands)):
        remaining = hands[0]
        for rank in range(held):
            card = remaining & -remaining
            beaten = size(hands[seat] & (card - 1)) * per_card
            out[start + rank] *= beaten
            out[at + rank] = 2 * beaten - 1
            remaining ^= card
        spread(out, at + cards, squeeze(hands[seat], hands[0]), cards)
        at += 2 * cards
    return at


@jitable
def _write_seats(out: Array, at: int, cards: int, hands: Array, scores: Array, best: int, left: int) -> int:
    """Write each seat's compact hand, its deficit, and whether that is too large to win. Returns their end."""
    held_by_any = 0
    for seat in range(len(hands)):
        held_by_any |= hands[seat]
    for seat in range(len(hands)):
        deficit = best - scores[seat]
        spread(out, at, squeeze(hands[seat], held_by_any), cards)
        out[at + cards] = min(deficit / (left + 1), 1.0)
        out[at + cards + 1] = deficit > left
        at += cards + 2
    return at


@jitable
def _write_pairs(
    out: Array, at: int, prospects: Array, level: int, hands: Array, scores: Array, stake: int, left: int
) -> None:
    """Write, for each two seats: the edge in cards, the lead, and its prospects if either or neither takes the stake.

    `prospects` is the deck's row of `_prospects`, and `level` is the index in it of a lead of 0.
    """
    per_card = 1 / max(size(hands[0]), 1)
    for seat in range(len(hands)):
        for other in range(seat + 1, len(hands)):
            lead = scores[seat] - scores[other]
            out[at] = 2 * _edge(hands[seat], hands[other]) * per_card**2
            out[at + 1] = lead / max(left + 1, abs(lead))
            out[at + 2] = prospects[level + lead - stake]
            out[at + 3] = prospects[level + lead]
            out[at + 4] = prospects[level + lead + stake]
            at += 5


@jitable
def _edge(hand: int, other: int) -> int:
    """The pairs of cards that `hand` wins, less those that it loses."""
    edge = 0
    while hand:
        card = hand & -hand
        lower = size(other & (card - 1))
        higher = size(other & -(card << 1))
        edge += lower - higher
        hand ^= card
    return edge
