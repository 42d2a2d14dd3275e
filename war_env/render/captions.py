"""The words that both renderers put around a table."""

from collections.abc import Sequence

from war_env.bidding.view import BiddingView
from war_env.classic.view import ClassicView

View = BiddingView | ClassicView


def seat_names(view: View) -> list[str]:
    """The environments' names for the seats."""
    players = view.spec.players if isinstance(view, BiddingView) else 2
    return [f"player_{seat}" for seat in range(players)]


def title(view: View) -> str:
    """The game and how far it has come."""
    if isinstance(view, ClassicView):
        stage = f"battle {view.battles:,}" if view.battles else "the deal"
        return f"{view.mode.title()} War · {stage}"
    stage = "final" if view.over else f"round {len(view.rounds) + 1} of {view.spec.cards}"
    return f"{view.spec.game.title()} War · {stage}"


def news(view: View, names: Sequence[str]) -> str:
    """What the last round or battle did."""
    if isinstance(view, BiddingView):
        return view.rounds[-1].explain(names) if view.rounds else ""
    if view.last is None or view.last.taker is None:
        return view.explain_ending()
    if view.ending == "war":
        return f"A tie. {names[1 - view.last.taker]} had too few cards for the war. {view.explain_ending()}"
    wars = len(view.last.shown) - 1
    if wars == 0:
        after = ""
    elif wars == 1:
        after = " after a war"
    else:
        after = f" after {wars} wars"
    return f"{names[view.last.taker]} took the battle{after}. {view.explain_ending()}".strip()


def winners(view: View) -> list[int]:
    """The seats to mark as winners."""
    if isinstance(view, BiddingView):
        return view.winners
    return [] if view.winner is None else [view.winner]
