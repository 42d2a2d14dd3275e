"""The agent that fitted Nash value iteration makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from war_agents.networks.network import Network
from war_agents.networks.value_inputs import encode, input_size
from war_agents.solvers.one_round.payoffs import backed_up
from war_agents.solvers.one_round.standings import Standings, settled_or
from war_agents.solvers.one_round.value_agent import ValueAgent
from war_agents.stored_agent import StoredAgent
from war_env import Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import require_own_rules

SEARCHED_ROUNDS = 2
STORED_AS = np.float16
HEADER_BYTES = 2**15  # room for an agent file's header


def fitted_sizes(spec: Spec) -> range:
    """The hand sizes that have a network: those between the first round and the searched last ones."""
    return range(SEARCHED_ROUNDS + 1, spec.cards)


def file_size(spec: Spec, layers: Sequence[int]) -> int:
    """The most bytes that the file of an agent with these hidden layers has."""
    parameters = 0
    for size in fitted_sizes(spec):
        for inputs, outputs in pairwise([input_size(size), *layers, 1]):
            parameters += (inputs + 1) * outputs
    return parameters * np.dtype(STORED_AS).itemsize + HEADER_BYTES


@dataclass(eq=False)
class FittedAgent(ValueAgent, StoredAgent):
    """Plays the equilibrium of the one-round game on its networks' values, one network for each hand size."""

    networks: dict[int, Network]
    optimism: float
    name: str = field(default="nash-value", kw_only=True)
    kind = "value"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "FittedAgent":
        if spec.players != 2 or not 0 <= settings["optimism"] <= 1:
            raise ValueError("its settings are impossible")
        sizes = fitted_sizes(spec)
        networks = {size: Network.from_tensors(tensors, f"value{size}", input_size(size), 1) for size in sizes}
        return cls(spec, networks, float(settings["optimism"]))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = {}
        for size, network in self.networks.items():
            for name, tensor in network.tensors(f"value{size}").items():
                tensors[name] = tensor.astype(STORED_AS)
        return {"optimism": self.optimism}, tensors

    @property
    def architecture(self) -> str:
        return f"value networks with layers {self.network_keys['layers']}"

    @property
    def network_keys(self) -> dict[str, Any]:
        networks = list(self.networks.values())  # They have the same layers. A very short game has none.
        return {"inputs": "order", "layers": networks[0].hidden if networks else []}

    def values(self, standings: Standings) -> Array:
        """The networks' estimates, and exact values in the last two rounds."""
        require_own_rules(self, standings.spec)
        return settled_or(standings, self._estimate)

    def _estimate(self, standings: Standings) -> Array:
        if standings.size not in self.networks:
            return backed_up(standings, self.values)
        inputs, factors = encode(standings)
        outputs = self.networks[standings.size](inputs)[:, 0]
        return np.asarray(outputs.clip(-1, 1) * factors)
