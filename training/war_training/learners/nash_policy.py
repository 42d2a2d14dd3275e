"""Self-play toward an equilibrium, for any number of seats, with a one-round lookahead.

A critic learns what standings are worth when every seat plays like the agent. The last rounds are solved on its values.
In earlier ones, the rules and the critic value all the bids of a position at once, which is far less noisy than a
policy gradient's one return. The policy follows those values by magnetic mirror descent (Sokota et al., 2023): with a
small bonus for mixing, and a pull toward its own slow average. That average is the agent's policy.
"""

import copy
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from war_agents.networks.actor_critic import MOST_SOLVED_CELLS, ActorCritic
from war_agents.networks.actor_critic_inputs import encode, input_size
from war_agents.networks.critic import Critic, distinct_standings, reward_unit
from war_agents.networks.network import Network, softmax
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.sampled_payoffs import DRAWS, drawn_ranks, sampled_bid_values
from war_agents.solvers.one_round.standings import Standings, before_the_prize, is_open
from war_env import Agent, BiddingBatch, WarError
from war_env._util.arrays import Array
from war_env.bidding.players import each_round
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import return_range
from war_training.config.keys import CommonKeys, Layers
from war_training.config.scalars import WHOLE, Rate, Share
from war_training.learners.base import Learner, PackedLearner

_WARM_UP = 0.01  # of the budget
_STEP_SIZE = 3.0  # of a mix along its gradient, to make its target


