# A network that nears an equilibrium of Blitz for 4 players. The bundled expert is the solution itself.
seed: 0
steps: 3_000_000
learner: nash-policy
checkpoints: 10

game:
  name: blitz
  players: 4

network:
  inputs: order
  layers: [64, 64]

nash_policy:
  games: 256
  solved_cards: 2
  learning_rate: 8e-3
  exploration: 0.3
