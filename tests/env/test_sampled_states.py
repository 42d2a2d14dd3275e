"""`sample_states` against an enumeration of all that a seat can't tell apart."""

from collections import Counter
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import war_env
from any_rules import RULES, assert_same_positions
from referee import Bidding
from war_env import Spec, WarError
from war_env.bidding.spec import packed
from war_env.pure.rivals_bids import _misfit


def after_random_rounds(game, rounds, games, rng, spread=None):
    state = game.start(game.deal(rng, games))
    for _ in range(rounds):
        weights = rng.random((games, game.spec.players, game.spec.cards))
        weights = weights if spread is None else rng.random((games, 1, game.spec.cards)) + spread * weights
        state, _ = game.step(state, (weights * game.observe(state)[1]).argmax(axis=-1))
    return state


def fitting_bids(spec, state, row):
    """All the rivals' past bids with which the referee finds the same takers."""
    rounds = int(state.played[row])
    own, takers = state.bids[row, :rounds, 0].tolist(), [None if t < 0 else t for t in state.takers[row, :rounds]]
    for rivals in product(permutations(range(1, spec.cards + 1), rounds), repeat=spec.players - 1):
        referee = Bidding(spec.players, state.prizes[row].tolist(), spec.ties)
        for bids in zip(own, *rivals, strict=True):
            referee.play(bids)
        if referee.takers == takers:
            yield rivals


def drawn(game, state, row, count, rng):
    """How often each pair of an order of the prizes and the rivals' past bids is drawn."""
    states = game.sample_states(game.positions(state, 0)[np.full(count, row)], rng)
    rivals = states.bids[:, : state.played[row], 1:].transpose(0, 2, 1).tolist()
    return Counter(zip(map(tuple, states.prizes.tolist()), (tuple(map(tuple, each)) for each in rivals), strict=True))


@pytest.mark.parametrize("hidden_bids", [False, True])
@pytest.mark.parametrize(("cards", "rounds"), [(4, 0), (5, 1), (5, 2), (6, 3), (6, 4), (6, 5)])
def test_two_seat_states_are_uniform_among_all_that_fit(cards, rounds, hidden_bids):
    game, rng = war_env.functional(cards=cards, hidden_bids=hidden_bids), np.random.default_rng(rounds)
    state = after_random_rounds(game, rounds, 6, rng)
    for row, prizes in enumerate(state.prizes.tolist()):
        orders = [(*prizes[: rounds + 1], *rest) for rest in permutations(prizes[rounds + 1 :])]
        bids = fitting_bids(game.spec, state, row) if hidden_bids else [(tuple(state.bids[row, :rounds, 1]),)]
        everything = set(product(orders, bids))
        counts = drawn(game, state, row, 60 * len(everything), rng)
        assert set(counts) == everything
        assert len(counts) == 1 or chisquare(list(counts.values())).pvalue > 1e-4


@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize(("players", "cards", "rounds"), [(3, 4, 3), (4, 4, 2)])
def test_with_more_seats_they_are_nearly_uniform(players, cards, rounds, ties):
    game = war_env.functional(players=players, cards=cards, ties=ties, hidden_bids=True, prize_order="descending")
    state = after_random_rounds(game, rounds, 5, rng := np.random.default_rng(0))
    for row in range(5):
        everything = set(fitting_bids(game.spec, state, row))
        counts = drawn(game, state, row, 100 * len(everything), rng)
        assert {bids for _, bids in counts} == everything
        assert np.abs(np.array(list(counts.values())) / 100 - 1).mean() / 2 < 0.1  # total variation; 0.04 by chance


@pytest.mark.parametrize("ties", ["carry", "discard"])
def test_the_walk_takes_a_round_for_a_fit_only_with_the_referee_s_taker(ties):
    rules = packed(Spec.of(players=4, cards=4, ties=ties))[0]
    for bids in product(range(1, 5), repeat=4):
        referee = Bidding(4, [1, 2, 3, 4], ties)
        referee.play(bids)
        fits = [taker for taker in range(-1, 4) if _misfit(rules, np.array(bids), taker) == 0]
        assert fits == [-1 if referee.takers[0] is None else referee.takers[0]]


@settings(max_examples=60)
@given(RULES, st.integers(0, 2**32), st.sampled_from([None, 0.3]))
def test_a_sampled_state_looks_the_same_and_is_one_that_a_game_reaches(rules, seed, spread):
    game, rng = war_env.functional(**rules), np.random.default_rng(seed)
    rounds, seat = rng.integers(game.spec.cards + 1), rng.integers(game.spec.players)
    state = after_random_rounds(game, rounds, 5, rng, spread)
    sampled = game.sample_states(game.positions(state, seat), rng)
    assert_same_positions(game.positions(sampled, 0), game.positions(state, seat))
    np.testing.assert_array_equal(game.observe(sampled)[0][:, 0], game.observe(state)[0][:, seat])
    replayed = game.start(sampled.prizes)
    for turn in range(rounds):
        replayed, _ = game.step(replayed, sampled.bids[:, turn] - 1)
    for ours, expected in zip(sampled, replayed, strict=True):
        np.testing.assert_array_equal(ours, expected, strict=True)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_finds_the_rare_bids_that_fit_late_in_a_large_game(players):
    game = war_env.functional(cards=13, players=players, ties="discard", hidden_bids=True)
    state = game.start(list(range(1, 14)))
    for own in range(1, 13):  # The rivals' cards have to be lower each time, which one order in 13! allows.
        state, _ = game.step(state, [own] + [own - 1] * (players - 1))
    sampled = game.sample_states(game.positions(state, 0), np.random.default_rng(0))
    np.testing.assert_array_equal(sampled.bids[0], state.bids)


@pytest.mark.parametrize("name", ["tactic", "blitz"])
def test_positions_without_a_past_are_played_on_like_the_engine_s(name):
    games, rng = war_env.batch(name, 50, seed=0, cards=5), np.random.default_rng(0)
    for _ in range(2):
        games.step(rng.integers(5, size=(50, 2)))
    game = war_env.functional(games.spec)
    state = game.sample_states(games.positions(0), rng)
    assert_same_positions(game.positions(state, 1), games.positions(1))
    for _ in range(3):
        state, _ = game.step(state, np.tile([4, 0], (50, 1)))
    assert game.is_over(state).all() and (np.sort(state.prizes) == games.spec.prizes).all()
    assert not state.deck.any() and not state.hands.any() and game.positions(state, 0).past_bids is None


def test_what_can_t_be_sampled_is_refused():
    game, rng = war_env.functional(cards=3, hidden_bids=True), np.random.default_rng(0)
    state = game.step(game.start([1, 2, 3]), [0, 1])[0]
    positions = game.positions(state, 0)
    won_with_a_1 = replace(positions, past_takers=[[0, -1, -1]], scores=[[1, 0]])
    refused = {
        r"own bids \[1\] give the takers \[0\]": lambda: game.sample_states(won_with_a_1, rng),
        "takes Positions": lambda: game.sample_states(state, rng),
        "needs a NumPy Generator": lambda: game.sample_states(positions, 0),
        r"functional\(positions.spec\)": lambda: war_env.functional(cards=3).sample_states(positions, rng),
        "no past rounds": lambda: war_env.functional(history=True).sample_states(
            war_env.batch("tactic", 1).positions(0), rng
        ),
    }
    for message, call in refused.items():
        with pytest.raises(WarError, match=message):
            call()
