"""The one parser of agent names. Commands, configs, sweeps and saves all read them through `parse`."""

import math
import os
import re
from dataclasses import dataclass, replace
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
from war_env._util.limits import MAX_COUNTERS, MAX_NAME_LENGTH
from war_env._util.typed_text import PLAIN, typed_path

BUILT_IN: dict[str, Agent] = {**HEURISTICS, "nash": Nash(), "expert": Expert()}
# These came after the first release, whose users may have runs of the same names. Such a run comes first.
LATER_BUILT_IN: dict[str, Agent] = {"adaptive": Adaptive(), **POPULATION}
WHOLE_POPULATION = "population"
_COUNTER, _SB3 = "counter:", "sb3:"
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
        """The name without the folders above it."""
        return self._with(self.home.name or self.source) if self.home else str(self)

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
        statistics = sb3_statistics_file(self.file) if self.kind == "sb3" else None
        return {self.file.name: self.file} | ({_SB3_STATISTICS: statistics} if statistics else {})

    @property
    def is_cheap_to_check(self) -> bool:
        """Whether loading it runs no code of the user's and solves no game."""
        return self.kind in ("trained", "unknown") and not self.counters

    @property
    def beside_its_files(self) -> str:
        """The name of the same agent in a folder that holds copies of its `files`."""
        return self._with(f"./{self.file.name}").removesuffix(f"@{self.which}") if self.file else str(self)

    def _with(self, source: str) -> str:
        prefix = _COUNTER * self.counters + (_SB3 if self.kind == "sb3" else "")
        return prefix + source + f":{self.attribute}" * bool(self.attribute) + f"@{self.which}" * bool(self.which)


def parse(given: str | os.PathLike[str], folder: Path = Path()) -> AgentName:
    """What `given` means, with relative paths starting from `folder`. The first of these that fits wins:

    1. the name of a heuristic, `nash` or `expert`, in lower case
    2. a path to something; under a built-in agent's name, only to a run or a file
    3. a built-in agent's name, in any case, or `adaptive:BUDGET`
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


def sb3_statistics_file(model: Path) -> Path | None:
    """The `VecNormalize` statistics that are saved with a model, as RL Zoo or `CheckpointCallback` lays them out."""
    prefix, *steps = model.stem.rsplit("_", 2)
    places = [
        model.with_name(f"{'_'.join([prefix, 'vecnormalize', *steps])}.pkl"),
        model.parent / model.stem / _SB3_STATISTICS,
        model.with_name(_SB3_STATISTICS),
    ]
    if (
        prefix in ("best", "rl", "rl_model")
        and len(in_a_subfolder := [*model.parent.glob(f"*/{_SB3_STATISTICS}")]) == 1
    ):
        places += in_a_subfolder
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
    return budget + 0.0


def _could_be_a_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def _parsed(text: str, folder: Path, is_path: bool = False) -> AgentName:
    if text in BUILT_IN and not is_path:
        return AgentName("built-in", text)
    path, word = typed_path(text, folder), text.translate(PLAIN).strip().lower()
    is_later_name = (word in LATER_BUILT_IN or word == WHOLE_POPULATION) and not is_path
    if text and exists(path) and (not is_later_name or holds_an_agent(path)):
        return AgentName("trained", str(path))
    if is_later_name or (word in BUILT_IN and not is_path):
        return AgentName("built-in", word)
    if (budget := re.fullmatch(r"adaptive:\s*((?![^\W\d])[^/\\]*)", word, re.DOTALL)) and not is_path:
        return AgentName("built-in", Adaptive.name, repr(_budget(budget[1])))
    if text.startswith(_COUNTER):
        target = _parsed(text.removeprefix(_COUNTER), folder)
        return replace(target, counters=target.counters + 1)
    if text.startswith(_SB3):
        return AgentName("sb3", str(typed_path(text.removeprefix(_SB3), folder)))
    run, _, which = word.rpartition("@")
    if run and re.fullmatch(r"\w+", which):
        run_path, is_steps = typed_path(text.rpartition("@")[0], folder), re.fullmatch(r"[0-9_]{0,30}[0-9]", which)
        if is_steps or which in (BEST, LATEST) or exists(run_path):
            return AgentName("trained", str(run_path), which=str(int(which.replace("_", ""))) if is_steps else which)
    drive, rest = os.path.splitdrive(text)
    source, _, attribute = rest.rpartition(":")
    if source and attribute.replace(".", "").isidentifier():
        if source.lower().endswith(".py"):
            return AgentName("script", str(typed_path(drive + source, folder)), attribute)
        if _is_one_word(drive + source):
            return AgentName("module", source, attribute)
    if _is_one_word(text) and "." not in text and not is_path:
        return AgentName("unknown", text)
    return AgentName("trained", str(path))


def _is_one_word(text: str) -> bool:
    return not any(mark in text for mark in "/\\:")
