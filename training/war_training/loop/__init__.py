"""One learning loop, in torch on the pure functions: for self-play, and for a response to frozen rivals.

Read `loop.py` first. Tensors are indexed by round, table, env, seat and card, in that order. A *table* is a game, and
an *env* is one seat of a table at which the learner sits.
"""
