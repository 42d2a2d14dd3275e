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
from war_app.web.roster import Opponent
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
            played = _listed(room, [save for save in saves if not save.setup.watch])
            watched = _listed(room, [save for save in saves if save.setup.watch])
            daily = statistics.daily(room.saves.database)
            notices = room.notices
            room.notices = []
        return {
            "saves": played,
            "watched": watched,
            "rules": room.roster.first_rules.options,
            "given": [entry.name for entry in room.roster.given],
            "notices": notices,
            "daily": asdict(daily),
        }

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

        `seated` has ids by seat, separated by commas. The answer repeats it, with the suggested opponent in each
        seat that was left empty or whose agent can't play.
        """
        spec = Spec.of(game, players=players, cards=cards, ties=ties, prize_order=prize_order, hidden_bids=hidden_bids)
        entries = [_described(opponent, spec) for opponent in room.roster.entries]
        fitting = {entry["id"] for entry in entries if not entry["refusal"]}

        defaults = room.roster.defaults(spec, watch)
        lineup = list(defaults)
        for seat, asked in enumerate(seated.split(",")[: len(lineup)]):
            if asked in fitting:
                lineup[seat] = asked
        caution = alike_note(spec, room.roster.sources(lineup, spec))
        return {"rules": spec.options, "opponents": entries, "defaults": defaults, "seated": lineup, "caution": caution}


def _described(opponent: Opponent, spec: Spec) -> Payload:
    its_spec = spec_of(opponent.agent)
    return {
        "id": opponent.id,
        "group": opponent.group,
        "name": opponent.name,
        "about": opponent.about,
        "refusal": opponent.refusal(spec),
        "rules": its_spec.options if its_spec else None,
    }


def _listed(room: Room, unfinished: list[Save]) -> list[Payload]:
    """Every half-played game, and the latest untouched deals."""
    lines = []
    untouched = 0
    for save in unfinished:
        if not save.begun:
            untouched += 1
            if untouched > _UNTOUCHED_LISTED:
                continue
        with suppress(NoSuchGameError):
            game = room.saves.open(save.id)
            lines.append({**payloads.summary(save.id, game), **room.seating(game), "begun": save.begun})
    return lines
