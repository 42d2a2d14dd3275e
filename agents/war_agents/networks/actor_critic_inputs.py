"""What the networks of `nash-policy` see, with any number of seats. Stored agents rely on every detail of this.

No rule knows where a rival sits, so the rivals are sorted by score and hand.
"""

from functools import cache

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
    return (3 * spec.players + 3) * spec.cards + 3 + 2 * spec.players + 5 * spec.players * (spec.players - 1) // 2


def encode(games: Positions | Standings) -> Array:
    """`(n, input_size)` float32. Between rounds, the carry stands in for the stake."""
    spec, stake = games.spec, games.stake if isinstance(games, Positions) else games.carry
    out = np.zeros((len(games), input_size(spec)), np.float32)
    hands, scores = np.empty((2, spec.players), np.int64)
    prospects = _prospects(spec.prizes, spec.players)
    _encode(packed(spec), prospects, (games.hands, games.scores, games.deck, stake), hands, scores, out)
    return out


@cache
def _prospects(prizes: tuple[int, ...], players: int) -> Array:
    """`[deck, 2 * total + lead]`: the mean sign of one seat's final lead over another, if prizes went out by lot."""
    table = np.sign(np.arange(-2 * sum(prizes), 2 * sum(prizes) + 1))[None].astype(np.float64)
    for prize in prizes:
        padded = np.pad(table, ((0, 0), (prize, prize)), "edge")
        table = np.vstack([table, (padded[:, : -2 * prize] + padded[:, 2 * prize :] + (players - 2) * table) / players])
    return table.astype(np.float32)


@jitable
def _edge(hand: int, other: int) -> int:
    """The pairs of cards that `hand` wins, less those that it loses."""
    edge, held = 0, size(other)
    while hand:
        card = hand & -hand
        edge += 2 * size(other & (card - 1)) + (other & card != 0) - held
        hand ^= card
    return edge


@jitable
def _sort_rivals(hands: Array, scores: Array) -> None:
    for seat in range(2, len(hands)):
        for at in range(seat, 1, -1):
            if (scores[at], hands[at]) > (scores[at - 1], hands[at - 1]):
                hands[at], hands[at - 1] = hands[at - 1], hands[at]
                scores[at], scores[at - 1] = scores[at - 1], scores[at]


@kernel
def _encode(spec: Array, prospects: Array, games: Arrays, hands: Array, scores: Array, outs: Array) -> None:
    rules, players, cards = spec[0], len(hands), spec[0].cards
    all_hands, all_scores, decks, stakes = games
    for row in range(len(outs)):
        out, deck, stake, anyone, best = outs[row], decks[row], stakes[row], 0, 0
        for seat in range(players):
            hands[seat], scores[seat] = all_hands[row, seat], 0 if rules.points else all_scores[row, seat]
            anyone, best = anyone | hands[seat], max(best, scores[seat])
        held, left = size(hands[0]), max(prize_total(rules, deck) + stake, 1)
        for seat in range(players):  # All scores that are too low to win are alike.
            scores[seat] = max(scores[seat], best - left - 1)
        _sort_rivals(hands, scores)
        share = 1 / max(held, 1)
        # The table: the size of a hand, the deck, the stake's rank among the prizes, and those from the highest down.
        first, last = stake_ranks(rules, deck, stake)
        spread(out, 0, (1 << held) >> 1, cards)
        spread(out, cards, deck, cards)
        spread(out, 2 * cards, full_hand(last + 1) ^ full_hand(first), cards)
        unseen = int(deck)
        for rank in range(size(deck)):
            out[3 * cards + rank] = rules.prizes[highest(unseen) - 1] * held / (2 * left)
            unseen ^= only(highest(unseen))
        # For each own rank: its chance to beat every rival's random bid, and for each rival, to beat it or to tie.
        spread(out, 4 * cards, full_hand(held), cards)
        at = 5 * cards
        for seat in range(1, players):
            unseen = hands[0]
            for rank in range(held):
                beaten = size(hands[seat] & ((unseen & -unseen) - 1)) * share
                out[4 * cards + rank] *= beaten
                out[at + rank] = 2 * beaten - 1
                unseen &= unseen - 1
            spread(out, at + cards, squeeze(hands[seat], hands[0]), cards)
            at += 2 * cards
        # For each seat: its hand without the cards that nobody holds, its deficit, and whether it can still win.
        for seat in range(players):
            spread(out, at, squeeze(hands[seat], anyone), cards)
            out[at + cards] = min((best - scores[seat]) / (left + 1), 1.0)
            out[at + cards + 1] = best - scores[seat] > left
            at += cards + 2
        out[at], out[at + 1] = stake / left, left / rules.total
        out[at + 2] = min(stake / rules.prizes[cards - 1], 2.0) - 1
        at += 3
        # For each two seats: the edge in cards, the lead, and its prospects if this stake goes to either or neither.
        for seat in range(players):
            for other in range(seat + 1, players):
                lead = scores[seat] - scores[other]
                out[at] = 2 * _edge(hands[seat], hands[other]) * share**2
                out[at + 1] = lead / max(left + 1, abs(lead))
                for outcome in range(3):
                    out[at + 2 + outcome] = prospects[deck, 2 * rules.total + lead + (outcome - 1) * stake]
                at += 5
