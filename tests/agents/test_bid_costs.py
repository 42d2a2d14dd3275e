"""The exact grade of every bid."""

from collections import defaultdict
from functools import cache
from itertools import permutations, product
from math import prod

import numpy as np
import pytest

import war_agents
import war_env
from referee import Bidding
from war_agents import bid_costs
from war_env import Spec, WarError
from war_env.bidding.positions import joined

RULES = [
    {"game": "tactic", "cards": 3},
    {"game": "tactic", "cards": 3, "ties": "discard", "objective": "points"},
    {"game": "tactic", "cards": 4, "prize_order": "descending", "ties": "discard"},
    {"game": "tactic", "cards": 4, "prize_order": "ascending", "objective": "points"},
    {"game": "blitz", "cards": 4},
]


class Recursion:
    """What each bid gets from `nash`, by the referee's rules. A world is a deal, the past bids, and its weight."""

    def __init__(self, spec):
        self.spec = spec
        fixed = {"descending": [spec.prizes[::-1]], "ascending": [spec.prizes]}
        self.deals = fixed.get(spec.prize_order) or sorted(set(permutations(spec.prizes)))
        self.games = war_env.batch(games=1, **spec.options)
        self.seen = cache(self._seen)
        self.mix = cache(lambda deal, past: war_agents.load("nash")(self.seen(deal, past, 1)[1])[0])

    def _seen(self, deal, past, seat):
        self.games.reset(options={"prizes": list(deal), "bids": [list(bids) for bids in past]})
        position = self.games.positions(seat, history=True)
        return position.observation(history=True).tobytes(), position

    def states(self, rounds):
        """Each state of the first seat after so many rounds, as its worlds."""
        orders = list(permutations(range(1, self.spec.cards + 1), rounds))
        pasts = [tuple(zip(own, other, strict=True)) for own, other in product(orders, orders)]
        worlds = []
        for deal, past in product(self.deals, pasts):
            worlds.append((deal, past, prod(self.mix(deal, past[:turn])[past[turn][1] - 1] for turn in range(rounds))))
        return self.grouped(worlds)

    def grouped(self, worlds):
        by_state = defaultdict(list)
        for world in worlds:
            by_state[self.seen(*world[:2], 0)[0]].append(world)
        return by_state.values()

    def values(self, worlds):
        """By card: the weighted sum of the whole game's rewards."""
        spent = [own for own, _ in worlds[0][1]]
        return {card: self.after(worlds, card) for card in range(1, self.spec.cards + 1) if card not in spent}

    def after(self, worlds, card):
        following = [
            (deal, (*past, (card, action + 1)), weight * chance)
            for deal, past, weight in worlds
            for action, chance in enumerate(self.mix(deal, past).tolist())
            if chance
        ]
        if len(following[0][1]) == self.spec.cards - 1:
            return sum(weight * self.played_out(deal, past) for deal, past, weight in following)
        return sum(max(self.values(alike).values()) for alike in self.grouped(following))

    def played_out(self, deal, past):
        game = Bidding(2, deal, self.spec.ties, self.spec.objective)
        return sum(game.play(bids)[0] for bids in [*past, (1, 1)])


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("rules", RULES)
def test_it_equals_a_plain_recursion_in_every_state(rules, hidden):
    recursion = Recursion(Spec.of(**rules, hidden_bids=hidden))
    positions, expected, unexpected = [], [], 0
    for rounds in range(rules["cards"] - 1):
        for worlds in recursion.states(rounds):
            if not any(weight for *_, weight in worlds):
                worlds = [(deal, past, 1) for deal, past, _ in worlds]
                unexpected += 1
            values = np.full(rules["cards"], np.nan)
            for card, value in recursion.values(worlds).items():
                values[card - 1] = value / sum(weight for *_, weight in worlds)
            expected.append(np.nanmax(values) - values)
            positions.append(recursion.seen(*worlds[0][:2], 0)[1])
    np.testing.assert_allclose(bid_costs(joined(positions)), expected, atol=1e-5)
    assert unexpected and np.nanmax(expected) > 0.1


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("rules", RULES)
def test_a_games_costs_add_up_to_minus_the_exact_return_against_nash(rules, hidden):
    recursion = Recursion(Spec.of(**rules, hidden_bids=hidden))
    total = 0
    for rounds in range(rules["cards"] - 1):
        states = list(recursion.states(rounds))
        costs = bid_costs(joined([recursion.seen(*worlds[0][:2], 0)[1] for worlds in states]))
        own_chance = 1 / prod(range(rules["cards"] - rounds + 1, rules["cards"] + 1))  # of random bids
        chances = [sum(weight for *_, weight in worlds) * own_chance / len(recursion.deals) for worlds in states]
        total += np.nanmean(costs, axis=1) @ chances
    (match,) = war_agents.evaluate("random", "nash", exact=True, **rules, hidden_bids=hidden)["results"]
    assert total == pytest.approx(-match["mean_return"], abs=1e-4)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_last_card_costs_nothing_and_a_finished_game_has_no_bid(hidden):
    games = war_env.batch("tactic", 2, seed=0, cards=3, hidden_bids=hidden)
    assert bid_costs(games.positions(0)[:0]).shape == (0, 3)
    for _ in range(2):
        games.step(np.zeros((2, 2), int))
    np.testing.assert_equal(bid_costs(games.positions(0)), [[np.nan, np.nan, 0]] * 2)
    games.step(np.zeros((2, 2), int))
    assert np.isnan(bid_costs(games.positions(0))).all()


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([1, 2], "takes Positions"),
        (war_env.batch("blitz", 1, players=3).positions(0), "only with 2 players"),
        (war_env.batch("tactic", 1, hidden_bids=True).positions(0), "out of reach"),
    ],
)
def test_what_cannot_be_graded_is_refused(positions, message):
    with pytest.raises(WarError, match=message):
        bid_costs(positions)
