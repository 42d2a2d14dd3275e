"""What each kind of network reads."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from reader.games import mask


def subset_signs(prizes, x):
    """The page's S."""
    return [np.mean([np.sign(2 * sum(some) - x) for some in combinations(prizes, m)]) for m in range(len(prizes) + 1)]


def prospects(deck, players, x):
    """The page's F."""
    if not deck:
        return np.sign(x)
    won, lost, neither = (prospects(deck[1:], players, x + change) for change in (deck[0], -deck[0], 0))
    return (won + lost + (players - 2) * neither) / players


def faces(game, history=False):
    rules, total, top = game.rules, sum(game.rules.prizes), max(game.rules.prizes)
    hands = [hand if seat == 0 or not rules.hidden_bids else () for seat, hand in enumerate(game.hands)]
    values = [card in hand for hand in hands for card in range(1, rules.cards + 1)]
    values += game.deck_flags() + game.one_at(game.prize - 1)
    values += [points / total for points in (game.stake, game.carry, *game.scores)]
    if rules.hidden_bids:
        values += game.padded([earlier.prize / top for earlier, _, _ in game.past])
        values += game.padded([bids[0] / rules.cards for _, bids, _ in game.past])
        for seat in range(rules.players):
            values += game.padded([taker == seat for _, _, taker in game.past])
    elif history:
        for earlier, bids, _ in game.past:
            values += [earlier.prize / top, *(card / rules.cards for card in bids)]
        values += [0] * (game.n * (1 + rules.players))
    return values


def order(game):
    total, top, stake, left = sum(game.rules.prizes), max(game.rules.prizes), game.stake, game.left
    values = game.deck_flags() + game.one_at(game.prize - 1) + game.stake_ranks() + game.one_at(game.n - 1)
    for hand in game.hands:
        values += game.compact(hand)
    for rival in game.hands[1:]:
        values += game.padded(game.beaten_fractions(rival)) + game.tie_flags(rival)
    values += [stake / left, game.carry / left, left / total, game.scores[0] / total]
    for score in game.scores[1:]:
        lead = game.scores[0] - score
        values += [score / total, lead / max(left + 1, abs(lead)), lead / (abs(lead) + stake)]
    values.append(min(stake / top, 2) - 1)
    if game.rules.players == 2:
        for change in (-stake, stake):
            values += game.padded(subset_signs(game.deck, sum(game.deck) - lead + change))
    return values


def for_value(game):
    (own, other), n, left, carry, deck = game.hands, game.n, game.left, game.carry, game.deck
    values = []
    for card in own:
        values += [theirs < card for theirs in other] + [theirs == card for theirs in other]
    values += [prize * n / left - 1 for prize in deck] + [2 * carry / left, 2 * game.lead / left, n / left]
    x, (*rest, high) = sum(deck) - game.lead, deck
    values += subset_signs(deck, x - carry) + subset_signs(deck, x + carry)
    return values + [value for y in (x - carry - 2 * high, x + carry, x - high) for value in subset_signs(rest, y)]


def with_raised_scores(game):
    scores = [score * game.is_for_the_win for score in game.scores]
    return replace(game, scores=tuple(max(score, max(scores) - game.left - 1) for score in scores))


def sorted_seats(game, seats):
    scores = with_raised_scores(game).scores
    held = [mask(card in hand for card in range(1, game.rules.cards + 1)) for hand in game.hands]
    return sorted(seats, key=lambda seat: (scores[seat], held[seat]), reverse=True)


def for_hidden_policy(game):
    cards, stake, left, lead = range(1, game.rules.cards + 1), game.stake, game.left, game.lead
    takers = {bids[0]: taker for _, bids, taker in game.past}
    excess = {bids[0]: (bids[0] - earlier.prize) / 4 for earlier, bids, _ in game.past}
    values = [card in game.hands[0] for card in cards] + game.padded(excess.values())
    values += game.padded([taker == 0 for taker in takers.values()]) + game.padded([t == 1 for t in takers.values()])
    values += game.padded([excess[card] * {0: 1, 1: -1, None: 0}[taker] for card, taker in takers.items()])
    values += [card in takers and takers[card] == taker for taker in (0, 1, None) for card in cards]
    values += [excess.get(card, 0) for card in cards] + game.deck_flags() + game.one_at(game.prize - 1)
    for change in (-stake, stake):
        values += game.padded(subset_signs(game.deck, sum(game.deck) - lead + change))
    values += [2 * lead / max(left, abs(lead)), lead / (abs(lead) + stake), game.carry / left]
    return [*values, 2 * sum(excess.values()) / game.n]


def for_actor_critic(game):
    players, n, stake, left = game.rules.players, game.n, game.stake, game.left
    game = with_raised_scores(game).seated([0, *sorted_seats(game, range(1, players))])
    best = max(game.scores)
    shares = [game.beaten_fractions(rival) for rival in game.hands[1:]]
    values = game.one_at(n - 1) + game.deck_flags() + game.stake_ranks()
    values += game.padded([prize * n / (2 * left) for prize in game.deck[::-1]]) + game.padded(np.prod(shares, axis=0))
    for rival, beaten in zip(game.hands[1:], shares, strict=True):
        values += game.padded([2 * share - 1 for share in beaten]) + game.tie_flags(rival)
    for hand, score in zip(game.hands, game.scores, strict=True):
        values += [*game.compact(hand), (best - score) / (left + 1), best - score > left]
    values += [stake / left, left / sum(game.rules.prizes), min(stake / max(game.rules.prizes), 2) - 1]
    for first, second in combinations(range(players), 2):
        lead = game.scores[first] - game.scores[second]
        edge = np.sign(np.subtract.outer(game.hands[first], game.hands[second])).sum()
        values += [2 * edge / n**2, lead / max(left + 1, abs(lead))]
        values += [prospects(game.deck, players, lead + change) for change in (-stake, 0, stake)]
    return values
