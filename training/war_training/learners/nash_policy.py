"""Self-play toward an equilibrium, for any number of seats, with a one-round lookahead.

A critic learns what standings are worth when every seat plays like the agent. The last rounds are solved on its values.
In earlier ones, the rules and the critic value all the bids of a position at once, which is far less noisy than a
policy gradient's one return. The policy follows those values by magnetic mirror descent (Sokota et al., 2023): with a
small bonus for mixing, and a pull toward its own slow average. That average is the agent's policy.

With a payoff network, the agent solves every round that is small enough, and the policy learns the mixes that it finds.
`nash_policy_examples.py` plays the games. With hidden bids no round can be solved, and `nash_policy_hidden.py` learns.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from war_agents.networks.actor_critic import MOST_SOLVED_CELLS, ActorCritic
from war_agents.networks.actor_critic_inputs import input_size
from war_agents.networks.critic import Critic
from war_agents.networks.network import Network
from war_agents.networks.payoff_network import output_size
from war_env import Agent, BiddingBatch, WarError
from war_training.config.keys import CommonKeys, Layers
from war_training.config.scalars import WHOLE, WORD, Proportion, Rate
from war_training.learners.base import Learner, PackedLearner
from war_training.learners.nash_policy_examples import Examples, SelfPlay

_WARM_UP = 0.01  # of the budget
_ENTROPY = 0.02  # With hidden bids the values are noisy, and the barrier alone lets the policy circle.
_MASKED = -1e8  # the logit of an output that has no target


class NashPolicyLearner(PackedLearner):
    """Each advance plays fresh games, and takes a few gradient steps on their positions from every seat."""

    name = "nash-policy"
    section = "nash_policy"
    reads_opponents = False
    seeks_equilibrium = True

    class Settings(Learner.Settings):
        """Self-play with a one-round lookahead."""

        games: Annotated[int, Field(ge=4, le=16_384), WHOLE] = 256
        """The games played at once. With hidden bids it plays twice as many, and learns from one seat of each."""
        minibatches: Annotated[int, Field(ge=1, le=1024), WHOLE] = 4
        """The gradient steps in each pass over those games."""
        epochs: Annotated[int, Field(ge=1, le=100), WHOLE] = 1
        """The passes over those games."""
        solved_cards: Annotated[int, Field(ge=1, le=12), WHOLE] = 2
        """With this many cards or fewer in hand, the agent solves the round, of at most 4,096 combinations of bids.

        Each one more is stronger, and several times slower to play. It plays no part with hidden bids.
        """
        critic_layers: Layers = Field([128, 128])
        """The width of each hidden layer of the critic."""
        payoff_layers: Layers | None = None
        """The widths of a network that predicts each round's payoffs. With one, the agent solves earlier rounds too."""
        learning_rate: Rate = 4e-3
        """The peak step size. It falls linearly to 0."""
        optimizer: Annotated[Literal["adam", "soap", "muon"], WORD] = "soap"
        """SOAP suits a CPU, and Muon a GPU."""
        entropy: Proportion = _ENTROPY
        """With hidden bids, the entropy bonus at the start."""
        final_entropy: Rate | None = None
        """That bonus at the end, reached geometrically. By default it stays as it is."""
        barrier: Proportion = 0.005
        """The weight of the sum of a mix's logarithms, a bonus that keeps every bid in play."""
        final_barrier: Proportion = 0.001
        """That weight at the end."""
        pull: Proportion = 0.1
        """The weight of the KL divergence from the average policy."""
        average_rate: Rate = 0.01
        """How far the average moves toward the policy in each gradient step."""
        exploration: Proportion = 0.1
        """The share of random bids in the games that supply the positions."""

    @classmethod
    def check(cls, config: CommonKeys) -> None:
        """Refuse games and inputs that the method doesn't cover, and rounds too large to solve."""
        spec = config.game.spec
        settings = getattr(config, cls.section)
        if spec.hidden_bids and spec.players > 2:
            raise WarError("with hidden bids, the learner nash-policy covers two players. For more, choose self-play.")
        if spec.hidden_bids and settings.payoff_layers:
            raise WarError("with hidden bids, the agent solves no round. Leave out nash_policy.payoff_layers.")
        if not spec.hidden_bids and (settings.entropy != _ENTROPY or settings.final_entropy):
            raise WarError(
                "with open bids, the bonus for mixing is nash_policy.barrier. Leave out nash_policy.entropy."
            )
        if settings.final_entropy and not settings.entropy:
            raise WarError("nash_policy.final_entropy needs a nash_policy.entropy above 0 to start from. Give one.")
        if not spec.hidden_bids and config.network.inputs != "order":
            raise WarError("the learner nash-policy needs network.inputs: order. For other inputs, choose self-play.")
        cells = _solved_cards(config) ** spec.players
        if cells > MOST_SOLVED_CELLS:
            raise WarError(
                f"with this nash_policy.solved_cards, a round has {cells:,} combinations of bids, and it may have "
                f"{MOST_SOLVED_CELLS:,}. Lower it."
            )

    def __init__(self, config: CommonKeys) -> None:
        from war_training.nn.exporting import relu_network
        from war_training.nn.optimisers import OPTIMIZERS

        super().__init__(config)
        self.networks = {name: relu_network(*widths).to(self.device) for name, widths in self._widths().items()}
        self.average = copy.deepcopy(self.networks["policy"]).requires_grad_(False)
        groups = [{"params": network.parameters(), "betas": (0.95, 0.99)} for network in self.networks.values()]
        groups[0]["betas"] = (0.0, 0.99)  # Momentum in the policy makes self-play circle.
        self.optimizer = OPTIMIZERS[self.settings.optimizer](groups, 0.0)

    def advance(self) -> dict[str, float]:
        """Fit the policy to better mixes, and the other networks to the values of the present ones."""
        bids = self.settings.games * self.spec.players * self.spec.cards
        done = fraction_done(self.steps, bids, self.config.steps)
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate_at(self.settings, done)

        rng = np.random.default_rng(self.seed)
        examples = self._examples(done, rng)
        latest_errors = {}
        for minibatch in self._minibatches(examples, rng):
            latest_errors.update(self._gradient_step(minibatch))
        self.steps += bids

        return {
            metric: latest_errors[name].square().nanmean().sqrt().item()
            for name, metric in _ERROR_METRICS.items()
            if name in latest_errors
        }

    def export(self) -> ActorCritic:
        """The average policy, with the other networks."""
        networks = self._numpy_networks()
        critic = Critic(networks["critic"])
        return ActorCritic(self.spec, networks["average"], critic, _solved_cards(self.config), networks.get("payoffs"))

    def start_from(self, agent: Agent) -> None:
        """Take the agent's networks."""
        from war_training.nn.exporting import load_network

        assert isinstance(agent, ActorCritic)
        given = {"policy": agent.policy, "critic": agent.critic.network}
        if agent.payoff_network:
            given["payoffs"] = agent.payoff_network
        load_network(self.average, given["policy"])
        for name, network in given.items():
            load_network(self.networks[name], network)

    def _parts(self) -> dict[str, Any]:
        return {**self.networks, "average": self.average, "soap": self.optimizer}

    def _widths(self) -> dict[str, list[int]]:
        """Each network's layers, from its inputs to its outputs. The policy comes first."""
        spec = self.spec
        settings = self.settings
        policy_layers = self.config.network.layers
        widths = {
            "policy": [input_size(spec), *policy_layers, spec.cards],
            "critic": [input_size(spec), *settings.critic_layers, 1],
        }
        if settings.payoff_layers:
            widths["payoffs"] = [input_size(spec), *settings.payoff_layers, output_size(spec)]
        return widths

    def _numpy_networks(self) -> dict[str, Network]:
        from war_training.nn.exporting import copy_of_relu_network

        modules = {**self.networks, "average": self.average}
        return {name: copy_of_relu_network(module) for name, module in modules.items()}

    def _examples(self, done: float, rng: np.random.Generator) -> Examples:
        """Play a batch of games with the networks as they stand."""
        from war_training.nn.exporting import copy_of_relu_network

        settings = self.settings
        policy = copy_of_relu_network(self.networks["policy"])
        self_play = SelfPlay(
            self.export(), policy, settings.exploration, barrier_at(settings, done), settings.pull, rng
        )
        return self_play.examples(BiddingBatch(self.spec, settings.games, self.seed))

    def _minibatches(self, examples: Examples, rng: np.random.Generator) -> Iterator[Examples]:
        """Each epoch deals every network's examples out anew. A network with few is missing from some minibatches."""
        counts = {name: len(columns[0]) for name, columns in examples.items()}
        minibatches = min(self.settings.minibatches, max(counts.values()))
        for _ in range(self.settings.epochs):
            dealt = {name: np.array_split(rng.permutation(count), minibatches) for name, count in counts.items()}
            for index in range(minibatches):
                minibatch = {}
                for name, columns in examples.items():
                    rows = dealt[name][index]
                    if len(rows):
                        minibatch[name] = [column[rows] for column in columns]
                yield minibatch

    def _gradient_step(self, minibatch: Examples) -> dict[str, Any]:
        """Update the networks, and move the average toward the policy. Returns each network's errors."""
        import torch

        errors = {}
        self.optimizer.zero_grad()
        for name, columns in minibatch.items():
            tensors = [torch.as_tensor(column, device=self.device) for column in columns]
            loss, errors[name] = _LOSSES[name](self.networks[name], *tensors)
            loss.backward()
        self.optimizer.step()

        for average, current in zip(self.average.parameters(), self.networks["policy"].parameters(), strict=True):
            average.lerp_(current.detach(), self.settings.average_rate)
        return errors


