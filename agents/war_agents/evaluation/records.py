"""Game records: JSON Lines, with one whole game on each line. docs/reference/formats.md describes the format."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from war_agents.evaluation.cost import costs_by_round
from war_agents.evaluation.gif import check_gif_path, write_gif
from war_agents.evaluation.play import Played
from war_agents.evaluation.transcripts import checked_transcript, transcripts_of
from war_agents.loading.agents import rules_of
from war_agents.solvers.grading import is_quick_to_grade
from war_agents.text.metering import Meter
from war_env import BiddingBatch
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.errors import WarError, whole_number
from war_env._util.files import atomic_file, require_same_kind
from war_env._util.limits import MAX_GAMES, MAX_RECORD_LINE
from war_env.bidding.history import replayed
from war_env.bidding.positions import past_of
from war_env.bidding.rules import require_prize_order, winners
from war_env.bidding.spec import Spec
from war_env.bidding.view import BiddingView, past_rounds

RECORD_FORMAT = 2
_FIELDS = ("rules", "seats", "prizes", "bids", "scores", "winners")
RecordedGame = dict[str, Any]


class Recorder:
    """Writes matches into a record.

    Attributes:
        finished_bytes: How much of the file holds matches that were played to their end.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.finished_bytes = 0

    def match(self, batches: Iterable[Played], names: Sequence[str], meters: Sequence[Meter]) -> Iterator[Played]:
        """Pass `batches` on, writing their games. `names` and `meters` follow the agents as given."""
        encode = json.JSONEncoder(separators=(",", ":")).encode
        for batch in batches:
            for game in _games_in(batch, names, meters):
                self._file.write(f"{encode(game)}\n".encode())
            yield batch
        self.finished_bytes = self._file.tell()


@contextmanager
def record_file(path: str | os.PathLike[str]) -> Iterator[Recorder]:
    """A record that appears at `path` when the block ends. After an error, it holds the finished matches, if any."""
    target = Path(path).expanduser()
    require_same_kind(target, "--record", "a game record", _starts_like_a_record)
    failure = None
    with atomic_file(target) as file:
        recorder = Recorder(file)
        try:
            yield recorder
        except BaseException as error:
            if not recorder.finished_bytes or isinstance(error, OSError):
                raise
            file.truncate(recorder.finished_bytes)
            failure = error
    if failure:
        raise failure


def _games_in(batch: Played, names: Sequence[str], meters: Sequence[Meter]) -> Iterator[RecordedGame]:
    """The games of a series follow one another."""
    rules = batch.games[0].spec.options
    seats = [names[place] for place in np.argsort(batch.seats)]
    by_place = [(*past_of(games.whole_positions()), games.scores, games.shares) for games in batch.games]
    columns = [np.concatenate(np.stack(column, axis=1)) for column in zip(*by_place, strict=True)]
    by_seat = [meters[place] for place in np.argsort(batch.seats)]
    by_series = zip(*(transcripts_of(games, by_seat) for games in batch.games), strict=True)
    for prizes, bids, scores, shares, transcript in zip(*columns, chain.from_iterable(by_series), strict=True):
        game = {
            "format": RECORD_FORMAT,
            "rules": rules,
            "seats": seats,
            "prizes": prizes.tolist(),
            "bids": bids.tolist(),
            "scores": scores.tolist(),
            "winners": shares.nonzero()[0].tolist(),
        }
        yield game | {"transcript": transcript} if transcript else game


def replay(
    path: str | os.PathLike[str], number: int = 1, *, out: str | os.PathLike[str] | None = None
) -> dict[str, Any]:
    """Check every game in a record against the rules, and return one of them.

    Args:
        path: A file that `evaluate(..., record=)` wrote, or any other in that format.
        number: Which game to return, counting from 1.
        out: A `.gif` file to draw that game into.

    Returns:
        `file`, `games` (how many were checked), `number`, and `game`: that game's `rules`, `seats`, `prizes`,
        `bids`, `scores` and `winners`; and `film`, the path of the GIF or None. The game of a player of text also has
        its `transcript`. The result then has the bids' `costs` by round and seat, if the game is for two, and is small
        or solved already.

    Raises:
        WarError: At the first line that is not a legal game with the right result.
    """
    file = Path(path).expanduser()
    number = whole_number("number", number, 1, MAX_GAMES)
    gif = None if out is None else Path(out).expanduser()
    if gif:
        check_gif_path(gif)

    games = 0
    chosen = None
    for line, text in _lines(file):
        try:
            game = _checked(text)
        except WarError as error:
            raise WarError(f"{file}, line {line}: {error}") from None
        games += 1
        if games == number:
            chosen = game

    if not games:
        raise WarError(f"{file} holds no games. Write some with `war eval AGENT --record FILE`.")
    if chosen is None:
        raise WarError(f"{file} holds {games:,} games, so there is no number {number:,}. Choose a lower one.")
    if gif:
        write_gif(chosen, gif)
    result = {"file": str(file), "games": games, "number": number, "game": chosen, "film": str(gif) if gif else None}
    spec = Spec.of(**chosen["rules"])
    if "transcript" in chosen and is_quick_to_grade(spec):
        result["costs"] = _costs(chosen, spec)
    return result


def _costs(game: RecordedGame, spec: Spec) -> list[list[float]]:
    """For each round but the last, the cost of each seat's bid."""
    batch = BiddingBatch(spec, 1, seed=0)
    batch.reset(options={"prizes": game["prizes"]})
    for bids in game["bids"]:
        batch.step(np.array([bids]) - 1)
    by_seat = [costs_by_round(batch.positions(seat, history=True))[0] for seat in range(spec.players)]
    return list(np.transpose(by_seat).tolist())


