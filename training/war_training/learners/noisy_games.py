"""Positions to fit values on, from games between noisy players."""

import numpy as np

from war_agents.heuristics import HEURISTICS
from war_agents.lookahead.ranks import cards_by_rank
from war_agents.lookahead.standings import Standings, before_the_prize
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.spec import Spec


def noisy_standings(spec: Spec, size: int, count: int, seed: int) -> Standings:
    """The undecided standings with `size` cards in hand, of `count` games.

    Each player aims at the rank that `stake` bids and misses by noise of its own width. Half the last bids are
    uniform, since the agent weighs every pair of bids, not just the likely ones.
    """
    chance = np.random.default_rng(seed)
    games = BiddingBatch(spec, count, seed)
    widths = chance.uniform(0.1, 0.5, (count, 2))
    for held in range(spec.cards, size, -1):
        hands = games.positions(0).hands
        aims = np.bitwise_count(hands & ((1 << games.act(HEURISTICS["stake"], 0)) - 1)[:, None])[:, :1]
        ranks = np.rint(aims + held * widths * chance.standard_normal((count, 2))).astype(np.int64)
        wild = chance.random((count, 2)) < (0.5 if held == size + 1 else 0.1)
        ranks = np.where(wild, chance.integers(0, held, (count, 2)), ranks.clip(0, held - 1))
        games.step(cards_by_rank(spec.cards)[hands, ranks], seats=0)
    standings = before_the_prize(games.positions(0))
    undecided = np.flatnonzero(np.abs(standings.lead) * (spec.objective == "win") <= standings.left)
    return standings[undecided] if len(undecided) else standings
