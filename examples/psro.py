"""Policy-space response oracles (Lanctot et al., 2017), with exact responses and exact payoffs: the double oracle.

It plays Goofspiel with five hidden cards, and saves a mixture that is hard to exploit. Run: python psro.py [CARDS]
"""

import sys

import numpy as np
from scipy.optimize import linprog

import war_agents

CARDS, GOAL = int(sys.argv[1]) if len(sys.argv) > 1 else 5, 0.05
RULES = {"cards": CARDS, "hidden_bids": True, "prize_order": "descending", "ties": "discard"}


def equilibrium(payoffs):
    """The weights of the rows that no column beats. The game is symmetric, so its value is 0."""
    count = len(payoffs)
    return linprog(np.zeros(count), -payoffs.T, np.zeros(count), np.ones((1, count)), [1]).x.clip(0)


population, payoffs = [war_agents.best_response("random", **RULES)], np.zeros((1, 1))
while True:
    weights = equilibrium(payoffs)
    mixture = war_agents.mixture(dict(zip(population, weights, strict=True)))
    response = war_agents.best_response(mixture)
    matches = war_agents.evaluate(response, population, exact=True)["results"]
    returns = np.array([match["mean_return"] for match in matches])
    exploitability = returns @ weights
    print(f"{len(population)} agents, {np.count_nonzero(weights)} in the mixture: exploitability {exploitability:.3f}")
    if exploitability <= GOAL:
        break
    population.append(response)
    payoffs = np.block([[payoffs, -returns[:, None]], [returns, 0]])

war_agents.save(mixture, "psro.safetensors")
print(f"exact exploitability of psro.safetensors: {war_agents.exploit('psro.safetensors')['exploitability']:.3f}")
