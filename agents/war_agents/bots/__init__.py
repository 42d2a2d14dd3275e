"""The agents that need no training: the heuristics, a more varied population, and `adaptive`."""
