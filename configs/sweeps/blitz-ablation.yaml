# What each part of the preset blitz-self-play is worth, in short runs.
# docs/methods/learners.md has the results.
format: 1
seeds: 2
measure: exploitability

set:
  steps: 2_000_000
  checkpoints: 10

base:
  - {name: preset, config: blitz-self-play}
  - {name: no-pull, config: blitz-self-play, set: {self_play.pull: 0}}
  - {name: no-pull-or-average, config: blitz-self-play, set: {self_play.pull: 0, self_play.average_steps: 0}}
  - {name: league, config: blitz-self-play, set: {self_play.league_share: 0.25, self_play.league_every: 100_000}}
  - {name: adam, config: blitz-self-play, set: {ppo.optimizer: adam}}
