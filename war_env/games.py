"""The three games by name: their batches, and their ids in Gymnasium and PettingZoo."""

from typing import Any, Literal, overload

import gymnasium as gym
import pettingzoo

from war_env._util.errors import WarError, is_just, one_of, unknown
from war_env._util.rng import Seed
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.spec import RULE_OPTIONS, Spec
from war_env.classic.batch import ClassicBatch
from war_env.engine import Batch

ENV_NAMES = {"tactic": "TacticWar", "blitz": "BlitzWar", "classic": "ClassicWar"}
_BIDDING_OPTIONS = (*RULE_OPTIONS, "illegal", "history")
_CLASSIC_OPTIONS = ("mode", "players", "illegal")
_FACTORIES = "war_agents.gym_envs"  # They turn opponents' names into agents, which this package knows nothing about.
_CALLERS_OPTIONS = ("autoreset", "render_mode", "max_cycles", "flat", "opponent")


@overload
def batch(game: Literal["tactic", "blitz"], games: int, seed: Seed = None, **options: Any) -> BiddingBatch: ...
@overload
def batch(game: Literal["classic"], games: int, seed: Seed = None, **options: Any) -> ClassicBatch: ...
@overload
def batch(game: str, games: int, seed: Seed = None, **options: Any) -> Batch: ...
def batch(game: str, games: int, seed: Seed = None, **options: Any) -> Batch:
    """The batched engine: `games` games of `"tactic"`, `"blitz"` or `"classic"`, dealt and ready to step.

    Args:
        game: The game's name.
        games: How many to play at once.
        seed: One seed, a seed for each game, or None for unseeded games.
        **options: The game's options. With `autoreset="next_step"` (the default) a finished game is dealt
            again by the next step, which ignores its actions; with `"same_step"`, by the step that ends it.
    """
    return batch_for(("autoreset",), game, games, seed, options)


def batch_for(callers_options: tuple[str, ...], game: str, games: int, seed: Seed, options: dict[str, Any]) -> Batch:
    """`batch`, for a caller that takes some options beside the game's own. A refusal lists those too."""
    if one_of("game", game, ENV_NAMES) == "classic":
        without_opponent = [name for name in callers_options if name != "opponent"]
        _require_known(game, options, (*_CLASSIC_OPTIONS, *without_opponent))
        if not is_just(options.pop("players", 2), 2):
            raise WarError("Classic War has exactly 2 players. For more, choose tactic or blitz.")
        one_of("illegal", options.pop("illegal", "lowest"), ("lowest", "raise"))
        return ClassicBatch(games, seed, **options)

    _require_known(game, options, (*_BIDDING_OPTIONS, *callers_options))
    rules = {name: value for name, value in options.items() if name in RULE_OPTIONS}
    engine_options = {name: value for name, value in options.items() if name not in RULE_OPTIONS}
    return BiddingBatch(Spec.of(game, **rules), games, seed, **engine_options)


def _require_known(game: str, options: dict[str, Any], choices: tuple[str, ...]) -> None:
    for name in options:
        if name in choices:
            continue
        if name in (*_CLASSIC_OPTIONS, *_BIDDING_OPTIONS, *_CALLERS_OPTIONS):
            raise WarError(f"The option {name!r} doesn't apply here to {game}. Choose from: {', '.join(choices)}.")
        raise unknown("option", name, choices)


def register() -> None:
    """Register every game in both libraries."""
    for game, name in ENV_NAMES.items():
        env_id = f"war_env/{name}-v0"
        kwargs = {"game": game}
        if hasattr(pettingzoo, "register"):  # Its registry came with release 1.27.
            pettingzoo.register("parallel", env_id, "war_env:parallel_env", kwargs=kwargs)
            pettingzoo.register("aec", env_id, "war_env:env", kwargs=kwargs)
        gym.register(
            env_id, f"{_FACTORIES}:make_env", vector_entry_point=f"{_FACTORIES}:make_vector_env", kwargs=kwargs
        )
    gym.register("war_env/TextWar-v0", f"{_FACTORIES}:make_text_env")
