"""`nash-policy` with hidden bids: the loop with a lookahead, in which the first seat learns against its own policy.

Only that seat makes random bids, so the policy that it learns against is the true one. It plays `games` for each seat,
so a step is one of the learner's bids, as it is with open bids.
"""

from war_agents.networks.critic import reward_unit
from war_agents.networks.hidden_policy import HiddenPolicy
from war_training.config.keys import CommonKeys
from war_training.learners.nash_policy import NashPolicyLearner, barrier_at, fraction_done, learning_rate_at
from war_training.learners.on_the_loop import LoopLearner
from war_training.loop.encoders import HIDDEN, Encoder
from war_training.loop.loop import Loop, Recipe, Schedule
from war_training.loop.seats import NetworkSeat
from war_training.nn.exporting import copy_of_relu_network

_TRACE = 0.7


class HiddenNashPolicyLearner(LoopLearner):
    """What the learner `nash-policy` is where the bids are hidden."""

    section = NashPolicyLearner.section
    Settings = NashPolicyLearner.Settings  # type: ignore[assignment]  # mypy lets only a nested class override one.
    reads_opponents = False

    def __init__(self, config: CommonKeys) -> None:
        super().__init__(config)
        settings = self.settings
        recipe = Recipe(
            envs=settings.games * self.spec.players,
            layers=config.network.layers,
            critic_layers=settings.critic_layers,
            optimizer=settings.optimizer,
            momentum=0.0,
            trace=_TRACE,
            lookahead=True,
            exploration=settings.exploration,
            epochs=settings.epochs,
            minibatches=settings.minibatches,
            reward_unit=reward_unit(self.spec),
        )
        self.loop = Loop(Encoder(self.spec, HIDDEN), recipe, self.device)
        self.loop.seat_rivals([NetworkSeat(self.loop.policy, self.loop.encoder)])

    def advance(self) -> dict[str, float]:
        """One batch of games, and a few gradient steps on it."""
        settings = self.settings
        bids = settings.games * self.spec.players * self.spec.cards
        done = fraction_done(self.steps, bids, self.config.steps)
        gradient_steps = settings.epochs * settings.minibatches
        schedule = Schedule(
            learning_rate=learning_rate_at(settings, done),
            entropy=settings.entropy ** (1 - done) * (settings.final_entropy or settings.entropy) ** done,
            pull=settings.pull,
            barrier=barrier_at(settings, done),
            average_rate=1 - (1 - settings.average_rate) ** gradient_steps,
        )
        metrics = self.loop.update(schedule)
        self.steps += bids
        return {"entropy": metrics["entropy"], "value_error": metrics["value_loss"] ** 0.5}

    def export(self) -> HiddenPolicy:
        """The average policy."""
        return HiddenPolicy(self.spec, copy_of_relu_network(self.loop.average))
