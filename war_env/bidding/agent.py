"""The agent protocol, and the checks on what an agent declares and answers."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from war_env._util.arrays import Array
from war_env._util.errors import WarError, one_of
from war_env._util.limits import MAX_MEMORY_BYTES
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.hidden import INSTEAD, HiddenHandError
from war_env.bidding.mixes import normalise
from war_env.bidding.positions import Positions, known_hands
from war_env.bidding.spec import RULE_OPTIONS, Spec

DEPENDENCIES = ("order", "position", "history")
_FLOAT = np.dtype(np.float64)


class Agent(Protocol):
    """A function or object that maps positions to probabilities over cards. The caller samples.

    It may also have these attributes:

    - `depends_on`: `"order"` (the hands' relative order, not their face values), `"position"` (the default)
      or `"history"` (the past rounds too).
    - `name`: its name in results.
    - `spec`: the only rules that it can play. `objective` may differ, and so may a `prize_order` of `"shuffled"`.
    - `prepare(spec)`: called before play, to load what it needs or to refuse the game.
    - `thread_safe`: True if several threads may call it at once.
    - `initial_memory(spec)` and `remember(games)`: a memory from game to game. The first returns the array that a
      series starts with. The second gets finished games as `Positions`, with their past rounds and their `memory`,
      and returns the new memories.
    """

    def __call__(self, positions: Positions, /) -> Array:
        """`(len(positions), cards)` probabilities: column `i` is card `i + 1`, and zero if that is spent."""


def name_of(agent: Agent) -> str:
    """The agent's name in results."""
    return str(getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__))


def dependency_of(agent: Agent) -> str:
    """What the agent declares that it depends on."""
    declared = getattr(agent, "depends_on", "position")
    if type(declared) is str and declared in DEPENDENCIES:
        return declared
    return one_of(f"depends_on of {name_of(agent)}:", declared, DEPENDENCIES)


def is_thread_safe(agent: Agent) -> bool:
    """Whether several threads may call the agent at once."""
    return bool(getattr(agent, "thread_safe", False))


def has_memory(agent: Agent) -> bool:
    """Whether the agent remembers earlier games."""
    return hasattr(agent, "initial_memory")


def initial_memories(agent: Any, spec: Spec, count: int) -> Array:
    """The read-only memories with which an agent that has one starts `count` series."""
    with blamed_on(agent):
        memory = np.asarray(agent.initial_memory(spec))
    if memory.dtype.hasobject or memory.dtype.kind not in "biufV" or memory.nbytes > MAX_MEMORY_BYTES:
        raise WarError(
            f"initial_memory of {name_of(agent)} must return an array of numbers, of {MAX_MEMORY_BYTES:,} bytes at "
            f"most, not {memory.dtype} of shape {memory.shape}."
        )
    return np.broadcast_to(memory, (count, *memory.shape))


def with_memory(agent: Agent, positions: Positions) -> Positions:
    """`positions` as a first game's, if the agent has a memory and they bring none."""
    if positions.memory is not None or not has_memory(agent):
        return positions
    return replace_unchecked(positions, memory=initial_memories(agent, positions.spec, len(positions)))


def spec_of(agent: Agent) -> Spec | None:
    """The rules that the agent brings, if it is tied to any."""
    spec = getattr(agent, "spec", None)
    return spec if isinstance(spec, Spec) else None


def other_rule(agent: Agent, spec: Spec) -> str | None:
    """The first option in which `spec` differs from the rules that the agent brings, in a way that matters."""
    made_for = spec_of(agent)
    if made_for is None or made_for == spec:
        return None
    may_differ = ("objective", "prize_order") if made_for.prize_order == "shuffled" else ("objective",)
    for name in ("hidden_bids", "game", *RULE_OPTIONS):
        if name not in may_differ and getattr(made_for, name) != getattr(spec, name):
            return name
    return None


