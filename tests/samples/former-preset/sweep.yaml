base: blitz-expert-3
measure: {against: random, games: 100}
set:
  steps: 60
  game.cards: 3
  network.layers: [4]
  ppo.envs: 20
grid:
  ppo.epochs: [1]
