# OpenSpiel's NFSP in Goofspiel with five hidden, descending cards.
learner: nfsp_learner.py:NfspLearner
steps: 300_000

game:
  cards: 5
  ties: discard
  prize_order: descending
  hidden_bids: true

network:
  layers: [64, 64]
