"""The agent that `nash-policy` makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from war_agents.networks.actor_critic_inputs import encode, input_size
from war_agents.networks.critic import Critic
from war_agents.networks.network import Network, softmax
from war_agents.networks.payoff_network import PayoffTerms, output_size
from war_agents.networks.refining import (
    EXACT_CARDS,
    MOST_REFINED_CELLS,
    ExactAtTheEnd,
    inputs_by_seat,
    judged_shares,
    refined,
    with_sorted_seats,
)
from war_agents.solvers.one_round.grouping import as_rows, mixes_where_open, without_repeats
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import hand_size

MOST_SOLVED_CELLS = 4096  # combinations of bids in a round
_AT_ONCE = 480  # rounds to refine
_ROUNDS_KEPT = 40_000  # about 20 MB of refined mixes, since every seat of a table asks about the same round


@dataclass(eq=False)
class ActorCritic(StoredAgent):
    """Bids by a policy network. With `solved_cards` or fewer in hand, it solves the round on its critic's values.

    The last rounds turn on exact scores and ties, which a network learns poorly, and they are cheap to solve.
    With a `payoff_network`, it solves earlier rounds too, on that one's payoffs, and the policy only gives the start.
    """

    policy: Network
    critic: Critic
    solved_cards: int
    payoff_network: Network | None = None
    name: str = field(default="nash-policy", kw_only=True)
    _known: dict[bytes, Array] = field(default_factory=dict, init=False, repr=False)
    kind = "actor-critic"
    depends_on = "order"

    def __post_init__(self) -> None:
        if self.payoff_network:
            self.critic = ExactAtTheEnd(self.critic.network)

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "ActorCritic":
        solved = settings["solved_cards"]
        if solved not in range(1, spec.cards + 1) or solved**spec.players > MOST_SOLVED_CELLS:
            raise ValueError("its settings are impossible")
        policy = Network.from_tensors(tensors, "policy", input_size(spec), spec.cards)
        critic = Critic(Network.from_tensors(tensors, "critic", input_size(spec), 1))
        if not settings.get("refines"):
            return cls(spec, policy, critic, int(solved))
        payoff_network = Network.from_tensors(tensors, "payoffs", input_size(spec), output_size(spec))
        return cls(spec, policy, critic, int(solved), payoff_network)

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = self.policy.tensors("policy") | self.critic.network.tensors("critic")
        if not self.payoff_network:
            return {"solved_cards": self.solved_cards}, tensors
        return {"solved_cards": self.solved_cards, "refines": True}, tensors | self.payoff_network.tensors("payoffs")

    @property
    def architecture(self) -> str:
        layers = f"layers {self.policy.hidden} and critic_layers {self.critic.network.hidden}"
        more = f", and payoff_layers {self.payoff_network.hidden}" if self.payoff_network else ""
        return f"nash-policy's networks, with {layers}{more}"

    @property
    def network_keys(self) -> dict[str, Any]:
        return {"inputs": "order", "layers": self.policy.hidden}

    def refines(self, size: int) -> bool:
        """Whether it refines its policy's mixes with so many cards in hand."""
        return bool(self.payoff_network) and size**self.spec.players <= MOST_REFINED_CELLS

    def solved(self, positions: Positions, inputs: Array) -> tuple[Array, Array, PayoffTerms | None]:
        """Every seat's refined mix and value, in positions with sorted seats; and any terms that they came from."""
        size, players = hand_size(positions.hands), self.spec.players
        by_critic = partial(judged_shares, self.critic.by_seat, positions)
        if size <= EXACT_CARDS:
            return *refined(positions, by_critic), None
        mixes = softmax(self.policy(inputs.reshape(-1, inputs.shape[2]))[:, :size]).reshape(-1, players, size)
        if self.payoff_network and size > self.solved_cards:
            terms = PayoffTerms.of(self.payoff_network, positions, inputs)
            return *refined(positions, terms.shares, mixes), terms
        return *refined(positions, by_critic, mixes), None

    def _mixes(self, positions: Positions) -> Array:
        return mixes_where_open(replace_unchecked(positions, spec=self.spec), self._by_rank)

    def _by_rank(self, size: int, positions: Positions) -> Array:
        if self.refines(size):
            rounds, places = with_sorted_seats(positions)
            rounds, copies = without_repeats(rounds)
            return self._refined_once(rounds)[copies, places[:, 0]]
        if size <= self.solved_cards:
            return self.critic.own_mixes(positions)
        return softmax(self.policy(encode(positions))[:, :size])

    def _refined_once(self, rounds: Positions) -> Array:
        keys = [row.tobytes() for row in as_rows(rounds)]
        mixes = list(map(self._known.get, keys))
        new = [row for row, known in enumerate(mixes) if known is None]
        for start in range(0, len(new), _AT_ONCE):
            part = rounds[np.array(rows := new[start : start + _AT_ONCE])]
            if len(self._known) > _ROUNDS_KEPT:
                self._known.clear()
            for row, solved in zip(rows, self.solved(part, inputs_by_seat(part))[0], strict=True):
                mixes[row] = self._known[keys[row]] = solved
        return np.array(mixes)
