format: 1
seed: 0
steps: 240
learner: ppo
init:
best: auto
checkpoints: 10
threads: 1
game:
  name: blitz
  players: 2
  cards: 3
  ties: carry
  objective: win
  prize_order: shuffled
  hidden_bids: false
network:
  inputs: order
  layers:
  - 2
opponents:
  random: 1.0
ppo:
  envs: 8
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
