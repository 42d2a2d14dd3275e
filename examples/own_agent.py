"""Write an agent, and measure it. From the shell: war eval examples/own_agent.py:near_the_stake"""

import numpy as np

import war_agents


def near_the_stake(positions):
    """Favours the cards just above the stake."""
    cards = np.arange(1, positions.spec.cards + 1)
    target = np.minimum(positions.stake + 1, positions.spec.cards)
    weights = np.exp(-np.abs(cards - target[:, None])) * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    for match in war_agents.evaluate(near_the_stake, games=2000)["results"]:
        print(f"score against {match['opponent']}: {match['score']:.2f}")
    result = war_agents.exploit(near_the_stake, cards=6)
    print(f"exploitability with 6 cards: {result['exploitability']:.3f}")
