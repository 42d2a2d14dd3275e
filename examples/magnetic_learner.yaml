# The template learner, in two-player Blitz War. Paths start from this file's folder.
learner: magnetic_learner.py:MagneticLearner
steps: 16_000_000
game: blitz

network:
  inputs: order
  layers: [64, 64]

# The learner's own Settings. Those left out have their defaults.
options:
  learning_rate: 3e-3
  pull: 0.2
