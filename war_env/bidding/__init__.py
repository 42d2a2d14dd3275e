"""The batched engine of Tactic and Blitz War."""
