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
    entrants = [entrant for agent in given for entrant in _spelled_out(agent, time_limit is not None)]
    # Stray files come last. A table's seed comes from its entrants' places, which they mustn't change.
    return sorted(entrants, key=lambda entrant: not can_play(entrant))


def can_play(entrant: Entrant | AgentLike) -> bool:
    """Whether it is more than a stray file in a folder."""
    return not isinstance(entrant, Entrant) or entrant.name is not None


def _spelled_out(given: Any, is_timed: bool) -> Iterator[Entrant | AgentLike]:
    name = parse(given) if isinstance(given, str | os.PathLike) else None
    if is_population([given]):
        yield from map(copy, POPULATION.values())  # The copies are told apart from bots that were named.
    elif name is None or name.counters or name.which:
        yield given
    elif name.kind == "trained" and _is_a_plain_folder(Path(name.source)):
        yield from _in_folder(Path(name.source))
    elif name.kind == "trained" and name.source.lower().endswith(".py"):
        yield Entrant(os.fspath(given), AgentName("script", name.source, "agent"))
    else:
        if name.kind == "trained" and any(Path(name.source).glob("*.py")):
            progress.note(f"{name.source} holds a trained agent, so only that plays, and not the .py files beside it.")
        yield Entrant(os.fspath(given), name) if is_timed and _may_never_end(name) else given


def _may_never_end(name: AgentName) -> bool:
    """Whether it runs a user's code or an ONNX graph."""
    if name.kind == "trained":
        return name.file is not None and holds_a_graph(name.file)
    return name.kind in ("script", "module")


def _is_a_plain_folder(path: Path) -> bool:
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
    for file in _listed(path):
        if file.name.lower() == "agent.py":
            return _handed_in(file)
    if _is_a_plain_folder(path):
        candidates = [_handed_in(inner) for inner in _listed(path) if not _is_a_plain_folder(inner)]
        agents = [name for name in candidates if name]
        return agents[0] if len(agents) == 1 else None
    if path.suffix.lower() == ".py":
        return AgentName("script", str(path), "agent")
    if path.suffix.lower() == ".safetensors" or path.is_dir():
        return AgentName("trained", str(path))
    return None


class Entrants(ExitStack):
    """The entrants, by their place in the list. Leaving the `with` block ends their processes.

    Attributes:
        seats: Those that are still in.
        forfeits: For each of the others, its `agent` and `reason`.
    """

    def __init__(self, entrants: Sequence[Entrant | AgentLike], time_limit: float | None, seed: int) -> None:
        super().__init__()
        self._seconds = time_limit or DEFAULT_TIME_LIMIT
        self._seed = seed
        self._named = {index: entrant for index, entrant in enumerate(entrants) if not isinstance(entrant, Entrant)}
        self._may_forfeit = {index: entrant for index, entrant in enumerate(entrants) if isinstance(entrant, Entrant)}
        self.seats: dict[int, Seated] = {}
        self.forfeits: dict[int, dict[str, str]] = {}

    def load(self, rules: Mapping[str, Any]) -> Spec:
        """Load every entrant, settle the rules, and make each ready for them."""
        (named_seats,) = load_lineups([list(self._named.values())])
        self.seats = dict(zip(self._named, named_seats, strict=True))
        self._load_the_others()
        self.seats = dict(sorted(self.seats.items()))
        spec = rules_of([*(seat.agent for seat in named_seats), *self._majority()], rules)

        for index, entrant in self._named.items():
            came_with_the_population = isinstance(entrant, Bot) and entrant is not POPULATION[entrant.name]
            if came_with_the_population and self.seats[index].name not in population_for(spec):
                del self.seats[index]
        for index, seat in list(self.seats.items()):
            try:
                prepared(seat.agent, spec)
            except WarError as error:
                if index in self._named:
                    raise
                self._drop(index, str(error))
        return spec

    @contextmanager
    def forfeiting(self) -> Iterator[None]:
        """End the block early if an entrant forfeits in it."""
        try:
            yield
        except ForfeitError as error:
            index = next(index for index, seat in self.seats.items() if seat.agent is error.agent)
            self._drop(index, str(error))

    def _load_the_others(self) -> None:
        """Load those that may forfeit. Their processes start side by side, as many at a time as there are cores."""
        waiting = list(self._may_forfeit)
        at_once = thread_count()
        with progress.task("Loading the entrants", len(waiting) or 1) as advance:
            for start in range(0, len(waiting), at_once):
                hosts = {index: self._started(index) for index in waiting[start : start + at_once]}
                for index, host in hosts.items():
                    self._load(index, host)
                    advance(1)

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
        seat = self.seats.pop(index, None)
        if seat and isinstance(seat.agent, Hosted):
            seat.agent.close()