def fraction_done(steps: int, bids: int, budget: int) -> float:
    """At the middle of an advance of so many `bids`, so that the first one's step size isn't 0: it may be the last."""
    return (steps + min(bids, budget - steps) / 2) / budget


def learning_rate_at(settings: NashPolicyLearner.Settings, done: float) -> float:
    """It rises quickly, and then falls linearly to 0."""
    return settings.learning_rate * min(done / _WARM_UP, 1 - done)


def barrier_at(settings: NashPolicyLearner.Settings, done: float) -> float:
    """It falls quickly at first."""
    return settings.final_barrier + (settings.barrier - settings.final_barrier) * (1 - done) ** 2


# Each loss is a cross-entropy, and comes with its errors. Values are scaled to [0, 1], and a target of NaN is none.


def _policy_loss(policy: Any, inputs: Any, mixes: Any) -> tuple[Any, Any]:
    """`mixes` is `(n, cards)`."""
    log_probs = policy(inputs).masked_fill(mixes.isnan(), _MASKED).log_softmax(1)
    loss = -(mixes.nan_to_num() * log_probs).sum(1).mean()
    return loss, log_probs.exp() - mixes


def _critic_loss(critic: Any, inputs: Any, values: Any) -> tuple[Any, Any]:
    """`values` is `(n,)`."""
    from torch.nn.functional import binary_cross_entropy_with_logits

    logits = critic(inputs)[:, 0]
    loss = binary_cross_entropy_with_logits(logits, values)
    return loss, logits.sigmoid() - values


def _payoff_loss(network: Any, inputs: Any, indices: Any, payoffs: Any) -> tuple[Any, Any]:
    """`payoffs` is `(n, combination of bids, seat)`. Each one's logit is the sum of the outputs at its `indices`."""
    terms = network(inputs).flatten(1).gather(1, indices.flatten(1)).view(indices.shape)
    log_probs = terms.sum(2).masked_fill(payoffs.isnan(), _MASKED).log_softmax(2)
    loss = -(payoffs.nan_to_num() * log_probs).sum(2).mean()
    return loss, log_probs.exp() - payoffs


_LOSSES: dict[str, Callable[..., tuple[Any, Any]]] = {
    "policy": _policy_loss,
    "critic": _critic_loss,
    "payoffs": _payoff_loss,
}
_ERROR_METRICS = {"critic": "value_error", "payoffs": "payoff_error"}


def _solved_cards(config: Any) -> int:
    return int(min(config.nash_policy.solved_cards, config.game.spec.cards))
