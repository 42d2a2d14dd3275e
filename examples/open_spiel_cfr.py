"""Solve 4-card Goofspiel with OpenSpiel's CFR+, measure the result here, and play it. It needs `open_spiel`."""

import pyspiel
from open_spiel.python.algorithms import cfr, exploitability

import war_agents

game = pyspiel.load_game_as_turn_based("goofspiel(num_cards=4,imp_info=True,points_order=descending)")
solver = cfr.CFRPlusSolver(game)
for _ in range(30):
    solver.evaluate_and_update_policy()
policy = solver.average_policy()

# The two players' parts differ, so each is an agent of its own. OpenSpiel reports their mean.
agents = [war_agents.from_open_spiel(policy, player) for player in (0, 1)]
ours = sum(war_agents.exploit(agent)["exploitability"] for agent in agents) / 2
theirs = exploitability.exploitability(game, policy)
print(f"exploitability: {ours:.6f} here, and {theirs:.6f} in OpenSpiel")

match = war_agents.evaluate(agents[0], against="stake")["results"][0]
print(f"score against stake: {match['score']:.3f}")
