"""The factories behind the Gymnasium ids, which take opponents by name too."""

from collections.abc import Sequence
from typing import Any

from war_agents.loading.agents import load
from war_agents.loading.seating import names_at
from war_agents.text_env import TextWarEnv
from war_env import Agent
from war_env.envs.single_agent import WarEnv
from war_env.envs.vector import WarVectorEnv


def _opponents(game: str, opponent: Any) -> Agent | Sequence[Agent] | None:
    if opponent is None:
        return None if game == "classic" else load("random")
    agents = [load(name) for name in names_at(opponent)]
    return agents if isinstance(opponent, list | tuple) or len(agents) > 1 else agents[0]


def make_env(game: str, opponent: Any = None, **options: Any) -> WarEnv:
    """What `gym.make` calls."""
    return WarEnv(game, _opponents(game, opponent), **options)


def make_text_env(game: str = "tactic", opponent: Any = None, **options: Any) -> TextWarEnv:
    """What `gym.make` calls for `TextWar-v0`."""
    return TextWarEnv(game, _opponents(game, opponent), **options)


def make_vector_env(game: str, num_envs: int = 1, opponent: Any = None, **options: Any) -> WarVectorEnv:
    """What `gym.make_vec` calls."""
    return WarVectorEnv(game, num_envs, _opponents(game, opponent), **options)


# gym.make reads the render modes from the factory, before it builds anything.
make_env.metadata = make_text_env.metadata = WarEnv.metadata  # type: ignore[attr-defined]
