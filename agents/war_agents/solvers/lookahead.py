"""An approximate best response for two seats and open bids, which looks one round ahead."""

from functools import cache, partial

import numpy as np

from war_agents.solvers.last_rounds import searched_bid_values, searched_cards
from war_agents.solvers.nash import equilibrium, seconds_to_solve
from war_agents.solvers.one_round.payoffs import SIGNS, outcome, payoffs
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.one_round.standings import Standings, Values, settled_or
from war_agents.solvers.one_round.value_agent import ValueAgent, values_of
from war_agents.solvers.response import Response
from war_env import Agent, Spec
from war_env._util.arrays import Array
from war_env.bidding.bits import to_flags
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.spec import packed

_LONGEST_SOLVE = 50  # seconds, for a solve that nobody asked for. 10-card Tactic just fits.


class LookaheadResponse(Response):
    """Assumes good play after this round. The last four rounds are searched in full against the agent."""

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self.values = good_play_values(agent, spec)

    def _values_of_round(self, positions: Positions) -> Array:
        if hand_size(positions.hands) <= searched_cards(self.spec):
            return searched_bid_values(self.agent, positions)
        agents_view = from_seat(positions, 1)
        agent_gets = np.einsum("ni,nij->nj", asked_by_rank(self.agent, agents_view), payoffs(agents_view, self.values))
        return np.asarray(-agent_gets)


def can_look_ahead(spec: Spec) -> bool:
    """Whether a round is a matrix game, so that a response can look ahead."""
    return spec.players == 2 and not spec.hidden_bids


def good_play_values(agent: Agent, spec: Spec) -> Values:
    """The best estimate of standings under good play that is quick to get."""
    if _is_solved_quickly(spec):
        return equilibrium(spec)
    if isinstance(agent, ValueAgent) and agent.rules_for(spec) == spec:
        return partial(settled_or, estimate=values_of(agent))
    return partial(settled_or, estimate=_rough_values)


def _is_solved_quickly(spec: Spec) -> bool:
    return seconds_to_solve(spec) <= _LONGEST_SOLVE


def _rough_values(standings: Standings) -> Array:
    """Divides the points that are left by how many pairs of cards each hand wins."""
    held = to_flags(standings.hands, standings.spec.cards).astype(np.float64)  # (n, seat, card)
    net_pairs_won = ((held[:, 0] @ _round_signs(standings.spec)) * held[:, 1]).sum(axis=1)
    edge = net_pairs_won / standings.size**2
    if standings.spec.objective == "points":
        return np.asarray(edge * standings.left)
    return np.asarray(np.tanh((standings.lead / standings.left + edge) * np.sqrt(standings.size)))


@cache
def _round_signs(spec: Spec) -> Array:
    """`(own card, other's card)`: 1 where the own card takes the round, -1 where the other does, and else 0."""
    rules = packed(spec)[0]
    cards = range(1, spec.cards + 1)
    bids = np.empty(2, np.int64)
    return np.array([[SIGNS[outcome(rules, own, other, bids)] for other in cards] for own in cards])
