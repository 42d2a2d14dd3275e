"""Trained agents: their files, their networks and inputs in NumPy, and the bundled weights."""
