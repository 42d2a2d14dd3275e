"""Each fast path gives what the plain one does."""

import copy
import pickle
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import war_agents
import war_env
from war_agents.networks.network import Network
from war_agents.networks.policy import PolicyAgent
from war_agents.solvers.nash import Nash, equilibrium
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.solvers.one_round.value_agent import equilibrium_mixes
from war_env import Spec, WarError
from war_env._util.rng import branch, uniform
from war_env.bidding.players import each_round, in_seats
from war_env.bidding.positions import joined, one_position

SAMPLES = Path(__file__).parents[1] / "samples"
RANDOM = war_agents.load("random")


def rounds_of(games, **rules):
    """The positions of each round of random games, and of the finished ones."""
    batch = war_env.batch(rules.pop("game", "tactic"), games, seed=0, **rules)
    for _ in range(batch.actions):
        yield batch.positions(1)
        batch.step(np.column_stack([batch.act(RANDOM, seat) for seat in range(batch.players)]))
    yield batch.positions(1)


def as_rows(positions):
    return np.column_stack([positions.hands, positions.scores, positions.deck, positions.prize, positions.carry])


@pytest.mark.parametrize("game", ["tactic", "blitz"])
@pytest.mark.parametrize("options", [{}, {"ties": "discard"}, {"objective": "points"}, {"prize_order": "descending"}])
def test_nash_plays_from_its_table_as_any_value_agent_would(game, options):
    positions = joined(list(rounds_of(300, game=game, cards=5, **options)))
    plain = equilibrium_mixes(positions, equilibrium(positions.spec), Nash.optimism)
    assert np.array_equal(Nash()(positions), plain)


def test_a_subclass_of_nash_plays_by_its_own_values():
    class Contrary(Nash):
        def values(self, standings):
            return -super().values(standings)

    positions = next(rounds_of(50, cards=5))
    assert not np.allclose(Contrary()(positions), Nash()(positions))


def test_nash_refuses_a_position_that_its_table_lacks():
    carried_without_a_tie = one_position(Spec.of(cards=5), [0b11110, 0b01111], [0, 0], 1, [2, 3, 4], 5)
    with pytest.raises(WarError, match="reaches this position"):
        Nash()(carried_without_a_tie)


@pytest.mark.parametrize("players", [2, 3])
def test_repeats_are_exactly_the_equal_positions(players):
    positions = joined(list(rounds_of(2000, cards=4, players=players)))
    distinct, copies = without_repeats(positions)
    assert np.array_equal(as_rows(distinct)[copies], as_rows(positions))
    assert len(distinct) == len(np.unique(as_rows(positions), axis=0)) < len(positions)


@pytest.mark.parametrize("inputs", ["order", "faces"])
@pytest.mark.parametrize("style", [{}, {"masked": False}, {"greedy": True}])
def test_a_policy_answers_a_large_batch_as_it_does_small_ones(inputs, style):
    spec, rng = Spec.of(cards=4), np.random.default_rng(0)
    weights = rng.standard_normal((war_agents.inputs(inputs).size(spec), 4), np.float32)
    agent = PolicyAgent(spec, inputs, Network([weights], [np.zeros(4, np.float32)], ("none",)), **style)
    for positions in list(rounds_of(600, cards=4))[:-1]:
        in_parts = np.concatenate([agent(positions[:300]), agent(positions[300:])])
        assert np.allclose(agent(positions), in_parts, atol=1e-5)


@pytest.mark.parametrize("cards", [2, 3, 5, 8, 13])
def test_a_bid_is_the_first_card_whose_running_total_passes_the_draw(cards):
    batch, rng = war_env.batch("tactic", 200, seed=1, cards=cards), np.random.default_rng(0)
    state = batch.get_state()
    for played in range(cards):
        legal = batch.positions(1).legal
        mixes = legal * rng.random(legal.shape) * (rng.random(legal.shape) < 0.5)
        mixes[np.arange(200), legal.argmax(axis=1)] += ~mixes.any(axis=1)
        mixes /= mixes.sum(axis=1, keepdims=True)
        with np.errstate(over="ignore"):
            draws = [uniform(branch(*game), 26 + played) for game in zip(state["key"], state["episode"], strict=True)]
        bids = batch.act(lambda _, mixes=mixes: mixes, 1)
        assert np.array_equal(bids, (mixes.cumsum(axis=1) <= np.array(draws)[:, None]).sum(axis=1))
        batch.step(np.column_stack([bids, bids]))


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_opponent_may_keep_its_positions_and_its_answers(make):
    kept = []

    def hoarder(positions):
        answer = np.asfortranarray(RANDOM(positions) * 1.0005)
        answer.setflags(write=len(kept) % 2)
        kept.append((positions, as_rows(positions), answer, answer.copy()))
        return answer

    env = make("war_env/TacticWar-v0", opponent=hoarder, cards=4)
    shown = [env.reset(seed=0)[0]]
    copies = [shown[0].copy()]
    for card in range(4):
        shown.append(env.step(np.full(env.action_space.shape, card)[()])[0])
        copies.append(shown[-1].copy())
    assert len(kept) == 4 and all(map(np.array_equal, shown, copies))
    for positions, rows, answer, original in kept:
        assert np.array_equal(as_rows(replace(positions)), rows) and np.array_equal(answer, original)
        assert not (positions.hands.flags.writeable or positions.deck.flags.writeable)


