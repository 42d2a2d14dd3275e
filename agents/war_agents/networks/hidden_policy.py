"""The agent that `nash-policy` makes for two seats with hidden bids. Stored agents rely on its inputs' every detail."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from war_agents.networks.network import Network, softmax
from war_agents.networks.value_inputs import subset_sums, write_subset_sum_features
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.bits import size, spread
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import known_hands, past_of
from war_env.bidding.rules import prize_total
from war_env.bidding.spec import packed

# The inputs are these blocks of `cards` values, and then four numbers. A bid's excess is the card less the prize.
_HAND = 0
_EXCESS_BY_ROUND = 1
_WON_BY_ROUND = 2
_LOST_BY_ROUND = 3
_SIGNED_EXCESS_BY_ROUND = 4
_WON_BY_CARD = 5
_LOST_BY_CARD = 6
_TIED_BY_CARD = 7
_EXCESS_BY_CARD = 8
_DECK = 9
_PRIZE = 10
_SUMS_IF_WON = 11
_SUMS_IF_LOST = 12
_BLOCKS = 13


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
        logits = self.network(encode(replace_unchecked(positions, spec=self.spec)))
        return softmax(np.where(positions.legal, logits, -np.inf))


def input_size(spec: Spec) -> int:
    """The number of inputs."""
    return _BLOCKS * spec.cards + 4


def encode(positions: Positions) -> Array:
    """`(n, input_size)` float32."""
    spec = positions.spec
    present = (known_hands(positions), positions.scores, positions.deck, positions.prize, positions.carry)
    past = (*past_of(positions), np.asarray(positions.past_takers))
    out = np.zeros((len(positions), input_size(spec)), np.float32)
    _encode(packed(spec), subset_sums(spec.prizes), present, past, out)
    return out


@kernel
def _encode(spec: Array, sums_below: Array, present: Arrays, past: Arrays, outs: Array) -> None:
    hands, scores, decks, prizes, carries = present
    past_prizes, past_bids, takers = past
    rules = spec[0]
    cards = rules.cards
    for row in range(len(outs)):
        out = outs[row]
        deck = decks[row]
        stake = prizes[row] + carries[row]
        held = size(hands[row, 0])
        spread(out, _HAND * cards, hands[row, 0], cards)
        spread(out, _DECK * cards, deck, cards)
        spread(out, _PRIZE * cards, (1 << prizes[row]) >> 1, cards)

        total_excess = 0.0
        for turn in range(cards - held):
            bid = past_bids[row, turn, 0]
            excess = (bid - past_prizes[row, turn]) / 4
            total_excess += excess
            if takers[row, turn] == 0:
                sign = 1
                outcome_block = _WON_BY_CARD
            elif takers[row, turn] == 1:
                sign = -1
                outcome_block = _LOST_BY_CARD
            else:
                sign = 0
                outcome_block = _TIED_BY_CARD
            out[outcome_block * cards + bid - 1] = 1
            out[_EXCESS_BY_CARD * cards + bid - 1] = excess
            out[_EXCESS_BY_ROUND * cards + turn] = excess
            out[_WON_BY_ROUND * cards + turn] = sign > 0
            out[_LOST_BY_ROUND * cards + turn] = sign < 0
            out[_SIGNED_EXCESS_BY_ROUND * cards + turn] = sign * excess

        # Which sets of the prizes to come would win, if this stake is taken and if it is lost.
        lead = 0 if rules.points else scores[row, 0] - scores[row, 1]
        to_come = prize_total(rules, deck)
        write_subset_sum_features(out, _SUMS_IF_WON * cards, sums_below[deck], held - 1, to_come - lead - stake)
        write_subset_sum_features(out, _SUMS_IF_LOST * cards, sums_below[deck], held - 1, to_come - lead + stake)

        left = max(to_come + stake, 1)
        at = _BLOCKS * cards
        out[at] = 2 * lead / max(left, abs(lead))
        out[at + 1] = lead / (abs(lead) + max(stake, 1))
        out[at + 2] = carries[row] / left
        out[at + 3] = 2 * total_excess / max(held, 1)
