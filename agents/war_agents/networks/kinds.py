"""The kinds of agent that a file can hold. One of them, the mixture, holds others."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from war_agents.networks.actor_critic import ActorCritic
from war_agents.networks.graph_agent import GraphAgent
from war_agents.networks.hidden_policy import HiddenPolicy
from war_agents.networks.policy import PolicyAgent
from war_agents.networks.value import FittedAgent
from war_agents.solvers.mixture import Mixture
from war_agents.solvers.table import Table
from war_agents.stored_agent import StoredAgent
from war_env import Spec
from war_env._util.arrays import Array
from war_env._util.limits import MAX_MEMBERS
from war_env.bidding.agent import other_rule


class StoredMixture(Mixture, StoredAgent):
    """A mixture of stored agents."""

    spec: Spec
    members: list[StoredAgent]  # type: ignore[assignment]
    kind = "mixture"
    architecture = "a mixture of agents"
    is_repeatable = Mixture.is_repeatable

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "StoredMixture":
        headers = settings["members"]
        weights = np.array(settings["weights"], float)
        if weights.shape != (len(headers),) or len(headers) > MAX_MEMBERS or not np.isclose(weights.sum(), 1):
            raise ValueError("it doesn't have a weight for each member")
        if (weights <= 0).any() or any(header["kind"] == cls.kind for header in headers):
            raise ValueError("its settings are impossible")

        by_member: dict[str, dict[str, Array]] = defaultdict(dict)
        for name, tensor in tensors.items():
            number, _, name_in_member = name.partition(".")
            by_member[number][name_in_member] = tensor
        members = [rebuilt(header, by_member[str(number)]) for number, header in enumerate(headers)]
        if any(other_rule(member, spec) for member in members):
            raise ValueError("a member has other rules")
        return cls(members, weights, spec)

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        headers = []
        tensors = {}
        for number, member in enumerate(self.members):
            header, members_tensors = member.described()
            headers.append(header)
            for name, tensor in members_tensors.items():
                tensors[f"{number}.{name}"] = tensor
        return {"weights": self.weights.tolist(), "members": headers}, tensors


_CLASSES = (PolicyAgent, GraphAgent, FittedAgent, ActorCritic, HiddenPolicy, Table, StoredMixture)
_KINDS: dict[str, type[StoredAgent]] = {agent_class.kind: agent_class for agent_class in _CLASSES}
_KINDS["response"] = Table  # format 3's name for a table of ranks


def rebuilt(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> StoredAgent:
    """The agent that gave this header and these tensors from its `described`."""
    return _KINDS[header["kind"]].from_parts(Spec.of(**header["rules"]), header["settings"], tensors)
