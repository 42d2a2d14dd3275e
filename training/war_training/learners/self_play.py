"""MaskablePPO against itself, a league of its past versions, and fixed opponents.

Plain self-play circles around an equilibrium. A slowly moving average of the policy damps that in two ways:
the policy is pulled toward it, as in magnetic mirror descent (Sokota et al., 2023), and it is what is saved.
"""

import copy
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from war_agents.networks.policy import PolicyAgent
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env._util.limits import MAX_STEPS
from war_env.bidding.spec import MAX_CARDS
from war_training.config.keys import CommonKeys
from war_training.config.scalars import WHOLE, Proportion, Weight
from war_training.learners.base import Learner
from war_training.learners.ppo import PpoLearner


class SelfPlayLearner(PpoLearner):
    """PPO whose opponents are mostly itself."""

    name, section = "self-play", "self_play"
    seeks_equilibrium = True

    class Settings(Learner.Settings):
        """PPO against itself, a league of its past versions, and `opponents`."""

        league_share: Proportion = 0.0
        """The share of the envs that face past versions."""
        opponent_share: Proportion = 0.0
        """The share of the envs that face `opponents`. The rest play the learner itself."""
        opponent_warm_up: Annotated[int, Field(ge=0, le=MAX_CARDS), WHOLE] = 0
        """The first rounds, in which only games against the learner itself teach it: others can't be told apart yet."""
        league_size: Annotated[int, Field(ge=1, le=64), WHOLE] = 4
        """How many of the latest past versions the league keeps."""
        league_every: Annotated[int, Field(ge=1, le=MAX_STEPS), WHOLE] = 500_000
        """The steps between two versions that join the league."""
        pull: Weight = 0.0
        """The weight of the KL divergence from the slowly moving copy of the policy."""
        average_steps: Annotated[int, Field(ge=0, le=MAX_STEPS), WHOLE] = 0
        """The steps over which the slowly moving copy averages the weights. It is the agent that is saved."""

        @model_validator(mode="after")
        def _shares_fit(self) -> Self:
            if self.league_share + self.opponent_share > 1 + 1e-9:
                raise ValueError("league_share and opponent_share add up to more than 1. Lower one of them")
            return self

    @classmethod
    def check(cls, config: CommonKeys) -> None:
        """Refuse a warm-up that leaves no bid to learn from."""
        own, spec = getattr(config, cls.section), config.game.spec
        if own.opponent_warm_up >= spec.cards - 1 and own.league_share + own.opponent_share > 1 - 1e-9:
            raise WarError(
                "with no games against itself, self_play.opponent_warm_up leaves nothing to learn. Lower it."
            )

    def __init__(self, config: CommonKeys) -> None:
        from war_training.sb3.internals import WarmUp

        settings = getattr(config, self.section)
        super().__init__(config, self_play=max(1 - settings.league_share - settings.opponent_share, 0))
        self.callback = WarmUp(self.settings.opponent_warm_up, self.env.facing_opponents)
        self.average = copy.deepcopy(self.actor).requires_grad_(False)
        self.league = [self.agent_of(self.actor)]

    def advance(self) -> dict[str, float]:
        """One rollout, then the average and the league move on."""
        settings, before = self.settings, self.steps
        fixed = settings.opponent_share / sum(weight for _, weight in self.opponents)
        # Seats that don't fill a table of the learner's own go to the league, even when it has no share.
        past = max(settings.league_share, 1e-9) / len(self.league)
        self.env.set_opponents(
            [*((a, w * fixed) for a, w in self.opponents), *((agent, past) for agent in self.league)]
        )
        metrics = super().advance()
        # Early on, the average looks back over a tenth of the run so far at most.
        rate = self.rollout / max(min(settings.average_steps, self.steps / 10), self.rollout)
        for slow, fast in zip(self.average.parameters(), self.actor.parameters(), strict=True):
            slow.lerp_(fast.detach(), rate)
        if self.steps // settings.league_every > before // settings.league_every:
            self.league = [*self.league, self.agent_of(self.actor)][-settings.league_size :]
        return metrics

    def regulariser(self, observations: Any, masks: Any, log_probs: Any) -> Any:
        """The entropy bonus − pull × KL(policy ‖ average)."""
        from war_training.sb3.internals import masked_log_probs

        anchor = masked_log_probs(self.average(observations), masks)
        divergence = (log_probs.exp() * (log_probs - anchor)).sum(dim=0)
        return super().regulariser(observations, masks, log_probs) - self.settings.pull * divergence

    def save(self) -> dict[str, Array]:
        """PPO's state, the average and the league."""
        league = {
            f"league{n}.{key}": array for n, past in enumerate(self.league) for key, array in past.parts()[1].items()
        }
        return super().save() | self.pack(average=self.average) | league

    def restore(self, state: Mapping[str, Array]) -> None:
        from war_training.nn.packing import under

        super().restore(state)
        self.unpack(state, average=self.average)
        saved = (under(f"league{place}", state) for place in range(self.settings.league_size))
        settings = self.league[0].parts()[0]
        self.league = [PolicyAgent.from_parts(self.spec, settings, tensors) for tensors in saved if tensors]

    def start_from(self, agent: Agent) -> None:
        """Take the agent as the policy, the average and the league."""
        self.load_weights(agent, self.actor, self.average)
        self.league = [self.agent_of(self.actor)]

    def export(self) -> PolicyAgent:
        """The average."""
        return self.agent_of(self.average)
