"""With hidden bids, a seat is shown its information state, and nothing more."""

import pickle
from collections import defaultdict
from dataclasses import replace
from itertools import permutations

import gymnasium as gym
import numpy as np
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, parallel_api_test, state_test

import war_agents
import war_env
from any_rules import assert_same_positions, rules_without
from referee import EVERY_SEAT_COUNT, Bidding
from war_env import Spec, WarError
from war_env.bidding.history import rounds_so_far
from war_env.render import picture, text

RULES = rules_without("hidden_bids", "history").map(lambda rules: rules | {"hidden_bids": True})


def random_games(rules, seed):
    """A deal, and every seat's bids by round."""
    spec, rng = Spec.of(**rules), np.random.default_rng(seed)
    orders = {"shuffled": rng.permutation(spec.prizes), "descending": spec.prizes[::-1], "ascending": spec.prizes}
    bids = np.column_stack([rng.permutation(spec.cards) + 1 for _ in range(spec.players)])
    return [int(prize) for prize in orders[spec.prize_order]], bids


def refereed(rules, prizes, bids):
    game = Bidding(rules["players"], prizes, rules["ties"], rules["objective"])
    for cards in bids.tolist():
        game.play(cards)
    return game


@EVERY_SEAT_COUNT
@settings(max_examples=20)
@given(RULES, st.integers(0, 999))
def test_observations_rewards_and_state_are_the_referees(players, rules, seed):
    rules |= {"players": players}
    (prizes, bids), env = random_games(rules, seed), war_env.parallel_env(**rules)
    game = refereed(rules, prizes, bids[:0])
    env.reset(options={"prizes": prizes})
    for cards in bids:
        observations, rewards, *_ = env.step(dict(zip(env.agents, cards - 1, strict=True)))
        assert list(rewards.values()) == pytest.approx(game.play(cards.tolist()))
        assert env.state() == pytest.approx(game.observation(0, history=True)) and env.state() in env.state_space
        for seat, (agent, seen) in enumerate(observations.items()):
            assert seen["observation"] == pytest.approx(game.information_state(seat))
            assert seen in env.observation_space(agent)
            assert (env._games.positions(seat).observation()[0] == seen["observation"]).all()


def look_alike(rules, prizes, bids, seat, rounds, seed):
    """Another game, which differs in the first `rounds` only in the rivals' bids, and has the same takers there."""
    rng, takers, bids = np.random.default_rng(seed), refereed(rules, prizes, bids[:rounds]).takers, bids.copy()
    for _ in range(40):
        other, (one, two) = bids.copy(), rng.integers([rounds, len(bids)])
        rival = (seat + rng.integers(1, rules["players"])) % rules["players"]
        other[[one, two], rival] = other[[two, one], rival]
        bids = other if refereed(rules, prizes, other[:rounds]).takers == takers else bids
    later = prizes[rounds + 1 :]
    return prizes[: rounds + 1] + (later[::-1] if rules["prize_order"] == "shuffled" else later), bids


def all_that_is_shown(rules, prizes, bids, seat):
    """Whatever the seat gets from the parallel env and from the engine, as bytes."""
    env, shown = war_env.parallel_env(**rules), []

    def watcher(positions):
        arrays = [each for each in vars(positions).values() if isinstance(each, np.ndarray)]
        shown.extend(np.asarray(each if each.base is None else each.base).tobytes() for each in arrays)
        shown.append(pickle.dumps(positions))
        return war_agents.load("random")(positions)

    env.reset(options={"prizes": prizes})
    for cards in bids:
        env._games.act(watcher, seat)
        step = env.step(dict(zip(env.agents, cards - 1, strict=True)))
        shown.append(pickle.dumps([part[f"player_{seat}"] for part in step]))
        shown.append(pickle.dumps([env._games.info(seat), env._games.view(0, seat)]))
    return shown


