format: 1
seed: 0
steps: 5000
learner: ppo
checkpoints: 10
threads: 1
game:
  name: tactic
  players: 2
  cards: 5
  ties: carry
  objective: win
network:
  inputs: order
  layers:
  - 8
opponents:
  random: 1.0
ppo:
  envs: 100
  minibatches: 8
  epochs: 2
  optimizer: adam
  learning_rate: 0.001
  final_learning_rate:
  momentum: 0.9
  entropy: 0.01
  final_entropy:
  clip_range: 0.2
  gae_lambda: 0.9
  normalize_advantage: false
