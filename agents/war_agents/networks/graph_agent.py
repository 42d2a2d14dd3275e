"""The agent whose network is an ONNX graph."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from war_agents.networks.graph import Graph, GraphError
from war_agents.networks.network import Lstm, Standardiser
from war_agents.networks.policy import PolicyAgent
from war_agents.networks.policy_inputs import INPUTS
from war_agents.networks.probabilities import are_exact_probabilities, gives_probabilities
from war_agents.solvers.agent_checks import sample_positions
from war_env import Positions, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.positions import joined

_PROBED_GAMES = 16
_NOT_LOGITS = "its graph gives probabilities, and must give logits: leave out the last softmax"


@dataclass(eq=False)
class GraphAgent(PolicyAgent):
    """A policy with a graph in place of its layers.

    Attributes:
        extractor: What is done to the inputs before an LSTM reads them.
    """

    network: Graph  # type: ignore[assignment]
    extractor: Graph | None = None
    kind = "onnx"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "GraphAgent":
        inputs = settings["inputs"]
        size = INPUTS[inputs].size(spec)
        extractor = None
        lstm = None
        if "extractor" in tensors:
            extractor = Graph(tensors["extractor"].tobytes(), size, settings["features"])
            lstm = Lstm.from_tensors(tensors, settings["features"])

        agent = cls(
            spec,
            inputs,
            Graph(tensors["graph"].tobytes(), lstm.width if lstm else size, spec.cards),
            masked=bool(settings["masked"]),
            greedy=bool(settings["greedy"]),
            standardiser=Standardiser.from_tensors(tensors, size),
            lstm=lstm,
            extractor=extractor,
        )
        agent._checked_outputs()
        return agent

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings: dict[str, Any] = {"inputs": self.inputs, "masked": self.masked, "greedy": self.greedy}
        tensors = {"graph": np.frombuffer(self.network.data, np.uint8)}
        if self.extractor:
            settings["features"] = self.extractor.sizes[1]
            tensors["extractor"] = np.frombuffer(self.extractor.data, np.uint8)
        return settings, tensors | self._standardiser_and_lstm_tensors()

    def probed_features(self) -> Array:
        """What its graph is given in some real positions."""
        return self._features(probes(self.spec))

    @classmethod
    def from_logits(cls, spec: Spec, inputs: str, graph: Graph, name: str) -> "GraphAgent":
        """The agent of a user's graph. Raises GraphError unless that gives sound logits on real positions."""
        agent = cls(spec, inputs, graph, name=name)
        outputs, masks = agent._checked_outputs()
        # A stored file is spared this test, since whatever a release has written must open.
        if gives_probabilities(graph.model(), outputs, masks):
            raise GraphError(_NOT_LOGITS)
        return agent

    def _checked_outputs(self) -> tuple[Array, Array]:
        """Its graph's `(n, cards)` outputs in real positions, and which of them count. Raises GraphError if unsound."""
        features = self.probed_features()
        self.network.check(features)
        outputs = self.network(features)

        masks = INPUTS[self.inputs].masks(probes(self.spec)) if self.masked else np.ones(outputs.shape, np.bool_)
        if not (masks & (outputs > -np.inf)).any(axis=1).all():
            raise GraphError("its graph gives minus infinity for every card in a hand")
        if not self.greedy and are_exact_probabilities(outputs):
            raise GraphError(_NOT_LOGITS)
        return outputs, masks

    @property
    def architecture(self) -> str:
        shapes = sorted((name, weight.shape) for name, weight in self.network.weights.items())
        digest = hashlib.sha256(str(shapes).encode()).hexdigest()
        count = sum(np.prod(shape) for _, shape in shapes)
        return f"{self.inputs} inputs and a graph of {count:,.0f} weights, whose names and shapes hash to {digest:.8}"

    @property
    def network_keys(self) -> dict[str, Any]:
        return {"inputs": self.inputs, "layers": []}

    def _mixes(self, positions: Positions) -> Array:
        try:
            return super()._mixes(positions)
        except GraphError as error:
            raise WarError(f"{self.name} can't play: {error}. Mend its network, and save it again.") from None

    def _encoded(self, positions: Positions) -> Array:
        encoded = super()._encoded(positions)
        return self.extractor(encoded) if self.extractor else encoded


def probes(spec: Spec) -> Positions:
    """Positions from every round of some games."""
    return joined(list(sample_positions(spec, True, _PROBED_GAMES)))