def test_games_that_differ_only_in_what_a_seat_cannot_know_look_the_same():
    different = []

    @settings(max_examples=60)
    @given(RULES, st.integers(0, 999))
    def check(rules, seed):
        (prizes, bids), seat, rounds = random_games(rules, seed), seed % rules["players"], 1 + ~seed % rules["cards"]
        other_prizes, other_bids = look_alike(rules, prizes, bids, seat, rounds, seed)
        different.append((bids[:rounds] != other_bids[:rounds]).any())
        games = (prizes, bids[:rounds]), (other_prizes, other_bids[:rounds])
        assert all_that_is_shown(rules, *games[0], seat) == all_that_is_shown(rules, *games[1], seat)

    check()
    assert np.mean(different) > 0.5


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("vector", [False, True])
def test_gymnasium_shows_and_draws_only_what_the_learner_knows(mode, vector):
    def shown(rivals_cards, hidden_bids):
        def rival(positions):
            return np.eye(4)[[rivals_cards[4 - positions.legal[0].sum()] - 1]]

        options = {"cards": 4, "hidden_bids": hidden_bids, "opponent": rival, "render_mode": mode}
        env = (
            gym.make_vec("war_env/TacticWar-v0", 1, **options)
            if vector
            else gym.make("war_env/TacticWar-v0", **options)
        )
        env.reset(seed=0)
        return pickle.dumps([(env.step(np.array([card]) if vector else card), env.render()) for card in (3, 0)])

    assert shown([1, 2], True) == shown([2, 4], True)
    assert shown([1, 2], False) != shown([2, 4], False)


def test_a_seat_is_not_told_which_bids_cancelled():
    views = []
    for bids in ([2, 0, 2], [0, 1, 0]):
        games = war_env.batch("tactic", 1, 0, players=3, cards=3, hidden_bids=True, prize_order="descending")
        games.step([bids])
        views.append(games.view(0, 1))
        assert games.view().rounds[0].cancelled == [0, 2] * (bids[0] == 2)
    assert [view.rounds[0].explain("ABC") for view in views] == ["B took 3."] * 2
    assert "░ ░" in text.as_string(views[0]) and picture.draw(views[0]).shape == picture.draw(games.view()).shape


@pytest.mark.parametrize(
    ("order", "theirs", "count"), [("descending", "descending", 162), ("shuffled", "random", 3608)]
)
def test_an_observation_is_one_of_openspiels_information_states(order, theirs, count):
    game = pyspiel.load_game("goofspiel", {"num_cards": 4, "imp_info": True, "points_order": theirs})
    bids = np.array([[own, other] for own in permutations(range(4), 2) for other in permutations(range(4), 2)])
    ours_of, theirs_of = defaultdict(set), defaultdict(set)
    for deal in permutations(range(1, 5)) if order == "shuffled" else [(4, 3, 2, 1)]:
        games = war_env.batch("tactic", len(bids), cards=4, ties="discard", hidden_bids=True, prize_order=order)
        games.reset(options={"prizes": deal})
        states = [game.new_initial_state() for _ in bids]
        for turn in range(3):
            for row, (state, seen) in enumerate(zip(states, games.observe()[0], strict=True)):
                if state.is_chance_node():
                    state.apply_action(deal[turn] - 1)
                for seat in (0, 1):
                    ours, key = (seat, seen[seat].tobytes()), state.information_state_string(seat)
                    ours_of[key].add(ours)
                    theirs_of[ours].add(key)
                if turn < 2:
                    state.apply_actions(bids[row, :, turn].tolist())
            if turn < 2:
                games.step(bids[:, :, turn])
    assert len(ours_of) == len(theirs_of) == count
    assert {len(each) for each in (*ours_of.values(), *theirs_of.values())} == {1}


@pytest.fixture
def positions():
    games = war_env.batch("tactic", 2, 0, players=3, cards=4, hidden_bids=True, prize_order="descending")
    games.step([[0, 3, 1], [2, 2, 2]])
    return games.positions(1)


