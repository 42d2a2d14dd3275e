"""Writing an agent as an agent file."""

import os
import pkgutil
from pathlib import Path
from typing import Any

from war_agents.loading.agents import AgentLike, load, rules_of
from war_agents.networks.agent_file import save_agent
from war_agents.networks.kinds import StoredMixture
from war_agents.responses.counter import BestResponseAgent, is_approximate, responder
from war_agents.solvers.costs import Cost
from war_agents.solvers.mixture import Mixture
from war_agents.solvers.nash import agent_for
from war_agents.solvers.tabulating import require_room, table_of
from war_agents.stored_agent import StoredAgent
from war_env import Spec, WarError
from war_env._util.files import require_same_kind
from war_env.bidding.agent import Agent, name_of, prepared, spec_of

_AS_AGENT = "war_training.nn.exporting:as_agent"


def save(agent: AgentLike, path: str | os.PathLike[str], **rules: Any) -> None:
    """Write `agent` as an agent file, which runs without torch and unpickles nothing.

    Args:
        agent: A Stable-Baselines3 model or its `sb3:` name, what `war_training.as_agent` or `from_onnx` returned,
            or any trained agent, such as `"runs/first@best"`. A bare torch module is taken to have the inputs
            `"faces"`. An agent without weights, such as a function, a heuristic or an OpenSpiel policy, is saved as a
            table of its mixes, which needs a small game. A `mixture` is saved with its members.
        path: The file. It replaces an earlier agent file, and nothing else.
        **rules: As for `evaluate`, for an agent that has none of its own.

    Example:
        ```python
        war_agents.save(model, "mine.safetensors", game="blitz")
        war_agents.save("match", "match.safetensors", cards=5)
        ```
    """
    file = Path(path).expanduser()
    loaded = load(agent)
    require_same_kind(file, "save", "an agent file", _begins_an_agent_file)

    spec = rules_of([loaded], rules)
    agents_spec = spec_of(loaded)
    if agents_spec and agents_spec != spec:
        raise WarError(f"{name_of(loaded)} brings its own rules, {agents_spec}. Leave the rules out.")

    is_torch_module = hasattr(loaded, "state_dict")
    if is_torch_module:
        as_agent = pkgutil.resolve_name(_AS_AGENT)
        loaded = as_agent(loaded, spec)
    save_agent(stored_form(loaded, spec), file)


def _begins_an_agent_file(start: bytes) -> bool:
    """Whether these first bytes have our header, with a `kind`. The header is JSON inside a JSON string."""
    return b'"war_env"' in start and b'\\"kind\\"' in start


def stored_form(agent: Agent, spec: Spec) -> StoredAgent:
    """`agent` as a file holds it, for a game of `spec`: as its weights if it has any, and otherwise as a table."""
    if isinstance(agent, Mixture):
        members = [member for member in agent.members if not isinstance(member, BestResponseAgent)]
        require_room([member for member in members if not _has_weights(member, spec)], spec)
        return StoredMixture([stored_form(member, spec) for member in agent.members], agent.weights, spec)
    if is_approximate(agent, spec):
        raise WarError(
            f"{name_of(agent)} is no table of bids, since {spec} is too large, so it can't be saved. Save its target "
            "instead, and name that after counter:."
        )
    if isinstance(agent, BestResponseAgent):
        agent = responder(agent.target, spec, Cost.MINUTES)
    return trained_form(agent, spec) if _has_weights(agent, spec) else table_of(agent, spec)


def trained_form(agent: Agent, spec: Spec) -> StoredAgent:
    """`agent` as its weights, for a game of `spec`."""
    if not _has_weights(agent, spec):
        raise WarError(
            f"{name_of(agent)} is code, and has no weights. Give a trained agent, a Stable-Baselines3 model, or a "
            "torch network through war_training.as_agent."
        )
    ready: Any = agent_for(prepared(agent, spec), spec)
    trained: StoredAgent = ready if isinstance(ready, StoredAgent) else ready.as_trained(spec)
    return trained


def _has_weights(agent: Agent, spec: Spec) -> bool:
    if isinstance(agent, BestResponseAgent):  # To ask which agent plays for it would be to work out the response.
        return False
    return isinstance(agent_for(agent, spec), StoredAgent) or hasattr(agent, "as_trained")
