"""What the learners on the loop share: their checkpoints, and how they start from an agent."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from war_env import Agent
from war_env._util.arrays import Array
from war_training.learners.base import PackedLearner

if TYPE_CHECKING:
    from war_training.loop.loop import Loop


class LoopLearner(PackedLearner):
    """A learner whose `advance` is one update of its `loop`. Its agent is the loop's average."""

    seeks_equilibrium = True
    loop: "Loop"

    def restore(self, state: Mapping[str, Array]) -> None:
        if any(name.startswith("critic.") for name in state):
            super().restore(state)
        else:
            self._restore_format_2(state)

    def start_from(self, agent: Agent) -> None:
        """Take the agent as the policy and the average. The critic starts afresh."""
        self.load_weights(agent, self.loop.policy, self.loop.average)

    def _parts(self) -> dict[str, Any]:
        loop = self.loop
        return {"policy": loop.policy, "average": loop.average, "critic": loop.critic, "optimizer": loop.optimizer}

    def _restore_format_2(self, state: Mapping[str, Array]) -> None:
        """Take the weights of a checkpoint of format 1 or 2. The optimiser starts afresh."""
        self.unpack(state, policy=self.loop.policy, average=self.loop.average)
