"""What the page is told of a game. It comes from the public view, which has no seed or hidden card."""

from dataclasses import asdict
from typing import Any

from war_app.browser.roster import display_names
from war_app.table.coach import coached_rules
from war_app.table.solver import out_of_reach
from war_app.table.tables import BiddingTable, ClassicTable, Fought, Table
from war_env.classic.rules import BATTLE_LIMITS
from war_env.classic.view import rank_name
from war_env.render import captions

Payload = dict[str, Any]
_RECENT_BATTLES = 12


def summary(game_id: str, table: Table) -> Payload:
    """A game's line in the menu."""
    setup = table.setup
    return {
        "id": game_id,
        "title": setup.title,
        "rules": setup.rules,
        "date": setup.day and setup.day.isoformat(),
        "names": _names(table),
        "turn": table.turn,
        "standing": list(table.standing),
        "outcome": table.outcome,
    }


def game(game_id: str, table: Table) -> Payload:
    """All that the page draws."""
    names = _names(table)
    common = summary(game_id, table) | {"winners": captions.winners(table.view)}
    if isinstance(table, BiddingTable):
        return common | _bidding(table, names)
    assert isinstance(table, ClassicTable)
    return common | _classic(table, names)


def _names(table: Table) -> list[str]:
    return [table.names[0], *display_names(table.setup.opponents)] if table.setup.spec else table.names


def _bidding(table: BiddingTable, names: list[str]) -> Payload:
    view = table.view
    return {
        "hands": view.hands,
        "prize": view.prize,
        "carry": view.carry,
        "to_come": view.deck,
        "rounds": [asdict(played) | {"story": played.explain(names)} for played in view.rounds],
        "no_coach": out_of_reach(coached_rules(table.spec)),
    }


def _classic(table: ClassicTable, names: list[str]) -> Payload:
    right, made = table.guesses
    return {
        "limit": BATTLE_LIMITS[table.view.mode] or None,
        "battles": [_battle(fought, names) for fought in table.battles[-_RECENT_BATTLES:]],
        "guesses": {"right": right, "made": made},
        "ending": table.view.explain_ending(),
    }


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
