# NashPG (Yu et al., 2025): PPO, with a strong pull toward a copy of the policy that is renewed now and then.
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
  learning_rate: 0.00249
  final_learning_rate: 0
  entropy: 0.0374

self_play:
  pull: 0.435
  magnet_every: 100_000
