"""Finding the agents of a tournament that play alike."""

import hashlib
from collections.abc import Collection, Sequence
from functools import cache

from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.play import play
from war_agents.loading.seating import Seated
from war_env import Spec

_GAMES = 256


def originals_of(
    agents: Sequence[Seated], text_players: Collection[int], spec: Spec, seed: int, series: int
) -> list[int]:
    """For each agent, the index of the first that plays like it: its own, unless it is a copy.

    A copy makes the same bids from the same seeds, against `random` and against each of `agents`. Those whose indices
    are in `text_players` take no part in that, since their moves may be paid for.
    """
    rivals = [Seated("random", HEURISTICS["random"])]
    rivals += [seat for index, seat in enumerate(agents) if index not in text_players]

    @cache
    def digest_of_bids(index: int, rival: int) -> bytes:
        seats = [agents[index]] + [rivals[rival]] * (spec.players - 1)
        lineup = [seat.for_a_match(spec) for seat in seats]
        digest = hashlib.sha256()
        for batch in play(lineup, spec, max(_GAMES, series * spec.players), seed, series):
            for games in batch.games:
                digest.update(games.get_state()["bids"].tobytes())
        return digest.digest()

    def play_alike(one: int, other: int) -> bool:
        if agents[one].agent is agents[other].agent:
            return True
        if one in text_players or other in text_players:
            return False
        return all(digest_of_bids(one, rival) == digest_of_bids(other, rival) for rival in range(len(rivals)))

    originals: list[int] = []
    for index in range(len(agents)):
        alike = (original for original in dict.fromkeys(originals) if play_alike(original, index))
        originals.append(next(alike, index))
    return originals
