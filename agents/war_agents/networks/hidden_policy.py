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

# The inputs are blocks of one for each card or round, and then four numbers. A bid's excess is over its prize.
_HAND, _EXCESS, _WON, _LOST, _SIGNED_EXCESS = range(5)  # the last four by round
_WON_WITH, _LOST_WITH, _TIED_WITH, _EXCESS_BY_CARD, _DECK, _PRIZE, _SUMS = range(5, 12)  # the last has two blocks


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
    return (_SUMS + 2) * spec.cards + 4


def encode(positions: Positions) -> Array:
    """`(n, input_size)` float32."""
    spec, out = positions.spec, np.zeros((len(positions), input_size(positions.spec)), np.float32)
    present = known_hands(positions), positions.scores, positions.deck, positions.prize, positions.carry
    past = *past_of(positions), np.asarray(positions.past_takers)
    _encode(packed(spec), subset_sums(spec.prizes), present, past, out)
    return out


@kernel
def _encode(spec: Array, sums_below: Array, present: Arrays, past: Arrays, outs: Array) -> None:
    (hands, scores, decks, prizes, carries), (past_prizes, past_bids, takers) = present, past
    rules, cards = spec[0], spec[0].cards
    for row in range(len(outs)):
        out, deck, stake, held = outs[row], decks[row], prizes[row] + carries[row], size(hands[row, 0])
        spread(out, _HAND * cards, hands[row, 0], cards)
        spread(out, _DECK * cards, deck, cards)
        spread(out, _PRIZE * cards, (1 << prizes[row]) >> 1, cards)
        overspent = 0.0
        for turn in range(cards - held):
            card, taker = past_bids[row, turn, 0] - 1, takers[row, turn]
            excess, sign = (card + 1 - past_prizes[row, turn]) / 4, int(taker == 0) - int(taker == 1)
            out[(_WON_WITH + taker % 3) * cards + card] = 1
            out[_EXCESS_BY_CARD * cards + card] = out[_EXCESS * cards + turn] = excess
            out[_WON * cards + turn], out[_LOST * cards + turn] = sign > 0, sign < 0
            out[_SIGNED_EXCESS * cards + turn], overspent = sign * excess, overspent + excess
        # Which sets of the prizes to come would win, if this stake is taken and if it is lost.
        lead, to_come = 0 if rules.points else scores[row, 0] - scores[row, 1], prize_total(rules, deck)
        write_subset_sum_features(out, _SUMS * cards, sums_below[deck], held - 1, to_come - lead - stake)
        write_subset_sum_features(out, (_SUMS + 1) * cards, sums_below[deck], held - 1, to_come - lead + stake)
        left, at = max(to_come + stake, 1), (_SUMS + 2) * cards
        out[at], out[at + 1] = 2 * lead / max(left, abs(lead)), lead / (abs(lead) + max(stake, 1))
        out[at + 2], out[at + 3] = carries[row] / left, 2 * overspent / max(held, 1)
