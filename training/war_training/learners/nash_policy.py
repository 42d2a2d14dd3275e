"""Self-play toward an equilibrium, for any number of seats, with a one-round lookahead.

A critic learns what standings are worth when every seat plays like the agent. The last rounds are solved on its values.
In earlier ones, the rules and the critic value all the bids of a position at once, which is far less noisy than a
policy gradient's one return. The policy follows those values by magnetic mirror descent (Sokota et al., 2023): with a
small bonus for mixing, and a pull toward its own slow average. That average is the agent's policy.

With a payoff network, the agent solves every round that is small enough, and the policy learns the mixes that it finds.
`nash_policy_examples.py` plays the games, and `nash_policy_hidden.py` those with hidden bids.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from war_agents.networks import hidden_policy
from war_agents.networks.actor_critic import MOST_SOLVED_CELLS, ActorCritic
from war_agents.networks.actor_critic_inputs import input_size
from war_agents.networks.critic import Critic
from war_agents.networks.hidden_policy import HiddenPolicy
from war_agents.networks.network import Network
from war_agents.networks.payoff_network import output_size
from war_env import Agent, BiddingBatch, WarError
from war_training.config.keys import CommonKeys, Layers
from war_training.config.scalars import WHOLE, Rate, Share
from war_training.learners.base import Learner, PackedLearner
from war_training.learners.nash_policy_examples import Examples, SelfPlay
from war_training.learners.nash_policy_hidden import HiddenSelfPlay, critic_size

_WARM_UP = 0.01  # of the budget


class NashPolicyLearner(PackedLearner):
    """Each advance plays fresh games, and takes a few gradient steps on their positions from every seat."""

    name, section = "nash-policy", "nash_policy"
    reads_opponents = False
    seeks_equilibrium = True

    class Settings(Learner.Settings):
        """Self-play with a one-round lookahead."""

        games: Annotated[int, Field(ge=4, le=16_384), WHOLE] = 256
        """The games played at once."""
        minibatches: Annotated[int, Field(ge=1, le=1024), WHOLE] = 4
        """The gradient steps in each pass over those games."""
        epochs: Annotated[int, Field(ge=1, le=100), WHOLE] = 1
        """The passes."""
        solved_cards: Annotated[int, Field(ge=1, le=12), WHOLE] = 2
        """With this many cards or fewer in hand, the agent solves the round. More is stronger, and slower to play."""
        critic_layers: Layers = Field([128, 128])
        """The width of each hidden layer of the critic."""
        payoff_layers: Layers | None = None
        """The widths of a network that predicts each round's payoffs. With one, the agent solves earlier rounds too."""
        learning_rate: Rate = 4e-3
        """The peak step size. It falls linearly to 0."""
        barrier: Share = 0.005
        """The weight of the sum of a mix's logarithms, a bonus that keeps every bid in play."""
        final_barrier: Share = 0.001
        """The same at the end."""
        pull: Share = 0.1
        """The weight of the KL divergence from the average policy."""
        average_rate: Rate = 0.01
        """How far the average moves toward the policy in each gradient step."""
        exploration: Share = 0.1
        """The share of random bids in the games that supply the positions."""

    @classmethod
    def check(cls, config: CommonKeys) -> None:
        """Refuse games and inputs that the method doesn't cover, and rounds too large to solve."""
        spec, settings = config.game.spec, getattr(config, cls.section)
        if spec.hidden_bids and spec.players > 2:
            raise WarError("with hidden bids, the learner nash-policy covers two players. For more, choose self-play.")
        if spec.hidden_bids and settings.payoff_layers:
            raise WarError("with hidden bids, the agent solves no round. Leave out nash_policy.payoff_layers.")
        if not spec.hidden_bids and config.network.inputs != "order":
            raise WarError("the learner nash-policy needs network.inputs: order. For other inputs, choose self-play.")
        if (cells := _solved_cards(config) ** spec.players) > MOST_SOLVED_CELLS:
            raise WarError(
                f"with this nash_policy.solved_cards, a round has {cells:,} combinations of bids, and it may have "
                f"{MOST_SOLVED_CELLS:,}. Lower it."
            )

    def __init__(self, config: CommonKeys) -> None:
        from war_training.nn.exporting import relu_network
        from war_training.nn.optimisers import Soap

        super().__init__(config)
        self.networks = {name: relu_network(*widths).to(self.device) for name, widths in self._widths().items()}
        self.average = copy.deepcopy(self.networks["policy"]).requires_grad_(False)
        groups: list[dict[str, Any]] = [{"params": each.parameters()} for each in self.networks.values()]
        groups[0]["betas"] = 0, 0.99  # Momentum in the policy makes self-play circle.
        self.optimizer = Soap(groups, 0.0)

    def advance(self) -> dict[str, float]:
        """Fit the policy to better mixes, and the other networks to the values of the present ones."""
        import torch

        bids, budget = self.settings.games * self.spec.players * self.spec.cards, self.config.steps
        # The middle of this advance, so that the first one's step size isn't 0: it may be the only one.
        done, rng = (self.steps + min(bids, budget - self.steps) / 2) / budget, np.random.default_rng(self.seed)
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * min(done / _WARM_UP, 1 - done)
        errors = {}
        for minibatch in self._minibatches(self._examples(done, rng), rng):
            self.optimizer.zero_grad()
            for name, columns in minibatch.items():
                tensors = (torch.as_tensor(column, device=self.device) for column in columns)
                loss, errors[name] = _LOSSES[name](self.networks[name], *tensors)
                loss.backward()
            self.optimizer.step()
            for slow, fast in zip(self.average.parameters(), self.networks["policy"].parameters(), strict=True):
                slow.lerp_(fast.detach(), self.settings.average_rate)
        self.steps += bids
        logged = {"value_error": errors.get("critic"), "payoff_error": errors.get("payoffs")}
        return {name: each.square().nanmean().sqrt().item() for name, each in logged.items() if each is not None}

    def export(self) -> ActorCritic | HiddenPolicy:
        """The average policy, with the other networks if it plays by them."""
        networks = self._copies()
        if self.spec.hidden_bids:
            return HiddenPolicy(self.spec, networks["average"])
        critic, solved = Critic(networks["critic"]), _solved_cards(self.config)
        return ActorCritic(self.spec, networks["average"], critic, solved, networks.get("payoffs"))

    def start_from(self, agent: Agent) -> None:
        """Take the agent's networks. With hidden bids, the critic starts afresh."""
        from war_training.nn.exporting import load_network

        if isinstance(agent, HiddenPolicy):
            taken = {"policy": agent.network}
        else:
            assert isinstance(agent, ActorCritic)
            taken = {"policy": agent.policy, "critic": agent.critic.network}
            taken |= {"payoffs": agent.payoff_network} if agent.payoff_network else {}
        load_network(self.average, taken["policy"])
        for name, network in taken.items():
            load_network(self.networks[name], network)

    def _parts(self) -> dict[str, Any]:
        return self.networks | {"average": self.average, "soap": self.optimizer}

    def _widths(self) -> dict[str, list[int]]:
        spec, settings, layers = self.spec, self.settings, self.config.network.layers
        if spec.hidden_bids:  # The critic predicts payoffs itself.
            return {
                "policy": [hidden_policy.input_size(spec), *layers, spec.cards],
                "payoffs": [critic_size(spec), *settings.critic_layers, output_size(spec)],
            }
        widths = {"policy": [*layers, spec.cards], "critic": [*settings.critic_layers, 1]}
        widths |= {"payoffs": [*settings.payoff_layers, output_size(spec)]} if settings.payoff_layers else {}
        return {name: [input_size(spec), *later] for name, later in widths.items()}

    def _copies(self) -> dict[str, Network]:
        from war_training.nn.exporting import copy_of_relu_network

        return {name: copy_of_relu_network(each) for name, each in (self.networks | {"average": self.average}).items()}

    def _examples(self, done: float, rng: np.random.Generator) -> Examples:
        settings, agent, networks = self.settings, self.export(), self._copies()
        barrier = settings.final_barrier + (settings.barrier - settings.final_barrier) * (1 - done) ** 2
        games, shared = BiddingBatch(self.spec, settings.games, self.seed), (barrier, settings.pull, rng)
        if isinstance(agent, ActorCritic):
            return SelfPlay(agent, networks["policy"], settings.exploration, *shared).examples(games)
        return HiddenSelfPlay(networks["policy"], agent.network, networks["payoffs"], *shared).examples(games)

    def _minibatches(self, examples: Examples, rng: np.random.Generator) -> Iterator[Examples]:
        parts = min(self.settings.minibatches, max(len(each[0]) for each in examples.values()))
        for _ in range(self.settings.epochs):
            rows = {name: np.array_split(rng.permutation(len(each[0])), parts) for name, each in examples.items()}
            for part in range(parts):
                yield {
                    name: [each[own[part]] for each in examples[name]] for name, own in rows.items() if len(own[part])
                }


