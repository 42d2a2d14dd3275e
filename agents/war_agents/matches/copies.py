"""Telling which agents of a tournament are copies of each other, whatever they are called."""

import hashlib
from collections.abc import Sequence
from functools import cache

from war_agents.heuristics import HEURISTICS
from war_agents.matches.play import play
from war_env.bidding.agent import Agent
from war_env.bidding.spec import Spec

_GAMES = 256


def originals_of(agents: Sequence[Agent], spec: Spec, seed: int) -> list[int]:
    """For each agent, the index of the first that plays like it: its own, unless it is a copy.

    A copy makes the same bids from the same seeds, against `random` and against each of `agents`.
    """
    rivals = [HEURISTICS["random"], *agents]

    @cache
    def bids(index: int, rival: int) -> bytes:
        digest, table = hashlib.sha256(), [agents[index], *[rivals[rival]] * (spec.players - 1)]
        for batch in play(table, spec, _GAMES, seed):
            digest.update(batch.games.get_state()["bids"].tobytes())
        return digest.digest()

    def play_alike(one: int, other: int) -> bool:
        return agents[one] is agents[other] or all(bids(one, r) == bids(other, r) for r in range(len(rivals)))

    originals: list[int] = []
    for index in range(len(agents)):
        originals.append(next((first for first in dict.fromkeys(originals) if play_alike(first, index)), index))
    return originals
