"""Tactic and Blitz War: their rules, what a seat sees, the agent protocol and the batched engine."""
