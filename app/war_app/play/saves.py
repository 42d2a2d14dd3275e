"""Dealing, continuing and playing saved games. A move counts once it is in the database, and only once."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import repeat
from typing import Literal, NamedTuple

from war_app.play import memories, statistics, watched_mixes
from war_app.play.database import Database, database_path
from war_app.play.games import BiddingGame, Choice, Game, Memories
from war_app.play.setup import Replay, Setup
from war_app.play.stored_games import StoredGame, as_stored, is_begun, replayed, stored_in
from war_env import Agent, WarError
from war_env._util.rng import checked_seed
from war_env.classic import batch

_FINISHED_KEPT = 50
_GAMES_IN_MEMORY = 32
_SAVES = "SELECT rowid, *, 'saves' AS table_name FROM saves"
_PAST_GAMES = "SELECT rowid, *, 'past_games' AS table_name FROM past_games"


class NoSuchGameError(WarError):
    """The game was replaced, discarded, set aside, or erased with the statistics."""

    def __init__(self) -> None:
        super().__init__(
            "This game is no longer saved: it was replaced, discarded, set aside, or erased with the statistics. "
            "Deal a new one."
        )


class StaleMoveError(WarError):
    """The move was meant for another turn, as a repeated request is."""

    def __init__(self, game: Game, turn: int, choice: Choice) -> None:
        is_repeat = turn < game.turn and game.choice_in(turn) == choice
        fate = "that move has been played already" if is_repeat else "that turn was played otherwise"
        super().__init__(f"The game has moved on, perhaps in another window: {fate}.")


class UnfinishedError(WarError):
    """A deal would erase the half-played game `game_id`."""

    def __init__(self, game_id: str) -> None:
        super().__init__("A game is half played at this table. Continue it, or allow the deal to replace it.")
        self.game_id = game_id


class Save(NamedTuple):
    """A saved game, before it is replayed."""

    id: str
    setup: Setup
    begun: bool
    finished: bool


class Saves:
    """The saved games of one user.

    Attributes:
        lock: Threads hold it while they read a game, since a move changes the game in place.
    """

    def __init__(self, notify: Callable[[str], None]) -> None:
        self.database = Database(database_path(), notify)
        self.lock = threading.RLock()
        self._notify = notify
        self._replayed: dict[str, tuple[StoredGame, Game]] = {}  # by id, with the one used last at the end

    def newest_first(self) -> Iterator[Save]:
        """Every save, from the one played last."""
        return self._read("ORDER BY played_at DESC")

    def deal(self, setup: Setup, may_erase: bool = True) -> str:
        """The id of a new game, which replaces the save of this setup. An untouched deal is new enough."""
        with self.lock:
            if may_erase and setup.day:
                self._settle_daily("setup", setup.to_json())
            return self._start(Game.of(setup, checked_seed(setup.seed)), may_erase)

    def deal_again(self, game_id: str, rounds_kept: int) -> str:
        """The id of a replay of a finished game, which goes on after its first rounds. It replaces untouched ones."""
        with self.lock:
            past = self.open(game_id)
            if not isinstance(past, BiddingGame):
                raise WarError("Classic War has no choices, so a replay would end the same. Deal a new game.")
            if not past.view.over:
                raise WarError("Only a finished game can be replayed. Finish this one first.")

            setup = replace(past.setup, seed=None, replay=Replay(checked_seed(None), rounds_kept))
            untouched_replays = [save for save in self.newest_first() if save.setup.replay and not save.begun]
            for save in untouched_replays:
                self.discard(save.id)
            return self._start(Game.of(setup, past.seed, past.moves[:rounds_kept]))

    def open(self, game_id: str) -> Game:
        """A saved or past game, checked by replaying it. One that fails is set aside."""
        query = f"{_SAVES} WHERE id = ?1 UNION ALL {_PAST_GAMES} WHERE id = ?1"
        with self.lock:
            row = self.database.run(lambda db: db.execute(query, [game_id]).fetchone())
            if row is None:
                raise NoSuchGameError

            stored = stored_in(row)
            replayed_from, game = self._replayed.pop(game_id, (None, None))
            if game is None or replayed_from != stored:
                try:
                    game = replayed(row)
                except ValueError as error:
                    self._set_aside(row, error)
                    raise NoSuchGameError from None
            self._keep(game_id, stored, game)
            return game

    def play(self, game_id: str, turn: int, choices: Iterable[Choice], opponents: Sequence[Agent]) -> Game:
        """Play `choices` from `turn` on, as far as the game lasts. Save them, with any result and new memories."""
        with self.lock:
            game = self.open(game_id)
            if turn != game.turn:
                raise StaleMoveError(game, turn, next(iter(choices), None))

            # Until the move is stored the game is forgotten, so any failure leaves the save as the truth.
            before, _ = self._replayed.pop(game_id)
            recalled = self.recalled(game.setup, opponents)
            for choice in choices:
                game.play(choice, opponents, recalled)
                if game.view.over:
                    break
            stored = as_stored(game)

            new_memories = []
            if isinstance(game, BiddingGame) and game.view.over and not game.setup.replay:
                new_memories = memories.after_game(game_id, game, opponents, recalled)

            def update(db: sqlite3.Connection) -> bool:
                changed = db.execute(
                    "UPDATE saves SET moves = ?, standing = ?, finished = ?, played_at = ? WHERE id = ? AND moves = ?",
                    [stored.moves, stored.standing, stored.finished, _now(), game_id, before.moves],
                )
                if not changed.rowcount:
                    return False
                if isinstance(game, BiddingGame):
                    watched_mixes.store(db, game_id, game)
                if game.view.over:
                    statistics.add_result(db, game_id, game, _now())
                    memories.store(db, new_memories)
                return True

            if not self.database.run(update):  # Another process moved first.
                raise StaleMoveError(self.open(game_id), turn, game.choice_in(turn))
            self._keep(game_id, stored, game)
            return game

    def recalled(self, setup: Setup, opponents: Sequence[Agent]) -> Memories:
        """What the opponents remember of this table."""
        return memories.recalled(self.database, setup, opponents, self._notify)

    def discard(self, game_id: str) -> None:
        """Delete a save. A finished game stays a past game, and a first go at today's Daily becomes one."""

        def delete(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM saves WHERE id = ?", [game_id])
            watched_mixes.drop_unused(db)

        with self.lock:
            self._settle_daily("id", game_id)
            self.database.run(delete)

    def _read(self, clause: str, *values: str) -> Iterator[Save]:
        rows = self.database.run(lambda db: db.execute(f"{_SAVES} {clause}", values).fetchall())
        for row in rows:
            try:
                setup = Setup.from_json(row["setup"])
            except ValueError as error:
                self._set_aside(row, error)
            else:
                yield Save(row["id"], setup, is_begun(row, setup), bool(row["finished"]))

    def _settle_daily(self, column: Literal["id", "setup"], value: str) -> None:
        """Play out today's begun Daily before it is erased, so that its guesses stand and a second go can't count."""
        for save in self._read(f"WHERE {column} = ?", value):
            is_under_way = save.setup.day == batch.today() and save.begun and not save.finished
            if is_under_way and statistics.counts(self.database, save.id, save.setup):
                with suppress(NoSuchGameError):
                    self.play(save.id, self.open(save.id).turn, repeat(None), [])

    def _start(self, game: Game, may_erase: bool = True) -> str:
        """Save a new game in place of its setup's old one, and return its id. An untouched old one stays instead."""

        def find(db: sqlite3.Connection) -> sqlite3.Row | None:
            return next(db.execute(f"{_SAVES} WHERE setup = ?", [game.setup.to_json()]), None)

        def insert(db: sqlite3.Connection) -> str:
            old = find(db)
            if old and not is_begun(old, game.setup):
                db.execute("UPDATE saves SET played_at = ? WHERE id = ?", [_now(), old["id"]])
                return str(old["id"])
            if old and not (old["finished"] or may_erase):
                raise UnfinishedError(old["id"])

            game_id = secrets.token_hex(8)
            db.execute("REPLACE INTO saves VALUES (?, ?, ?, ?, ?, ?, ?)", [game_id, *as_stored(game), _now()])
            db.execute(
                "DELETE FROM saves WHERE id IN "
                "(SELECT id FROM saves WHERE finished ORDER BY played_at DESC LIMIT -1 OFFSET ?)",
                [_FINISHED_KEPT],
            )
            watched_mixes.drop_unused(db)
            return game_id

        with self.lock:
            if old := self.database.run(find):
                try:
                    replayed(old)
                except ValueError as error:
                    self._set_aside(old, error)
            return self.database.run(insert)

    def _keep(self, game_id: str, stored: StoredGame, game: Game) -> None:
        self._replayed[game_id] = stored, game
        if len(self._replayed) > _GAMES_IN_MEMORY:
            least_recent = next(iter(self._replayed))
            del self._replayed[least_recent]

    def _set_aside(self, row: sqlite3.Row, error: ValueError) -> None:
        reason = str(error).rstrip(".")
        table = row["table_name"]

        def move(db: sqlite3.Connection) -> None:
            db.execute(f"INSERT INTO set_aside SELECT *, ? FROM {table} WHERE rowid = ?", [reason, row["rowid"]])
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", [row["rowid"]])

        self.database.run(move)
        self._notify(
            f"A saved game is damaged ({reason}). It has been set aside in the table set_aside of "
            f"{self.database.path}, and you can start afresh."
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
