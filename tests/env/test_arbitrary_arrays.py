"""Sound arrays work in a public call, and any other works or raises WarError. Kernels check no bounds."""

import copy
import dataclasses
import pickle
from contextlib import suppress
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import war_agents
import war_env
from war_agents import Standings
from war_agents.networks.expert import expert_for
from war_env import Positions, Spec, WarError

SPEC = Spec.of("blitz")
FIELDS = ("hands", "scores", "deck", "prize", "carry", "past_prizes", "past_bids")
EDGES = st.sampled_from([-(2**63), -(2**31), -129, -1, 0, 1, 2, 3, 6, 7, 13, 31, 63, 64, 127, 256, 2**31, 2**63 - 1])
DTYPES = st.sampled_from(["i1", "u1", "i2", ">i4", "i4", "i8", "u8", "f2", "f8", "c8", "?", "U2", "m8[s]"])
SHAPES = st.sampled_from([(), (0,), (1,), (2,), (3,), (6,), (0, 2), (3, 1), (3, 2), (3, 3), (2, 3), (3, 6), (3, 6, 2)])
ANYTHING = st.one_of(
    arrays.arrays(DTYPES, SHAPES),
    arrays.arrays("i8", SHAPES, elements=EDGES),
    arrays.arrays("i8", SHAPES, elements=st.integers(0, 6)).map(lambda array: array.tolist()),
    EDGES,
    st.sampled_from([None, "ab", [[1], [1, 2]], [None, 1, 2], {}, {1: 2}, 2**70, [2**70] * 3, 0.5, slice(2), ...]),
)


class Level(war_agents.ValueAgent):
    def values(self, standings):
        return np.zeros(len(standings))


