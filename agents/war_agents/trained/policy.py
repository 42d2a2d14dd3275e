"""The agent that a policy network makes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from war_agents.trained.network import Network
from war_agents.trained.policy_inputs import INPUTS
from war_env.arrays import Array
from war_env.bidding.agent import require_own_rules
from war_env.bidding.positions import Positions
from war_env.bidding.spec import Spec


@dataclass(eq=False)
class PolicyAgent:
    """Bids by the softmax of a network's outputs, over the legal ones."""

    spec: Spec
    inputs: str
    network: Network
    name: str = "policy"
    fingerprint: str | None = None
    kind = "policy"
    thread_safe = True

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "PolicyAgent":
        """The agent that `parts` describes."""
        size = INPUTS[settings["inputs"]].size(spec)
        return cls(spec, settings["inputs"], Network.from_tensors(tensors, "policy", size, spec.cards))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings and tensors that its file holds."""
        return {"inputs": self.inputs}, self.network.tensors("policy")

    @property
    def depends_on(self) -> str:
        """`"order"` or `"position"`."""
        return INPUTS[self.inputs].depends_on

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        inputs = INPUTS[self.inputs]
        # With the games along the last axis, NumPy reduces over the few cards much faster.
        logits = np.where(inputs.masks(positions), self.network(inputs.encode(positions)), -np.inf).T.copy()
        weights = np.exp(logits - logits.max(axis=0))
        return inputs.by_card(positions, (weights / weights.sum(axis=0)).T.copy())
