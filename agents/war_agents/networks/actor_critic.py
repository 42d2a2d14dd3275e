"""The agent that `nash-policy` makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from war_agents.networks.actor_critic_inputs import encode, input_size
from war_agents.networks.critic import Critic
from war_agents.networks.network import Network, softmax
from war_agents.solvers.one_round.grouping import mixes_where_open
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked

MOST_SOLVED_CELLS = 4096  # combinations of bids in a round


@dataclass(eq=False)
class ActorCritic(StoredAgent):
    """Bids by a policy network. With `solved_cards` or fewer in hand, it solves the round on its critic's values.

    The last rounds turn on exact scores and ties, which a network learns poorly, and they are cheap to solve.
    """

    policy: Network
    critic: Critic
    solved_cards: int
    name: str = field(default="nash-policy", kw_only=True)
    kind = "actor-critic"
    depends_on = "order"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "ActorCritic":
        solved = settings["solved_cards"]
        if solved not in range(1, spec.cards + 1) or solved**spec.players > MOST_SOLVED_CELLS:
            raise ValueError("its settings are impossible")
        policy = Network.from_tensors(tensors, "policy", input_size(spec), spec.cards)
        return cls(spec, policy, Critic(Network.from_tensors(tensors, "critic", input_size(spec), 1)), int(solved))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = self.policy.tensors("policy") | self.critic.network.tensors("critic")
        return {"solved_cards": self.solved_cards}, tensors

    @property
    def architecture(self) -> str:
        return (
            f"nash-policy's networks, with layers {self.policy.hidden} and critic_layers {self.critic.network.hidden}"
        )

    @property
    def network_keys(self) -> dict[str, Any]:
        return {"inputs": "order", "layers": self.policy.hidden}

    def _mixes(self, positions: Positions) -> Array:
        return mixes_where_open(replace_unchecked(positions, spec=self.spec), self._by_rank)

    def _by_rank(self, size: int, positions: Positions) -> Array:
        if size <= self.solved_cards:
            return self.critic.own_mixes(positions)
        return softmax(self.policy(encode(positions))[:, :size])
