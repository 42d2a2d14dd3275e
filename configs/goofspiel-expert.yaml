# Release 34ca081's expert for OpenSpiel's goofspiel(num_cards=13,imp_info=True,points_order=descending). It never meets a heuristic.
seed: 0
steps: 150_000_000
learner: nash-policy

game:
  cards: 13
  ties: discard
  prize_order: descending
  hidden_bids: true

network:
  layers: [192, 192]

nash_policy:
  games: 512
  minibatches: 1
  critic_layers: [128, 128]
  learning_rate: 6e-3
  barrier: 0.004
  final_barrier: 0.0003
  pull: 0.05
  average_rate: 0.005
