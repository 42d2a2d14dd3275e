# Three players with 5 cards: small enough to measure nash-policy exactly. It solves every round on its critic's values.
seed: 0
steps: 12_000_000
learner: nash-policy
checkpoints: 10

game:
  name: tactic
  players: 3
  cards: 5

network:
  inputs: order
  layers: [64]

nash_policy:
  games: 4096
  minibatches: 32
  epochs: 2
  solved_cards: 5
  critic_layers: [128, 128, 128]
  learning_rate: 6e-3
  average_rate: 0.003
