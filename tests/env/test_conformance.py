"""The official checkers, with every warning an error."""

import gymnasium as gym
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, max_cycles_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test import state_test as check_state
from stable_baselines3.common.env_checker import check_env as sb3_check_env

import war_env

# Before release 1.27, PettingZoo has no registry, and warns of every Dict space but its own games'.
HAS_REGISTRY = hasattr(pettingzoo, "make")
DICT_WARNINGS = ["ignore:Observation space for each agent", "ignore:Observation is not a NumPy array"]
pytestmark = pytest.mark.filterwarnings("error", *([] if HAS_REGISTRY else DICT_WARNINGS))
GAMES = [
    ("TacticWar", {}),
    ("TacticWar", {"players": 8, "cards": 13, "ties": "discard", "objective": "points", "history": True}),
    ("BlitzWar", {"players": 3}),
    ("ClassicWar", {}),
    ("ClassicWar", {"mode": "quick"}),
]


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize(("name", "options"), GAMES)
def test_pettingzoo(name, options, flat):
    def make(kind):
        if not HAS_REGISTRY:
            builder = war_env.env if kind == "aec" else war_env.parallel_env
            return builder(name.removesuffix("War").lower(), flat=flat, **options)
        return pettingzoo.make(kind, f"war_env/{name}-v0", flat=flat, **options)

    parallel_api_test(make("parallel"), num_cycles=200)
    parallel_seed_test(lambda: make("parallel"))
    api_test(make("aec"), num_cycles=200)
    seed_test(lambda: make("aec"))
    check_state(make("aec"), make("parallel"))


def test_pettingzoo_max_cycles():
    max_cycles_test(war_env)


@pytest.mark.parametrize(("name", "options"), GAMES)
def test_gymnasium_and_sb3(name, options):
    check_env(gym.make(f"war_env/{name}-v0", **options).unwrapped)
    sb3_check_env(gym.make(f"war_env/{name}-v0", **options))
