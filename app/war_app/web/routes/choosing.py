"""The routes behind the menu: the unfinished games, and the opponents on offer."""

from contextlib import suppress
from dataclasses import asdict

from fastapi import APIRouter

from war_app.play import statistics
from war_app.play.opponents import alike_note
from war_app.play.saves import NoSuchGameError, Save
from war_app.web import payloads
from war_app.web.payloads import Payload
from war_app.web.room import Room
from war_env import Spec
from war_env.bidding.agent import spec_of

_UNTOUCHED_LISTED = 20


def add_routes(router: APIRouter, room: Room) -> None:
    """Add these routes."""

    @router.get("/menu")
    def menu() -> Payload:
        """The unfinished games, the rules and agents to suggest, and news, which is told once."""
        with room.saves.lock:
            saves = [save for save in room.saves.newest_first() if not save.finished]
            games = {"saves": _listed(room, saves, watched=False), "watched": _listed(room, saves, watched=True)}
            daily = asdict(statistics.daily(room.saves.database))
            notices, room.notices = room.notices, []
        suggested = {"rules": room.roster.first_rules.options, "given": [entry.name for entry in room.roster.given]}
        return games | suggested | {"notices": notices, "daily": daily}

    @router.get("/opponents")
    def opponents(
        game: str,
        *,
        players: int = 2,
        cards: int | None = None,
        ties: str = "carry",
        prize_order: str = "shuffled",
        hidden_bids: bool = False,
        watch: bool = False,
        seated: str = "",
    ) -> Payload:
        """Every opponent, whether it can play these rules, and whom to suggest.

        `seated` has ids by seat, separated by commas. The answer's has the suggestion for each that is left empty
        or can't play.
        """
        spec = Spec.of(game, players=players, cards=cards, ties=ties, prize_order=prize_order, hidden_bids=hidden_bids)
        entries = [
            {name: getattr(entry, name) for name in ("id", "group", "name", "about")}
            | {"refusal": entry.refusal(spec), "rules": own.options if (own := spec_of(entry.agent)) else None}
            for entry in room.roster.entries
        ]
        fitting = {entry["id"] for entry in entries if not entry["refusal"]}
        defaults = room.roster.defaults(spec, watch)
        asked = dict(enumerate(seated.split(",")))
        lineup = [asked[seat] if asked.get(seat) in fitting else default for seat, default in enumerate(defaults)]
        caution = alike_note(spec, room.roster.sources(lineup, spec))
        return {"rules": spec.options, "opponents": entries, "defaults": defaults, "seated": lineup, "caution": caution}


def _listed(room: Room, unfinished: list[Save], watched: bool) -> list[Payload]:
    """Every half-played game, and the latest untouched deals."""
    lines, untouched = [], 0
    for save in (save for save in unfinished if save.setup.watch == watched):
        untouched += not save.begun
        if save.begun or untouched <= _UNTOUCHED_LISTED:
            with suppress(NoSuchGameError):
                game = room.saves.open(save.id)
                lines.append(payloads.summary(save.id, game) | room.seating(game) | {"begun": save.begun})
    return lines
