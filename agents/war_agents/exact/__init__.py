"""Backward induction over every position of a game: equilibria and best responses.

With two players, a table has one level for each hand size. In a level, each pair of hands (`hands`) has a row, and
each state of deck and scores (`score_states`) a slot in that row. More seats (`multiplayer`) and agents that depend
on the history (`game_tree`) have levels of their own, and share one best response (`walk`).
"""
