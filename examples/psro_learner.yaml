# PSRO in Goofspiel with five hidden, descending cards. A step is one best response.
learner: psro_learner.py:PsroLearner
steps: 160

game:
  cards: 5
  ties: discard
  prize_order: descending
  hidden_bids: true
