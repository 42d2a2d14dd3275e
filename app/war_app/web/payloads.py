"""What the page is told of a game. It comes from the human's view, which has no seed or hidden card."""

from typing import Any

from war_app.play.coach import no_coach
from war_app.play.games import YOU, BiddingGame, ClassicGame, Fought, Game
from war_app.play.setup import Setup
from war_env.bidding.view import BiddingView
from war_env.classic.rules import BATTLE_LIMITS
from war_env.classic.view import rank_name
from war_env.render import captions

Payload = dict[str, Any]
_RECENT_BATTLES = 12


def heading(game_id: str, setup: Setup) -> Payload:
    """Which game it is."""
    return {
        "id": game_id,
        "title": setup.title,
        "rules": setup.rules,
        "date": setup.day and setup.day.isoformat(),
        "names": setup.names,
        "watch": setup.watch,
        "replay": setup.replay is not None,
    }


def summary(game_id: str, game: Game) -> Payload:
    """A game's line in the menu."""
    state = {"turn": game.turn, "standing": list(game.scores), "outcome": game.outcome, "lapsed": game.has_lapsed}
    return heading(game_id, game.setup) | state


def game(game_id: str, game: Game) -> Payload:
    """All that the page draws."""
    common = summary(game_id, game) | {"winners": captions.winners(game.view), "who_won": game.who_won}
    if isinstance(game, BiddingGame):
        rounds = [vars(played) | {"story": played.explain(game.names)} for played in game.view.rounds]
        return common | position(game.view) | {"rounds": rounds, "no_coach": no_coach(game.spec)}
    assert isinstance(game, ClassicGame)
    return common | _classic(game)


def position(view: BiddingView) -> Payload:
    """What lies on the table."""
    return {
        "hands": view.hands,
        "standing": view.scores,
        "prize": view.prize,
        "carry": view.carry,
        "to_come": view.deck,
    }


def _classic(game: ClassicGame) -> Payload:
    right, made = game.guesses
    return {
        "limit": BATTLE_LIMITS[game.view.mode] or None,
        "battles": [_battle(fought, game.names) for fought in game.battles[-_RECENT_BATTLES:]],
        "guesses": {"right": right, "made": made},
        "ending": game.view.explain_ending(),
        "summary": _closing_summary(game) if game.view.over else None,
    }


def _closing_summary(game: ClassicGame) -> Payload:
    pairs = [pair for fought in game.battles if fought.view.last for pair in fought.view.last.shown]
    piles = [sum(game.scores) // 2, *(fought.view.cards[YOU] for fought in game.battles)]
    return {"piles": piles, "wars": sum(own == other for own, other in pairs)}


def _battle(fought: Fought, names: list[str]) -> Payload:
    view = fought.view
    assert view.last
    return {
        "number": view.battles,
        "shown": [[rank_name(rank) for rank in pair] for pair in view.last.shown],
        "taker": view.last.taker,
        "right": fought.right,
        "story": captions.news(view, names),
    }
