# Three players with 5 cards: small enough to measure nash-policy exactly. All rounds but the first are solved on its critic's values.
seed: 0
steps: 5_000_000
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
  games: 192
  solved_cards: 4
  critic_layers: [128, 128, 128]
  learning_rate: 8e-3
  exploration: 0.3
