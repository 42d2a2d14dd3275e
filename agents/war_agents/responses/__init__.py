"""Best responses as agents: the fitted one for games beyond the solvers, and the choice among them all."""
