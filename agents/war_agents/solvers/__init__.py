"""Equilibria and best responses: of one round, and by backward induction of whole games."""
