"""The agent that a policy network or a Q-network makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from war_agents.networks.network import Lstm, Network, Standardiser, softmax
from war_agents.networks.policy_inputs import INPUTS
from war_agents.solvers.one_round.grouping import without_repeats
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.history import rounds_so_far

_MANY = 512  # positions. From here on, it pays to look for repeats and forced bids.


@dataclass(eq=False)
class PolicyAgent(StoredAgent):
    """Bids by the softmax of a network's outputs.

    Attributes:
        masked: Whether only legal outputs count. If not, the weight on the others goes to the lowest card.
        greedy: Whether it takes the largest output instead, as a Q-network does.
        standardiser: What is done to the inputs first.
        lstm: Reads each round's inputs in turn; the network then reads its output.
    """

    inputs: str
    network: Network
    masked: bool = True
    greedy: bool = False
    standardiser: Standardiser | None = None
    lstm: Lstm | None = None
    name: str = field(default="policy", kw_only=True)
    kind = "policy"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "PolicyAgent":
        size = INPUTS[settings["inputs"]].size(spec)
        lstm, activations = Lstm.from_tensors(tensors, size), settings.get("activations", ())
        network = Network.from_tensors(tensors, "policy", lstm.width if lstm else size, spec.cards, activations)
        masked, greedy = bool(settings.get("masked", True)), bool(settings.get("greedy", False))
        return cls(spec, settings["inputs"], network, masked, greedy, Standardiser.from_tensors(tensors, size), lstm)

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {
            "inputs": self.inputs,
            "activations": self.network.activations,
            "masked": self.masked,
            "greedy": self.greedy,
        }
        return settings, self.network.tensors("policy") | self._other_tensors()

    def _other_tensors(self) -> dict[str, Array]:
        return {k: v for part in (self.standardiser, self.lstm) if part for k, v in part.tensors().items()}

    @property
    def architecture(self) -> str:
        inputs = "faces" if self.spec.hidden_bids else self.inputs  # `history` is then the same.
        parts = [f"{'standardised ' * bool(self.standardiser)}{inputs} inputs"]
        parts += [f"an LSTM of {len(self.lstm.weights)} × {self.lstm.width}"] if self.lstm else []
        activations = " and ".join(dict.fromkeys(self.network.activations[:-1])) or "no activation"
        return ", ".join([*parts, f"layers {self.network.hidden} with {activations}"])

    @property
    def depends_on(self) -> str:
        """What its inputs show; or the history, if it has a memory or the bids are hidden."""
        return "history" if self.lstm or self.spec.hidden_bids else INPUTS[self.inputs].depends_on

    @property
    def network_keys(self) -> dict[str, Any]:
        return {"inputs": self.inputs, "layers": self.network.hidden}

    def _mixes(self, positions: Positions) -> Array:
        if len(positions) < _MANY or self.depends_on == "history":
            return self._by_network(positions)
        if self.masked and (np.bitwise_count(positions.hands[:, 0]) == 1).all():
            return positions.legal.astype(np.float64)
        distinct, copies = without_repeats(positions)
        return self._by_network(positions) if distinct is positions else self._by_network(distinct).take(copies, 0)

    def _by_network(self, positions: Positions) -> Array:
        inputs = INPUTS[self.inputs]
        masks, outputs = inputs.masks(positions), self.network(self._features(positions))
        logits = np.where(masks, outputs, -np.inf) if self.masked else outputs
        mixes = np.eye(logits.shape[1])[logits.argmax(axis=1)] if self.greedy else softmax(logits)
        return inputs.by_card(positions, mixes if self.masked else spent_to_lowest(mixes, masks))

    def _features(self, positions: Positions) -> Array:
        if not self.lstm:
            return self._seen(positions)
        state = self.lstm.blank(len(positions))
        for rows, earlier in rounds_so_far(positions):
            state[:, :, rows] = self.lstm.advanced(state[:, :, rows], self._seen(earlier))
        return np.asarray(state[0, -1])

    def _seen(self, positions: Positions) -> Array:
        encoded = INPUTS[self.inputs].encode(positions)
        return self.standardiser(encoded) if self.standardiser else encoded


def spent_to_lowest(mixes: Array, masks: Array) -> Array:
    """`mixes` with the weight on illegal outputs moved to the lowest legal one, as the envs replace a spent card."""
    legal = mixes * masks
    legal[np.arange(len(legal)), masks.argmax(axis=1)] += (mixes * ~masks).sum(axis=1) * masks.any(axis=1)
    return np.asarray(legal)
