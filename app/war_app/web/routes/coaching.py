"""The coach's routes. Each answers with the progress of its solve, until that is done."""

from collections.abc import Callable
from dataclasses import asdict

from fastapi import APIRouter

from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play import coach
from war_app.play.games import BiddingGame
from war_app.play.review import lesson, review
from war_app.play.solver import Solved
from war_app.web import payloads
from war_app.web.payloads import Payload
from war_app.web.room import Room
from war_env import WarError
from war_env.bidding.positions import from_seat

# A game that is already solved loads within this time, and so never shows a progress bar.
_PATIENCE_SECONDS = 0.2
Job = Callable[[BiddingGame, Solved | None], Payload]


def add_routes(router: APIRouter, room: Room) -> None:
    """Add these routes."""

    def opened(game_id: str, over: bool) -> BiddingGame:
        if not isinstance(game := room.saves.open(game_id), BiddingGame):
            raise WarError("Classic War has no choices, so it has no coach.")
        if game.view.over != over:
            raise WarError("The review comes after the game." if over else "The game is over. See its review.")
        return game

    def coached(game_id: str, job: Job, over: bool) -> Payload:
        spec = opened(game_id, over).spec
        if reason := coach.no_coach(spec):
            raise WarError(f"There is no coach here. {reason}")
        if solve := (rules := coach.rules_to_solve(spec)) and room.solver.solve(rules):
            solve.ended.wait(_PATIENCE_SECONDS)
        with room.saves.lock:
            game = opened(game_id, over)
            if solve and solve.values is None:
                return {"turn": game.turn, "solving": solve.progress}
            return {"turn": game.turn, "solving": None} | job(game, solve.values if solve else None)

    @router.get("/games/{game_id}/advice")
    def advice(game_id: str) -> Payload:
        """The advice on the open round."""
        return coached(game_id, lambda game, solved: _told(coach.advise(game.positions[-1], solved)), over=False)

    @router.get("/games/{game_id}/review")
    def reviewed(game_id: str) -> Payload:
        """The review of a finished game."""
        if opened(game_id, over=True).spec.players > 2:
            raise WarError("Only with two players can skill be told from luck. The game's rounds have each bid's cost.")
        return coached(game_id, _review, over=True)

    @router.get("/games/{game_id}/rounds")
    def rounds(game_id: str) -> Payload:
        """The table before each round of a finished game, and once there is any, the `advice` for it."""
        game = opened(game_id, over=True)
        positions = {"positions": [payloads.position(view) for view in game.whole_views[:-1]], "advice": None}
        return positions | ({"solving": None} if coach.no_coach(game.spec) else coached(game_id, _advice, over=True))


def _review(game: BiddingGame, solved: Solved | None) -> Payload:
    if not isinstance(solved, ValueTable):
        raise WarError("A review needs the game's solution, which doesn't fit in this machine's memory.")
    rounds = review(game, solved)
    told = [asdict(played) | {"luck": played.luck, "is_never_bid": played.is_never_bid} for played in rounds]
    return {"rounds": told, "lesson": lesson(rounds)}


def _told(advice: coach.Advice) -> Payload:
    return asdict(advice) | {"is_decided": advice.is_decided}


def _advice(game: BiddingGame, solved: Solved | None) -> Payload:
    """For each round, the advice for every seat."""
    seats = range(game.spec.players)
    return {"advice": [[_told(coach.advise(from_seat(p, seat), solved)) for seat in seats] for p in game.positions]}
