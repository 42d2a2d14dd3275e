"""The routes that deal games and play them."""

from itertools import repeat
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from war_app.play.database import StorageError
from war_app.play.games import YOU, BiddingGame, Choice, Game
from war_app.play.opponents import warm_up
from war_app.play.saves import NoSuchGameError, StaleMoveError, UnfinishedError
from war_app.play.setup import Setup
from war_app.web.guards import refusal
from war_app.web.payloads import Payload
from war_app.web.room import Room
from war_env import Spec
from war_env._util.errors import WarError, one_of
from war_env.games import ENV_NAMES

_SEATS_GUESSED = {"you": YOU, "rival": 1, None: None}
_HOUSE_RULES = {"cards", "ties", "prize_order", "hidden_bids"}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewGame(_Body):
    """A request to deal. `opponents` holds the roster's ids for the other seats, or with `watch` for all."""

    game: str
    mode: str | None = None
    opponents: list[str] | None = None
    cards: int | None = None
    ties: str | None = None
    prize_order: str | None = None
    hidden_bids: bool | None = None
    watch: bool | None = None
    replace: bool | None = None


class Move(_Body):
    """A request to play. `turn` is the number of moves that the sender has seen, so a repeat can't count."""

    turn: int = Field(ge=0)
    bid: int | None = None
    guess: Literal["you", "rival"] | None = None
    to_the_end: bool = False


class NewReplay(_Body):
    """A request to play a finished game's deal again, after its first `turn` rounds."""

    turn: int = 0


def add_routes(router: APIRouter, room: Room) -> None:
    """Add these routes."""

    @router.post("/games", response_model=None)
    def deal(request: NewGame) -> Payload | Response:
        """Deal a game. A half-played one at that table is replaced, unless `replace` is false; a Daily is continued."""
        setup = _setup_for(request, room)
        may_erase = request.replace
        if may_erase is None:
            may_erase = setup.day is None
        try:
            return room.game(room.saves.deal(setup, may_erase))
        except UnfinishedError as error:
            unfinished = room.game(error.game_id)
            return unfinished if setup.day else refusal(409, str(error), game=unfinished)

    @router.get("/games/{game_id}")
    def game(game_id: str) -> Payload:
        """A game as it stands."""
        return room.game(game_id)

    @router.delete("/games/{game_id}")
    def discard(game_id: str) -> Payload:
        """Discard a game. A finished one stays among the past games."""
        room.saves.discard(game_id)
        return {}

    @router.post("/games/{game_id}/moves", response_model=None)
    def move(game_id: str, request: Move) -> Response:
        """Play one round or battle. A move for any other turn gets 409, with the game as it stands."""
        game = room.saves.open(game_id)
        choice = _choice_in(request, game)
        if room.solving(game) is not None:
            return refusal(409, "Your opponent is still solving the game.", game=room.game(game_id))

        agents = room.agents(game)
        choices = repeat(choice) if request.to_the_end else [choice]
        try:
            room.saves.play(game_id, request.turn, choices, agents)
        except StaleMoveError as error:
            return refusal(409, str(error), game=room.game(game_id))
        except (StorageError, NoSuchGameError):
            raise
        except WarError as error:
            # If the human's bid was sound, an agent failed, and its error could name its hidden cards.
            if isinstance(game, BiddingGame) and game.spec.hidden_bids and choice in game.view.hands[YOU]:
                room.log(str(error))
                raise WarError("An opponent failed to bid. The server's terminal says why.") from None
            raise
        return JSONResponse(room.game(game_id))  # FastAPI's own encoder would take milliseconds over it.

    @router.post("/games/{game_id}/replays")
    def replay(game_id: str, request: NewReplay) -> Payload:
        """Deal a finished game again. The replay doesn't count in the statistics."""
        setup = room.saves.open(game_id).setup
        obstacle = room.roster.obstacle(setup.opponents, setup.spec) if setup.spec else ""
        if obstacle:
            raise WarError(obstacle)
        return room.game(room.saves.deal_again(game_id, request.turn))


def _setup_for(request: NewGame, room: Room) -> Setup:
    is_classic = one_of("game", request.game, ENV_NAMES) == "classic"
    given = request.model_dump(exclude_none=True)
    inapplicable = {"opponents", "watch", *_HOUSE_RULES} if is_classic else {"mode"}
    if misplaced := given.keys() & inapplicable:
        raise WarError(f"{min(misplaced)} doesn't apply to {request.game}. Leave it out.")
    if is_classic:
        return Setup.classic(given.get("mode", "classic"))

    watch = bool(request.watch)
    if request.opponents is None:
        players = 2
    elif watch:
        players = len(request.opponents)
    else:
        players = len(request.opponents) + 1
    house_rules = {name: value for name, value in given.items() if name in _HOUSE_RULES}
    spec = Spec.of(request.game, players=players, **house_rules)
    sources = room.roster.sources(request.opponents or room.roster.defaults(spec, watch), spec)

    # Prepare the agents and the engine now, so that the first move needn't wait. Solves run in the background.
    waiting = room.roster.awaiting_a_solve(sources, spec)
    room.roster.agents([source for source in sources if source not in waiting], spec)
    warm_up(spec)
    return Setup(spec, sources, watch=watch)


def _choice_in(request: Move, game: Game) -> Choice:
    if not game.setup.spec:
        if request.bid is not None:
            raise WarError("Classic War takes a guess, not a bid.")
        if request.guess and request.to_the_end:
            raise WarError("A guess is for one battle. Leave it out to go to the end.")
        return _SEATS_GUESSED[request.guess]
    if game.setup.watch and (request.guess or request.bid is not None):
        raise WarError("Agents fill every seat of this game, so a move takes no bid and no guess.")
    if not game.setup.watch and (request.bid is None or request.guess or request.to_the_end):
        raise WarError("This game takes a bid, and no guess.")
    return request.bid
