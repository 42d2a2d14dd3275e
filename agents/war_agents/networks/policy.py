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
        inputs = settings["inputs"]
        size = INPUTS[inputs].size(spec)
        lstm = Lstm.from_tensors(tensors, size)
        features = lstm.width if lstm else size
        # Format 1 has no setting but `inputs`.
        return cls(
            spec,
            inputs,
            Network.from_tensors(tensors, "policy", features, spec.cards, settings.get("activations", ())),
            masked=bool(settings.get("masked", True)),
            greedy=bool(settings.get("greedy", False)),
            standardiser=Standardiser.from_tensors(tensors, size),
            lstm=lstm,
        )

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {
            "inputs": self.inputs,
            "activations": self.network.activations,
            "masked": self.masked,
            "greedy": self.greedy,
        }
        return settings, self.network.tensors("policy") | self._standardiser_and_lstm_tensors()

    def _standardiser_and_lstm_tensors(self) -> dict[str, Array]:
        tensors: dict[str, Array] = {}
        if self.standardiser:
            tensors |= self.standardiser.tensors()
        if self.lstm:
            tensors |= self.lstm.tensors()
        return tensors

    @property
    def architecture(self) -> str:
        inputs = "faces" if self.spec.hidden_bids else self.inputs  # `history` is then the same.
        parts = [f"standardised {inputs} inputs" if self.standardiser else f"{inputs} inputs"]
        if self.lstm:
            parts.append(f"an LSTM of {len(self.lstm.weights)} × {self.lstm.width}")
        distinct_activations = dict.fromkeys(self.network.activations[:-1])
        activations = " and ".join(distinct_activations) or "no activation"
        parts.append(f"layers {self.network.hidden} with {activations}")
        return ", ".join(parts)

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
        if distinct is positions:
            return self._by_network(positions)
        return self._by_network(distinct).take(copies, axis=0)

    def _by_network(self, positions: Positions) -> Array:
        inputs = INPUTS[self.inputs]
        masks = inputs.masks(positions)
        logits = self.network(self._features(positions))
        if self.masked:
            logits = np.where(masks, logits, -np.inf)

        mixes = np.eye(logits.shape[1])[logits.argmax(axis=1)] if self.greedy else softmax(logits)
        if not self.masked:
            mixes = spent_to_lowest(mixes, masks)
        return inputs.by_card(positions, mixes)

    def _features(self, positions: Positions) -> Array:
        """What the network reads: the inputs, or the LSTM's output after it has read those of each round so far."""
        if not self.lstm:
            return self._encoded(positions)
        state = self.lstm.blank(len(positions))
        for rows, earlier in rounds_so_far(positions):
            state[:, :, rows] = self.lstm.advanced(state[:, :, rows], self._encoded(earlier))
        return np.asarray(state[0, -1])

    def _encoded(self, positions: Positions) -> Array:
        encoded = INPUTS[self.inputs].encode(positions)
        return self.standardiser(encoded) if self.standardiser else encoded


def spent_to_lowest(mixes: Array, masks: Array) -> Array:
    """`mixes` with the weight on illegal outputs moved to the lowest legal one, as the envs replace a spent card."""
    moved = mixes * masks
    on_illegal = (mixes * ~masks).sum(axis=1)
    lowest = masks.argmax(axis=1)
    moved[np.arange(len(moved)), lowest] += on_illegal * masks.any(axis=1)  # An empty hand has no lowest card.
    return np.asarray(moved)
