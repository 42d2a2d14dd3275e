format: 1
seed: 0
steps: 80
learner: ppo
checkpoints: 20
threads: 1
game:
  name: blitz
  players: 2
  cards: 3
  ties: carry
  objective: win
network:
  inputs: order
  layers:
  - 4
opponents:
  random: 1.0
ppo:
  envs: 20
  minibatches: 8
  epochs: 1
  optimizer: adam
  learning_rate: 0.002
  final_learning_rate: 0.0
  momentum: 0.9
  entropy: 0.02
  final_entropy: 0.0
  clip_range: 0.2
  gae_lambda: 0.9
  normalize_advantage: false
