"""Backward induction over every standing of a game with two seats and open bids.

A table is one flat array, with a *level* for each hand size. In a level, each pair of hands (`hands`) has a *row*, and
each state of deck and scores (`score_states`) a *slot* in that row. The level *below* is the one with a card fewer.
"""
