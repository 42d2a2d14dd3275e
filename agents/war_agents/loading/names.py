"""The one parser of agent names. Commands, configs, sweeps and saves all read them through `parse`."""

import math
import os
import re
from dataclasses import dataclass, replace
from functools import cache
from os.path import exists, isfile
from pathlib import Path
from typing import Literal

from war_agents.bots.adaptive.agent import Adaptive
from war_agents.bots.heuristics import HEURISTICS
from war_agents.bots.population import POPULATION
from war_agents.networks.agent_file import AGENT_FILE
from war_agents.networks.expert import Expert
from war_agents.networks.run_agents import BEST, LATEST, file_of
from war_agents.solvers.nash import Nash
from war_env import Agent, WarError
from war_env._util import progress
from war_env._util.limits import MAX_COUNTERS, MAX_NAME_LENGTH
from war_env._util.typed_text import PLAIN, typed_path

BUILT_IN: dict[str, Agent] = {**HEURISTICS, "nash": Nash(), "expert": Expert(), "adaptive": Adaptive(), **POPULATION}
WHOLE_POPULATION = "population"
_OUR_NAMES = {*BUILT_IN, WHOLE_POPULATION}
_COUNTER = "counter:"
_SB3 = "sb3:"
_SB3_STATISTICS = "vecnormalize.pkl"


@dataclass(frozen=True)
class AgentName:
    """What a name means. `str` gives a name that means the same from any folder.

    Attributes:
        kind: `"trained"` is a run folder or an agent file, and `"script"` a user's Python file.
        source: The path, for those two and `"sb3"`; otherwise the name of the agent or the module.
        attribute: What to take from a script or a module, or `adaptive`'s budget.
        which: The part after the `@`, which picks one of a run's agents.
        counters: How many times `counter:` stands in front.
    """

    kind: Literal["built-in", "trained", "sb3", "script", "module", "unknown"]
    source: str
    attribute: str = ""
    which: str = ""
    counters: int = 0

    def __str__(self) -> str:
        return self._with(os.path.abspath(self.source) if self.path else self.source)  # noqa: PTH100 - keeps links

    @property
    def short(self) -> str:
        """The name without the folders above it. A user's file never gets a built-in agent's name."""
        if not self.home:
            return str(self)
        last_part = self.home.name or self.source
        return self._with(path_as_name(last_part) if self.kind == "trained" else last_part)

    @property
    def home(self) -> Path | None:
        """The path that it is known by, which for a run's agent file is the run's folder."""
        return self.path.parent if self.path and self.path.name == AGENT_FILE else self.path

    @property
    def path(self) -> Path | None:
        """The path in the name, if it has one."""
        return Path(self.source) if self.kind in ("trained", "sb3", "script") else None

    @property
    def file(self) -> Path | None:
        """The file that the agent is read from, whether or not it is there."""
        if self.kind == "trained" and os.path.isdir(self.source):
            return file_of(Path(self.source), self.which)
        if self.kind == "sb3" and not isfile(Path(self.source)) and not self.source.endswith(".zip"):
            return Path(f"{self.source}.zip")
        return self.path

    @property
    def files(self) -> dict[str, Path]:
        """Every file that the agent is read from, by the name that a copy of it must have."""
        if not self.file:
            return {}
        files = {self.file.name: self.file}
        statistics = sb3_statistics_file(self.file) if self.kind == "sb3" else None
        if statistics:
            files[_SB3_STATISTICS] = statistics
        return files

    @property
    def is_cheap_to_check(self) -> bool:
        """Whether loading it runs no code of the user's and solves no game."""
        return self.kind in ("trained", "unknown") and not self.counters

    @property
    def beside_its_files(self) -> str:
        """The name of the same agent in a folder that holds copies of its `files`."""
        return self._with(f"./{self.file.name}").removesuffix(f"@{self.which}") if self.file else str(self)

    def _with(self, source: str) -> str:
        """This name as text, with another source."""
        text = source
        if self.kind == "sb3":
            text = _SB3 + text
        if self.attribute:
            text += f":{self.attribute}"
        if self.which:
            text += f"@{self.which}"
        return _COUNTER * self.counters + text


def parse(given: str | os.PathLike[str], folder: Path = Path()) -> AgentName:
    """What `given` means, with relative paths starting from `folder`. The first of these that fits wins:

    1. a built-in name. A file of that name is `./name`.
    2. a path to something
    3. a built-in name in another case, or `adaptive:BUDGET`
    4. `counter:AGENT`, `sb3:PATH`, `RUN@WHICH`, `FILE.py:ATTRIBUTE` or `MODULE:ATTRIBUTE`
    """
    text = os.fspath(given)
    if len(text) > MAX_NAME_LENGTH:
        raise WarError(f"An agent's name may have {MAX_NAME_LENGTH:,} characters, not {len(text):,}: {text!r:.40}...")
    if not _could_be_a_path(text):
        raise WarError(f"The agent's name {text!r} has characters that no name or path has. Type it again.")
    name = _parsed(text, folder, is_path=not isinstance(given, str))
    if name.counters > MAX_COUNTERS:
        raise WarError(f"{_COUNTER} may stand {MAX_COUNTERS} times in a name, not {name.counters}. Remove some.")
    return name


