"""Turning the names that users give into agents, and settling the rules that they play under."""

import os
import pkgutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from war_agents.exact.equilibrium import Nash
from war_agents.heuristics import HEURISTICS
from war_agents.naming.user_code import import_agent
from war_agents.responses.counter import Counter
from war_agents.trained.agent_file import AGENT_FILE, read_agent
from war_agents.trained.expert import Expert
from war_env.bidding.agent import Agent, name_of, spec_of
from war_env.bidding.spec import RULE_OPTIONS, Spec
from war_env.errors import WarError, unknown

AgentLike = Agent | str | os.PathLike[str]
BUILT_IN: dict[str, Agent] = {**HEURISTICS, "nash": Nash(), "expert": Expert()}
_SB3_LOADER = "war_training.sb3.user_model:load"


def load(agent: AgentLike) -> Agent:
    """The agent that `agent` names, or `agent` itself if it already is one.

    Args:
        agent: A built-in name, a run folder, an agent file, `counter:AGENT`, `module:attribute`,
            `file.py:attribute`, `sb3:model.zip` (which unpickles it), or a Stable-Baselines3 model.
    """
    if not isinstance(agent, str | os.PathLike):
        if hasattr(agent, "policy") and hasattr(agent, "predict"):
            return _from_sb3(agent)
        if not callable(agent):
            raise WarError(f"{agent!r:.80} is not an agent. Give a name, a path, or a function of positions.")
        return agent
    name = os.fspath(agent)
    if isinstance(agent, str) and name in BUILT_IN:
        return BUILT_IN[name]
    if exists(name):
        return _from_path(name)
    if name.startswith("counter:"):
        return Counter(load(name.removeprefix("counter:")))
    if name.startswith("sb3:"):
        return _from_sb3(name.removeprefix("sb3:"))
    source, _, attribute = name.rpartition(":")
    if source and attribute.replace(".", "").isidentifier():
        return import_agent(source, attribute)
    if not isinstance(agent, str) or Path(name).name != name or Path(name).suffix:
        raise _missing(Path(name).expanduser())
    raise WarError(f"{unknown('agent', name, BUILT_IN)} Or give a run folder, an agent file or file.py:attribute.")


def exists(name: str) -> bool:
    """Whether `name` is a path to something."""
    return os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111 - these never raise


def anchored(name: str, folder: Path) -> str:
    """`name` with any relative path in it started from `folder`."""
    if name.lower() in BUILT_IN:
        return name.lower()
    if name.startswith("counter:"):
        return "counter:" + anchored(name.removeprefix("counter:"), folder)
    prefix = "sb3:" if name.startswith("sb3:") else ""
    source, _, attribute = name.removeprefix(prefix).rpartition(":")
    if source and not source.endswith(".py") and attribute.replace(".", "").isidentifier():
        return name
    path = folder / os.path.expanduser(name.removeprefix(prefix).replace("\\", "/"))  # noqa: PTH111
    is_bare_word = not prefix and not source and Path(name).name == name and not Path(name).suffix
    return name if is_bare_word and not exists(str(path)) else prefix + os.path.normpath(path)


def label(given: AgentLike, agent: Agent) -> str:
    """The name in results of `agent`, which was loaded from `given`."""
    return os.fspath(given) if isinstance(given, str | os.PathLike) else name_of(agent)


def rules_of(agents: Iterable[Agent], options: Mapping[str, Any]) -> Spec:
    """The rules that `options` ask for. What they leave open comes from the agents' own, or the defaults."""
    names = ("game", *RULE_OPTIONS)
    for option in options:
        if option not in names:
            raise unknown("option", option, names)
    asked = {option: value for option, value in options.items() if value is not None}
    own = next(filter(None, map(spec_of, agents)), None)
    return Spec.of(**(own.options if own else {}) | asked)


def _from_sb3(model: Any) -> Agent:
    agent: Agent = pkgutil.resolve_name(_SB3_LOADER)(model)
    return agent


def _from_path(name: str) -> Agent:
    path = Path(name).expanduser()
    if path.is_dir():
        path /= AGENT_FILE
        if not path.is_file():
            raise WarError(
                f"The folder {name} holds no {AGENT_FILE}. If it is a run that was stopped, finish it with "
                "`war train CONFIG --out DIR --resume`."
            )
    return read_agent(path, name)


def _missing(path: Path) -> WarError:
    siblings = sorted(str(other) for other in path.parent.glob("*") if exists(f"{other}/{AGENT_FILE}"))
    hint = f" {unknown('run', str(path), siblings[:20])}" if siblings else f" Paths start from {Path.cwd()}."
    return WarError(f"There is no run folder or agent file at {path}.{hint}")
