"""The routes under /api. They are public: a later release may add to them, and never takes away."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from war_agents.exact.layout import ValueTable
from war_app.browser import payloads
from war_app.browser.guards import refusal
from war_app.browser.payloads import Payload
from war_app.browser.roster import Roster, display_names
from war_app.table import coach, statistics
from war_app.table.saves import NoSuchGameError, Saves, StaleMoveError
from war_app.table.setup import Setup
from war_app.table.solver import Solver
from war_app.table.tables import YOU, BiddingTable, Table
from war_env.bidding.agent import Agent, spec_of
from war_env.bidding.spec import Spec
from war_env.errors import WarError, one_of
from war_env.games import ENV_NAMES

_SAVES_LISTED = 20
_SEATS_GUESSED = {"you": YOU, "rival": 1, None: None}
# A game that is already solved loads within this time, and so never shows a progress bar.
_PATIENCE_SECONDS = 0.2


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewGame(_Body):
    """A request to deal. `opponents` holds the roster's ids, one for each other seat."""

    game: str
    mode: str | None = None
    opponents: list[str] | None = None
    cards: int | None = None
    ties: str | None = None


class Move(_Body):
    """A request to play. `turn` is the number of moves that the sender has seen, so a repeat can't count."""

    turn: int = Field(ge=0)
    bid: int | None = None
    guess: Literal["you", "rival"] | None = None


