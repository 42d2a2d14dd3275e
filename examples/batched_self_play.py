"""Step thousands of games at once, with arrays for every seat: the start of your own self-play loop."""

import numpy as np

import war_env

games = war_env.batch("tactic", 4096, seed=0, players=3)
rng = np.random.default_rng(0)
observation, mask = games.observe()  # (games, seats, size) and (games, seats, cards)
for _ in range(games.spec.cards):
    actions = (rng.random(mask.shape) * mask).argmax(axis=2)  # your policy goes here
    observation, mask, reward, done, _ = games.step(actions)
print(f"{done.sum()} games ended; mean points by seat: {games.scores.mean(axis=0).round(1)}")
