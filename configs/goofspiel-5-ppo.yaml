# PPO in self-play (Schulman et al., 2017), with an entropy bonus.
# A baseline: docs/methods/baselines.md says how it was tuned, and where it departs from its paper.
seed: 0
steps: 3_000_000
learner: self-play

game:
  cards: 5
  ties: discard
  prize_order: descending
  hidden_bids: true

network:
  inputs: faces
  layers: [64, 64]

ppo:
  envs: 1024
  epochs: 2
  minibatches: 2
  momentum: 0
  learning_rate: 0.00249
  final_learning_rate: 0
  entropy: 0.158
  final_entropy: 0.0603
  clip_range: 0.0297
