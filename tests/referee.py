"""A naive second version of the rules, written for plainness and sharing no code with the package."""

import json
from collections import deque
from pathlib import Path

import pytest

KNOWN = json.loads(Path(__file__).with_name("known_answers.json").read_text())

# The engine compiles for each number of seats, which takes longer than the tests do.
QUICK_SEATS = (2, 3, 4, 5, 8)
EVERY_SEAT_COUNT = pytest.mark.parametrize(
    "players", [pytest.param(n, marks=() if n in QUICK_SEATS else pytest.mark.slow) for n in range(2, 9)]
)


class Bidding:
    def __init__(self, players, prizes, ties="carry", objective="win"):
        self.players, self.prizes, self.ties, self.objective = players, list(prizes), ties, objective
        self.hands = [list(range(1, len(prizes) + 1)) for _ in range(players)]
        self.scores = [0] * players
        self.carry = 0
        self.past, self.takers = [], []

    @property
    def over(self):
        return len(self.past) == len(self.prizes)

    def play(self, wanted):
        """Returns the rewards. A spent card is replaced by the lowest in hand."""
        bids = [card if card in hand else min(hand) for card, hand in zip(wanted, self.hands, strict=True)]
        for card, hand in zip(bids, self.hands, strict=True):
            hand.remove(card)
        stake = self.prizes[len(self.past)] + self.carry
        self.past.append(bids)
        candidates = sorted(bids, reverse=True) if self.ties == "carry" else [max(bids)]
        alone = [card for card in candidates if bids.count(card) == 1]
        gains = [stake if alone and card == alone[0] else 0 for card in bids]
        self.takers.append(gains.index(stake) if any(gains) else None)
        self.carry = stake if not alone and self.ties == "carry" and not self.over else 0
        self.scores = [score + gain for score, gain in zip(self.scores, gains, strict=True)]
        if self.objective == "points":
            return [gain - (sum(gains) - gain) / (self.players - 1) for gain in gains]
        if not self.over:
            return [0.0] * self.players
        best = max(self.scores)
        shares = [(score == best) / self.scores.count(best) for score in self.scores]
        return [(self.players * share - 1) / (self.players - 1) for share in shares]

    def observation(self, seat, history=False):
        """The vector that docs/reference/environments.md describes."""
        cards, total, played = len(self.prizes), sum(self.prizes), len(self.past)
        seats = [(seat + place) % self.players for place in range(self.players)]
        prize = 0 if self.over else self.prizes[played]
        to_come = self.prizes[played + 1 :]
        vector = [card in self.hands[other] for other in seats for card in range(1, cards + 1)]
        if max(self.prizes) == 1:
            vector += [slot < len(to_come) for slot in range(cards)]
        else:
            vector += [value in to_come for value in range(1, cards + 1)]
        vector += [value == prize for value in range(1, cards + 1)]
        vector += [(prize + self.carry) / total, self.carry / total, *(self.scores[s] / total for s in seats)]
        if history:
            for old_prize, bids in zip(self.prizes, self.past, strict=False):
                vector += [old_prize / max(self.prizes), *(bids[other] / cards for other in seats)]
            vector += [0] * (cards - played) * (1 + self.players)
        return [float(value) for value in vector]

    def information_state(self, seat):
        """The vector with hidden bids."""
        cards, blank = len(self.prizes), [0] * (len(self.prizes) - len(self.past))
        vector = self.observation(seat)
        vector[cards : self.players * cards] = [0] * cards * (self.players - 1)
        vector += [prize / max(self.prizes) for prize in self.prizes[: len(self.past)]] + blank
        vector += [bids[seat] / cards for bids in self.past] + blank
        for place in range(self.players):
            vector += [taker == (seat + place) % self.players for taker in self.takers] + blank
        return [float(value) for value in vector]


def classic(piles, limit=None):
    """Returns the winner, whether a position came again, and the pile sizes after each battle."""
    piles = [deque(pile) for pile in piles]
    total = len(piles[0]) + len(piles[1])
    seen, sizes = {(tuple(piles[0]), tuple(piles[1]))}, []

    def larger(first, second):
        return None if first == second else int(second > first)

    while True:
        before = [len(pile) for pile in piles]
        pairs = [(piles[0].popleft(), piles[1].popleft())]
        while pairs[-1][0] == pairs[-1][1]:
            if min(map(len, piles)) < 2:
                winner = larger(*map(len, piles))
                end = before if winner is None else [total * (winner == 0), total * (winner == 1)]
                return winner, False, [*sizes, end]
            pairs += [(piles[0].popleft(), piles[1].popleft()) for _ in range(2)]
        taker = larger(*pairs[-1])
        for pair in pairs:
            piles[taker] += [pair[taker], pair[1 - taker]]
        sizes.append([len(pile) for pile in piles])
        if not all(piles) or len(sizes) == limit:
            return larger(*sizes[-1]), False, sizes
        position = (tuple(piles[0]), tuple(piles[1]))
        if limit is None and position in seen:
            return None, True, sizes
        seen.add(position)
