"""Backward induction over every position of a two-player game: equilibria and best replies.

A table has one level for each hand size. In a level, each pair of hands (`hands`) has a row, and each
state of deck and scores (`ledger`) a slot in that row.
"""
