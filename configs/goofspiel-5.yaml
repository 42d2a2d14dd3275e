# Self-play in OpenSpiel's goofspiel(num_cards=5,imp_info=True,points_order=descending). Exact exploitability is logged.
seed: 0
steps: 10_000_000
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
  minibatches: 2
  optimizer: soap
  momentum: 0
  learning_rate: 8e-3
  final_learning_rate: 0
  entropy: 0.09
  final_entropy: 0.011
  gae_lambda: 0.7

self_play:
  pull: 0.2
  average_steps: 600_000
  barrier: 0.004 # With much less, many seeds drop a bid for good, and stay above 0.1.
  final_barrier: 0.0003
  lookahead: true
