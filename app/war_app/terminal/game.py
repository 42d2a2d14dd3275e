"""The conversation of `war play`: draw the table, read a line, make the move."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from rich.console import Console, Group

from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play import coach, memories, statistics
from war_app.play.games import YOU, BiddingGame, Choice, ClassicGame, Fought
from war_app.play.review import review
from war_app.play.saves import Saves, StaleMoveError
from war_app.play.solver import Solved, Solver
from war_app.terminal import advice
from war_app.terminal.seating import Seating
from war_env import WarError
from war_env.classic.view import rank_name
from war_env.render import captions, text

_BIDDING_HELP = "Type a card's value to bid it, h for a hint, or q to leave."
_CLASSIC_HELP = "Enter flips, y or n guesses first, a autoplays (a 20: twenty battles), q leaves."
_GUESSES: dict[str, Choice] = {"": None, "f": None, "flip": None, "y": YOU, "yes": YOU, "n": 1, "no": 1}
_HINT_PATIENCE = 4.0  # seconds
_USUAL_PACE = 0.25  # seconds between battles
_BATTLES_AT_ONCE = 100


class Terminal:
    """One sitting at a saved game.

    Input from a pipe is echoed and never meets a pause, so a script's output reads as a transcript.
    """

    def __init__(self, console: Console, saves: Saves, seating: Seating, pace: float | None = None) -> None:
        self._console = console
        self._saves = saves
        self._seating = seating
        self._live = sys.stdin is not None and sys.stdin.isatty()
        if pace is None:
            pace = _USUAL_PACE if self._live else 0.0
        self._pace = pace
        self._solver = Solver()
        self._game = saves.open(seating.game_id)

    def run(self, with_review: bool = False) -> None:
        """Play until the game ends or the player leaves."""
        with suppress(EOFError, KeyboardInterrupt):
            self._say(_BIDDING_HELP if isinstance(self._game, BiddingGame) else _CLASSIC_HELP, "dim")
            if not statistics.counts(self._saves.database, self._seating.game_id, self._game.setup):
                self._say("You have played this deal before, so this game doesn't count.", "yellow")
            self._draw()
            while not self._game.view.over:
                self._take_turn()
        self._game = self._saves.open(self._seating.game_id)
        if self._game.view.over:
            self._finish(with_review)
        else:
            self._say("Your game is saved. Run the same command, without --new, to go on.")

    def _take_turn(self) -> None:
        game = self._game
        try:
            if isinstance(game, BiddingGame):
                self._bid(game)
            elif isinstance(game, ClassicGame):
                self._flip(game)
        except StaleMoveError as error:
            self._say(str(error), "yellow")
            self._game = self._saves.open(self._seating.game_id)
            self._draw()

    def _bid(self, game: BiddingGame) -> None:
        line = self._ask("Your bid: ")
        if line in ("h", "hint"):
            self._coach(game, _HINT_PATIENCE if self._live else None, _hint)
        elif not line:
            self._say(_BIDDING_HELP, "yellow")
        elif not _is_number(line):
            self._say(f"{line!r:.40} is not a card. {_BIDDING_HELP}", "yellow")
        else:
            try:
                card = game.check_bid(int(line))
            except WarError as error:
                self._say(str(error), "yellow")
            else:
                self._play([card])
                self._draw()

    def _flip(self, game: ClassicGame) -> None:
        line = self._ask("Will you take this battle? [y/n/Enter] ")
        word, _, count = line.partition(" ")
        if line in _GUESSES:
            self._play([_GUESSES[line]])
            self._draw()
            self._judge_guess()
        elif word in ("a", "auto") and (not count or _is_number(count)):
            self._autoplay(game.turn + int(count) if count else sys.maxsize)
        elif line in ("h", "hint"):
            self._say("Nothing you do changes the cards here, so there is no hint to give.")
        else:
            self._say(f"{line!r:.40} is not a move. {_CLASSIC_HELP}", "yellow")

    def _judge_guess(self) -> None:
        was_right = self._battles()[-1].right
        if was_right is None:
            return
        right, made = self._game.guesses
        if was_right:
            self._say(f"Good guess: {right} of {made} right.", "green")
        else:
            self._say(f"Wrong guess: {right} of {made} right.", "red")

    def _autoplay(self, until: int) -> None:
        if self._live:
            self._say("Autoplay. Ctrl-C stops it.", "dim")
        at_once = 1 if self._pace else _BATTLES_AT_ONCE
        try:
            while not self._game.view.over and self._game.turn < until:
                first = self._game.turn
                self._play([None] * min(at_once, until - first))
                self._say("\n".join(map(self._battle_line, self._battles()[first:])))
                time.sleep(self._pace)
        except KeyboardInterrupt:
            if not self._live:
                raise
            self._say()
            self._game = self._saves.open(self._seating.game_id)
        self._draw()

    def _battles(self) -> list[Fought]:
        return self._game.battles if isinstance(self._game, ClassicGame) else []

    def _battle_line(self, fought: Fought) -> str:
        view = fought.view
        assert view.last
        pairs = ", ".join(f"{rank_name(yours)} v {rank_name(theirs)}" for yours, theirs in view.last.shown)
        piles = f"{view.cards[0]:>2} to {view.cards[1]:<2}"
        return f"{view.battles:>5}  {piles}  {pairs:<8} {captions.news(view, self._game.names)}"

    def _play(self, choices: Sequence[Choice]) -> None:
        self._game = self._saves.play(self._seating.game_id, self._game.turn, choices, self._seating.opponents)

    def _coach(
        self, game: BiddingGame, patience: float | None, draw: Callable[[BiddingGame, Solved | None], Group]
    ) -> None:
        """Print what the coach says, if its solve is ready within `patience` seconds. Otherwise say why not."""
        solve = None
        try:
            if reason := coach.no_coach(game.spec, with_remedy=True):
                raise WarError(reason)
            if rules := coach.rules_to_solve(game.spec):
                with self._console.status("The coach is solving the game, which it does only once."):
                    self._solver.solve(rules).ended.wait(patience)
                solve = self._solver.solve(rules)
        except WarError as error:
            self._say(f"The coach can't help. {error}", "yellow")
            return
        if solve and solve.values is None:
            self._say(f"The coach is still solving the game: {solve.progress:.0%} done. Play on, or ask again.")
        else:
            self._console.print(draw(game, solve.values if solve else None))

    def _finish(self, with_review: bool) -> None:
        game = self._game
        database = self._saves.database
        if with_review and isinstance(game, BiddingGame):
            with suppress(KeyboardInterrupt):
                self._coach(game, None, _review)

        for note in memories.notes(database, self._seating.game_id):
            self._say(f"{note.story} To make it forget, add --forget.", "cyan")
        if game.setup.day:
            daily = statistics.daily(database)
            self._say(f"Today's Daily is {'done' if daily.done else 'still to play'}. Your streak: {daily.streak}.")
        if len(game.names) > 2:
            ranked = sorted(zip(game.names, game.scores, strict=True), key=lambda seat: -seat[1])
            standings = ", ".join(f"{name} {score}" for name, score in ranked)
            self._say(f"{game.who_won} Standings: {standings}.")
        right, made = game.guesses
        if made:
            self._say(f"Guesses: {right} of {made} right.")
        for record in statistics.records(database, game.setup):
            self._say(f"Record at this table: {record.wins} won, {record.draws} drawn, {record.losses} lost.", "dim")

        yours, *others = game.scores
        colour = {"win": "green", "lose": "red"}.get(str(game.outcome), "yellow")
        self._say(f"You {game.outcome}, {yours} to {max(others)}.", f"bold {colour}")

    def _ask(self, prompt: str) -> str:
        """The next line. `q`, Ctrl-C and the end of input all raise."""
        self._console.print(prompt, end="", style="bold")
        try:
            line = sys.stdin.readline() if sys.stdin else ""
        except KeyboardInterrupt:
            self._say()
            raise
        typed = " ".join(line.lower().split())
        if not self._live or not line:
            self._say("".join(filter(str.isprintable, typed[:80])))
        if not line or typed in ("q", "quit", "exit"):
            raise EOFError
        return typed

    def _draw(self) -> None:
        self._console.print(text.panel(self._game.view, self._game.names))

    def _say(self, line: str = "", style: str | None = None) -> None:
        self._console.print(line, style=style, soft_wrap=True)


def _is_number(typed: str) -> bool:
    return typed.isdecimal() and len(typed) < 10


def _hint(game: BiddingGame, solved: Solved | None) -> Group:
    return advice.hint(coach.advise(game.positions[-1], solved))


def _review(game: BiddingGame, solved: Solved | None) -> Group:
    if isinstance(solved, ValueTable):
        return advice.review(review(game, solved))
    by_round = [coach.advise(position, solved) for position in game.positions]
    return advice.bids_beside_advice([bids[YOU] for bids in game.moves], by_round)
