"""Counting the prompts that a job sends and the invalid replies that it gets, and stopping it before it sends too many.

A player of text reports to the meters that are running, so it is counted however deep it lies in another agent.
"""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from war_env import Agent, Positions, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.agent import name_of

PROMPTS_BY_DEFAULT = 450  # Each invalid answer is asked for once more, so a job with no size stays below 1,000.

_meters: ContextVar[tuple["Meter", ...]] = ContextVar("prompt_meters")
_in_any_thread: list[
    tuple["Meter", ...]
] = []  # A user's own thread has no context, and reports to the latest of these.


class Exchange(NamedTuple):
    """One prompt and its reply. A move has a second one if the first is invalid."""

    prompt: str
    reply: str | None
    invalid: bool


class PastTheLimit(BaseException):
    """A meter has refused some prompts. It is no `Exception`, so that an agent's own handlers let it pass."""


class TooManyPromptsError(WarError):
    """A job would send more prompts than its user has allowed."""


@dataclass(eq=False)
class Meter:
    """What the players of text do while it runs.

    Attributes:
        limit: The most moves that they may be asked for.
        fix: What the user can do about a job that needs more.
        remembers: Whether a prompt that has had one answer twice is not sent again. Exact figures repeat many.
        prompts: The moves that they were asked for. A second try isn't counted.
        invalid_replies: The moves for which they got no legal bid.
        refused: The prompts that would have taken it past its limit.
        bids: If it remembers, the bids so far, by player and prompt.
        moves: None, or for a record, each move's exchanges in order, by its first prompt and the card that was played.
    """

    limit: float = math.inf
    fix: str = ""
    remembers: bool = False
    prompts: int = 0
    invalid_replies: int = 0
    refused: int = 0
    bids: dict[tuple[object, str], list[int]] = field(default_factory=dict)
    moves: dict[tuple[str, int], deque[list[Exchange]]] | None = None

    def take_move(self, prompt: str, card: int) -> list[Exchange]:
        """Remove and return the earliest such move; empty if there is none."""
        if not self.moves or (prompt, card) not in self.moves:
            return []
        exchanges = self.moves[prompt, card].popleft()
        if not self.moves[prompt, card]:
            del self.moves[prompt, card]
        return exchanges

    @contextmanager
    def running(self) -> Iterator["Meter"]:
        """Count in this block, beside the meters around it."""
        meters = (*running_meters(), self)
        token = _meters.set(meters)
        _in_any_thread.append(meters)
        try:
            yield self
        except PastTheLimit as refusal:
            meter, name = refusal.args
            if meter is not self:
                raise
            raise TooManyPromptsError(
                f"{name} is a player of text, and this job would send it more than the {PROMPTS_BY_DEFAULT} prompts "
                f"that are allowed by default. {self.fix}"
            ) from None
        finally:
            _in_any_thread.remove(meters)
            _meters.reset(token)


def running_meters() -> tuple[Meter, ...]:
    """The meters around the caller, the innermost last."""
    latest = _in_any_thread[-1:] or [()]
    return _meters.get(latest[0])


def prompts_left() -> float:
    """How many more the running meters allow."""
    return min((meter.limit - meter.prompts for meter in running_meters()), default=math.inf)


def count_prompts(name: str, count: int) -> None:
    """Call this before the player `name` sends them. It raises if they are too many."""
    meters = running_meters()
    for meter in reversed(meters):
        if meter.prompts + count > meter.limit:
            meter.refused = count
            raise PastTheLimit(meter, name)
    for meter in meters:
        meter.prompts += count


def count_invalid_replies(count: int) -> None:
    """Report moves for which a player got no legal bid."""
    for meter in running_meters():
        meter.invalid_replies += count


def report_move(exchanges: list[Exchange], card: int) -> None:
    """Keep a move's exchanges for any record that is being written."""
    for meter in running_meters():
        if meter.moves is not None:
            meter.moves.setdefault((exchanges[0].prompt, card), deque()).append(exchanges)


def most_prompts(agent: Agent, spec: Spec) -> int:
    """The most that it is known to send in a game. A player of text inside a user's function isn't known."""
    declared = getattr(agent, "most_prompts", None)
    return declared(spec) if declared else 0


class Metered:
    """Stands in for `agent`, so that `meter` counts its moves apart from the other seats'."""

    def __init__(self, agent: Agent, meter: Meter) -> None:
        self.name = name_of(agent)
        self._agent = agent
        self._meter = meter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def __call__(self, positions: Positions) -> Array:
        with self._meter.running():
            return self._agent(positions)
