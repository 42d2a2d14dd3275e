"""Backward induction over every position of a two-player game: equilibria and best responses.

A table has one level for each hand size. In a level, each pair of hands (`hands`) has a row, and each
state of deck and scores (`score_states`) a slot in that row.
"""
