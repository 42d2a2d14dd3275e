"""Games with three or more seats: their reachable standings, and an equilibrium over them."""
