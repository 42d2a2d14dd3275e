"""The learners. Each only advances, saves, restores and exports; the runner does the rest."""

import pkgutil
from collections.abc import Mapping
from typing import Protocol

from war_agents.trained.agent_file import TrainedAgent
from war_env.arrays import Array
from war_training.config.schema import Config

_LEARNERS = {
    "ppo": "war_training.learners.ppo:PpoLearner",
    "self-play": "war_training.learners.self_play:SelfPlayLearner",
    "nash-value": "war_training.learners.nash_value:NashValueLearner",
}


class Learner(Protocol):
    """A way to learn. Its chance derives from the seed and `steps`, so its saved arrays are all its state."""

    steps: int

    def advance(self) -> dict[str, float]:
        """Learn for a moment, adding to `steps`. Returns that moment's metrics."""

    def save(self) -> dict[str, Array]:
        """Everything that decides the rest of the run, beside `steps`."""

    def restore(self, steps: int, state: Mapping[str, Array]) -> None:
        """Go on from what `save` returned."""

    def export(self) -> TrainedAgent:
        """The agent as it stands."""


def make_learner(config: Config) -> Learner:
    """The learner that `config` chooses, untrained."""
    learner: Learner = pkgutil.resolve_name(_LEARNERS[config.learner])(config)
    return learner
