"""The agent that `nash-policy` makes for two seats with hidden bids."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from war_agents.networks.hidden_inputs import encode, input_size, seen_in
from war_agents.networks.network import Network, softmax
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array


@dataclass(eq=False)
class HiddenPolicy(StoredAgent):
    """Bids by a policy network, which sees how each own card fared: that is what tells of the rival's hand."""

    network: Network
    name: str = field(default="nash-policy", kw_only=True)
    kind = "hidden-policy"
    depends_on = "history"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "HiddenPolicy":
        if spec.players != 2 or not spec.hidden_bids:
            raise ValueError("its rules are impossible")
        return cls(spec, Network.from_tensors(tensors, "policy", input_size(spec), spec.cards))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {}, self.network.tensors("policy")

    @property
    def architecture(self) -> str:
        return f"nash-policy's network for hidden bids, with layers {self.network.hidden}"

    @property
    def network_keys(self) -> dict[str, Any]:
        return {"inputs": "faces", "layers": self.network.hidden}

    def _mixes(self, positions: Positions) -> Array:
        logits = self.network(encode(self.spec, seen_in(positions)))
        return softmax(np.where(positions.legal, logits, -np.inf))
