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
        self.roster = roster
        self.log = log
        self.solver = Solver()
        self.notices: list[str] = []
        self.saves = Saves(self._notify)

    def game(self, game_id: str) -> Payload:
        """A game as it stands."""
        with self.saves.lock:
            game = self.saves.open(game_id)
            database = self.saves.database
            payload = payloads.game(game_id, game) | self.seating(game)
            payload["solving"] = self.solving(game)
            payload["counts"] = statistics.counts(database, game_id, game.setup)

            if isinstance(game, BiddingGame):
                notes = memories.notes(database, game_id) if game.view.over else []
                payload["notes"] = [note.story for note in notes]
                if game.setup.watch:
                    can_bid = not game.view.over and not payload["obstacle"] and payload["solving"] is None
                    payload["mixes"] = self._mixes(game) if can_bid else None
            if game.setup.day:
                payload["daily"] = asdict(statistics.daily(database))
            return payload

    def agents(self, game: Game) -> list[Agent]:
        """A game's opponents, ready to play."""
        return self.roster.agents(game.setup.opponents, game.setup.spec) if game.setup.spec else []

    def seating(self, game: Game) -> Payload:
        """The opponents' ids, and why they can't sit down here, if so."""
        return {"opponents": self.roster.ids(game.setup.opponents), "obstacle": self._obstacle(game)}

    def solving(self, game: Game) -> float | None:
        """The fraction done of a solve that an opponent needs before it can bid; None if there is no such wait."""
        spec = game.setup.spec
        if spec is None or game.view.over:
            return None
        if not self.roster.awaiting_a_solve(game.setup.opponents, spec) or self._obstacle(game):
            return None
        solve = self.solver.solve(spec)
        return solve.progress if solve.values is None else None

    def _obstacle(self, game: Game) -> str:
        if game.setup.spec is None or game.view.over:
            return ""
        return self.roster.obstacle(game.setup.opponents, game.setup.spec)

    def _mixes(self, game: BiddingGame) -> list[list[float]]:
        agents = self.agents(game)
        return game.mixes(agents, self.saves.recalled(game.setup, agents))

    def _notify(self, notice: str) -> None:
        self.notices.append(notice)
        self.log(notice)