@pytest.mark.parametrize("twin", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_env_in_play_steps_its_own_game(twin):
    env = gym.make("war_env/TacticWar-v0", opponent="stake").unwrapped
    env.reset(seed=0)
    env.step(0)
    other = twin(env)
    ahead = [other.step(card)[0] for card in (1, 2)]
    assert all(np.array_equal(env.step(card)[0], seen) for card, seen in zip((1, 2), ahead, strict=True))


def test_a_shallow_copy_of_a_batch_has_its_own_games():
    batch = war_env.batch("tactic", 3, seed=0)
    before, twin = batch.observe()[0], copy.copy(batch)
    twin.set_state(war_env.batch("tactic", 3, seed=1).get_state())
    twin.step(np.zeros((3, 2), int))
    assert np.array_equal(batch.observe()[0], before)


def test_a_limit_set_during_a_game_counts_the_rounds_before_it():
    envs = gym.make_vec("war_env/TacticWar-v0", 2).unwrapped
    envs.reset(seed=0)
    envs.step([0, 0])
    envs.max_cycles = 2
    assert envs.step([1, 1])[3].all()


def test_an_opponent_may_begin_to_depend_on_the_history():
    pasts = []

    def fickle(positions):
        pasts.append(positions.past_bids is not None)
        fickle.depends_on = "history"
        return RANDOM(positions)

    env = gym.make("war_env/TacticWar-v0", opponent=fickle)
    env.reset(seed=0)
    env.step(0)
    env.step(1)
    assert pasts == [False, True]


def test_a_copy_of_a_heuristic_equals_it():
    assert copy.deepcopy(RANDOM) == RANDOM != war_agents.load("stake")


@pytest.mark.parametrize("rules", [{"game": "blitz"}, {}, {"players": 3}, {"players": 4}, "lstm-v2", "actor-critic-v2"])
def test_our_agents_mixes_do_not_depend_on_their_batch(rules):
    """A solver or an argmax turns the least difference in rounding, or in the order of the seats, into another mix."""
    agent = war_agents.load("expert" if isinstance(rules, dict) else SAMPLES / f"{rules}.safetensors")
    games = war_env.BiddingBatch(Spec.of(**rules) if isinstance(rules, dict) else agent.spec, 30, 0)
    for _ in each_round(games, in_seats([RANDOM] * games.players)):
        positions = joined([games.positions(seat, history=True) for seat in range(games.players)])
        in_parts = [agent(positions[rows]) for rows in np.split(np.arange(len(positions))[::-1], [1, 3, 20])]
        np.testing.assert_allclose(np.concatenate(in_parts)[::-1], agent(positions), atol=1e-6)


def test_repeats_with_a_history_are_exactly_the_equal_games():
    games = war_env.batch("blitz", 500, seed=0, cards=3)
    list(each_round(games, in_seats([RANDOM] * 2), 2))
    positions = games.positions(0, history=True)
    distinct, copies = without_repeats(positions, history=True)
    assert len(distinct) == 6**2 > len(without_repeats(positions)[0])
    assert np.array_equal(distinct.past_bids[copies], positions.past_bids)


@pytest.mark.parametrize("widths", [(3, 1), (37, 8, 5), (66, 127, 64, 10)])
def test_a_network_gives_the_matrix_products_and_the_same_bits_in_any_batch(widths):
    rng = np.random.default_rng(0)
    weights = [rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in pairwise(widths)]
    biases = [rng.normal(size=width).astype(np.float32) for width in widths[1:]]
    activations = ("tanh", "relu", "none")[-len(weights) :]
    network, inputs = Network(weights, biases, activations), rng.normal(size=(600, widths[0])).astype(np.float32)
    expected, outputs = inputs.astype(float), network(inputs)
    for weight, bias, activation in zip(weights, biases, activations, strict=True):
        expected = {"tanh": np.tanh, "relu": lambda x: x.clip(0), "none": lambda x: x}[activation](
            expected @ weight + bias
        )
    np.testing.assert_allclose(outputs, expected, atol=1e-5)
    for rows in (0, 1, 2, 17, 500):
        assert np.array_equal(network(inputs[7 : 7 + rows]), outputs[7 : 7 + rows])
