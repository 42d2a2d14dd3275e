"""The choice of a best response for an agent and a game, and the agent `counter:AGENT`, which plays it."""

import numpy as np

from war_agents.solvers.agent_checks import NotAFunctionError
from war_agents.solvers.costs import Cost
from war_agents.solvers.hidden_bids.response import HiddenResponse
from war_agents.solvers.lookahead import LookaheadResponse, can_look_ahead
from war_agents.solvers.more_seats.response import WalkedResponse
from war_agents.solvers.nash import agent_for
from war_agents.solvers.one_round.ranks import mixes_by_card
from war_agents.solvers.response import ExactResponse, Response
from war_agents.solvers.two_seats.response import TwoSeatResponse
from war_env import Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, dependency_of, is_thread_safe, name_of, prepared, spec_of


def exact_response(agent: Agent, spec: Spec, most: Cost = Cost.MINUTES) -> ExactResponse | None:
    """The exact best response to `agent`, not yet solved; None if it costs more than `most`."""
    engine = HiddenResponse if spec.hidden_bids else TwoSeatResponse if _is_a_duel(agent, spec) else WalkedResponse
    response = engine(agent, spec)
    return response if response.cost <= most else None


def exact_exploitability(agent: Agent, spec: Spec, most: Cost) -> float | None:
    """What that response wins."""
    if response := exact_response(agent, spec, most):
        response.solve()
    return response.gain if response else None


class BestResponseAgent:
    """Plays the bid that does best against copies of `target`: exactly, or else by looking ahead, as with `quick`."""

    def __init__(self, target: Agent, quick: bool = False) -> None:
        self.target, self.quick = target, quick
        self.name = f"counter:{name_of(target)}"
        self.spec = spec_of(target)
        self.depends_on = "history" if dependency_of(target) == "history" else "position"
        self.thread_safe = is_thread_safe(target)
        self._responses: dict[Spec, Response | None] = {}

    def prepare(self, spec: Spec) -> None:
        """Work out the response for `spec`, or refuse it."""
        self._required(spec)

    def response(self, spec: Spec) -> Response | None:
        """The best response that is wanted and in reach."""
        if spec not in self._responses:
            player = agent_for(prepared(self.target, spec), spec)
            exact = None if self.quick else _solved(player, spec)
            self._responses[spec] = exact or (LookaheadResponse(player, spec) if can_look_ahead(spec) else None)
        return self._responses[spec]

    def __call__(self, positions: Positions) -> Array:
        best = self._required(positions.spec).bid_values(positions).argmax(axis=1)
        return mixes_by_card(positions, np.eye(positions.spec.cards)[best])

    def _required(self, spec: Spec) -> Response:
        if response := self.response(spec):
            return response
        raise WarError(
            f"No exact best response to {name_of(self.target)} is in reach in {spec}, and with three or more seats "
            f"or hidden bids, {self.name} has no other. "
            "Try fewer --cards, or train an exploiter with `war train` against it."
        )


def _is_a_duel(agent: Agent, spec: Spec) -> bool:
    return spec.players == 2 and not spec.hidden_bids and dependency_of(agent) != "history"


def _solved(target: Agent, spec: Spec) -> ExactResponse | None:
    try:
        if response := exact_response(target, spec):
            response.solve()
        return response
    except NotAFunctionError as error:
        # The first release gave such agents a bound wherever it had no table, so its users still get one there.
        if _is_a_duel(target, spec):
            raise
        progress.note(str(error))
        return None
