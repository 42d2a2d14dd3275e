# The bundled Tactic expert for 3 players: self-play that solves every round. It never meets a heuristic.
seed: 0
steps: 24_000_000
learner: nash-policy

game:
  name: tactic
  players: 3

network:
  inputs: order
  layers: [32] # The policy only gives the solver its start.

nash_policy:
  games: 512
  minibatches: 4
  solved_cards: 4 # One more would make a move twice as slow.
  critic_layers: [160, 160, 160]
  payoff_layers: [256, 192]
  learning_rate: 5e-3
  exploration: 0.2
