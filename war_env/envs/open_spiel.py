"""The way to our games in OpenSpiel, which is loaded only here."""

from importlib.util import find_spec
from typing import Any

from war_env._util.errors import WarError
from war_env.bidding.spec import Spec
from war_env.pure.game import functional

OPEN_SPIEL_NAME = "python_war"


def open_spiel_game(game: str | Spec = "tactic", **rules: Any) -> Any:
    """Tactic or Blitz War as a turn-based OpenSpiel game, in which no seat sees a bid before its round is over.

    After this call, `pyspiel.load_game("python_war(cards=4)")` works too. Its parameters are `game` and the rules.

    Args:
        game: `"tactic"`, `"blitz"` or a `Spec`.
        **rules: `players`, `cards`, `ties`, `objective`, `prize_order` and `hidden_bids`.

    Example:
        ```python
        game = war_env.open_spiel_game("blitz", cards=3, players=3)
        state = game.new_initial_state()
        state.apply_action(state.legal_actions()[0])
        ```
    """
    spec = functional(game, **rules).spec
    if find_spec("pyspiel") is None:
        raise WarError("open_spiel_game needs OpenSpiel. Install it with: pip install open_spiel")
    from war_env.envs.open_spiel_game import WarGame

    return WarGame(spec.options)
