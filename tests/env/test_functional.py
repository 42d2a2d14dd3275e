"""The pure functions against the engine, in each array library, and what they refuse."""

import importlib
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import war_agents
import war_env
from any_rules import RULES, assert_same_positions
from referee import KNOWN
from war_env import Spec, State, WarError

# Between them, they take every branch on an option.
UNLIKE_RULES = [
    {"game": "tactic", "players": 3, "cards": 5, "history": True},
    {"cards": 4, "ties": "discard", "objective": "points", "prize_order": "descending", "hidden_bids": True},
]
GAMES = 24


@pytest.fixture(scope="module")
def jax():
    """Never skipped: every set of tests has JAX, that of the lowest releases included."""
    return importlib.import_module("jax")


def engine_s_games(rules, seed):
    """The prizes, the actions, and what the engine shows before and after each round. Ties and spent cards abound."""
    rules = {"game": "tactic"} | rules
    rng, games = np.random.default_rng(seed), war_env.batch(games=GAMES, seed=seed, **rules)
    cards, players = games.spec.cards, games.players
    prizes, shape = games.get_state()["order"][:, :cards].copy(), (cards, GAMES, players)
    actions = (rng.integers(cards, size=(cards, GAMES, 1)) + rng.integers(0, rng.integers(2, 9), shape)) % cards
    shown, positions = [(*games.observe(), np.zeros(shape[1:]), np.zeros(GAMES, bool))], []
    for each in actions:
        positions.append([games.positions(seat, history=True) for seat in range(players)])
        shown.append(games.step(each)[:4])
    return prizes, actions, shown, positions


def one_round(game):
    def play(state, actions):
        state, rewards = game.step(state, actions)
        return state, (*game.observe(state), rewards, game.is_over(state))

    return play


def assert_shown_alike(ours, engine_s):
    observations, masks, rewards, is_over = map(np.asarray, ours)
    assert (observations.dtype, masks.dtype) == (engine_s[0].dtype, engine_s[1].dtype)
    np.testing.assert_allclose(observations, engine_s[0], rtol=2e-7, strict=True)
    np.testing.assert_array_equal(masks, engine_s[1], strict=True)
    np.testing.assert_allclose(rewards, engine_s[2], atol=1e-5)
    np.testing.assert_array_equal(is_over, engine_s[3], strict=True)
    assert observations.max() <= 1


def assert_equal_to_the_engine(rules, seed, as_array, compiled=lambda function: function):
    game, (prizes, actions, shown, positions) = war_env.functional(**rules), engine_s_games(rules, seed)
    state, play = compiled(game.start)(as_array(prizes)), compiled(one_round(game))
    no_rewards = shown[0][2]
    assert_shown_alike((*compiled(game.observe)(state), no_rewards, game.is_over(state)), shown[0])
    for each, expected, seats in zip(actions, shown[1:], positions, strict=True):
        for seat in (0, len(seats) - 1):
            assert_same_positions(game.positions(state, seat), seats[seat])
        state, ours = play(state, as_array(each))
        assert_shown_alike(ours, expected)
        assert {type(array) for array in (*state, *ours)} == {type(as_array(each))}
    after, ours = play(state, as_array(actions[0]))
    assert_shown_alike(ours, (*shown[-1][:2], 0, shown[-1][3]))
    assert all(np.array_equal(*pair) for pair in zip(state, after, strict=True))


def test_the_property_test_draws_every_option():
    assert set(RULES.wrapped_strategy.mapping) == {"game", "history", *war_env.bidding.spec.RULE_OPTIONS}


@pytest.mark.parametrize("as_array", [np.asarray, torch.tensor], ids=["numpy", "torch"])
@settings(max_examples=60)
@given(RULES, st.integers(0, 2**32))
def test_it_equals_the_engine(as_array, rules, seed):
    assert_equal_to_the_engine(rules, seed, as_array)


@pytest.mark.slow
@settings(max_examples=8)
@given(RULES, st.integers(0, 2**32))
def test_it_equals_the_engine_under_jit(jax, rules, seed):
    assert_equal_to_the_engine(rules, seed, jax.numpy.asarray, jax.jit)


