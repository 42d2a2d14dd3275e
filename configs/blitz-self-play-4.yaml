# Blitz for 4 players by PPO self-play, with some games against heuristics.
# It ends further from an equilibrium than random play: see docs/methods/results.md.
seed: 0
steps: 4_000_000
learner: self-play
checkpoints: 10

game:
  name: blitz
  players: 4

network:
  inputs: order
  layers: [64, 64]

opponents: {random: 0.5, match: 1, one-up: 1, highest: 1}

ppo:
  envs: 1200
  epochs: 1
  minibatches: 2
  optimizer: soap
  momentum: 0
  learning_rate: 6e-3
  final_learning_rate: 0
  entropy: 0.08 # Random play is near an equilibrium here, and a less random policy is easier to exploit.
  gae_lambda: 0.3

self_play:
  opponent_share: 0.15 # A larger share raises the score against the heuristics, but also the exploitability.
  opponent_warm_up: 1
  pull: 0.2
  average_steps: 1_000_000