def _policy_loss(policy: Any, inputs: Any, mixes: Any) -> tuple[Any, Any]:
    log_p = policy(inputs).masked_fill(mixes.isnan(), -1e8).log_softmax(1)
    return -(mixes.nan_to_num() * log_p).sum(1).mean(), log_p.exp() - mixes


def _critic_loss(critic: Any, inputs: Any, shares: Any) -> tuple[Any, Any]:
    from torch.nn.functional import binary_cross_entropy_with_logits

    logits = critic(inputs)[:, 0]
    return binary_cross_entropy_with_logits(logits, shares), logits.sigmoid() - shares


def _payoff_loss(payoffs: Any, inputs: Any, indices: Any, shares: Any) -> tuple[Any, Any]:
    logits = payoffs(inputs).flatten(1).gather(1, indices.flatten(1)).view(indices.shape).sum(2)
    log_p = logits.masked_fill(shares.isnan(), -1e8).log_softmax(2)
    return -(shares.nan_to_num() * log_p).sum(2).mean(), log_p.exp() - shares


_LOSSES: dict[str, Callable[..., tuple[Any, Any]]] = {
    "policy": _policy_loss,
    "critic": _critic_loss,
    "payoffs": _payoff_loss,
}  # each with its errors


def _solved_cards(config: Any) -> int:
    return int(min(config.nash_policy.solved_cards, config.game.spec.cards))
