"""Looking one round ahead: standings, the game of one round and its solvers, and agents that play it."""
