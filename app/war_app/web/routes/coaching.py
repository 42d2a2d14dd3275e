"""The coach's routes. Each answers with the progress of its solve, until that is done."""

from collections.abc import Callable

from fastapi import APIRouter

from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play import coach, watched_mixes
from war_app.play.games import BiddingGame
from war_app.play.review import lesson, review
from war_app.play.solver import Solved
from war_app.web import payloads
from war_app.web.payloads import Payload
from war_app.web.room import Room
from war_env import WarError

# A game that is already solved loads within this time, and so never shows a progress bar.
_PATIENCE_SECONDS = 0.2
Job = Callable[[BiddingGame, Solved | None], Payload]


def add_routes(router: APIRouter, room: Room) -> None:
    """Add these routes."""

    def opened(game_id: str, over: bool) -> BiddingGame:
        game = room.saves.open(game_id)
        if not isinstance(game, BiddingGame):
            raise WarError("Classic War has no choices, so it has no coach.")
        if game.view.over != over:
            raise WarError("The review comes after the game." if over else "The game is over. See its review.")
        return game

    def coached(game_id: str, job: Job, over: bool) -> Payload:
        spec = opened(game_id, over).spec
        if reason := coach.no_coach(spec):
            raise WarError(f"There is no coach here. {reason}")

        solve = None
        if rules := coach.rules_to_solve(spec):
            solve = room.solver.solve(rules)
            solve.ended.wait(_PATIENCE_SECONDS)

        with room.saves.lock:
            game = opened(game_id, over)
            if solve and solve.values is None:
                return {"turn": game.turn, "solving": solve.progress}
            solved = solve.values if solve else None
            return {"turn": game.turn, "solving": None, **job(game, solved)}

    @router.get("/games/{game_id}/advice")
    def advice(game_id: str) -> Payload:
        """The advice on the open round."""
        return coached(game_id, _advice_on_open_round, over=False)

    @router.get("/games/{game_id}/review")
    def reviewed(game_id: str) -> Payload:
        """The review of a finished game."""
        spec = opened(game_id, over=True).spec
        if spec.players > 2 or spec.hidden_bids:
            raise WarError(
                "Only with two players and open bids can skill be told from luck. The game's rounds have each bid's "
                "cost."
            )
        return coached(game_id, _review, over=True)

    @router.get("/games/{game_id}/rounds")
    def rounds(game_id: str) -> Payload:
        """The table before each round of a finished game, and once there is any, the `advice` for it."""
        game = opened(game_id, over=True)
        positions = [payloads.position(view) for view in game.whole_views[:-1]]
        if game.setup.watch:
            mixes_by_round = watched_mixes.by_round(room.saves.database, game_id, game)
            for position, mixes in zip(positions, mixes_by_round, strict=True):
                position["mixes"] = mixes
        payload: Payload = {"positions": positions, "advice": None}
        if coach.no_coach(game.spec):
            return payload | {"solving": None}
        return payload | coached(game_id, _advice_on_every_round, over=True)


def _review(game: BiddingGame, solved: Solved | None) -> Payload:
    if not isinstance(solved, ValueTable):
        raise WarError("A review needs the game's solution, which doesn't fit in this machine's memory.")
    rounds = review(game, solved)
    return {"rounds": [payloads.round_review(played) for played in rounds], "lesson": lesson(rounds)}


def _advice_on_open_round(game: BiddingGame, solved: Solved | None) -> Payload:
    return payloads.advice(coach.advise(game.positions[-1], solved))


def _advice_on_every_round(game: BiddingGame, solved: Solved | None) -> Payload:
    """For each round, the advice for every seat."""
    by_round = []
    for by_seat in zip(*map(game.positions_of, range(game.spec.players)), strict=True):
        by_round.append([payloads.advice(coach.advise(position, solved)) for position in by_seat])
    return {"advice": by_round}
