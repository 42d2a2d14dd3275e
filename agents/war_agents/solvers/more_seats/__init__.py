"""Backward induction with three or more seats. Its best response also serves agents that depend on the history."""
