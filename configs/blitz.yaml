# PPO against the heuristics in two-player Blitz War.
seed: 0
steps: 2_000_000
learner: ppo

game:
  name: blitz

network:
  inputs: order
  layers: [64, 64]

# In Blitz, match and hoard play almost as lowest does.
opponents:
  random: 1
  match: 1
  one-up: 2
  highest: 2
  lowest: 1
  hoard: 1

ppo:
  epochs: 1
  learning_rate: 2e-3
  final_learning_rate: 0
  entropy: 0.02
  final_entropy: 0
