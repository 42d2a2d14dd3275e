# Magnetic mirror descent (Sokota et al., 2023): PPO, a uniform magnet, and a pull toward the last policy.
# A baseline: docs/methods/baselines.md says how it was tuned, and where it departs from its paper.
seed: 0
steps: 3_000_000
learner: self-play

game:
  cards: 5
  ties: discard
  prize_order: descending
  hidden_bids: true

network:
  inputs: faces
  layers: [64, 64]

ppo:
  envs: 1024
  epochs: 2
  minibatches: 2
  momentum: 0
  learning_rate: 0.00366
  final_learning_rate: 0
  entropy: 0.279 # the pull toward the uniform magnet
  final_entropy: 0.0596

self_play:
  pull: 0.319 # With no average_steps, it is toward the policy that played the games.
