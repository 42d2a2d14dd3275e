"""What the page is told of a game. It comes from the human's view, which has no seed or hidden card."""

from dataclasses import asdict
from typing import Any

from war_app.play.coach import Advice, Option, no_coach
from war_app.play.games import YOU, BiddingGame, ClassicGame, Fought, Game
from war_app.play.review import RoundReview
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
        "date": setup.day.isoformat() if setup.day else None,
        "names": setup.names,
        "watch": setup.watch,
        "replay": setup.replay is not None,
    }


def summary(game_id: str, game: Game) -> Payload:
    """A game's line in the menu."""
    return {
        **heading(game_id, game.setup),
        "turn": game.turn,
        "standing": list(game.scores),
        "outcome": game.outcome,
        "lapsed": game.has_lapsed,
    }


def game(game_id: str, game: Game) -> Payload:
    """All that the page draws."""
    common = summary(game_id, game) | {"winners": captions.winners(game.view), "who_won": game.who_won}
    if isinstance(game, BiddingGame):
        return common | _bidding(game)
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


def advice(advice: Advice) -> Payload:
    """What the coach says in one position."""
    return {
        "chance": advice.chance,
        "options": [_option(option) for option in advice.options],
        "source": advice.source,
        "is_decided": advice.is_decided,
    }


def round_review(played: RoundReview) -> Payload:
    """What the coach says of a round that was played."""
    return {
        **asdict(played),
        "options": [_option(option) for option in played.options],
        "luck": played.luck,
        "is_never_bid": played.is_never_bid,
    }


def _option(option: Option) -> Payload:
    return {"card": option.card, "share": option.probability, "cost": option.cost}


def _bidding(game: BiddingGame) -> Payload:
    return {
        **position(game.view),
        "rounds": [{**vars(played), "story": played.explain(game.names)} for played in game.view.rounds],
        "no_coach": no_coach(game.spec),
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
    piles = [sum(game.scores) // 2]  # the human's, at the deal and after each battle
    wars = 0
    for fought in game.battles:
        assert fought.view.last
        piles.append(fought.view.cards[YOU])
        wars += sum(yours == theirs for yours, theirs in fought.view.last.shown)
    return {"piles": piles, "wars": wars}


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
