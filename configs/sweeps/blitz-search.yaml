# Optuna's search for the self-play settings that are hardest to exploit in Blitz.
format: 1
base: blitz-self-play
seeds: 2
measure: exploitability

set:
  steps: 500_000

search:
  trials: 24
  space:
    ppo.learning_rate: {low: 1e-4, high: 1e-2, log: yes}
    ppo.entropy: {low: 0.005, high: 0.3, log: yes}
    network.layers: [[32, 32], [64, 64]]
