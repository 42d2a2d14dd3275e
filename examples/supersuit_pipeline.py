"""Train one PPO policy in every seat, through SuperSuit. Needs the extra `examples`."""

import supersuit
from stable_baselines3 import PPO

import war_agents
import war_env

# SuperSuit wants plain Box observations. Its bridge to SB3 takes neither PPO's seed= nor MaskablePPO, so
# spent cards fall to the lowest in hand.
env = war_env.parallel_env("blitz", flat=True)
envs = supersuit.pettingzoo_env_to_vec_env_v1(env)
envs = supersuit.concat_vec_envs_v1(envs, 8, num_cpus=0, base_class="stable_baselines3")
model = PPO("MlpPolicy", envs, n_steps=48, batch_size=192, n_epochs=2)
model.learn(6000)

(match,) = war_agents.evaluate(model, against="random", game="blitz")["results"]
print(f"score against random: {match['score']:.2f}")
