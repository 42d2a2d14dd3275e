# The template's part of the Blitz study in docs/methods/learners.md.
seeds: 5
measure: exploitability
base: {name: magnetic, config: magnetic_learner.yaml, set: {steps: 1_500_000}}
