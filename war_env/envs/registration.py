"""The environments' ids in Gymnasium and PettingZoo."""

import gymnasium as gym
import pettingzoo

from war_env.games import ENV_NAMES


def register() -> None:
    """Register every game in both libraries."""
    for game, name in ENV_NAMES.items():
        env_id, kwargs = f"war_env/{name}-v0", {"game": game}
        if hasattr(pettingzoo, "register"):  # Its registry came with release 1.27.
            pettingzoo.register("parallel", env_id, "war_env:parallel_env", kwargs=kwargs)
            pettingzoo.register("aec", env_id, "war_env:env", kwargs=kwargs)
        # These factories turn opponents' names into agents, which this package knows nothing about.
        gym.register(
            env_id,
            "war_agents.gym_envs:make_env",
            vector_entry_point="war_agents.gym_envs:make_vector_env",
            kwargs=kwargs,
        )
