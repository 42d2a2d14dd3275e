"""Writing a network that anyone trained as an agent file."""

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
from war_agents.solvers.response import Response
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
            `"faces"`. With three or more seats, `"nash"` is saved as a table of its mixes. So is an exact
            `best_response`, and a `mixture` is saved with its members.
        path: The file. It replaces an earlier agent file, and nothing else.
        **rules: As for `evaluate`, for an agent that has none of its own.

    Example:
        ```python
        war_agents.save(model, "mine.safetensors", game="blitz")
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
    save_agent(trained_form(loaded, spec), file)


def _begins_an_agent_file(start: bytes) -> bool:
    """Whether these first bytes have our header, with a `kind`. The header is JSON inside a JSON string."""
    return b'"war_env"' in start and b'\\"kind\\"' in start


def trained_form(agent: Agent, spec: Spec) -> StoredAgent:
    """`agent` as the networks that a file holds, for a game of `spec`."""
    if isinstance(agent, Mixture):
        return StoredMixture([trained_form(member, spec) for member in agent.members], agent.weights, spec)

    if isinstance(agent, BestResponseAgent) and not is_approximate(agent, spec):
        agent = responder(agent.target, spec, Cost.MINUTES)
    if isinstance(agent, BestResponseAgent | Response):
        raise WarError(
            f"{agent.name} is no table of bids, so it can't be saved. A table needs a small game, and a target that "
            "returns its probabilities. Save the target instead, and name it after counter:."
        )

    if not (isinstance(agent_for(agent, spec), StoredAgent) or hasattr(agent, "as_trained")):
        raise WarError(
            f"{name_of(agent)} is code, and has no weights. Give a trained agent, a Stable-Baselines3 model, or a "
            "torch network through war_training.as_agent."
        )
    ready: Any = agent_for(prepared(agent, spec), spec)
    trained: StoredAgent = ready if isinstance(ready, StoredAgent) else ready.as_trained(spec)
    return trained
