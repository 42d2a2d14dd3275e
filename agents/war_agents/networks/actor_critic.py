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
    judged_payoffs,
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
_REFINED_AT_ONCE = 480  # rounds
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
    _refined_mixes: dict[bytes, Array] = field(default_factory=dict, init=False, repr=False)
    kind = "actor-critic"
    depends_on = "order"

    def __post_init__(self) -> None:
        if self.payoff_network:
            self.critic = ExactAtTheEnd(self.critic.network)

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "ActorCritic":
        solved_cards = settings["solved_cards"]
        if solved_cards not in range(1, spec.cards + 1) or solved_cards**spec.players > MOST_SOLVED_CELLS:
            raise ValueError("its settings are impossible")

        policy = Network.from_tensors(tensors, "policy", input_size(spec), spec.cards)
        critic = Critic(Network.from_tensors(tensors, "critic", input_size(spec), 1))
        payoff_network = None
        if settings.get("refines"):
            payoff_network = Network.from_tensors(tensors, "payoffs", input_size(spec), output_size(spec))
        return cls(spec, policy, critic, int(solved_cards), payoff_network)

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"solved_cards": self.solved_cards}
        tensors = self.policy.tensors("policy") | self.critic.network.tensors("critic")
        if self.payoff_network:
            settings["refines"] = True
            tensors |= self.payoff_network.tensors("payoffs")
        return settings, tensors

    @property
    def architecture(self) -> str:
        layers = f"layers {self.policy.hidden} and critic_layers {self.critic.network.hidden}"
        if self.payoff_network:
            layers += f", and payoff_layers {self.payoff_network.hidden}"
        return f"nash-policy's networks, with {layers}"

    @property
    def network_keys(self) -> dict[str, Any]:
        return {"inputs": "order", "layers": self.policy.hidden}

    def refines(self, size: int) -> bool:
        """Whether it refines its policy's mixes with so many cards in hand."""
        return bool(self.payoff_network) and size**self.spec.players <= MOST_REFINED_CELLS

    def refine(self, positions: Positions, inputs: Array) -> tuple[Array, Array, PayoffTerms | None]:
        """Refine rounds whose seats are sorted, from their `inputs_by_seat`.

        Returns:
            The `(n, players, size)` mixes, their `(n, players)` scaled values, and the payoff network's terms if it
            was asked.
        """
        size = hand_size(positions.hands)
        by_critic = partial(judged_payoffs, self.critic.by_seat, positions)
        if size <= EXACT_CARDS:
            mixes, values = refined(positions, by_critic)
            return mixes, values, None

        logits = self.policy(inputs.reshape(-1, inputs.shape[2]))[:, :size]
        by_policy = softmax(logits).reshape(-1, self.spec.players, size)
        if self.payoff_network and size > self.solved_cards:
            terms = PayoffTerms.of(self.payoff_network, positions, inputs)
            mixes, values = refined(positions, terms.scaled_payoffs, by_policy)
            return mixes, values, terms

        mixes, values = refined(positions, by_critic, by_policy)
        return mixes, values, None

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
        """`(n, players, size)` refined mixes. Only the rounds that it doesn't remember are solved."""
        keys = [row.tobytes() for row in as_rows(rounds)]
        mixes = [self._refined_mixes.get(key) for key in keys]
        missing = [row for row, mix in enumerate(mixes) if mix is None]

        for start in range(0, len(missing), _REFINED_AT_ONCE):
            if len(self._refined_mixes) > _ROUNDS_KEPT:
                self._refined_mixes.clear()
            rows = missing[start : start + _REFINED_AT_ONCE]
            part = rounds[np.array(rows)]
            solved, _, _ = self.refine(part, inputs_by_seat(part))
            for row, mix in zip(rows, solved, strict=True):
                mixes[row] = mix
                self._refined_mixes[keys[row]] = mix
        return np.array(mixes)