def looks_built_in(text: str) -> bool:
    """Whether `text` is spelled like a built-in name, with or without a budget."""
    return _as_a_word(text.partition(":")[0]) in _OUR_NAMES


def path_as_name(path: str | os.PathLike[str]) -> str:
    """`path` as an agent's name. It gets `./` in front if it could mean a built-in agent."""
    text = os.fspath(path)
    return f"./{text}" if looks_built_in(text) else text


def sb3_statistics_file(model: Path) -> Path | None:
    """The `VecNormalize` statistics that are saved with a model, as RL Zoo or `CheckpointCallback` lays them out."""
    prefix, *steps = model.stem.rsplit("_", 2)
    places = [
        model.with_name(f"{'_'.join([prefix, 'vecnormalize', *steps])}.pkl"),
        model.parent / model.stem / _SB3_STATISTICS,
        model.with_name(_SB3_STATISTICS),
    ]
    if prefix in ("best", "rl", "rl_model"):
        in_subfolders = list(model.parent.glob(f"*/{_SB3_STATISTICS}"))
        if len(in_subfolders) == 1:
            places += in_subfolders
    return next(filter(isfile, places), None)


def holds_an_agent(path: Path) -> bool:
    """Whether `path` is a file, or a run's folder with an agent in it."""
    return isfile(path) or isfile(file_of(path, ""))


def _budget(text: str) -> float:
    try:
        budget = float(text)
    except ValueError:
        budget = math.nan
    if not 0 <= budget < math.inf:
        raise WarError(f"The budget of adaptive is a number from 0 up, as in adaptive:0.05, not {text!r:.40}.")
    return abs(budget)  # -0 is 0.


def _could_be_a_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def _parsed(text: str, folder: Path, is_path: bool = False) -> AgentName:
    path = typed_path(text, folder)
    if text in _OUR_NAMES and not is_path:
        if holds_an_agent(path):
            _note_the_clash(text, os.path.abspath(path))  # noqa: PTH100 - keeps links
        return AgentName("built-in", text)
    if text and exists(path):
        return AgentName("trained", str(path))

    built_in = None if is_path else _built_in(text)
    if built_in:
        return built_in
    if text.startswith(_COUNTER):
        target = _parsed(text.removeprefix(_COUNTER), folder)
        return replace(target, counters=target.counters + 1)
    if text.startswith(_SB3):
        return AgentName("sb3", str(typed_path(text.removeprefix(_SB3), folder)))
    if name := _agent_of_a_run(text, folder) or _users_code(text, folder):
        return name
    if _is_one_word(text) and "." not in text and not is_path:
        return AgentName("unknown", text)
    return AgentName("trained", str(path))


@cache  # A name is parsed many times.
def _note_the_clash(name: str, path: str) -> None:
    progress.note(f"{name} means the built-in agent. For {path}, write ./{name}.")


def _as_a_word(text: str) -> str:
    return text.translate(PLAIN).strip().lower()


def _built_in(text: str) -> AgentName | None:
    word = _as_a_word(text)
    if word in _OUR_NAMES:
        return AgentName("built-in", word)
    # After the colon, a letter starts a module's attribute, and a slash makes it a path.
    if budget := re.fullmatch(r"adaptive:\s*((?![^\W\d])[^/\\]*)", word, re.DOTALL):
        return AgentName("built-in", Adaptive.name, repr(_budget(budget[1])))
    return None


def _agent_of_a_run(text: str, folder: Path) -> AgentName | None:
    """`RUN@best`, `RUN@latest` or `RUN@STEPS`. Any other word counts too if the run is there, and is refused later."""
    run, _, which = _as_a_word(text).rpartition("@")
    if not (run and re.fullmatch(r"\w+", which)):
        return None
    run_path = typed_path(text.rpartition("@")[0], folder)
    if re.fullmatch(r"[0-9_]{0,30}[0-9]", which):
        steps = int(which.replace("_", ""))
        return AgentName("trained", str(run_path), which=str(steps))
    if which in (BEST, LATEST) or exists(run_path):
        return AgentName("trained", str(run_path), which=which)
    return None


def _users_code(text: str, folder: Path) -> AgentName | None:
    """`FILE.py:ATTRIBUTE` or `MODULE:ATTRIBUTE`."""
    drive, rest = os.path.splitdrive(text)
    source, _, attribute = rest.rpartition(":")
    if not (source and attribute.replace(".", "").isidentifier()):
        return None
    if source.lower().endswith(".py"):
        return AgentName("script", str(typed_path(drive + source, folder)), attribute)
    return AgentName("module", source, attribute) if _is_one_word(drive + source) else None


def _is_one_word(text: str) -> bool:
    return not any(mark in text for mark in "/\\:")
