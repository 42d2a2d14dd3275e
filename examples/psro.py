"""Policy-space response oracles (Lanctot et al., 2017), with exact responses and exact payoffs: the double oracle.

It plays Goofspiel with five hidden cards, and saves a mixture that is hard to exploit. Run: python psro.py [CARDS]
"""

import sys

import numpy as np
from scipy.optimize import linprog

import war_agents

CARDS = int(sys.argv[1]) if len(sys.argv) > 1 else 5
RULES = {"cards": CARDS, "hidden_bids": True, "prize_order": "descending", "ties": "discard"}
GOAL = 0.05  # the exploitability at which it stops


def equilibrium(payoffs):
    """Weights for the agents, such that none of them beats the mixture. The game is symmetric, so its value is 0."""
    count = len(payoffs)
    solution = linprog(
        c=np.zeros(count),  # Any weights that meet the constraints will do.
        A_ub=-payoffs.T,  # The mixture gets at least 0 against each agent.
        b_ub=np.zeros(count),
        A_eq=np.ones((1, count)),  # The weights add up to 1.
        b_eq=[1],
    )
    return solution.x.clip(0)


population = [war_agents.best_response("random", **RULES)]
payoffs = np.zeros((1, 1))  # [i, j] is agent i's mean return against agent j.
while True:
    # Mix the agents so far as well as possible, and find the best response to that mixture.
    weights = equilibrium(payoffs)
    mixture = war_agents.mixture(dict(zip(population, weights, strict=True)))
    response = war_agents.best_response(mixture)

    matches = war_agents.evaluate(response, population, exact=True)["results"]
    returns = np.array([match["mean_return"] for match in matches])
    exploitability = returns @ weights
    print(f"{len(population)} agents, {np.count_nonzero(weights)} in the mixture: exploitability {exploitability:.3f}")
    if exploitability <= GOAL:
        break

    # The response joins the population, with a row and a column of its own.
    population.append(response)
    payoffs = np.block([[payoffs, -returns[:, None]], [returns, 0]])

war_agents.save(mixture, "psro.safetensors")
result = war_agents.exploit("psro.safetensors")
print(f"exact exploitability of psro.safetensors: {result['exploitability']:.3f}")
