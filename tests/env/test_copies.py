"""A copy or a fork replays the game under way, and then deals its own."""

import copy
import multiprocessing
import os
import pickle

import gymnasium as gym
import numpy as np
import pytest

import war_env

TACTIC = "war_env/TacticWar-v0"
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*")


def rest_of_game(env, first_card=0):
    """Each round's prize and bids."""
    steps = (env.step(card) for card in range(first_card, 10))
    return [(observation[30:40].tolist(), info["bids"]) for observation, *_, info in steps]


def next_game(env, seed=None):
    env.reset(seed=seed)
    return rest_of_game(env)


def in_a_fork(job):
    context = multiprocessing.get_context("fork")
    here, there = context.Pipe()
    process = context.Process(target=lambda: there.send(job()))
    process.start()
    assert here.poll(120)
    result = here.recv()
    process.join()
    return result


@pytest.mark.parametrize("copied", COPIERS)
def test_a_copy_meets_the_same_random_bids_until_the_game_ends(copied):
    env = gym.make(TACTIC, opponent="random")
    env.reset(seed=0)
    env.step(0)
    first = copied(env)
    envs = [env, first, copied(first)]
    assert len({str(rest_of_game(each, 1)) for each in envs}) == 1
    assert len({str(next_game(each)) for each in envs}) == 3
    assert len({str(next_game(each, 3)) for each in envs}) == 1


@pytest.mark.parametrize("copied", COPIERS)
def test_each_game_of_a_copied_vector_env_parts_from_the_original_when_it_ends(copied):
    envs = gym.make_vec(TACTIC, 40)
    envs.reset(seed=0)
    for card in range(5):
        envs.step(np.full(40, card))
    younger = np.arange(40) >= 20
    envs.reset(options={"reset_mask": younger})
    twin, alike = copied(envs), []
    for card in range(12):
        own, other = (each.step(np.full(40, card % 10))[0] for each in (envs, twin))
        alike.append([np.array_equal(own[rows], other[rows]) for rows in (~younger, younger)])
    assert alike == [[True, True]] * 5 + [[False, True]] * 5 + [[False, False]] * 2


@needs_fork
def test_forked_workers_deal_their_own_games():
    env, parallel = gym.make(TACTIC), war_env.parallel_env("classic")
    envs, games = gym.make_vec(TACTIC, 20), war_env.batch("tactic", 20)

    def deals():
        games.reset()
        parallel.reset()
        battles = [parallel.step({"player_0": 0, "player_1": 0})[0]["player_0"]["observation"] for _ in range(4)]
        return next_game(env), envs.reset()[0].tolist(), games.observe()[0].tolist(), np.ravel(battles).tolist()

    deals()
    assert all(one != other for one, other in zip(in_a_fork(deals), in_a_fork(deals), strict=True))


@needs_fork
def test_a_fork_finishes_the_game_under_way_and_keeps_a_seeded_batch():
    env, games = gym.make(TACTIC), war_env.batch("tactic", 20, seed=1)
    env.reset(seed=0)

    def seen():
        games.reset()
        return rest_of_game(env), next_game(env, 5), games.observe()[0].tolist()

    assert in_a_fork(seen) == seen()
