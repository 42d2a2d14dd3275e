"""Turning the names that users give into agents, and settling the rules that they play under."""

import os
import pkgutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources.abc import Traversable
from os.path import exists, isfile
from pathlib import Path
from typing import Any

from war_agents.bots.adaptive.agent import Adaptive
from war_agents.bots.population import POPULATION
from war_agents.loading.names import BUILT_IN, WHOLE_POPULATION, AgentName, parse
from war_agents.loading.user_code import built, import_attribute, module_file
from war_agents.networks.agent_file import AGENT_FILE, read_agent
from war_agents.networks.expert import WEIGHTS, Expert
from war_agents.networks.run_agents import no_such_agent
from war_agents.responses.counter import BestResponseAgent
from war_env._util import progress
from war_env._util.errors import WarError, unknown
from war_env.bidding.agent import Agent, name_of, spec_of
from war_env.bidding.spec import RULE_OPTIONS, Spec

AgentLike = Agent | str | os.PathLike[str]
_SB3_LOADER = "war_training.sb3.user_model:load"
# What to do with a sound file of another kind, by its suffix.
_OTHER_FILES = {
    ".py": "For an agent in it, write {0}:NAME, with the name of its function or class.",
    ".zip": "For a Stable-Baselines3 model, write sb3:{0}.",
    **dict.fromkeys((".yaml", ".yml"), "If it is a config, run `war train {0}`, and then name the run's folder."),
    **dict.fromkeys((".pt", ".pth", ".pkl"), "Load it in a function of your own, and write file.py:NAME."),
    ".onnx": "It lacks the rules. Give them to war_agents.from_onnx, and write the result with war_agents.save.",
    ".jsonl": "If it is a game record, see `war replay {0}`.",
}


def load(agent: AgentLike) -> Agent:
    """The agent that `agent` names, or `agent` itself if it already is one.

    An agent that is read from a file or a run has a `fingerprint`: the checksum in its file, as text. Two such agents
    with the same fingerprint have the same rules, settings and weights. `nash` and the heuristics have their name
    there, and other agents have None or no such attribute. `exploit` uses it to find a slow best response in its cache.

    Your own agent needs no `fingerprint`. It may have one for your own use, but war-env ignores it, also in a subclass
    or a wrapper of a built-in agent: your agent's best response is never cached, so editing it leaves no stale result.

    Args:
        agent: A built-in name, `adaptive:BUDGET`, a run folder, `RUN@best`, `RUN@latest`, `RUN@STEPS`, an agent file,
            `counter:AGENT`, `module:attribute`, `file.py:attribute`, `sb3:model.zip` (which unpickles it), or
            a Stable-Baselines3 model.
    """
    if not isinstance(agent, str | os.PathLike):
        if hasattr(agent, "policy") and hasattr(agent, "predict"):
            return _from_sb3(agent)
        if not callable(agent):
            raise WarError(f"{agent!r:.80} is not an agent. Give a name, a path, or a function of positions.")
        return agent
    return load_parsed(parse(agent))


def load_parsed(name: AgentName) -> Agent:
    """The agent that `name` means."""
    loaded = _innermost(name)
    for _ in range(name.counters):
        loaded = BestResponseAgent(loaded)
    return loaded


def source_files(name: AgentName) -> list[Traversable]:
    """The files that decide how the agent plays, without any that a user's code imports or opens."""
    if name.kind == "module":
        file = module_file(name.source)
        return [file] if file else []
    if name.kind == "built-in" and name.source == Expert.name:
        return sorted(WEIGHTS.iterdir(), key=lambda file: file.name)
    return list(name.files.values())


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
    specs = [spec for spec in map(spec_of, agents) if spec]
    brought = specs[0].options if specs else {}
    # Those made for shuffled prizes can play another's fixed order.
    fixed_orders = [spec.prize_order for spec in specs if spec.prize_order != "shuffled"]
    if fixed_orders:
        brought["prize_order"] = fixed_orders[0]
    return Spec.of(**brought | asked)


def _from_sb3(model: Any) -> Agent:
    with progress.waiting("loading Stable-Baselines3 and the model"):
        agent: Agent = pkgutil.resolve_name(_SB3_LOADER)(model)
    return agent


def _innermost(name: AgentName) -> Agent:
    """The agent that any `counter:` in the name stands in front of."""
    match name.kind:
        case "built-in":
            return _built_in(name)
        case "trained":
            return _trained(name)
        case "sb3":
            return _from_sb3(name)
        case "script" | "module":
            return built(import_attribute(name), name)
    raise WarError(
        f"{unknown('agent', name.source, BUILT_IN)} Or give a run folder, an agent file or file.py:attribute."
    )


def _built_in(name: AgentName) -> Agent:
    if name.source == WHOLE_POPULATION:
        raise WarError(
            f"{name.source} is a dozen agents, and here one is needed. Name one of: {', '.join(POPULATION)}."
        )
    return Adaptive(float(name.attribute)) if name.attribute else BUILT_IN[name.source]


def _trained(name: AgentName) -> Agent:
    path = Path(name.source)
    file = name.file
    if not exists(path):
        raise _missing(path)
    if name.which and isfile(path):
        raise WarError(f"{path} is a single file, and @{name.which} picks among a run folder's agents. Leave it out.")
    if file is None or not isfile(file):
        raise no_such_agent(path, name.which)
    if not name.which and file.name != AGENT_FILE and file != path:
        progress.note(f"The run {path} is unfinished, so this is its latest agent, {path}@{file.stem}.")
    try:
        return read_agent(file, f"{name.source}@{name.which}" if name.which else name.source)
    except WarError:
        if advice := _OTHER_FILES.get(file.suffix.lower()):
            raise WarError(f"{file} is not an agent file. {advice.format(file)}") from None
        raise


def _missing(path: Path) -> WarError:
    siblings: list[str] = []
    with suppress(OSError):
        siblings = sorted(str(other) for other in path.parent.iterdir() if exists(other / AGENT_FILE))
    hint = f" {unknown('run', str(path), siblings[:20])}" if siblings else f" Paths start from {Path.cwd()}."
    return WarError(f"There is no run folder or agent file at {path}.{hint}")
