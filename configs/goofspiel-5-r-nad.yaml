# R-NaD (Perolat et al., 2022): NeuRD, on rewards that include the pull toward a copy that is renewed now and then.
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
  epochs: 1
  minibatches: 4
  momentum: 0
  learning_rate: 0.00711
  final_learning_rate: 0
  entropy: 0
  gae_lambda: 1

self_play:
  pull: 0.456
  pull_in_rewards: true
  magnet_every: 300_000
  average_steps: 50_000 # its target network
  neurd_limit: 3
