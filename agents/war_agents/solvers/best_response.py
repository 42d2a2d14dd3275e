"""The choice of an exact best response for an agent and a game."""

from war_agents.solvers.costs import Cost
from war_agents.solvers.hidden_bids.response import HiddenResponse
from war_agents.solvers.more_seats.response import WalkedResponse
from war_agents.solvers.response import ExactResponse
from war_agents.solvers.two_seats.response import TwoSeatResponse
from war_env import Spec
from war_env.bidding.agent import Agent, dependency_of


def exact_response(agent: Agent, spec: Spec, most: Cost = Cost.MINUTES) -> ExactResponse | None:
    """The exact best response to `agent`, not yet solved; None if it costs more than `most`."""
    response: ExactResponse
    if spec.hidden_bids:
        response = HiddenResponse(agent, spec)
    elif has_two_seat_table(agent, spec):
        response = TwoSeatResponse(agent, spec)
    else:
        response = WalkedResponse(agent, spec)
    return response if response.cost <= most else None


def exact_exploitability(agent: Agent, spec: Spec, most: Cost) -> float | None:
    """What the exact best response to `agent` wins; None if it costs more than `most`."""
    response = exact_response(agent, spec, most)
    if response is None:
        return None
    response.solve()
    return response.gain


def has_two_seat_table(agent: Agent, spec: Spec) -> bool:
    """Whether there are two seats, and a position tells all that matters."""
    return spec.players == 2 and not spec.hidden_bids and dependency_of(agent) != "history"