def final_view(game: RecordedGame) -> BiddingView:
    """The view at the end of a game that `replay` returned."""
    spec = Spec.of(**game["rules"])
    rounds = past_rounds(spec, game["prizes"], game["bids"])
    return BiddingView(spec, [[] for _ in game["seats"]], game["scores"], 0, 0, [], rounds)


def _starts_like_a_record(start: bytes) -> bool:
    first_line = start.decode(json.detect_encoding(start), "replace").lstrip().partition("\n")[0]
    return first_line.startswith("{") and all(f'"{field}"' in first_line for field in ("rules", "prizes", "bids"))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank, with their numbers. PowerShell's redirection makes UTF-16 of a record."""
    try:
        with path.open("rb") as raw:
            encoding = json.detect_encoding(raw.read(4))
        with (
            path.open(encoding=encoding, errors="replace") as file,
            progress.task("Checking", path.stat().st_size or 1) as advance,
        ):
            for number in count(1):
                line = file.readline(MAX_RECORD_LINE + 1)
                if not line:
                    return
                if len(line) > MAX_RECORD_LINE and '"transcript"' in line:  # A model may reason at any length.
                    line += "" if line.endswith("\n") else file.readline()
                elif len(line) > MAX_RECORD_LINE:
                    raise WarError(
                        f"{path}, line {number}: a line may have {MAX_RECORD_LINE:,} characters at most. "
                        "Is it a record, with one game on each line?"
                    )
                if text := line.strip("\ufeff\x1a\0 \t\n"):
                    yield number, text
                advance(len(line))
    except OSError as error:
        raise WarError(f"Cannot read the record {path}: {error.strerror}.") from None


def _whole_if_possible(text: str) -> float:
    """Data frames turn whole numbers into floats on the way through."""
    number = float(text)
    return int(number) if number.is_integer() else number


_DECODER = json.JSONDecoder(parse_float=_whole_if_possible)


def _decoded(text: str) -> RecordedGame:
    """A line's object, if it has a format that we know and all the fields."""
    try:
        game = _DECODER.decode(text)
    except (ValueError, RecursionError):
        game = None
    if not isinstance(game, dict) or "format" not in game:
        raise WarError(
            "this is not a whole game. Each line must be one JSON object, with its format, and nothing else."
        )
    if type(game["format"]) is not int or game["format"] < 1:
        raise WarError(f"format must be a number from 1 to {RECORD_FORMAT}, not {game['format']!r:.80}.")
    if game["format"] > RECORD_FORMAT:
        raise WarError(f"this game has format {game['format']}, from a later release. Upgrade war-env.")
    if missing := [field for field in _FIELDS if field not in game]:
        raise WarError(f"the field {missing[0]!r} is missing. A game has {', '.join(_FIELDS)}.")
    return game


def _checked(text: str) -> RecordedGame:
    """A line's game, if it is legal and has the right result."""
    game = _decoded(text)
    rules = game["rules"]
    if not isinstance(rules, dict) or not all(type(value) in (str, int, bool) for value in rules.values()):
        raise WarError('rules must be an object of words, whole numbers, true and false, as in {"game": "blitz"}.')
    spec = _spec(**rules)

    seats = game["seats"]
    if not isinstance(seats, list) or [type(name) for name in seats] != [str] * spec.players:
        raise WarError(f"seats must be a list of {spec.players} names, not {seats!r:.80}.")

    prizes = _numbers(game, "prizes", (spec.cards,)).tolist()
    if tuple(sorted(prizes)) != spec.prizes:
        raise WarError(f"prizes must be an order of {list(spec.prizes)}, not {game['prizes']}.")
    require_prize_order(spec, prizes)

    bids = _numbers(game, "bids", (spec.cards, spec.players))
    _check_bids(bids.T.tolist(), spec.cards)

    _, scores = replayed(spec, prizes, bids.tolist())
    result: RecordedGame = {"scores": scores, "winners": winners(scores)}
    for field, right in result.items():
        if game[field] != right:
            raise WarError(f"by the rules, these bids make the {field} {right}, not {game[field]!r:.80}.")
    if game.get("transcript"):  # A data frame gives null to the games that have none.
        result["transcript"] = checked_transcript(game["transcript"], spec)
    return {"rules": spec.options, "seats": seats, "prizes": game["prizes"], "bids": game["bids"], **result}


@lru_cache(maxsize=64, typed=True)
def _spec(**options: Any) -> Spec:
    tidied = {name: value.strip().lower() if isinstance(value, str) else value for name, value in options.items()}
    return rules_of([], tidied)


def _numbers(game: RecordedGame, field: str, shape: tuple[int, ...]) -> Array:
    try:
        numbers = np.array(game[field])
    except ValueError:
        numbers = np.empty(0)
    if numbers.shape != shape or numbers.dtype != np.int64:
        wanted = " lists of ".join(map(str, shape))
        raise WarError(f"{field} must be a list of {wanted} whole numbers, not {game[field]!r:.80}.")
    return numbers


def _check_bids(by_seat: list[list[int]], cards: int) -> None:
    for seat, bids in enumerate(by_seat):
        hand = set(range(1, cards + 1))
        for number, card in enumerate(bids, start=1):
            if card not in hand:
                raise WarError(f"in round {number}, seat {seat} bids {card}, but its hand is {sorted(hand)}.")
            hand.remove(card)
