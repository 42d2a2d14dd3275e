# The bundled Blitz expert for 3 players: PPO self-play, with some tables of heuristics.
seed: 0
steps: 12_000_000
learner: self-play

game:
  name: blitz
  players: 3

network:
  inputs: order
  layers: [96, 96]

opponents: [random, match, one-up, highest, lowest, hoard, stake]

ppo:
  envs: 1200
  epochs: 1
  minibatches: 2
  optimizer: soap
  momentum: 0
  learning_rate: 6e-3
  final_learning_rate: 0
  entropy: 0.05
  final_entropy: 0.015
  gae_lambda: 0.3

self_play:
  opponent_share: 0.06 # pure self-play never meets the positions that the heuristics steer into
  pull: 0.2
  average_steps: 1_000_000
