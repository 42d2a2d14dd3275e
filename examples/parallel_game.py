"""Play one three-player game of Tactic War with random bids, and draw each round."""

import war_env

env = war_env.parallel_env("tactic", players=3, render_mode="human")
observations, infos = env.reset(seed=0)
while env.agents:
    actions = {agent: env.action_space(agent).sample(observations[agent]["action_mask"]) for agent in env.agents}
    observations, rewards, terminations, truncations, infos = env.step(actions)
print("rewards:", rewards)
