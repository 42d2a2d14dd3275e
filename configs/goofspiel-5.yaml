# Self-play in OpenSpiel's goofspiel(num_cards=5,imp_info=True,points_order=descending). Exact exploitability is logged.
seed: 0
steps: 9_500_000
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
  entropy: 0.13
  final_entropy: 0.004
  gae_lambda: 0.7

self_play:
  pull: 0.2
  average_steps: 400_000
  lookahead: true # From returns alone, some seeds lose a bid for good.