def after(rounds, game="blitz", **options):
    games = war_env.batch(game, 3, seed=0, **options)
    for turn in range(rounds):
        games.step((turn + np.arange(3 * games.players).reshape(3, -1) // 3) % games.actions)
    return games


def standings_of(positions):
    return Standings(positions.spec, positions.hands, positions.scores, positions.deck * 2 + 1, positions.carry)


def spoiled(data, array):
    """`array` with one entry changed, in another layout in memory, or something else altogether."""
    how = data.draw(st.sampled_from(["entry", "entry", "layout", "other"]))
    if how == "other":
        return data.draw(ANYTHING)
    changed = np.asfortranarray(array.astype(np.int64))[::-1]
    if how == "entry":
        changed[np.unravel_index(data.draw(st.integers(0, array.size - 1)), array.shape)] = data.draw(EDGES)
    return changed[::-1]


def is_the_same(given, sound):
    """Whether `given` has the numbers of the array `sound`, which must then be accepted."""
    return isinstance(given, np.ndarray) and given.dtype.kind in "iu" and given.tolist() == sound.tolist()


@pytest.fixture(scope="module")
def agents():
    names = ("random", "match", "one-up", "highest", "hoard", "stake", "nash", "expert", "counter:stake")
    return [*map(war_agents.load, names), Level()]


@settings(max_examples=250)
@given(st.data(), st.integers(0, 6), st.sampled_from([2, 2, 3]), st.sampled_from(FIELDS))
def test_positions(agents, data, rounds, players, field):
    positions = after(rounds, players=players).positions(0, history=True)
    if not field.startswith("past"):
        positions = dataclasses.replace(positions, past_prizes=None, past_bids=None)
    given = spoiled(data, sound := getattr(positions, field))
    try:
        positions = dataclasses.replace(positions, **{field: given})
    except WarError as refusal:
        assert any(name in str(refusal) for name in FIELDS) and not is_the_same(given, sound)
        return
    with suppress(WarError):
        positions = positions[data.draw(ANYTHING)]
    observation = positions.observation(history=field.startswith("past"))
    assert ((observation >= 0) & (observation <= 1)).all()
    for agent in agents:
        try:
            with np.errstate(invalid="ignore"):
                mixes = agent(positions)
        except WarError:  # No game may reach a changed position.
            assert not is_the_same(given, sound) or (isinstance(agent, Level) and players > 2)
            continue
        assert not mixes[~positions.legal].any()
        assert np.allclose(mixes.sum(axis=1), positions.legal.any(axis=1))


@settings(max_examples=200)
@given(st.data(), st.integers(0, 5), st.sampled_from(["hands", "scores", "deck", "carry"]))
def test_standings(data, rounds, field):
    standings = standings_of(after(rounds).positions(0))
    given = spoiled(data, sound := getattr(standings, field))
    try:
        standings = dataclasses.replace(standings, **{field: given})
        with suppress(WarError):
            standings = standings[data.draw(ANYTHING)]
        values = [agent.values(standings) for agent in (war_agents.load("nash"), expert_for(SPEC))]
    except WarError:
        assert not is_the_same(given, sound)
        return
    assert (np.abs(values) <= 1).all()


@settings(max_examples=250)
@given(st.data(), st.sampled_from(["blitz", "tactic", "classic"]), st.integers(0, 7))
def test_states(data, game, rounds):
    games = after(rounds, game)
    state = games.get_state()
    field = data.draw(st.sampled_from(sorted(state)))
    try:
        games.set_state(state | {field: (given := spoiled(data, state[field]))})
    except WarError:
        assert not is_the_same(given, state[field])
        np.testing.assert_equal(games.get_state(), state)
    for _ in range(11):
        for row in range(3):
            assert games.view(row) and games.infos(row)
        if game != "classic":
            dataclasses.replace(games.positions(0))
            games.act(war_agents.load("expert" if game == "blitz" else "stake"), 1)
        assert np.isfinite(games.step(np.zeros((3, 2), int)).observation).all()


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@settings(max_examples=150)
@given(ANYTHING, st.sampled_from(["blitz", "classic"]))
def test_every_other_argument(junk, game):
    games, random = after(2, game), war_agents.load("random")
    env_id, zeros = f"war_env/{game.title()}War-v0", np.zeros((3, 2), int)
    single, vector, parallel = gym.make(env_id).unwrapped, gym.make_vec(env_id, 3), war_env.parallel_env(game)
    calls = [games.step, games.check, games.abandon, games.observe, games.info, games.infos, games.view, games.reseed]
    calls += [games.set_state, games.reset, lambda x: games.reset(rows=x), lambda x: games.step(zeros, x)]
    for env in (games, single, vector, parallel):
        env.reset(seed=0)
        calls += [env.step, lambda x, env=env: env.reset(seed=x), lambda x, env=env: env.reset(options=x)]
        for key in ("prizes", "piles", "date", "reset_mask"):
            calls.append(lambda x, env=env, key=key: env.reset(options={key: x}))
    calls += [lambda x: parallel.step({"player_0": x, "player_1": 0}), lambda x: war_env.batch(game, 2, players=x)]
    calls += [lambda x: Spec(2, 6, x, "carry", "win"), Spec.of, lambda x: war_env.BiddingBatch(x, 1)]
    if game == "blitz":
        calls += [games.positions, lambda x: games.positions(0, x), lambda x: games.act(random, 0, x)]
        calls += [lambda x: games.act(x, 0), lambda x: games.act(lambda _: x, 0)]
        calls.append(lambda x: games.act(type("Odd", (Level,), {"values": lambda *_: x})(), 0))
        position = {"hand": [1, 2, 3], "opponent_hand": [2, 3, 4], "prize": 1, "deck": [1, 1], "carry": 0, "lead": 0}
        calls += [lambda x, key=key: war_agents.solve("blitz", **position | {key: x}) for key in position]
    for call in calls:
        with suppress(WarError):
            call(copy.deepcopy(junk))
    assert np.isfinite(games.step(zeros).observation).all()


@pytest.mark.parametrize("form", [list, *(partial(np.array, dtype=each, order="F") for each in ("i1", "u8", ">i4"))])
def test_whole_numbers_are_taken_in_any_form(form):
    def played(form):
        games, vector = after(0, "tactic", cards=3), gym.make_vec("war_env/TacticWar-v0", 2, cards=3)
        games.reset(options={"prizes": form([3, 1, 2])})
        vector.reset(seed=0, options={"prizes": form([2, 1, 3])})
        step, seen = games.step(form([[0, 1], [2, 0], [1, 1]])), vector.step(form([2, 1]))[0]
        return step.observation, seen, games.positions(1, form([2, 0]))[form([1])].observation()

    np.testing.assert_equal(played(form), played(np.array))


@pytest.mark.parametrize(
    ("changes", "culprit"),
    [
        ({"hands": [[63]]}, "hands"),
        ({"hands": [[63, 31]]}, "hands"),
        ({"hands": [[126, 63]]}, "hands"),
        ({"deck": [63]}, "deck"),
        ({"prize": [2]}, "prize"),
        ({"carry": [1]}, "carry"),
        ({"scores": [[0, -1]]}, "scores"),
        ({"scores": [[0.5, 0]]}, "scores"),
        ({"past_bids": np.zeros((1, 6, 2))}, "past_prizes"),
        ({"spec": Spec.of("blitz", cards=5)}, "hands"),
        ({"spec": "blitz"}, "spec"),
    ],
)
def test_an_impossible_position_is_refused_by_its_field(changes, culprit):
    with pytest.raises(WarError, match=f"^{culprit}"):
        dataclasses.replace(war_env.batch("blitz", 1, seed=0).positions(0), **changes)


@pytest.mark.parametrize("options", [{}, {"players": 8, "cards": 13}, {"ties": "discard", "players": 3}])
@pytest.mark.parametrize("game", ["tactic", "blitz"])
def test_whatever_the_engine_reaches_passes_the_checks(game, options):
    games, random = war_env.batch(game, 200, seed=0, **options), war_agents.load("random")
    for _ in range(games.actions + 2):
        own = games.positions(1, history=True)
        rebuilt = Positions(games.spec, *(getattr(own, field).tolist() for field in FIELDS))
        np.testing.assert_equal(rebuilt.observation(True), own.observation(True))
        games.set_state(games.get_state())
        games.step(np.column_stack([games.act(random, seat) for seat in range(games.players)]))


def test_no_checked_array_can_be_changed_afterwards():
    hands = np.array([[63, 63]], np.int32)
    positions = dataclasses.replace(war_env.batch("blitz", 1).positions(0), hands=hands)
    hands[:] = -1
    for each in (
        positions,
        positions[:1],
        copy.deepcopy(positions),
        pickle.loads(pickle.dumps(standings_of(positions))),
    ):
        assert each.hands.tolist() == [[63, 63]]
        with pytest.raises(ValueError, match="read-only"):
            each.hands[0, 0] = -1


@pytest.mark.parametrize("rounds", [0, 2])
@pytest.mark.parametrize(
    ("game", "options"), [("tactic", {"players": 3}), ("tactic", {"ties": "discard"}), ("classic", {"mode": "quick"})]
)
def test_a_state_of_other_rules_is_refused(game, options, rounds):
    with pytest.raises(WarError, match="same options"):
        after(0, game).set_state(after(rounds, game, **options).get_state())


def test_a_state_without_its_options_is_still_taken_and_checked():
    games = after(0)
    two, three = ({k: v for k, v in after(2, players=n).get_state().items() if k != "options"} for n in (2, 3))
    games.set_state(two)
    assert len(games.view().rounds) == 2
    with pytest.raises(WarError, match="same options"):
        games.set_state(three)


def test_abandon_takes_only_booleans():
    games = war_env.batch("tactic", 4)
    with pytest.raises(WarError, match="4 booleans"):
        games.abandon(np.array([0, 0, 1, 0]))
    games.abandon([False, False, True, False])
    assert games.done.tolist() == [False, False, True, False]
