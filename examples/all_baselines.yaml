# The sweep goofspiel-baselines, and the two example learners. docs/methods/baselines.md has the results.
seeds: 5
measure: exploitability

base:
  - {name: NFSP, config: nfsp_learner.yaml}
  - {name: PSRO, config: psro_learner.yaml}
  - {name: PPO, config: goofspiel-5-ppo}
  - {name: MMD, config: goofspiel-5-mmd}
  - {name: NashPG, config: goofspiel-5-nash-pg}
  - {name: R-NaD, config: goofspiel-5-r-nad}
