"""An agent whose Python file or ONNX graph runs in its own process, so that a crash or a hang ends only that.

This guards against accidents. It is no sandbox: the file can do whatever its user can.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from war_agents.bots.heuristics import HEURISTICS
from war_agents.loading.names import AgentName
from war_agents.loading.seating import seated
from war_agents.text import metering
from war_env import BiddingBatch, Positions, Spec, WarError
from war_env._util.arrays import Array
from war_env._util.processes import Child, ChildEndedError
from war_env._util.rng import seeded_globals
from war_env.bidding.agent import ask, dependency_of, has_memory, initial_memories, prepared, spec_of
from war_env.bidding.players import remembered

_entrant: dict[str, Any] = {}  # in the child process


class ForfeitError(WarError):
    """A hosted agent can't go on."""

    def __init__(self, agent: "Hosted", reason: str) -> None:
        super().__init__(reason)
        self.agent = agent


class Hosted:
    """Stands in for the agent that `name` points at. Loading it, and each call, may take `seconds`."""

    def __init__(self, name: AgentName, seconds: float) -> None:
        self.name = name.short
        self._name = name
        self._seconds = seconds
        self._child = Child(detached=True)

    def start(self, seed: int) -> None:
        """Wait until the process is ready."""
        try:
            self._child.call(_start, seed)
        except ChildEndedError:
            raise WarError(f"No process could be started for {self.name}. Is there memory for one?") from None

    def load(self) -> None:
        """Run the file."""
        declared = self._request(_load, str(self._name))
        self.spec = Spec.of(**declared["rules"]) if declared["rules"] else None
        self.depends_on = declared["depends_on"]
        if declared["has_memory"]:
            self.initial_memory = cache(partial(self._request, _initial_memory))
            self.remember = partial(self._request, _remember)

    def prepare(self, spec: Spec) -> None:
        """Make the agent ready for these rules."""
        self._most_prompts: int = self._request(_prepare, spec)

    def most_prompts(self, spec: Spec) -> int:
        """The most that it is known to send in a game, once it is ready for these rules."""
        return self._most_prompts

    def new_match(self, spec: Spec) -> "Hosted":
        """Have a class built afresh."""
        self._request(_new_match, spec)
        return self

    def __call__(self, positions: Positions) -> Array:
        mixes: Array = self._request(_ask, positions)
        return mixes

    def close(self) -> None:
        """End the process, and any that it started."""
        self._child.close()

    def _request(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Call `function` in the child. Any prompts that it sends there count for the meters here."""
        try:
            answer = self._child.call(_metered, function, argument, metering.prompts_left(), seconds=self._seconds)
            prompts, invalid_replies = self._child.call(_readings, seconds=self._seconds)
        except ChildEndedError as ending:
            raise ForfeitError(self, self._reason_for(ending, is_loading=function is _load)) from None
        except WarError as error:
            raise ForfeitError(self, str(error)) from None
        metering.count_prompts(self.name, prompts)
        metering.count_invalid_replies(invalid_replies)
        return answer

    def _reason_for(self, ending: ChildEndedError, is_loading: bool) -> str:
        if ending.is_late:
            job = "Loading it" if is_loading else "A call"
            reason = f"{job} took longer than the time limit of {self._seconds:g} seconds"
        elif ending.traces:
            reason = "Its process crashed without an answer"
        else:
            reason = "Its process ended without an answer"
        file = Path(self._name.source).name.encode("ascii", "backslashreplace").decode()
        if line := re.search(rf'[/\\]{re.escape(file)}", line (\d+)', ending.traces):
            return f"{reason} ({self._name.source}, line {line[1]})."
        return f"{reason}."


# The rest runs in the child.


def _metered(function: Callable[[Any], Any], argument: Any, limit: float) -> Any:
    meter = _entrant["meter"] = metering.Meter(limit)
    try:
        with meter.running():
            return function(argument)
    except metering.TooManyPromptsError:
        if not meter.refused:
            raise
        return None  # The limit is the whole job's, so this is no forfeit. The readings take the parent past it too.


def _readings() -> tuple[int, int]:
    meter = _entrant["meter"]
    return meter.prompts + meter.refused, meter.invalid_replies


def _start(seed: int) -> None:
    """Use what entrants commonly do, so that compiling it doesn't count against their time. Seed them for good."""
    for hidden_bids in (False, True):
        positions = BiddingBatch(Spec.of(hidden_bids=hidden_bids), 2, 0).positions(0, history=True)
        positions.observation(history=True)
        ask(HEURISTICS["stake"], positions)
    _entrant["seeding"] = seeded_globals(seed)
    _entrant["seeding"].__enter__()


def _load(name: str) -> dict[str, Any]:
    _entrant["seated"] = seated(name)
    agent = _entrant["agent"] = _entrant["seated"].agent
    spec = spec_of(agent)
    return {
        "rules": spec.options if spec else None,
        "depends_on": dependency_of(agent),
        "has_memory": has_memory(agent),
    }


def _prepare(spec: Spec) -> int:
    return metering.most_prompts(prepared(_entrant["agent"], spec), spec)


def _new_match(spec: Spec) -> None:
    _entrant["agent"] = _entrant["seated"].for_a_match(spec)


def _ask(positions: Positions) -> Array:
    return ask(_entrant["agent"], positions)


def _initial_memory(spec: Spec) -> Array:
    return initial_memories(_entrant["agent"], spec, 1)[0, ...]


def _remember(games: Positions) -> Array:
    return remembered(_entrant["agent"], games)
