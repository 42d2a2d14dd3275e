"""Trained agents: their files, and running their networks in NumPy."""
