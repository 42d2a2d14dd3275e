"""Backward induction as plain recursions, which merge no positions."""

from collections import defaultdict
from copy import deepcopy
from functools import cache
from itertools import permutations, product
from math import prod

import numpy as np

from referee import Bidding
from war_env import Positions


def coming(spec, deck):
    """The prizes that can come next from a sorted `deck`."""
    return {"shuffled": deck, "ascending": deck[:1], "descending": deck[-1:]}[spec.prize_order]


def without(cards, card):
    index = cards.index(card)
    return cards[:index] + cards[index + 1 :]


def hand_mask(cards):
    return sum(1 << (card - 1) for card in cards)


def deck_mask(spec, game):
    """The prizes that are face down in a referee's game."""
    to_come = game.prizes[len(game.past) + 1 :]
    return hand_mask(to_come if spec.game == "tactic" else range(1, len(to_come) + 1))


def chance_of(bids, mixes):
    return prod(mix[card - 1] for card, mix in zip(bids, mixes, strict=True))


def game_value(spec, judge):
    """The value of a game with two seats, where `judge(matrix, position)` values each round."""

    def between_rounds(own, other, deck, carry, scores):
        if not deck:
            lead = scores[0] - scores[1]
            return np.sign(lead) if spec.objective == "win" else lead
        return np.mean([value(own, other, prize, without(deck, prize), carry, scores) for prize in coming(spec, deck)])

    @cache
    def value(own, other, prize, deck, carry, scores):
        stake = prize + carry

        def after(own_bid, other_bid):
            own_score, other_score = scores
            next_carry = 0
            if own_bid > other_bid:
                own_score += stake
            elif other_bid > own_bid:
                other_score += stake
            elif spec.ties == "carry":
                next_carry = stake
            hands = without(own, own_bid), without(other, other_bid)
            return between_rounds(*hands, deck, next_carry, (own_score, other_score))

        matrix = [[after(own_bid, other_bid) for other_bid in other] for own_bid in own]
        return judge(np.array(matrix, float), (own, other, prize, deck, carry, scores))

    hand = tuple(range(1, spec.cards + 1))
    return between_rounds(hand, hand, spec.prizes, 0, (0, 0))


def gain_against_copies(spec, agent):
    """What the best response wins from copies of `agent`, over every history and with the referee's rules."""
    players = spec.players

    def replayed(prizes, past):
        """The game after the `past` bids, and the first seat's rewards so far."""
        game = Bidding(players, prizes, spec.ties, spec.objective)
        rewards = [game.play(bids)[0] for bids in past]
        return game, sum(rewards)

    def mix(game, seat):
        seats = [(seat + place) % players for place in range(players)]
        played = len(game.past)
        hands = [hand_mask(game.hands[other]) for other in seats]
        scores = [game.scores[other] for other in seats]
        fields = (hands, scores, deck_mask(spec, game), game.prizes[played], game.carry)

        past_prizes = np.zeros((1, spec.cards), np.int8)
        past_bids = np.zeros((1, spec.cards, players), np.int8)
        for turn, bids in enumerate(game.past):
            past_prizes[0, turn] = game.prizes[turn]
            past_bids[0, turn] = [bids[other] for other in seats]
        return agent(Positions(spec, *(np.array([field], np.int32) for field in fields), past_prizes, past_bids))[0]

    def before_the_prize(turned_up, deck, past):
        if len(deck) == 1:
            last_bids = [1] * players  # A spent card becomes the one in hand.
            _, total_reward = replayed([*turned_up, *deck], [*past, last_bids])
            return total_reward
        prizes = sorted(set(coming(spec, deck)))
        return np.mean([best([*turned_up, prize], without(deck, prize), past) for prize in prizes])

    def best(turned_up, deck, past):
        game, _ = replayed([*turned_up, *deck], past)
        mixes = [mix(game, seat) for seat in range(1, players)]
        values = dict.fromkeys(game.hands[0], 0.0)
        for bids in product(*game.hands):
            if chance := chance_of(bids[1:], mixes):
                values[bids[0]] += chance * before_the_prize(turned_up, deck, [*past, bids])
        return max(values.values())

    return before_the_prize([], spec.prizes, [])


def gain_with_hidden_bids(spec, agent):
    """The same, for a responder that chooses once for all the histories that it can't tell apart."""
    players = spec.players
    known_mixes = {}

    def information_state(game, seat):
        prizes = tuple(game.prizes[: len(game.past) + 1])
        own_bids = tuple(bids[seat] for bids in game.past)
        takers = tuple(-1 if taker is None else (taker - seat) % players for taker in game.takers)
        return prizes, own_bids, takers

    def position_of(game, seat):
        prizes, own_bids, takers = information_state(game, seat)
        hidden = [0] * (players - 1)
        hands = [hand_mask(game.hands[seat]), *hidden]
        scores = game.scores[seat:] + game.scores[:seat]

        rounds_left = spec.cards - len(game.past)
        past_prizes = list(prizes[:-1]) + [0] * rounds_left
        past_bids = [[card, *hidden] for card in list(own_bids) + [0] * rounds_left]
        past_takers = list(takers) + [-1] * rounds_left
        fields = (hands, scores, deck_mask(spec, game), prizes[-1], game.carry, past_prizes, past_bids, past_takers)
        return Positions(spec, *(np.array([field]) for field in fields))

    def mix(game, seat):
        state = information_state(game, seat)
        if state not in known_mixes:
            known_mixes[state] = agent(position_of(game, seat))[0]
        return known_mixes[state]

    def best(games):
        """`games` are histories with their chances."""
        by_state = defaultdict(list)
        for game, chance in games:
            by_state[information_state(game, 0)].append((game, chance))
        total = 0
        for alike in by_state.values():
            any_game, _ = alike[0]
            total += max(after(alike, card) for card in any_game.hands[0])
        return total

    def after(games, card):
        following = []
        reward = 0
        for game, chance in games:
            mixes = [mix(game, seat) for seat in range(1, players)]
            for bids in product(*game.hands[1:]):
                later = deepcopy(game)
                later_chance = chance * chance_of(bids, mixes)
                reward += later_chance * later.play([card, *bids])[0]
                if not later.over:
                    following.append((later, later_chance))
        return reward + best(following)

    orders = {"shuffled": set(permutations(spec.prizes)), "ascending": [spec.prizes], "descending": [spec.prizes[::-1]]}
    deals = orders[spec.prize_order]
    return best([(Bidding(players, deal, spec.ties, spec.objective), 1 / len(deals)) for deal in deals])
