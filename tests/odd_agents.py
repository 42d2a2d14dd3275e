"""Agents that depend on much, for the tests of best responses."""

import numpy as np

from war_agents import evaluate


def brooding(positions):
    """It uses all that it knows."""
    seen = positions.observation()
    mood = seen @ np.cos(np.arange(seen.shape[1]))
    weights = (1.1 + np.sin(3 * mood[:, None] * np.arange(1, positions.spec.cards + 1))) * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)


def moody(positions):
    """It reads face values, scores and the rivals' past bids, and never plays some cards."""
    mood = positions.scores[:, 0] + positions.prize + positions.past_bids.sum(axis=2) @ np.arange(positions.spec.cards)
    weights = (np.sin(mood[:, None] * np.arange(1, positions.spec.cards + 1)).clip(0) + 1e-9) * positions.legal
    weights[weights < weights.max(axis=1, keepdims=True) / 4] = 0
    return weights / weights.sum(axis=1, keepdims=True)


moody.depends_on = "history"


def drawing(positions):
    return np.eye(positions.spec.cards)[(positions.legal + np.random.random(positions.legal.shape)).argmax(axis=1)]  # noqa: NPY002


def exactly(agent, against, **rules):
    return evaluate(agent, [against], exact=True, **rules)["results"][0]
