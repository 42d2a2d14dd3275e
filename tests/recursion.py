"""Backward induction as a plain recursion over face values and both scores."""

from functools import cache

import numpy as np


def game_value(spec, judge):
    """The game's value, where `judge(matrix, position)` values each round."""

    def without(cards, card):
        return cards[: cards.index(card)] + cards[cards.index(card) + 1 :]

    def between_rounds(own, other, deck, carry, scores):
        if not deck:
            return np.sign(scores[0] - scores[1]) if spec.objective == "win" else scores[0] - scores[1]
        return np.mean([value(own, other, prize, without(deck, prize), carry, scores) for prize in deck])

    @cache
    def value(own, other, prize, deck, carry, scores):
        stake = prize + carry
        matrix = [
            [
                between_rounds(
                    without(own, a),
                    without(other, b),
                    deck,
                    stake if a == b and spec.ties == "carry" else 0,
                    (scores[0] + stake * (a > b), scores[1] + stake * (b > a)),
                )
                for b in other
            ]
            for a in own
        ]
        return judge(np.array(matrix, float), (own, other, prize, deck, carry, scores))

    hand = tuple(range(1, spec.cards + 1))
    return between_rounds(hand, hand, spec.prizes, 0, (0, 0))