class Routes:
    """One server's games, agents and solves."""

    def __init__(self, roster: Roster, log: Callable[[str], None]) -> None:
        self._roster, self._log, self._solver = roster, log, Solver()
        self._notices: list[str] = []
        self._saves = Saves(self._notify)

    def router(self) -> APIRouter:
        """The routes, ready to include."""
        router = APIRouter(prefix="/api")
        routes: list[tuple[str, str, Callable[..., Any]]] = [
            ("GET", "/menu", self.menu),
            ("GET", "/opponents", self.opponents),
            ("POST", "/games", self.deal),
            ("GET", "/games/{game_id}", self.game),
            ("DELETE", "/games/{game_id}", self.discard),
            ("POST", "/games/{game_id}/moves", self.move),
            ("GET", "/games/{game_id}/advice", self.advice),
            ("GET", "/games/{game_id}/review", self.review),
            ("GET", "/statistics", self.records),
            ("DELETE", "/statistics", self.reset_records),
        ]
        for method, path, endpoint in routes:
            router.add_api_route(path, endpoint, methods=[method], response_model=None)
        return router

    def menu(self) -> Payload:
        """The unfinished games, the rules to suggest, and any news of damage, which is told once."""
        saves = []
        with self._saves.lock:
            for save in islice((save for save in self._saves.newest_first() if not save.finished), _SAVES_LISTED):
                with suppress(NoSuchGameError):
                    table = self._saves.open(save.id)
                    saves.append(payloads.summary(save.id, table) | self._seating(table))
            notices, self._notices = self._notices, []
        return {"saves": saves, "rules": self._roster.first_rules.options, "notices": notices}

    def opponents(self, game: str, players: int = 2, cards: int | None = None, ties: str = "carry") -> Payload:
        """Every opponent, whether it can play these rules, and whom to suggest."""
        spec = Spec.of(game, players=players, cards=cards, ties=ties)
        entries = [
            {name: getattr(entry, name) for name in ("id", "group", "name", "about")}
            | {
                "refusal": entry.refusal(spec),
                "rules": own.options if (own := spec_of(entry.agent)) else None,
            }
            for entry in self._roster.entries
        ]
        return {"rules": spec.options, "opponents": entries, "defaults": self._roster.defaults(spec)}

    def deal(self, request: NewGame) -> Payload:
        """Deal a game."""
        classic = one_of("game", request.game, ENV_NAMES) == "classic"
        for name in ("opponents", "cards", "ties") if classic else ("mode",):
            if getattr(request, name) is not None:
                raise WarError(f"{name} doesn't apply to {request.game}. Leave it out.")
        if classic:
            return self.game(self._saves.deal(Setup.classic("classic" if request.mode is None else request.mode)))
        players = 2 if request.opponents is None else len(request.opponents) + 1
        ties = "carry" if request.ties is None else request.ties
        spec = Spec.of(request.game, players=players, cards=request.cards, ties=ties)
        sources = self._roster.sources(request.opponents or self._roster.defaults(spec), spec)
        self._roster.agents([source for source in sources if source != "nash"], spec)
        return self.game(self._saves.deal(Setup(spec, sources)))

    def game(self, game_id: str) -> Payload:
        """A game as it stands."""
        with self._saves.lock:
            table = self._saves.open(game_id)
            return payloads.game(game_id, table) | self._seating(table) | {"solving": self._solving(table)}

    def discard(self, game_id: str) -> Payload:
        """Delete a save."""
        self._saves.discard(game_id)
        return {}

    def move(self, game_id: str, request: Move) -> Payload | Response:
        """Play one round or battle. A move for any other turn gets 409, with the game as it stands."""
        table = self._saves.open(game_id)
        spec = table.setup.spec
        if (request.bid is None) == bool(spec) or (spec and request.guess):
            raise WarError("This game takes a bid, and no guess." if spec else "Classic War takes a guess, not a bid.")
        if self._solving(table) is not None:
            return refusal(409, "Your opponent is still solving the game.", game=self.game(game_id))
        agents: list[Agent] = self._roster.agents(table.setup.opponents, spec) if spec else []
        try:
            self._saves.play(game_id, request.turn, [request.bid if spec else _SEATS_GUESSED[request.guess]], agents)
        except StaleMoveError as error:
            return refusal(409, str(error), game=self.game(game_id))
        return self.game(game_id)

    def advice(self, game_id: str) -> Payload:
        """The coach's advice on the open round, or the progress of its solve."""

        def advise(table: BiddingTable, values: ValueTable) -> Payload:
            return asdict(coach.advise(table, values))

        return self._coached(game_id, advise, over=False)

    def review(self, game_id: str) -> Payload:
        """The coach's review of a finished game, or the progress of its solve."""

        def review(table: BiddingTable, values: ValueTable) -> Payload:
            return {"rounds": [asdict(played) | {"luck": played.luck} for played in coach.review(table, values)]}

        return self._coached(game_id, review, over=True)

    def records(self) -> Payload:
        """The statistics."""
        records = statistics.records(self._saves.database)
        return {"records": [asdict(each) | {"opponents": display_names(each.opponents)} for each in records]}

    def reset_records(self) -> Payload:
        """Forget the statistics."""
        statistics.reset(self._saves.database)
        return self.records()

    def _coached(self, game_id: str, job: Callable[[BiddingTable, ValueTable], Payload], over: bool) -> Payload:
        spec = self._saves.open(game_id).setup.spec
        if spec is None:
            raise WarError("Classic War has no choices, so it has no coach.")
        solve = self._solver.solve(coach.coached_rules(spec))
        solve.ended.wait(_PATIENCE_SECONDS)
        with self._saves.lock:
            table = self._saves.open(game_id)
            assert isinstance(table, BiddingTable)
            if table.view.over != over:
                raise WarError("The review comes after the game." if over else "The game is over. See its review.")
            if solve.values is None:
                return {"turn": table.turn, "solving": solve.progress}
            return {"turn": table.turn, "solving": None} | job(table, solve.values)

    def _seating(self, table: Table) -> Payload:
        setup = table.setup
        obstacle = self._roster.obstacle(setup.opponents, setup.spec) if setup.spec and not table.view.over else ""
        return {"opponents": self._roster.ids(setup.opponents), "obstacle": obstacle}

    def _solving(self, table: Table) -> float | None:
        """The share done of a solve that an opponent needs before it can bid."""
        setup = table.setup
        if not setup.spec or "nash" not in setup.opponents or table.view.over or self._seating(table)["obstacle"]:
            return None
        solve = self._solver.solve(setup.spec)
        return solve.progress if solve.values is None else None

    def _notify(self, notice: str) -> None:
        self._notices.append(notice)
        self._log(notice)
