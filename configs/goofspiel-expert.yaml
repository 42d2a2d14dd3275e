# The recipe of the bundled expert for OpenSpiel's goofspiel(num_cards=13,imp_info=True,points_order=descending).
# It plays 180 million games, which takes days on a CPU. Train it with --set device=cuda.
seed: 0
steps: 2_343_000_000
learner: nash-policy

game:
  cards: 13
  ties: discard
  prize_order: descending
  hidden_bids: true

network:
  layers: [384, 384, 384]

nash_policy:
  games: 4096 # for each of the two seats
  minibatches: 1
  critic_layers: [384, 384, 384]
  optimizer: muon
  learning_rate: 6e-3
  entropy: 0.02
  final_entropy: 0.002
  barrier: 0.0003
  final_barrier: 0.0003
  pull: 0.1
  average_rate: 0.002
  exploration: 0.03
