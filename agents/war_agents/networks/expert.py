"""The bundled agents, all under the name `expert`."""

from functools import cache
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable

from war_agents.networks.agent_file import read_agent
from war_agents.solvers.nash import ByRules
from war_agents.stored_agent import StoredAgent
from war_env import Agent, Positions, Spec, WarError
from war_env._util.arrays import Array

WEIGHTS = files(__package__) / "weights"


def _weights_for(spec: Spec) -> Traversable:
    name = f"{spec.game}-{spec.players}p-{spec.cards}-{spec.ties}"
    if spec.hidden_bids:  # An expert for open bids was trained on shuffled prizes, so it plays any order.
        name += f"-hidden-{spec.prize_order}"
    return WEIGHTS / f"{name}.safetensors"


@cache
def has_expert(spec: Spec) -> bool:
    """Whether a bundled agent plays `spec`."""
    return _weights_for(spec).is_file()


@cache
def expert_for(spec: Spec) -> StoredAgent:
    """The bundled agent for `spec`."""
    if not has_expert(spec):
        raise WarError(
            f"No expert is bundled for {spec}. There is one for Tactic with 10 cards and Blitz with 6, with 2 to 4 "
            "players, open bids and ties that carry; and one for --cards 13 --ties discard --prize-order descending "
            "--hidden-bids. Choose another agent, or train one with `war train`."
        )
    with as_file(_weights_for(spec)) as path:
        return read_agent(path, "expert")


class Expert(ByRules):
    """Whichever bundled agent fits the game."""

    name = "expert"
    depends_on = "order"  # With hidden bids, every agent is taken to depend on all that it has seen.
    thread_safe = True

    def prepare(self, spec: Spec) -> None:
        """Load the weights for `spec`, or refuse it."""
        expert_for(spec)

    def agent_for(self, spec: Spec) -> Agent:
        """The bundled agent."""
        return expert_for(spec)

    def __call__(self, positions: Positions) -> Array:
        return expert_for(positions.spec)(positions)
