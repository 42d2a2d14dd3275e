# The bundled Tactic expert for 4 players: self-play with a one-round lookahead. It never meets a heuristic.
seed: 0
steps: 24_000_000
learner: nash-policy

game:
  name: tactic
  players: 4

network:
  inputs: order
  layers: [192, 192]

nash_policy:
  games: 384
  minibatches: 4
  solved_cards: 2 # One more would make a move several times slower.
  critic_layers: [128, 128, 128]
  learning_rate: 6e-3
  final_barrier: 0.0005
