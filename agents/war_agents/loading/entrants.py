"""Who takes part in a tournament: the agents that are named, and everything in a folder that is named."""

import collections
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass
from os.path import exists
from pathlib import Path
from typing import Any

from war_agents.bots.population import POPULATION, Bot, population_for
from war_agents.loading.agents import AgentLike, load_parsed, rules_of
from war_agents.loading.hosting import ForfeitError, Hosted
from war_agents.loading.names import AgentName, holds_an_agent, parse
from war_agents.loading.seating import Seated, is_population, load_lineups
from war_agents.networks.agent_file import holds_a_graph
from war_env import Spec, WarError
from war_env._util import progress
from war_env._util.limits import MAX_TIME_LIMIT
from war_env._util.rng import derived_seed
from war_env._util.threads import thread_count
from war_env.bidding.agent import Agent, prepared, spec_of

DEFAULT_TIME_LIMIT = 30
_CANNOT_PLAY = "It is no .py file, agent file or run. Hand in one of those, or a folder with an agent.py at its top."


@dataclass(frozen=True)
class Entrant:
    """An entrant that forfeits if it fails, where one that is named by itself stops the tournament."""

    label: str
    name: AgentName | None  # None for something in a folder that can't play


def entrants_of(agents: Sequence[AgentLike] | AgentLike, time_limit: float | None) -> list[Entrant | AgentLike]:
    """The entrants, with folders and `population` spelled out. Nothing is loaded yet."""
    if time_limit is not None and not (isinstance(time_limit, int | float) and 0 < time_limit <= MAX_TIME_LIMIT):
        raise WarError(f"time_limit is in seconds, above 0 and up to {MAX_TIME_LIMIT:,}, not {time_limit!r:.40}.")
    given: Any = [agents] if isinstance(agents, str | os.PathLike) else agents
    entrants = (entrant for each in given for entrant in _spelled_out(each, time_limit is not None))
    # A table's seed comes from its entrants' places, which a stray file mustn't change.
    return sorted(entrants, key=lambda each: isinstance(each, Entrant) and not each.name)


def _spelled_out(given: Any, is_timed: bool) -> Iterator[Entrant | AgentLike]:
    name = parse(given) if isinstance(given, str | os.PathLike) else None
    if is_population([given]):
        yield from map(copy, POPULATION.values())  # The copies are told apart from bots that were named.
    elif name is None or name.counters or name.which:
        yield given
    elif name.kind == "trained" and _is_a_class(Path(name.source)):
        yield from _in_folder(Path(name.source))
    elif name.kind == "trained" and name.source.lower().endswith(".py"):
        yield Entrant(os.fspath(given), AgentName("script", name.source, "agent"))
    else:
        if name.kind == "trained" and any(Path(name.source).glob("*.py")):
            progress.note(f"{name.source} holds a trained agent, so only that plays, and not the .py files beside it.")
        yield Entrant(os.fspath(given), name) if is_timed and _may_never_end(name) else given


def _may_never_end(name: AgentName) -> bool:
    return name.kind in ("script", "module") or (
        name.kind == "trained" and bool(name.file and holds_a_graph(name.file))
    )


def _is_a_class(path: Path) -> bool:
    """Whether `path` is a folder, and no run's: not even one that has no agent yet."""
    return os.path.isdir(path) and not (holds_an_agent(path) or exists(path / "run.json"))


def _in_folder(folder: Path) -> list[Entrant]:
    entrants = [Entrant(str(path), _handed_in(path)) for path in _listed(folder)]
    if not any(entrant.name for entrant in entrants):
        raise WarError(f"The folder {folder} holds no .py files, agent files or runs. Name the folder that does.")
    return entrants


def _listed(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.name not in ("__pycache__", "__MACOSX"))


