"""Looking one round ahead in a two-player game: standings, the round's matrix game, and agents that play it."""
