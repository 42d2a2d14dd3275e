"""What one server's routes share: its agents, its saves, its solves and its news."""

from collections.abc import Callable
from dataclasses import asdict

from war_app.play import memories, statistics
from war_app.play.games import BiddingGame, Game
from war_app.play.saves import Saves
from war_app.play.solver import Solver
from war_app.web import payloads
from war_app.web.payloads import Payload
from war_app.web.roster import Roster
from war_env import Agent


class Room:
    """The room in which the tables stand.

    Attributes:
        notices: News of damage that the page has yet to fetch.
    """

    def __init__(self, roster: Roster, log: Callable[[str], None]) -> None:
        self.roster, self.log, self.solver = roster, log, Solver()
        self.notices: list[str] = []
        self.saves = Saves(self._notify)

    def game(self, game_id: str) -> Payload:
        """A game as it stands."""
        with self.saves.lock:
            game, database = self.saves.open(game_id), self.saves.database
            setup, over = game.setup, game.view.over
            told = payloads.game(game_id, game) | self.seating(game) | {"solving": self.solving(game)}
            told["counts"] = statistics.counts(database, game_id, setup)
            if isinstance(game, BiddingGame):
                told["notes"] = [note.story for note in memories.notes(database, game_id)] if over else []
            if isinstance(game, BiddingGame) and setup.watch:
                agents = [] if over or told["obstacle"] or told["solving"] is not None else self.agents(game)
                told["mixes"] = game.mixes(agents, self.saves.recalled(setup, agents)) if agents else None
            return told | ({"daily": asdict(statistics.daily(database))} if setup.day else {})

    def agents(self, game: Game) -> list[Agent]:
        """A game's opponents, ready to play."""
        return self.roster.agents(game.setup.opponents, game.setup.spec) if game.setup.spec else []

    def seating(self, game: Game) -> Payload:
        """The opponents' ids, and why they can't sit down here, if so."""
        setup = game.setup
        obstacle = self.roster.obstacle(setup.opponents, setup.spec) if setup.spec and not game.view.over else ""
        return {"opponents": self.roster.ids(setup.opponents), "obstacle": obstacle}

    def solving(self, game: Game) -> float | None:
        """The share done of a solve that an opponent needs before it can bid."""
        spec, opponents = game.setup.spec, game.setup.opponents
        if not (spec and self.roster.awaiting_a_solve(opponents, spec)) or game.view.over:
            return None
        if self.seating(game)["obstacle"]:
            return None
        solve = self.solver.solve(spec)
        return solve.progress if solve.values is None else None

    def _notify(self, notice: str) -> None:
        self.notices.append(notice)
        self.log(notice)
