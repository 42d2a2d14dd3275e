"""Backward induction as plain recursions, which merge no positions."""

from functools import cache
from itertools import product
from math import prod

import numpy as np

from referee import Bidding
from war_env import Positions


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


def gain_against_copies(spec, agent):
    """What the best response wins from copies of `agent`, over every history and with the referee's rules."""
    cards, players = spec.cards, spec.players

    def replayed(prizes, past):
        game = Bidding(players, prizes, spec.ties, spec.objective)
        return game, sum(game.play(bids)[0] for bids in past)

    def mix(game, seat):
        seats, played = [(seat + place) % players for place in range(players)], len(game.past)
        to_come = game.prizes[played + 1 :]
        slots = [prize - 1 for prize in to_come] if spec.game == "tactic" else range(len(to_come))
        hands = [sum(1 << card - 1 for card in game.hands[other]) for other in seats]
        fields = hands, [game.scores[s] for s in seats], sum(1 << s for s in slots), game.prizes[played], game.carry
        prizes = game.prizes[:played] + [0] * (cards - played)
        bids = [[past[s] for s in seats] for past in game.past] + [[0] * players] * (cards - played)
        history = np.array([prizes], np.int8), np.array([bids], np.int8)
        return agent(Positions(spec, *(np.array([field], np.int32) for field in fields), *history))[0]

    def before_the_prize(seen, hidden, past):
        if len(hidden) == 1:
            return replayed([*seen, *hidden], [*past, [1] * players])[1]  # A spent card becomes the one in hand.
        turned = {prize: hidden[:at] + hidden[at + 1 :] for at, prize in enumerate(hidden)}
        return np.mean([best([*seen, prize], rest, past) for prize, rest in turned.items()])

    def best(seen, hidden, past):
        game = replayed([*seen, *hidden], past)[0]
        mixes, values = [mix(game, seat) for seat in range(1, players)], dict.fromkeys(game.hands[0], 0.0)
        for bids in product(*game.hands):
            if chance := prod(shares[card - 1] for shares, card in zip(mixes, bids[1:], strict=True)):
                values[bids[0]] += chance * before_the_prize(seen, hidden, [*past, bids])
        return max(values.values())

    return before_the_prize([], spec.prizes, [])
