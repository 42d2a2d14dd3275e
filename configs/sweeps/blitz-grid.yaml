# PPO's step size and entropy bonus on Blitz: six settings, with three seeds each.
format: 1
base: blitz
seeds: 3
measure: score

set:
  steps: 500_000

grid:
  ppo.learning_rate: [5e-4, 2e-3]
  ppo.entropy: [0, 0.02, 0.1]