@pytest.mark.parametrize("rules", UNLIKE_RULES)
def test_it_equals_the_engine_under_vmap_and_scan(jax, rules):
    game, (prizes, actions, shown, _) = war_env.functional(**rules), engine_s_games(rules, 0)

    def one_game(prizes, actions):
        return jax.lax.scan(one_round(game), game.start(prizes), actions)[1]

    rounds = jax.jit(jax.vmap(one_game, (0, 1), 1))(prizes, actions)
    for *ours, expected in zip(*rounds, shown[1:], strict=True):
        assert_shown_alike(ours, expected)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("rules", "backend"), list(zip(UNLIKE_RULES, ["aot_eager", "inductor"], strict=True)))
def test_it_equals_the_engine_under_torch_s_compiler(rules, backend):
    torch.compiler.reset()
    assert_equal_to_the_engine(rules, 0, torch.tensor, torch.compile(fullgraph=True, backend=backend))


@pytest.mark.parametrize("rules", UNLIKE_RULES)
def test_it_equals_the_engine_under_torch_s_vmap(rules):
    assert_equal_to_the_engine(rules, 0, torch.tensor, torch.vmap)


@pytest.mark.parametrize("rules", UNLIKE_RULES)
def test_it_needs_no_more_than_the_standard(rules):
    strict = pytest.importorskip("array_api_strict")
    assert_equal_to_the_engine(rules, 0, strict.asarray)


@pytest.mark.parametrize("rules", UNLIKE_RULES)
def test_everything_stays_on_the_arrays_device(rules):
    game, (prizes, actions, *_) = war_env.functional(**rules), engine_s_games(rules, 0)
    state = game.start(torch.tensor(prizes, device="meta"))
    state, shown = one_round(game)(state, torch.tensor(actions[0], device="meta"))
    assert all(array.is_meta for array in (*state, *shown))


@pytest.mark.parametrize("case", KNOWN["bidding_games"], ids=lambda case: case["case"])
def test_known_games(case):
    game = war_env.functional(case["game"], players=len(case["scores"]), cards=len(case["prizes"]), ties=case["ties"])
    state = game.start(case["prizes"])
    for bids in case["bids"]:
        state, rewards = game.step(state, [bid - 1 for bid in bids])
    assert game.is_over(state) and state.scores.tolist() == case["scores"] and state.bids.tolist() == case["bids"]
    assert rewards == pytest.approx(case["rewards"], abs=1e-6)


@pytest.mark.parametrize("games", [(), (0,), (2, 3)])
def test_any_leading_axes(games):
    game = war_env.functional(cards=3, hidden_bids=True)
    state = game.start(np.broadcast_to([2, 3, 1], (*games, 3)))
    state, rewards = game.step(state, np.broadcast_to(np.array([2, 0], np.uint8), (*games, 2)))
    assert rewards.shape == (*games, 2) and game.observe(state)[0].shape == (*games, 2, game.observation_size)
    assert game.positions(state, 1).scores.tolist() == [[0, 2]] * int(np.prod(games))


@pytest.mark.parametrize("library", ["numpy", "torch", "jax"])
def test_deals_are_uniform_and_repeat(jax, library):
    def rng():
        if library == "jax":
            return jax.random.key(0)
        return np.random.default_rng(0) if library == "numpy" else torch.Generator().manual_seed(0)

    game = war_env.functional(cards=4)
    prizes = game.deal(rng(), 24_000)
    orders, counts = np.unique(np.asarray(prizes), axis=0, return_counts=True)
    assert len(orders) == 24 and (np.sort(orders) == [1, 2, 3, 4]).all()
    assert ((counts - 1000) ** 2 / 1000).sum() < 50  # χ² with 23 degrees of freedom, at 0.001
    assert type(prizes).__module__.startswith(library) and (prizes == game.deal(rng(), 24_000)).all()
    assert war_env.functional(cards=4, prize_order="descending").deal(rng()).tolist() == [4, 3, 2, 1]
    assert war_env.functional("blitz").deal(rng(), 1).tolist() == [[1] * 6]


# Their rewards are thirds, which 16 bits round.
FOUR_SEATS = [{"players": 4, "cards": 3, "objective": "points"}, {"players": 4, "cards": 3, "hidden_bids": True}]


