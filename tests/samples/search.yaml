format: 1
base: {config: search-base.yaml, name: tiny}
seeds: 1
measure: exploitability
search:
  trials: 2
  space:
    ppo.learning_rate: {low: 1e-4, high: 1e-2, log: yes}
    ppo.epochs: [1, 2]
