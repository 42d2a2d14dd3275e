# PPO against the heuristics in two-player Tactic War. It beats them, but is easy to exploit.
# docs/reference/config.md describes every key. Change one for a run with: war train tactic --set ppo.entropy=0.05
seed: 0
steps: 4_000_000 # counted in the learner's bids
learner: ppo

game:
  name: tactic # or blitz
  players: 2
  cards: 10
  ties: carry # or discard
  objective: win # or points

network:
  inputs: order # only the hands' relative order, so that `war exploit` can be exact; or faces
  layers: [128, 128]

# Each game draws its opponent by these weights. Any agent can be listed, even a run folder.
opponents:
  random: 3
  match: 2
  one-up: 2
  highest: 1
  lowest: 1
  hoard: 1

ppo:
  envs: 1024 # games at once; a rollout is one whole game in each
  epochs: 1
  minibatches: 4
  optimizer: soap
  learning_rate: 4e-3
  final_learning_rate: 0
  entropy: 0.03
  final_entropy: 0
