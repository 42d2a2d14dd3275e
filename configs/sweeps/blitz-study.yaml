# The three learners on two-player Blitz, with five seeds each: exact exploitability against training time.
# docs/experiments.md has the results.
format: 1
seeds: 5
measure: exploitability

base:
  - {name: ppo, config: blitz, set: {steps: 1_000_000}}
  - {name: self-play, config: blitz-self-play, set: {steps: 2_000_000}}
  - {name: nash-value, config: blitz-expert, set: {steps: 4_000}}
