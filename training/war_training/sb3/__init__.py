"""Stable-Baselines3 in users' own programs: a native VecEnv, and their models as agents."""