def require_own_rules(agent: Agent, spec: Spec) -> None:
    """Refuse an agent that was made for other rules."""
    option = other_rule(agent, spec)
    made_for = spec_of(agent)
    if option is None or made_for is None:
        return
    message = (
        f"{name_of(agent)} was made for {option}={getattr(made_for, option)}, but this game has "
        f"{option}={getattr(spec, option)}. Play it at {made_for}, or choose another agent."
    )
    if spec.hidden_bids and not made_for.hidden_bids:
        message += f" {INSTEAD}"
    raise WarError(message)


@contextmanager
def blamed_on(agent: Agent) -> Iterator[None]:
    """Turn whatever the agent's own code raises into an error that names the agent."""
    try:
        yield
    except HiddenHandError as error:
        # It goes on as a plain WarError, so that an agent around this one isn't blamed in its place.
        named = HiddenHandError(f"The agent {name_of(agent)}", _place_in_agent(error))
        raise WarError(str(named)) from error
    except (WarError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ValueError) and "read-only" in str(error):
            raise WarError(
                f"The agent {name_of(agent)} tried to edit its input in place, which is read-only ({error}). "
                "Have it work on a copy, such as positions.legal.copy()."
            ) from error
        raise WarError(
            f"The agent {name_of(agent)} failed with {type(error).__name__}: {error}{_place_in_agent(error)}"
        ) from error


def _place_in_agent(error: BaseException) -> str:
    """Where the agent failed, as in " (agent.py, line 7)"; empty if no line of its own is known.

    The agent's file is the first in the traceback that is outside our packages and `contextlib`. The line is the last
    one there that `error` passed through.
    """
    agent_file = None
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in ("war_env", "war_agents", "war_training", "war_app", "contextlib"):
            continue
        if agent_file is None:
            agent_file = frame.f_code.co_filename
        if frame.f_code.co_filename == agent_file:
            place = f" ({agent_file}, line {line})"
    return place


def prepared(agent: Agent, spec: Spec) -> Agent:
    """`agent`, ready to play `spec`. One that was made for other rules is refused."""
    if not callable(agent):
        raise WarError(f"{agent!r:.80} is not an agent. Give a function from positions to probabilities.")
    dependency_of(agent)
    require_own_rules(agent, spec)
    if prepare := getattr(agent, "prepare", None):
        with blamed_on(agent):
            prepare(spec)
    if has_memory(agent):
        initial_memories(agent, spec, 0)
        if not hasattr(agent, "remember"):
            raise WarError(f"{name_of(agent)} has initial_memory, so it needs remember(games) too.")
    return agent


def ask(agent: Agent, positions: Positions) -> Array:
    """The agent's probabilities as float64, after checking that they are a legal mix for each position."""
    mixes = answer_of(agent, with_memory(agent, positions)).copy()
    illegal_row = normalise(mixes, known_hands(positions))
    if illegal_row >= 0:
        raise illegal_mix(agent, positions, mixes, illegal_row)
    return mixes


def answer_of(agent: Agent, positions: Positions) -> Array:
    """The agent's answer as float64, with only its shape checked. It may be the agent's own array, in any layout."""
    wanted = (len(positions.prize), positions.spec.cards)
    try:
        answer = agent(positions)
    except BaseException:
        with blamed_on(agent):  # Around the call, this would take a tenth of a single env's step.
            raise
    if type(answer) is np.ndarray and answer.dtype is _FLOAT and answer.shape == wanted:
        return answer
    try:
        mixes = np.asarray(answer, np.float64)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise WarError(f"{name_of(agent)} must return numbers of shape {wanted}, not {answer!r:.80}.") from None
    if mixes.shape != wanted:
        raise WarError(f"{name_of(agent)} must return probabilities of shape {wanted}, not {mixes.shape}.")
    return mixes


def illegal_mix(agent: Agent, positions: Positions, mixes: Array, row: int) -> WarError:
    """The error for a `row` of an answer that is not a legal mix."""
    hand = (np.flatnonzero(positions.legal[row]) + 1).tolist()
    return WarError(
        f"{name_of(agent)} gave {mixes[row].round(4).tolist()} for the hand {hand}. Probabilities must be "
        "at least 0, add up to 1, and be 0 for spent cards (see positions.legal)."
    )