def test_positions_hold_the_own_cards_and_the_takers(positions):
    assert positions.hands[:, 0].tolist() == [0b0111, 0b1011] and positions.hands[0][0] == positions.hands[0, 0] == 7
    assert (positions.held[:, 0] == positions.legal).all() and positions.hands.shape == (2, 3)
    assert positions.past_bids[:, 0].tolist() == [[4, 0, 0], [3, 0, 0]]
    assert positions.past_takers.tolist() == [[0, -1, -1, -1], [-1] * 4] and positions.carry.tolist() == [0, 4]
    for copy in (replace(positions), pickle.loads(pickle.dumps(positions)), positions[[0, 1]]):
        assert (copy.observation() == positions.observation()).all()


def test_earlier_rounds_are_given_again_as_the_seat_saw_them():
    games = war_env.batch("tactic", 2, 0, players=3, cards=4, hidden_bids=True)
    seen = [games.positions(1)]
    for actions in ([[0, 3, 1], [2, 2, 2]], [[1, 1, 0], [3, 0, 1]], [[3, 0, 2], [0, 3, 0]]):
        games.step(actions)
        seen.append(games.positions(1))
    for (_, again), then in zip(rounds_so_far(games.positions(1)), seen, strict=True):
        assert_same_positions(again, then)


@pytest.mark.parametrize(
    "peek",
    [
        lambda p: p.hands[:, 1],
        lambda p: p.hands[0][2],
        lambda p: p.hands[:, 1:],
        lambda p: p.hands[..., -1],
        lambda p: p.held[:, 1],
        lambda p: p.held.sum(axis=1),
        lambda p: np.asarray(p.hands),
        lambda p: np.column_stack([p.hands, p.scores]),
        lambda p: p.hands >> 1,
        lambda p: p.hands.tolist(),
        lambda p: [other for _, other, _ in p.hands],
        lambda p: p[:1].hands[:, 1],
    ],
)
def test_asking_for_a_rivals_hand_raises(positions, peek):
    with pytest.raises(WarError, match="rival's hand"):
        peek(positions)
    with pytest.raises(WarError, match=r"The agent <lambda> asks for a rival's hand \(.*test_hidden_bids.py, line"):
        war_agents.evaluate(peek, games=6, players=3, hidden_bids=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hands": [[7, 7, 7], [11, 0, 0]]}, "the rivals' are 0"),
        ({"past_takers": None}, "need past_prizes, past_bids and past_takers"),
        ({"past_takers": [[3, -1, -1, -1]] * 2}, "a seat or -1"),
        ({"past_takers": [[0, 0, -1, -1]] * 2}, "a seat or -1"),
        ({"past_bids": [[[4, 1, 0], *[[0] * 3] * 3]] * 2}, "the rivals' are 0"),
        ({"prize": [2, 2], "deck": [5, 5]}, "descending order"),
        ({"spec": Spec.of(players=3, cards=4)}, "past_takers is for games with hidden bids"),
    ],
)
def test_impossible_positions_are_refused(positions, change, message):
    with pytest.raises(WarError, match=message):
        replace(positions, **change)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("players", [2, 8])
def test_every_env_form_conforms(players):
    rules = {"players": players, "cards": 5, "hidden_bids": True, "prize_order": "ascending"}
    parallel_api_test(war_env.parallel_env(**rules))
    api_test(war_env.env(**rules), 20)
    state_test(war_env.env(**rules), war_env.parallel_env(**rules), 5)
    check_env(gym.make("war_env/TacticWar-v0", **rules).unwrapped, skip_render_check=True)


def test_a_state_survives_and_belongs_to_its_options():
    games = war_env.batch("tactic", 3, 0, hidden_bids=True)
    seen, twin = games.step([[0, 1]] * 3).observation, war_env.batch("tactic", 3, 1, hidden_bids=True)
    twin.set_state(games.get_state())
    assert (twin.observe()[0] == seen).all()
    for other in ({}, {"hidden_bids": True, "prize_order": "descending"}):
        with pytest.raises(WarError, match="same options"):
            war_env.batch("tactic", 3, **other).set_state(games.get_state())
