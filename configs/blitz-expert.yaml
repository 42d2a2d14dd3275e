# The bundled two-player Blitz expert: fitted Nash value iteration, close to perfect play.
seed: 0
steps: 8_000 # gradient steps, shared among the hand sizes
learner: nash-value

game:
  name: blitz

network:
  layers: [96, 96, 96] # for each hand size

nash_value:
  batch: 256
  reuse: 2
  learning_rate: 4e-3
  optimism: 0.002
