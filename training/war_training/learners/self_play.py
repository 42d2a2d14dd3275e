"""PPO against itself, a league of its past versions, and fixed opponents, on the loop.

Plain self-play circles around an equilibrium. A slowly moving average of the policy damps that in two ways:
the policy is pulled toward it, as in magnetic mirror descent (Sokota et al., 2023), and it is what is saved.
PPO, that method, NashPG and R-NaD are each a few of its settings: docs/methods/baselines.md lists them.
"""

import copy
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from war_agents.networks.network import Network
from war_agents.networks.policy import PolicyAgent
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env._util.limits import MAX_STEPS
from war_env.bidding.spec import MAX_CARDS
from war_training.config.keys import CommonKeys
from war_training.config.scalars import REAL, WHOLE, Proportion, Weight
from war_training.learners.base import Learner
from war_training.learners.on_the_loop import LoopLearner
from war_training.learners.ppo import PpoLearner, scheduled

_NO_SHARE = 1e-9  # Seats that don't fill a table of the learner's own go to the league, even when it has no share.


class SelfPlayLearner(LoopLearner):
    """PPO whose opponents are mostly itself."""

    name = "self-play"
    section = "self_play"
    other_sections = (PpoLearner.section,)

    class Settings(Learner.Settings):
        """PPO against itself, a league of its past versions, and `opponents`. It reads the keys under `ppo` too."""

        league_share: Proportion = 0.0
        """The share of the envs that face past versions."""
        opponent_share: Proportion = 0.0
        """The share of the envs that face `opponents`. The rest play the learner itself."""
        opponent_warm_up: Annotated[int, Field(ge=0, le=MAX_CARDS), WHOLE] = 0
        """The first rounds, in which only games against the learner itself teach it.

        It can't tell opponents apart so early, and adapting to them blindly would make it exploitable.
        """
        league_size: Annotated[int, Field(ge=1, le=64), WHOLE] = 4
        """How many of the latest past versions the league keeps."""
        league_every: Annotated[int, Field(ge=1, le=MAX_STEPS), WHOLE] = 500_000
        """The steps between two versions that join the league."""
        pull: Weight = 0.0
        """The weight of the KL divergence from the slowly moving copy of the policy."""
        average_steps: Annotated[int, Field(ge=0, le=MAX_STEPS), WHOLE] = 0
        """The steps over which that copy averages the weights, up to a tenth of the run so far. It is the agent."""
        magnet_every: Annotated[int, Field(ge=0, le=MAX_STEPS), WHOLE] = 0
        """If set, the pull is toward a frozen version of that copy, which is renewed after so many steps."""
        pull_in_rewards: bool = False
        """Whether a seat also pays the pull to its rivals, as in R-NaD. It needs plain self-play, with no lookahead."""
        neurd_limit: Annotated[float, Field(gt=0, le=20), REAL] | None = None
        """If set, NeuRD replaces PPO's gradient. It pushes no logit further than this from the mean of the hand's."""
        barrier: Proportion = 0.0
        """The weight of the sum of a mix's logarithms. Unlike the entropy bonus, it brings a dropped bid back."""
        final_barrier: Proportion | None = None
        """That weight at the end, reached linearly. By default it stays as it is."""
        lookahead: bool = False
        """Whether to value every bid of each position, by asking the critic. A step is slower, and far less noisy."""

        @model_validator(mode="after")
        def _shares_fit(self) -> Self:
            if self.league_share + self.opponent_share > 1 + 1e-9:
                raise ValueError("league_share and opponent_share add up to more than 1. Lower one of them")
            return self

        @model_validator(mode="after")
        def _rewards_fit(self) -> Self:
            if self.pull_in_rewards and (self.lookahead or self.league_share or self.opponent_share):
                raise ValueError(
                    "pull_in_rewards is for games against itself, valued by their returns. Leave it out, or else "
                    "lookahead, league_share and opponent_share"
                )
            return self

    @classmethod
    def check(cls, config: CommonKeys) -> None:
        """Refuse a warm-up that leaves no bid to learn from."""
        settings = getattr(config, cls.section)
        never_plays_itself = settings.league_share + settings.opponent_share > 1 - 1e-9
        if never_plays_itself and settings.opponent_warm_up >= config.game.spec.cards - 1:
            raise WarError(
                "with no games against itself, self_play.opponent_warm_up leaves nothing to learn. Lower it."
            )

    def __init__(self, config: CommonKeys) -> None:
        from war_training.loop.encoders import Encoder
        from war_training.loop.loop import Loop, Recipe
        from war_training.loop.seats import NetworkSeat, seat_for
        from war_training.nn.torch_state import Modes

        super().__init__(config)
        settings = self.settings
        ppo = self.ppo = PpoLearner.Settings.model_validate(getattr(config, PpoLearner.section))
        own_share = max(1 - settings.league_share - settings.opponent_share, 0)
        recipe = Recipe(
            envs=ppo.envs,
            own_tables=int(ppo.envs * own_share) // self.spec.players,
            layers=config.network.layers,
            critic_layers=config.network.layers,
            optimizer=ppo.optimizer,
            momentum=ppo.momentum,
            trace=ppo.gae_lambda,
            lookahead=settings.lookahead,
            warm_up=settings.opponent_warm_up,
            epochs=ppo.epochs,
            minibatches=ppo.minibatches,
            clip_range=ppo.clip_range,
            normalize_advantage=ppo.normalize_advantage,
            starts_orthogonal=True,
            pull_in_rewards=settings.pull_in_rewards,
            neurd_limit=settings.neurd_limit,
        )
        self.loop = loop = Loop(Encoder(self.spec, config.network.inputs), recipe, self.device)

        # The league has all its places from the start, since a CUDA graph can't gain any. The latest version is last.
        self.league = [copy.deepcopy(loop.average) for _ in range(settings.league_size)]
        self.versions = np.ones((), np.int64)  # how many of those places are filled
        self.fixed_opponents = self.opponents if settings.opponent_share else []
        self.frozen_magnet = copy.deepcopy(loop.average)
        if not settings.pull:
            loop.magnet = None
        elif settings.magnet_every:
            loop.magnet = NetworkSeat(self.frozen_magnet, loop.encoder)
        loop.seat_rivals(
            [seat_for(agent, self.spec, self.device, Modes()) for agent, _ in self.fixed_opponents]
            + [NetworkSeat(version, loop.encoder) for version in self.league]
        )

    def advance(self) -> dict[str, float]:
        """One update, after which the league may gain a version, and the magnet may be renewed."""
        from war_training.loop.loop import Schedule

        settings = self.settings
        ppo = self.ppo
        rollout = ppo.envs * self.spec.cards
        done = self.steps / self.config.steps
        # Early on, the average looks back over a tenth of the run so far at most.
        averaged_steps = min(settings.average_steps, (self.steps + rollout) / 10)
        schedule = Schedule(
            learning_rate=scheduled(ppo.learning_rate, ppo.final_learning_rate, done),
            entropy=scheduled(ppo.entropy, ppo.final_entropy, done),
            pull=settings.pull,
            barrier=scheduled(settings.barrier, settings.final_barrier, done),
            average_rate=rollout / max(averaged_steps, rollout),
        )
        metrics = self.loop.update(schedule, self._rival_chances())

        def is_due(every: int) -> bool:
            return (self.steps + rollout) // every > self.steps // every

        if settings.magnet_every and is_due(settings.magnet_every):
            self.frozen_magnet.load_state_dict(self.loop.average.state_dict())
        if is_due(settings.league_every):
            for version, next_version in pairwise([*self.league, self.loop.policy]):
                version.load_state_dict(next_version.state_dict())
            self.versions[...] = min(self.versions + 1, settings.league_size)
        self.steps += rollout
        return metrics

    def start_from(self, agent: Agent) -> None:
        """Take the agent as the policy, the average, the magnet and the league."""
        super().start_from(agent)
        self.load_weights(agent, self.frozen_magnet, self.league[-1])

    def export(self) -> PolicyAgent:
        """The average."""
        from war_training.nn.exporting import copy_of_relu_network

        return PolicyAgent(self.spec, self.config.network.inputs, copy_of_relu_network(self.loop.average))

    def _rival_chances(self) -> list[float]:
        """Those of the fixed opponents, and then of the league's places."""
        settings = self.settings
        total = sum(weight for _, weight in self.fixed_opponents)
        chances = [settings.opponent_share * weight / total for _, weight in self.fixed_opponents]
        versions = int(self.versions)
        chances += [0.0] * (settings.league_size - versions)
        return chances + [max(settings.league_share, _NO_SHARE) / versions] * versions

    def _parts(self) -> dict[str, Any]:
        league = {f"league{place}": version for place, version in enumerate(self.league)}
        magnet = {"magnet": self.frozen_magnet} if self.settings.magnet_every else {}
        return {**super()._parts(), **league, **magnet, "versions": self.versions}

    def _restore_format_2(self, state: Mapping[str, Array]) -> None:
        """Such a checkpoint has the networks of Stable-Baselines3's policy, and the league as agents' tensors."""
        import torch

        from war_training.nn.exporting import load_network

        def layers(body: str, head: str) -> list[dict[str, torch.Tensor]]:
            hidden = [f"policy.mlp_extractor.{body}.{2 * depth}" for depth in range(len(self.config.network.layers))]
            names = [*hidden, f"policy.{head}"]
            return [{part: torch.tensor(state[f"{name}.{part}"]) for part in ("weight", "bias")} for name in names]

        loop = self.loop
        self.unpack(state, average=loop.average)
        for layer, stored in zip(list(loop.policy)[::2], layers("policy_net", "action_net"), strict=True):
            layer.load_state_dict(stored)

        value_layers = layers("value_net", "value_net")
        rivals_inputs = loop.critic.position.in_features - loop.encoder.size  # It didn't see those.
        value_layers[0]["weight"] = torch.nn.functional.pad(value_layers[0]["weight"], (0, rivals_inputs))
        for layer, stored in zip([loop.critic.position, *list(loop.critic.rest)[::2]], value_layers, strict=True):
            layer.load_state_dict(stored)

        places = [place for place in range(len(self.league)) if f"league{place}.policy.0.bias" in state]
        self.versions[...] = len(places)
        for version, place in zip(self.league[-len(places) :], places, strict=True):
            network = Network.from_tensors(state, f"league{place}.policy", loop.encoder.size, self.spec.cards)
            load_network(version, network)
