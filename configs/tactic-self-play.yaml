# PPO self-play in two-player Tactic War.
seed: 0
steps: 108_000_000
learner: self-play
checkpoints: 40

game:
  name: tactic

network:
  inputs: order
  layers: [128, 128]

ppo:
  envs: 1024
  epochs: 1
  minibatches: 2
  optimizer: soap
  momentum: 0
  learning_rate: 5e-3
  final_learning_rate: 0
  entropy: 0.07
  final_entropy: 0.03
  gae_lambda: 0.3

self_play:
  pull: 0.2
  average_steps: 6_000_000