@contextmanager
def torch_s_defaults(dtype, device):
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        with torch.device(device):
            yield
    finally:
        torch.set_default_dtype(before)


@pytest.mark.parametrize(
    ("dtype", "device", "reward_type"),
    [
        (torch.bfloat16, "cpu", torch.float32),
        (torch.float16, "cpu", torch.float32),
        (torch.float64, "cpu", torch.float64),
        (torch.float32, "meta", torch.float32),
    ],
    ids=str,
)
def test_torch_s_defaults_change_no_result(dtype, device, reward_type):
    game = war_env.functional(cards=13)
    usual = game.deal(torch.Generator().manual_seed(0), 100)
    with torch_s_defaults(dtype, device):
        prizes = game.deal(torch.Generator().manual_seed(0), 100)
        assert prizes.tolist() == usual.tolist()
        assert game.step(game.start(prizes[0]), [0, 1])[1].dtype == reward_type
        for rules in FOUR_SEATS:
            assert_equal_to_the_engine(rules, 0, partial(torch.tensor, device="cpu"))


def test_jax_s_64_bit_mode_changes_no_result(jax):
    game = war_env.functional(players=4, cards=3, objective="points", hidden_bids=True)

    def play(key):
        return one_round(game)(game.start(game.deal(key, 20)), jax.numpy.zeros((20, 4), int).at[:, 0].set(1))

    usual_state, usual = jax.jit(play)(jax.random.key(0))
    with jax.enable_x64():
        state, shown = jax.jit(play)(jax.random.key(0))
    assert_shown_alike(shown, [np.asarray(array) for array in usual])
    for field, expected in zip(state, usual_state, strict=True):
        np.testing.assert_array_equal(field, expected, strict=True)


