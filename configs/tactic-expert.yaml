# The bundled two-player Tactic expert: fitted Nash value iteration, close to perfect play.
seed: 0
steps: 100_000 # gradient steps, shared among the hand sizes
learner: nash-value
checkpoints: 40

game:
  name: tactic

network:
  layers: [192, 192, 192, 192] # for each hand size; this keeps the file under 2 MB

nash_value:
  batch: 1024
  learning_rate: 8e-3
  optimism: 0.002
