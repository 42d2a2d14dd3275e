"""Train Stable-Baselines3's plain PPO on gym.make, and measure it like any other agent."""

import gymnasium as gym
from stable_baselines3 import PPO

import war_agents  # This also registers the environments.

env = gym.make("war_env/BlitzWar-v0", opponent="highest")
model = PPO("MlpPolicy", env, n_steps=384, n_epochs=4, learning_rate=3e-3, seed=0)
model.learn(6000)
model.save("model.zip")

# SB3's own evaluate_policy takes the likeliest action. This samples, as good play here must.
(match,) = war_agents.evaluate("sb3:model.zip", against="highest", game="blitz")["results"]
print(f"score against highest: {match['score']:.2f}")
