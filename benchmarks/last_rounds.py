"""What a full search of the last four rounds wins from the Tactic experts: python benchmarks/last_rounds.py [3] [4]

One seat plays like the expert until four cards are left, and then its exact best response. That is a lower bound on the
exploitability which rests on no network's values, and so it finds errors that a fitted response's critic shares.
"""

import sys

import numpy as np

import war_agents
import war_env
from recording import report
from war_agents.solvers.one_round.payoffs import after_bids, against_mixes, joint_chances
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.one_round.standings import before_the_deal, ending_values, with_each_prize
from war_env.bidding.positions import from_seat, joined

CARDS, GAMES, AT_ONCE = 4, {3: 1000, 4: 400}, 10


def values(agent, positions):
    """`(2, n)`: what the first seat gets from copies of `agent` by its best bids, and by the agent's own."""
    players = positions.spec.players
    own, *rivals = np.split(asked_by_rank(agent, joined([from_seat(positions, s) for s in range(players)])), players)
    following, rewards = after_bids(positions)
    cells = np.tile(ending_values(following)[:, 0], (2, 1))
    is_reached = np.tile(joint_chances(rivals) > 0, own.shape[1]).ravel()
    if len(rows := np.flatnonzero(np.isnan(cells[0]) & is_reached)):
        cells[:, rows] = values(agent, with_each_prize(following[rows])).reshape(2, len(rows), -1).mean(axis=2)
    best, usual = (against_mixes(np.nan_to_num(each).reshape(rewards.shape), rivals) for each in cells)
    return np.stack([best.max(axis=1), (usual * own).sum(axis=1)])


def check():
    """In a game that it searches whole, it must give the exact exploitability."""
    spec, agent = war_env.Spec.of(players=3, cards=CARDS), war_agents.load("stake")
    best, usual = values(agent, with_each_prize(before_the_deal(spec))).mean(axis=1)
    assert abs(best - usual - war_agents.exploit(agent, **spec.options)["exploitability"]) < 1e-6


def gain(players):
    """The mean gain, with its 95% interval."""
    expert, games = war_agents.load("expert"), war_env.batch("tactic", GAMES[players], seed=0, players=players)
    for _ in range(games.spec.cards - CARDS):
        games.step(np.column_stack([games.act(expert, seat) for seat in range(players)]))
    parts = (games.positions(0)[start : start + AT_ONCE] for start in range(0, len(games), AT_ONCE))
    gains = np.subtract(*np.hstack([values(expert, part) for part in parts]))
    error = 1.96 * gains.std() / len(gains) ** 0.5
    return {"value": gains.mean(), "interval": [gains.mean() - error, gains.mean() + error], "games": len(gains)}


if __name__ == "__main__":
    check()
    report("last_rounds", ((str(players), gain(int(players))) for players in sys.argv[1:] or GAMES), whole=False)