def _handed_in(path: Path) -> AgentName | None:
    """A .py file's `agent`, an agent file or a run; or in a student's folder, agent.py or the only such thing."""
    if main := [each for each in _listed(path) if each.name.lower() == "agent.py"]:
        return _handed_in(main[0])
    if _is_a_class(path):
        inside = [each for each in _listed(path) if not _is_a_class(each) and _handed_in(each)]
        return _handed_in(inside[0]) if len(inside) == 1 else None
    if path.suffix.lower() == ".py":
        return AgentName("script", str(path), "agent")
    return AgentName("trained", str(path)) if path.suffix.lower() == ".safetensors" or path.is_dir() else None


class Entrants(ExitStack):
    """The entrants, by their place in the list. Leaving the `with` block ends their processes.

    Attributes:
        seats: Those that are still in.
        forfeits: For each of the others, its `agent` and `reason`.
    """

    def __init__(self, entrants: Sequence[Entrant | AgentLike], time_limit: float | None, seed: int) -> None:
        super().__init__()
        self._entrants, self._seconds, self._seed = entrants, time_limit or DEFAULT_TIME_LIMIT, seed
        self._may_forfeit = {index: entrant for index, entrant in enumerate(entrants) if isinstance(entrant, Entrant)}
        self.seats: dict[int, Seated] = {}
        self.forfeits: dict[int, dict[str, str]] = {}

    def load(self, rules: Mapping[str, Any]) -> Spec:
        """Load every entrant, settle the rules, and make each ready for them."""
        named = {index: entrant for index, entrant in enumerate(self._entrants) if not isinstance(entrant, Entrant)}
        self.seats = dict(zip(named, load_lineups([list(named.values())])[0], strict=True))
        waiting, at_once = list(self._may_forfeit), thread_count()
        with progress.task("Loading the entrants", len(waiting) or 1) as advance:
            for start in range(0, len(waiting), at_once):
                for index, host in [(index, self._started(index)) for index in waiting[start : start + at_once]]:
                    self._load(index, host)
                    advance(1)
        spec = rules_of([*(self.seats[index].agent for index in named), *self._majority()], rules)
        for index, entrant in named.items():
            is_unnamed = isinstance(entrant, Bot) and entrant is not POPULATION[entrant.name]
            if is_unnamed and self.seats[index].name not in population_for(spec):
                del self.seats[index]
        for index, seat in sorted(self.seats.items()):
            try:
                prepared(seat.agent, spec)
            except WarError as error:
                if index in named:
                    raise
                self._drop(index, str(error))
        self.seats = dict(sorted(self.seats.items()))
        return spec

    @contextmanager
    def forfeiting(self) -> Iterator[None]:
        """End the block early if an entrant forfeits in it."""
        try:
            yield
        except ForfeitError as error:
            self._drop(next(index for index, seat in self.seats.items() if seat.agent is error.agent), str(error))

    def _started(self, index: int) -> Hosted | None:
        name = self._may_forfeit[index].name
        if not name or (name.kind == "trained" and not _may_never_end(name)):
            return None
        return self.enter_context(closing(Hosted(name, self._seconds)))

    def _load(self, index: int, host: Hosted | None) -> None:
        entrant = self._may_forfeit[index]
        if host:
            self.seats[index] = Seated(entrant.label, host, host.new_match)
            host.start(derived_seed(self._seed, index))
            with self.forfeiting():
                host.load()
            return
        try:
            if not entrant.name:
                raise WarError(_CANNOT_PLAY)
            self.seats[index] = Seated(entrant.label, load_parsed(entrant.name))
        except WarError as error:
            self._drop(index, str(error))

    def _majority(self) -> list[Agent]:
        """An agent with the rules that most of the folder's bring, if any: one stray file mustn't change the game."""
        agents = [seat.agent for index, seat in self.seats.items() if index in self._may_forfeit]
        votes = collections.Counter(map(spec_of, agents))
        return sorted(agents, key=lambda agent: -votes[spec_of(agent)])[:1]

    def _drop(self, index: int, reason: str) -> None:
        self.forfeits[index] = {"agent": self._may_forfeit[index].label, "reason": reason}
        if (seat := self.seats.pop(index, None)) and isinstance(seat.agent, Hosted):
            seat.agent.close()
