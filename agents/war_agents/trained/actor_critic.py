"""The agent that `nash-policy` makes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from war_agents.lookahead.endings import ending_values
from war_agents.lookahead.ranks import mixes_by_card
from war_agents.lookahead.standings import before_the_prize
from war_agents.trained.actor_critic_inputs import encode, input_size
from war_agents.trained.critic import Critic
from war_agents.trained.network import Network, softmax
from war_env.arrays import Array
from war_env.bidding.agent import require_own_rules
from war_env.bidding.fields import altered
from war_env.bidding.positions import Positions
from war_env.bidding.spec import Spec

MOST_SOLVED_CELLS = 4096  # combinations of bids in a round


@dataclass(eq=False)
class ActorCritic:
    """Bids by a policy network. With `solved_cards` or fewer in hand, it solves the round on its critic's values.

    The last rounds turn on exact scores and ties, which a network learns poorly, and they are cheap to solve.
    """

    spec: Spec
    policy: Network
    critic: Critic
    solved_cards: int
    name: str = "nash-policy"
    fingerprint: str | None = None
    kind = "actor-critic"
    depends_on = "order"
    thread_safe = True
    file_format = 2

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "ActorCritic":
        """The agent that `parts` describes."""
        if (solved := settings["solved_cards"]) not in range(
            1, spec.cards + 1
        ) or solved**spec.players > MOST_SOLVED_CELLS:
            raise ValueError("its settings are impossible")
        policy = Network.from_tensors(tensors, "policy", input_size(spec), spec.cards)
        return cls(spec, policy, Critic(Network.from_tensors(tensors, "critic", input_size(spec), 1)), int(solved))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings and tensors that its file holds."""
        return {"solved_cards": self.solved_cards}, self.policy.tensors("policy") | self.critic.network.tensors(
            "critic"
        )

    @property
    def architecture(self) -> str:
        """What another agent must share for its weights to fit, in words."""
        return f"nash-policy's networks, with layers {self.hidden} and critic_layers {self.critic.network.hidden}"

    @property
    def hidden(self) -> list[int]:
        """The widths of the policy's hidden layers."""
        return self.policy.hidden

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        positions, sizes = altered(positions, spec=self.spec), np.bitwise_count(positions.hands[:, 0])
        by_rank = (np.arange(self.spec.cards) < sizes[:, None]) / np.maximum(sizes[:, None], 1)
        is_open = np.isnan(ending_values(before_the_prize(positions))[:, 0])
        for size in np.flatnonzero(np.bincount(sizes[is_open])).tolist():
            rows = np.flatnonzero(is_open & (sizes == size))
            if size > self.solved_cards:
                by_rank[rows, :size] = softmax(self.policy(encode(positions[rows]))[:, :size])
            else:
                by_rank[rows, :size] = self.critic.own_mixes(positions[rows])
        return mixes_by_card(positions, by_rank)
