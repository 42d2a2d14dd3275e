"""The bidding games as pure functions, for NumPy, JAX and torch."""
