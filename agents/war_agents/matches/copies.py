"""Telling which agents of a tournament are copies of each other, whatever they are called."""

import hashlib
from collections.abc import Sequence
from functools import cache

from war_agents.heuristics import HEURISTICS
from war_agents.matches.play import play
from war_agents.naming.seating import Seated
from war_env.bidding.spec import Spec

_GAMES = 256


def originals_of(agents: Sequence[Seated], spec: Spec, seed: int, series: int = 1) -> list[int]:
    """For each agent, the index of the first that plays like it: its own, unless it is a copy.

    A copy makes the same bids from the same seeds, against `random` and against each of `agents`.
    """
    rivals = [Seated("random", HEURISTICS["random"]), *agents]

    @cache
    def bids(index: int, rival: int) -> bytes:
        table = [seat.for_a_match(spec) for seat in (agents[index], *[rivals[rival]] * (spec.players - 1))]
        digest = hashlib.sha256()
        for batch in play(table, spec, max(_GAMES, series * spec.players), seed, series):
            for games in batch.games:
                digest.update(games.get_state()["bids"].tobytes())
        return digest.digest()

    def play_alike(one: int, other: int) -> bool:
        return agents[one].agent is agents[other].agent or all(
            bids(one, r) == bids(other, r) for r in range(len(rivals))
        )

    originals: list[int] = []
    for index in range(len(agents)):
        originals.append(next((first for first in dict.fromkeys(originals) if play_alike(first, index)), index))
    return originals
