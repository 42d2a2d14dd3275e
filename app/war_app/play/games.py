"""A game that a human plays from seat 0, or watches: a deal, the moves so far, and a view."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from war_app.play.setup import Setup
from war_env import BiddingBatch, ClassicBatch, Positions, Spec
from war_env._util.arrays import Array
from war_env._util.errors import WarError, whole_number
from war_env._util.wording import listed
from war_env.bidding.agent import Agent, ask, dependency_of
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.history import rounds_so_far
from war_env.bidding.view import BiddingView
from war_env.classic.batch import today
from war_env.classic.view import ClassicView
from war_env.render import captions

YOU = 0
Outcome = Literal["win", "draw", "lose"]
# What the human does in a turn: the card to bid; or the seat guessed in classic War. None just goes on.
Choice = int | None
Memories = Mapping[int, Array]  # by seat, for the agents that have one
Mixes = list[list[float]]  # for each agent, its probabilities over the cards


def outcome_for(winners: list[int]) -> Outcome:
    """What it means for seat 0 that these seats share the win."""
    if winners == [YOU]:
        return "win"
    if YOU in winners or not winners:
        return "draw"
    return "lose"


class Game(ABC):
    """One game. Its setup, seed and moves decide everything about it.

    Attributes:
        moves: Every seat's bid in each round; or, in classic War, each battle's guess.
        view: What the players can see.
    """

    view: BiddingView | ClassicView

    def __init__(self, setup: Setup, seed: int) -> None:
        self.setup = setup
        self.seed = seed
        self.names = setup.names
        self.moves: list[Any] = []

    @staticmethod
    def of(setup: Setup, seed: int, moves: Sequence[Any] = ()) -> "Game":
        """Deal, and replay `moves` under the rules. No agent is asked, and an impossible move is refused."""
        game = BiddingGame(setup.spec, setup, seed) if setup.spec else ClassicGame(setup, seed)
        for move in moves:
            game.apply(move)
        return game

    @property
    def turn(self) -> int:
        """The number of moves made."""
        return len(self.moves)

    @property
    def outcome(self) -> Outcome | None:
        """How the game ended for the human; a shared win is a draw. None before the end."""
        return outcome_for(captions.winners(self.view)) if self.view.over else None

    @property
    def who_won(self) -> str:
        """The winners by name, in a sentence; empty before the end, and for a drawn classic game."""
        names = [self.names[seat] for seat in captions.winners(self.view)]
        if not names:
            return ""
        if len(names) > 1:
            return f"{listed(names)} share the win."
        return "You win." if names == ["You"] else f"{names[0]} wins."

    @property
    def guesses(self) -> tuple[int, int]:
        """The right guesses, and all guesses."""
        return 0, 0

    def choice_in(self, turn: int) -> Choice:
        """What the human chose in an earlier turn."""
        if self.setup.watch:
            return None
        move = self.moves[turn]
        choice: Choice = move[YOU] if self.setup.spec else move
        return choice

    @property
    def has_lapsed(self) -> bool:
        """Whether it is an earlier date's Daily in which no move was made."""
        return bool(self.setup.day and self.setup.day < today() and not self.moves)

    def play(self, choice: Choice, opponents: Sequence[Agent] = (), memories: Memories | None = None) -> None:
        """Play one round or battle. If the choice is refused or an agent fails, nothing changes."""
        self._require_unfinished()
        self._apply(self._move_for(choice, opponents, memories or {}))

    def apply(self, move: Any) -> None:
        """Play a move that was stored."""
        self._require_unfinished()
        self._apply(move)

    def _require_unfinished(self) -> None:
        if self.view.over:
            raise WarError("The game is over, so it takes no more moves. Deal a new one.")

    @property
    @abstractmethod
    def scores(self) -> list[int]:
        """Each seat's points, or the size of its pile."""

    @abstractmethod
    def _move_for(self, choice: Choice, opponents: Sequence[Agent], memories: Memories) -> Any: ...

    @abstractmethod
    def _apply(self, move: Any) -> None: ...


