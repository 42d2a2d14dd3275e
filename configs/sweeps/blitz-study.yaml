# Every learner on two-player Blitz, with five seeds each: exact exploitability against training time.
# The budgets take about the same time. docs/methods/learners.md has the results.
format: 1
seeds: 5
measure: exploitability

base:
  - {name: ppo, config: blitz, set: {steps: 700_000}}
  - {name: self-play, config: blitz-self-play, set: {steps: 1_400_000}}
  - {name: nash-value, config: blitz-expert, set: {steps: 3_000}}
  - {name: nash-policy, config: blitz-nash-policy}
  - {name: a2c, config: blitz-a2c}
  - {name: trpo, config: blitz-trpo}
  - {name: dqn, config: blitz-dqn}
  - {name: qr-dqn, config: blitz-qr-dqn}
  - {name: recurrent-ppo, config: blitz-recurrent-ppo}
