"""The fitted best response with hidden bids: a policy that `war_training`'s loop trains against copies of the agent."""

import pkgutil
from dataclasses import dataclass

from war_agents.responses.curves import Curve
from war_agents.stored_agent import StoredAgent
from war_env import Agent, Positions, Spec
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import name_of

_TRAINER = "war_training.loop.response:train_response"


@dataclass(eq=False)
class PolicyResponse:
    """Against copies of `agent`, which it never asks again. So it can be saved.

    Attributes:
        budget: The most games that it could train for.
        curve: Its returns in training.
    """

    agent: Agent
    spec: Spec
    policy: StoredAgent
    budget: int
    curve: Curve
    depends_on = "history"
    thread_safe = True

    @property
    def name(self) -> str:
        """Its name in results."""
        return f"counter:{name_of(self.agent)}"

    def __call__(self, positions: Positions) -> Array:
        return self.policy(positions)

    def as_trained(self, spec: Spec) -> StoredAgent:
        """What an agent file holds of it."""
        return self.policy


def policy_response(agent: Agent, spec: Spec, budget: int, seed: int, device: str) -> PolicyResponse:
    """A response that has learned from `budget` games."""
    with progress.waiting("loading PyTorch"):
        train_response = pkgutil.resolve_name(_TRAINER)
    curve = Curve()
    with progress.task(f"Fitting a best response to {name_of(agent)}", budget) as advance:

        def report(games: int, mean_return: float) -> None:
            curve.add(games, mean_return)
            advance(games, f"Fitting a best response, in training {curve.recent:+.2f}")

        policy = train_response(agent, spec, budget, seed, device, report)
    return PolicyResponse(agent, spec, policy, budget, curve)