class BiddingGame(Game):
    """Tactic or Blitz War.

    Attributes:
        positions: The position before each round so far, the open one included, from seat 0.
        whole_views: The table at those moments and at the end, hidden bids included.
        mixes_played: In a watched game, the mixes that the bids were drawn from, by turn. Replayed moves have none.
    """

    view: BiddingView

    def __init__(self, spec: Spec, setup: Setup, seed: int) -> None:
        super().__init__(setup, seed)
        self.spec = spec
        self.positions: list[Positions] = []
        self.whole_views: list[BiddingView] = []
        self.mixes_played: dict[int, Mixes] = {}
        self._batch = BiddingBatch(spec, 1, seed, illegal="raise")
        if setup.replay:
            self._batch.reseed(setup.replay.key)
        self._record_view()

    @property
    def scores(self) -> list[int]:
        """Each seat's points."""
        return self.view.scores

    def check_bid(self, card: object, seat: int = YOU) -> int:
        """`card`, if `seat` holds it."""
        hand = self.whole_views[-1].hands[seat]
        if type(card) is int and card in hand:
            return card
        is_spent = type(card) is int and 1 <= card <= self.spec.cards
        problem = f"The {card} is spent" if is_spent else f"There is no card {card!r:.20}"
        holder = "You hold" if seat not in self.setup.agent_seats else f"{self.names[seat]} holds"
        raise WarError(f"{problem}. {holder} {' '.join(map(str, hand))}.")

    def seen_from(self, seat: int, history: bool, memory: Array | None) -> Positions:
        """The position as it stands, for an agent with this memory."""
        return replace_unchecked(self._batch.positions(seat, history=history), memory=memory)

    def positions_of(self, seat: int) -> list[Positions]:
        """The position before each round of a finished game, as `seat` saw it."""
        *before_each_round, _ = rounds_so_far(self._batch.positions(seat, history=True))
        return [position for _, position in before_each_round]

    def mixes(self, opponents: Sequence[Agent], memories: Memories) -> Mixes:
        """Each agent's probabilities over the cards in the open round."""
        mixes = []
        for seat, agent in zip(self.setup.agent_seats, opponents, strict=True):
            position = self.seen_from(seat, dependency_of(agent) == "history", memories.get(seat))
            mixes.append(ask(agent, position)[0].tolist())
        return mixes

    def _move_for(self, choice: Choice, opponents: Sequence[Agent], memories: Memories) -> list[int]:
        if self.setup.watch:
            mixes = self.mixes(opponents, memories)
            self.mixes_played[self.turn] = mixes
            return [self._draw(_with_fixed_mix(mix), seat) for seat, mix in enumerate(mixes)]

        bids = [self.check_bid(choice)]
        for seat, agent in zip(self.setup.agent_seats, opponents, strict=False):
            bids.append(self._draw(agent, seat, memories.get(seat)))
        return bids

    def _draw(self, agent: Agent, seat: int, memory: Array | None = None) -> int:
        [action] = self._batch.draw_actions(agent, seat, None, memory)
        return int(action) + 1

    def _apply(self, move: Any) -> None:
        if not isinstance(move, list) or len(move) != self.spec.players:
            raise WarError(f"A round needs a bid from each of {self.spec.players} seats, not {move!r:.40}.")
        bids = [self.check_bid(card, seat) for seat, card in enumerate(move)]
        self._batch.step(np.array([bids]) - 1, seats=0)
        self.moves.append(bids)
        self._record_view()

    def _record_view(self) -> None:
        whole = self._batch.view()
        self.whole_views.append(whole)
        self.view = whole if whole.over or self.setup.watch else whole.seen_by(YOU)
        if not self.view.over:
            self.positions.append(self._batch.positions(YOU))


def _with_fixed_mix(mix: list[float]) -> Agent:
    return lambda positions: np.array([mix])


class Fought(NamedTuple):
    """The table just after a battle, and the seat that the human expected to take it."""

    view: ClassicView
    guess: int | None

    @property
    def right(self) -> bool | None:
        """Whether the guess was right; None if there was none."""
        return None if self.guess is None or self.view.last is None else self.guess == self.view.last.taker


class ClassicGame(Game):
    """Classic War, where the human can only guess.

    Attributes:
        battles: Every battle so far.
    """

    view: ClassicView

    def __init__(self, setup: Setup, seed: int) -> None:
        super().__init__(setup, seed)
        self.battles: list[Fought] = []
        self._batch = ClassicBatch(1, seed, mode=str(setup.mode))
        if setup.day:
            self._batch.reset(options={"date": setup.day.isoformat()})
        self.view = self._batch.view()

    @property
    def scores(self) -> list[int]:
        """The size of each pile."""
        return self.view.cards

    @property
    def guesses(self) -> tuple[int, int]:
        """The right guesses, and all guesses."""
        verdicts = [battle.right for battle in self.battles if battle.guess is not None]
        return verdicts.count(True), len(verdicts)

    def _move_for(self, choice: Choice, opponents: Sequence[Agent], memories: Memories) -> Choice:
        return choice

    def _apply(self, move: Any) -> None:
        guess = None if move is None else whole_number("The seat guessed", move, 0, 1)
        self._batch.step(np.zeros((1, 2), np.int64), seats=0)
        self.moves.append(guess)
        self.view = self._batch.view()
        self.battles.append(Fought(self.view, guess))
