"""Built-in opponents: who sits down by default, which would get in each other's way, and warming them up."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.loading.names import BUILT_IN
from war_agents.networks.expert import has_expert
from war_app.play.games import Game
from war_app.play.names import listed, seat_names
from war_app.play.setup import Setup
from war_env import BiddingBatch, Spec
from war_env.bidding.players import each_round, in_seats

_STAND_INS = ("stake", "random", "match", "one-up", "hoard", "highest", "lowest")
_GAMES, _ALIKE = 64, 0.75  # Two seats play alike if they bid the same card in this share of the rounds.


@lru_cache(maxsize=64)
def default_opponents(spec: Spec) -> tuple[str, ...]:
    """`expert` in every other seat where one is bundled, and otherwise heuristics of which no two play alike."""
    seats = spec.players - 1
    if has_expert(spec):
        return ("expert",) * seats
    chosen: list[str] = []
    for name in _STAND_INS:
        if len(chosen) < seats and not _alike(spec, [*chosen, name]):
            chosen.append(name)
    return (*chosen, *["random"] * (seats - len(chosen)))


def stand_in_note(spec: Spec) -> str:
    """Why the default opponents aren't experts; empty if they are."""
    names = listed(seat_names(default_opponents(spec)))
    return "" if has_expert(spec) else f"No expert plays these rules, so you play {names}."


def alike_note(spec: Spec, sources: Sequence[str]) -> str:
    """A warning of heuristics among these opponents that cancel each other's bids; empty if none do."""
    names = seat_names(sources)
    alike = sorted({seat for pair in _alike(spec, sources) for seat in pair})
    who = listed([names[seat] for seat in alike])
    return who and f"{who} play alike under these rules, so their bids will cancel."


def _alike(spec: Spec, sources: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs that play alike. `random` stands in for the empty seats, and for agents that are no heuristic."""
    agents = [HEURISTICS.get(source, HEURISTICS["random"]) for source in (*sources, *[""] * spec.players)]
    bids = np.concatenate(list(each_round(BiddingBatch(spec, _GAMES, seed=0), in_seats(agents[: spec.players])))).T
    return [(one, two) for one, two in combinations(range(len(sources)), 2) if np.mean(bids[one] == bids[two]) > _ALIKE]


@lru_cache(maxsize=64)
def warm_up(spec: Spec, opponent: str = "random") -> None:
    """Play `spec` once, with a built-in agent in every other seat. The engine compiles for each number of seats."""
    others = spec.players - 1
    game = Game.of(Setup(spec, (opponent,) * others), 0)
    for card in range(1, spec.cards + 1):
        game.play(card, [BUILT_IN[opponent]] * others)
