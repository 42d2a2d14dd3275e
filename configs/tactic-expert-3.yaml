# The bundled Tactic expert for 3 players: PPO self-play, with some tables of heuristics.
seed: 0
steps: 20_000_000
learner: self-play

game:
  name: tactic
  players: 3

network:
  inputs: order
  layers: [128, 128]

opponents: {random: 1, match: 3, one-up: 2, highest: 1, lowest: 1, hoard: 1, stake: 1}

ppo:
  envs: 1200
  epochs: 1
  minibatches: 2
  optimizer: soap
  momentum: 0
  learning_rate: 6e-3
  final_learning_rate: 0
  entropy: 0.06
  final_entropy: 0.035
  gae_lambda: 0.3

self_play:
  opponent_share: 0.15 # More wins more from the heuristics, and loses more to an exploiter.
  opponent_warm_up: 3
  pull: 0.2
  average_steps: 1_000_000
