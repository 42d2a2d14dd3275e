format: 1
seed: 0
steps: 60
learner: self-play
init:
best: auto
checkpoints: 10
threads: 1
game:
  name: blitz
  players: 3
  cards: 3
  ties: carry
  objective: win
  prize_order: shuffled
  hidden_bids: false
network:
  inputs: order
  layers:
  - 4
opponents:
  random: 1.0
  match: 1.0
  one-up: 1.0
  highest: 1.0
  lowest: 1.0
  hoard: 1.0
  stake: 1.0
ppo:
  envs: 20
  minibatches: 2
  epochs: 1
  optimizer: soap
  learning_rate: 0.006
  final_learning_rate: 0.0
  momentum: 0.0
  entropy: 0.1
  final_entropy:
  clip_range: 0.2
  gae_lambda: 0.3
  normalize_advantage: false
self_play:
  league_share: 0.0
  opponent_share: 0.1
  opponent_warm_up: 1
  league_size: 4
  league_every: 500000
  pull: 0.2
  average_steps: 1000000
