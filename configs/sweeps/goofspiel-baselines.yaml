# Four policy-gradient baselines in Goofspiel with five hidden, descending cards.
# docs/methods/baselines.md has the results.
format: 1
seeds: 5
measure: exploitability

base:
  - {name: PPO, config: goofspiel-5-ppo}
  - {name: MMD, config: goofspiel-5-mmd}
  - {name: NashPG, config: goofspiel-5-nash-pg}
  - {name: R-NaD, config: goofspiel-5-r-nad}
