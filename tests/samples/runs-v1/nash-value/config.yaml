format: 1
seed: 0
steps: 200
learner: nash-value
checkpoints: 10
threads: 1
game:
  name: blitz
  players: 2
  cards: 4
  ties: carry
  objective: win
network:
  inputs: order
  layers:
  - 4
nash_value:
  batch: 64
  reuse: 1
  learning_rate: 0.01
  optimism: 0.002
