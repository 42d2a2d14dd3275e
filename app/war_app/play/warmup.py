"""Playing a game that nobody sees, so that no move of a real one waits for the compiler."""

from functools import lru_cache

from war_agents.loading.names import BUILT_IN
from war_app.play.games import Game
from war_app.play.setup import Setup
from war_env.bidding.spec import Spec


@lru_cache(maxsize=64)
def warm_up(spec: Spec, opponent: str = "random") -> None:
    """Play `spec` once, with a built-in agent in every other seat. The engine compiles for each number of seats."""
    others = spec.players - 1
    game = Game.of(Setup(spec, (opponent,) * others), 0)
    for card in range(1, spec.cards + 1):
        game.play(card, [BUILT_IN[opponent]] * others)
