"""Built-in opponents: who sits down by default, which would get in each other's way, and warming them up."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.loading.names import BUILT_IN
from war_agents.networks.expert import has_expert
from war_app.play.games import Game
from war_app.play.names import seat_names
from war_app.play.setup import Setup
from war_env import BiddingBatch, Spec
from war_env._util.wording import listed
from war_env.bidding.players import each_round, in_seats

_STAND_INS = ("stake", "random", "match", "one-up", "hoard", "highest", "lowest")
_TRIAL_GAMES = 64
_ALIKE = 0.75  # Two seats play alike if they bid the same card in more than this fraction of the rounds.


@lru_cache(maxsize=64)
def default_opponents(spec: Spec) -> tuple[str, ...]:
    """`expert` in every other seat where one is bundled, and otherwise heuristics of which no two play alike."""
    seats = spec.players - 1
    if has_expert(spec):
        return ("expert",) * seats
    chosen: list[str] = []
    for name in _STAND_INS:
        if len(chosen) < seats and not _pairs_alike(spec, [*chosen, name]):
            chosen.append(name)
    chosen += ["random"] * (seats - len(chosen))
    return tuple(chosen)


def stand_in_note(spec: Spec) -> str:
    """Why the default opponents aren't experts; empty if they are."""
    if has_expert(spec):
        return ""
    names = listed(seat_names(default_opponents(spec)))
    return f"No expert plays these rules, so you play {names}."


def alike_note(spec: Spec, sources: Sequence[str]) -> str:
    """A warning of heuristics among these opponents that cancel each other's bids; empty if none do."""
    seats_alike = sorted({seat for pair in _pairs_alike(spec, sources) for seat in pair})
    if not seats_alike:
        return ""
    names = seat_names(sources)
    who = listed([names[seat] for seat in seats_alike])
    return f"{who} play alike under these rules, so their bids will cancel."


def _pairs_alike(spec: Spec, sources: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs that play alike. `random` stands in for the empty seats, and for agents that are no heuristic."""
    stand_in = HEURISTICS["random"]
    agents = [HEURISTICS.get(source, stand_in) for source in sources[: spec.players]]
    agents += [stand_in] * (spec.players - len(agents))

    rounds = each_round(BiddingBatch(spec, _TRIAL_GAMES, seed=0), in_seats(agents))
    bids = np.concatenate(list(rounds)).T  # (players, rounds of all the games)
    pairs = combinations(range(len(sources)), 2)
    return [(one, other) for one, other in pairs if np.mean(bids[one] == bids[other]) > _ALIKE]


@lru_cache(maxsize=64)
def warm_up(spec: Spec, opponent: str = "random") -> None:
    """Play `spec` once, with a built-in agent in every other seat. The engine compiles for each number of seats."""
    others = spec.players - 1
    game = Game.of(Setup(spec, (opponent,) * others), 0)
    for card in range(1, spec.cards + 1):
        game.play(card, [BUILT_IN[opponent]] * others)