class NashPolicyLearner(PackedLearner):
    """Each advance plays fresh games, and takes a few gradient steps on their positions from every seat."""

    name, section = "nash-policy", "nash_policy"
    reads_opponents, needs_open_bids = False, True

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
        """Refuse inputs that the method doesn't cover, and rounds too large to solve."""
        if config.network.inputs != "order":
            raise WarError("the learner nash-policy needs network.inputs: order. For other inputs, choose self-play.")
        if (cells := _solved_cards(config) ** config.game.players) > MOST_SOLVED_CELLS:
            raise WarError(
                f"with this nash_policy.solved_cards, a round has {cells:,} combinations of bids, and it may have "
                f"{MOST_SOLVED_CELLS:,}. Lower it."
            )

    def __init__(self, config: CommonKeys) -> None:
        from war_training.nn.exporting import relu_network
        from war_training.nn.optimisers import Soap

        super().__init__(config)
        self.policy = relu_network(input_size(self.spec), *config.network.layers, self.spec.cards).to(self.device)
        self.critic = relu_network(input_size(self.spec), *self.settings.critic_layers, 1).to(self.device)
        self.average = copy.deepcopy(self.policy).requires_grad_(False)
        # Momentum in the policy makes self-play circle.
        groups: list[dict[str, Any]] = [
            {"params": self.policy.parameters(), "betas": (0, 0.99)},
            {"params": self.critic.parameters()},
        ]
        self.optimizer = Soap(groups, 0.0)

    def advance(self) -> dict[str, float]:
        """Fit the policy to better mixes, and the critic to the values of the present ones."""
        import torch

        bids, budget = self.settings.games * self.spec.players * self.spec.cards, self.config.steps
        # The middle of this advance, so that the first one's step size isn't 0: it may be the only one.
        done, rng = (self.steps + min(bids, budget - self.steps) / 2) / budget, np.random.default_rng(self.seed)
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * min(done / _WARM_UP, 1 - done)
        columns = zip(*self._rounds(done, rng), strict=True)
        examples = [torch.as_tensor(np.concatenate(each), device=self.device) for each in columns]
        for for_policy, for_critic in self._minibatches(len(examples[0]), len(examples[2]), rng):
            positions, mixes = (each[for_policy] for each in examples[:2])
            standings, shares = (each[for_critic] for each in examples[2:])
            logits = self.critic(standings)[:, 0]
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, shares)
            if len(positions):
                log_p = self.policy(positions).masked_fill(mixes.isnan(), -1e8).log_softmax(1)
                loss -= (mixes.nan_to_num() * log_p).sum(1).mean()
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            for slow, fast in zip(self.average.parameters(), self.policy.parameters(), strict=True):
                slow.lerp_(fast.detach(), self.settings.average_rate)
        self.steps += bids
        return {"value_error": (logits.sigmoid() - shares).square().mean().sqrt().item()}

    def export(self) -> ActorCritic:
        """The average policy, with the critic."""
        from war_training.nn.exporting import as_network

        critic = Critic(as_network(self.critic))
        return ActorCritic(self.spec, as_network(self.average), critic, _solved_cards(self.config))

    def start_from(self, agent: Agent) -> None:
        """Take the agent's policy and critic."""
        from war_training.nn.exporting import load_network

        assert isinstance(agent, ActorCritic)
        load_network(self.policy, agent.policy)
        load_network(self.average, agent.policy)
        load_network(self.critic, agent.critic.network)

    def _parts(self) -> dict[str, Any]:
        return {"policy": self.policy, "critic": self.critic, "average": self.average, "soap": self.optimizer}

    def _minibatches(self, positions: int, standings: int, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
        parts = min(self.settings.minibatches, standings)
        for _ in range(self.settings.epochs):
            shuffled = (np.array_split(rng.permutation(count), parts) for count in (positions, standings))
            yield from zip(*shuffled, strict=True)

    def _rounds(self, done: float, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
        """For each round, the policy's inputs and targets, and the critic's. Rows run over seats, then games."""
        from war_training.nn.exporting import as_network

        spec, agent, policy = self.spec, self.export(), as_network(self.policy)
        games, (least, most) = BiddingBatch(spec, self.settings.games, self.seed), return_range(spec)
        for size, actions in zip(range(spec.cards, 1, -1), each_round(games), strict=False):
            positions, ranks = games.positions(0), rng.integers(size, size=(len(games), spec.players))
            rows = np.flatnonzero(is_open(before_the_prize(positions)))
            if not len(rows):
                return
            standings = before_the_prize(positions[rows])
            # A solved round is played at random, since solving the one before it needs a value for every outcome.
            if size <= agent.solved_cards:
                inputs, better = np.empty((0, input_size(spec)), np.float32), np.empty((0, size))
                standings = _with_fewer_repeats(standings)
                values = agent.critic.backed_up(standings)
            else:
                views = [from_seat(positions[rows], seat) for seat in range(spec.players)]
                inputs = np.concatenate([encode(view) for view in views])
                better, values, drawn = self._improved(views, inputs, policy, agent, done, rng)
                ranks[rows] = np.where(rng.random(drawn.shape) < self.settings.exploration, ranks[rows], drawn)
            mixes = np.pad(better.astype(np.float32), ((0, 0), (0, spec.cards - size)), constant_values=np.nan)
            judged = np.concatenate([encode(from_seat(standings, seat)) for seat in range(spec.players)])
            shares = (values - values.mean(axis=1, keepdims=True) - least) / (most - least)
            yield inputs, mixes, judged, shares.T.ravel().astype(np.float32)
            actions[:] = cards_by_rank(spec.cards)[positions.hands, ranks]

    def _improved(
        self,
        views: list[Positions],
        inputs: Array,
        policy: Network,
        agent: ActorCritic,
        done: float,
        rng: np.random.Generator,
    ) -> tuple[Array, Array, Array]:
        """Each row's mix after a step along its gradient; and `(games, players)` values and drawn ranks."""
        settings, size = self.settings, hand_size(views[0].hands)
        mixes, average = (
            softmax(net(inputs)[:, :size]).reshape(len(views), -1, size) for net in (policy, agent.policy)
        )
        draws = drawn_ranks(mixes.swapaxes(0, 1), rng.random((len(views[0]), DRAWS, len(views)), np.float32))
        by_seat = ((view, np.roll(draws, -seat, axis=2)) for seat, view in enumerate(views))
        bid_values = np.stack([sampled_bid_values(view, own_first, agent.critic) for view, own_first in by_seat])
        values = (mixes * bid_values).sum(axis=2)
        barrier = settings.final_barrier + (settings.barrier - settings.final_barrier) * (1 - done) ** 2
        gradient = mixes * (bid_values - values[..., None]) / reward_unit(self.spec)
        gradient += barrier * (1 - size * mixes) + settings.pull * (average - mixes)
        return (mixes + _STEP_SIZE * gradient).reshape(-1, size), values.T, draws[:, -1]


def _solved_cards(config: Any) -> int:
    return int(min(config.nash_policy.solved_cards, config.game.spec.cards))


def _with_fewer_repeats(standings: Standings) -> Standings:
    """Each different standing, as often as the square root of its count. A small game's first rounds have few."""
    distinct, copies, _ = distinct_standings(standings)
    return distinct[np.repeat(np.arange(len(distinct)), np.sqrt(np.bincount(copies)).astype(int))]
