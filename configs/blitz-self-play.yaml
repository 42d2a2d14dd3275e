# PPO self-play in two-player Blitz War, where exact exploitability is logged as it trains.
seed: 0
steps: 12_000_000
learner: self-play

game:
  name: blitz

network:
  inputs: order
  layers: [64, 64]

ppo:
  envs: 1024
  epochs: 1
  minibatches: 2
  optimizer: soap
  momentum: 0
  learning_rate: 8e-3
  final_learning_rate: 0
  entropy: 0.06
  final_entropy: 0.015
  gae_lambda: 0.3

self_play:
  pull: 0.2
  average_steps: 1_000_000