def test_a_deal_is_an_order_even_where_the_random_numbers_are_equal(monkeypatch):
    monkeypatch.setattr("war_env.pure.game.uniform", lambda rng, shape: np.zeros(shape))
    assert sorted(war_env.functional(cards=5).deal(None)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("game", ["tactic", "blitz"])
@pytest.mark.parametrize("order", war_env.bidding.spec.PRIZE_ORDERS)
def test_a_deal_follows_the_prize_order_or_else_the_ranks_of_the_noise(game, order):
    game = war_env.functional(game, cards=13, prize_order=order)
    ranks = np.random.default_rng(0).random((9, 13)).argsort().argsort()
    expected = np.array(game.spec.prizes, np.int32)[ranks]
    expected[:] = war_env.bidding.spec.fixed_order(game.spec) or expected
    np.testing.assert_array_equal(game.deal(np.random.default_rng(0), 9), expected, strict=True)


def test_an_agent_is_asked_about_a_state_s_positions():
    game = war_env.functional(cards=5)
    assert war_agents.load("match")(game.positions(game.start([4, 1, 2, 3, 5]), 1)).tolist() == [[0, 0, 0, 1, 0]]


@pytest.mark.slow
def test_numpy_games_import_neither_jax_nor_torch():
    code = """if True:
        import sys, numpy as np, war_env
        game, rng = war_env.functional(hidden_bids=True), np.random.default_rng(0)
        state = game.step(game.start(game.deal(rng)), [1, 2])[0]
        game.observe(game.sample_states(game.positions(state, 0), rng))
        print(sorted({"jax", "torch"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


GAME = war_env.functional(cards=3)
STATE = GAME.start([[1, 2, 3]] * 4)
ACTIONS = np.zeros((4, 2), int)
REFUSED = {
    r"shape \(4, 2\), one for each game and seat, not \(4,\)": lambda: GAME.step(STATE, ACTIONS[:, 0]),
    r"shape \(4, 2\).*not \(2,\)": lambda: GAME.step(STATE, [0, 1]),
    "whole numbers, not float64": lambda: GAME.step(STATE, ACTIONS * 1.0),
    "whole numbers, not bool": lambda: GAME.step(STATE, ACTIONS > 0),
    "from 0 to 2, and one is 3": lambda: GAME.step(STATE, ACTIONS + 3),
    "and one is -1": lambda: GAME.step(STATE, ACTIONS - 1),
    "the state in numpy, but actions in torch": lambda: GAME.step(STATE, torch.tensor(ACTIONS)),
    "torch on cpu, but actions in torch on meta": lambda: GAME.step(
        State(*map(torch.tensor, STATE)), torch.tensor(ACTIONS, device="meta")
    ),
    "but state.carry in torch": lambda: GAME.observe(STATE._replace(carry=torch.tensor(STATE.carry))),
    "actions must be an array.*not a dict": lambda: GAME.step(STATE, {"player_0": 0, "player_1": 0}),
    "step returns a pair": lambda: GAME.observe(GAME.step(STATE, ACTIONS)),
    r"with 3 players.*shape \(4, 3\)": lambda: war_env.functional(cards=3, players=3).is_over(STATE),
    "state.scores is float64": lambda: GAME.observe(STATE._replace(scores=STATE.scores * 1.0)),
    "last axis of 3": lambda: GAME.start([1, 2]),
    r"own prizes, \[1, 2, 3\], not \[0, 1, 2\]": lambda: GAME.start([0, 1, 2]),
    r"not \[257, 2, 3\]": lambda: GAME.start([257, 2, 3]),
    "since prize_order is descending": lambda: war_env.functional(cards=3, prize_order="descending").start([1, 2, 3]),
    "prizes must be whole numbers": lambda: GAME.start([1.0, 2.0, 3.0]),
    "rng must be a JAX key, a torch.Generator or a NumPy Generator": lambda: GAME.deal(0),
    "count must be": lambda: GAME.deal(np.random.default_rng(0), -1),
    "seat must be": lambda: GAME.positions(STATE, 2),
    "lassic": lambda: war_env.functional("classic"),
    "players": lambda: war_env.functional(player=3),
    "A Spec has all the rules already": lambda: war_env.functional(Spec.of("blitz"), players=3),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_refused_by_its_cause(message):
    with pytest.raises(WarError, match=message):
        REFUSED[message]()


def test_shapes_and_types_are_checked_under_jit_too(jax):
    step, state = jax.jit(GAME.step), jax.tree.map(jax.numpy.asarray, STATE)
    refused = {
        "whole numbers, not float32": lambda: step(state, ACTIONS * 1.0),
        r"must have the shape \(4, 2\)": lambda: step(state, ACTIONS.T),
        "the state in jax, but actions in numpy": lambda: GAME.step(state, ACTIONS),
        "and one is 3": lambda: GAME.step(state, jax.numpy.asarray(ACTIONS + 3)),
        "call it outside jit": lambda: jax.jit(lambda state: GAME.positions(state, 0))(state),
        "one JAX key": lambda: GAME.deal(jax.random.split(jax.random.key(0), 3)),
    }
    for message, call in refused.items():
        with pytest.raises(WarError, match=message):
            call()


def test_actions_and_prizes_may_be_lists_of_traced_numbers(jax):
    def play(three, one):
        state = GAME.start([[three, one, 2]] * 2)
        return GAME.step(state, [[one, 0], (np.int32(1), three - 1)])[0].scores

    assert jax.jit(play)(3, 1).tolist() == [[3, 0], [0, 3]]
    assert torch.vmap(play)(torch.tensor([3]), torch.tensor([1])).tolist() == [[[3, 0], [0, 3]]]
    with pytest.raises(WarError, match="lists of equal lengths"):
        jax.jit(GAME.step)(STATE, [[0, 1], [0], [0, 1], [0, 1]])
    with pytest.raises(WarError, match="whole numbers, not float32"):
        jax.jit(GAME.step)(STATE, [[0, 1.5]] * 4)


@pytest.mark.parametrize("action", [-1, -31, 3, 31, 32, 33, 2**31 - 1])
def test_where_it_can_t_be_checked_an_action_out_of_range_bids_the_lowest_card(jax, action):
    assert jax.jit(GAME.step)(STATE, ACTIONS + action)[0].bids[:, 0].tolist() == [[1, 1]] * 4
    state = torch.vmap(GAME.step)(State(*map(torch.tensor, STATE)), torch.tensor(ACTIONS + action))[0]
    assert state.bids[:, 0].tolist() == [[1, 1]] * 4
