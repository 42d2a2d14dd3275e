"""An approximate best response for two seats and open bids, which looks one round ahead."""

from functools import cache, partial

import numpy as np

from war_agents.solvers.nash import equilibrium, seconds_to_solve
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.matrix_game import solve_all
from war_agents.solvers.one_round.payoffs import SIGNS, after_bids, outcome, payoffs
from war_agents.solvers.one_round.ranks import asked_by_rank, cards_by_rank
from war_agents.solvers.one_round.standings import Standings, Values, ending_values, settled_or, with_each_prize
from war_agents.solvers.one_round.value_agent import ValueAgent, values_of
from war_agents.solvers.response import Response
from war_env import Agent, BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import dependency_of
from war_env.bidding.bits import to_flags
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import each_round, in_seats
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import game_returns, prize_choices
from war_env.bidding.spec import packed

_SEARCHED_CARDS = 4
_SECONDS_FOR_A_SOLVE = 50  # that nobody asked for. 10-card Tactic just fits.
_TRIALS, _NEARLY_ALL, _LITTLE = 256, 0.98, 0.1  # games, and two mean returns as shares of a win


class LookaheadResponse(Response):
    """Assumes good play after this round. The last four rounds are searched in full against the agent."""

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self.values = good_play_values(agent, spec)

    def _values_of_round(self, positions: Positions) -> Array:
        return -self._agent_gets(from_seat(positions, 1))

    def _agent_gets(self, positions: Positions) -> Array:
        """`(n, responder's rank)`, from the agent's seat."""
        mixes, searches = asked_by_rank(self.agent, positions), hand_size(positions.hands) <= _SEARCHED_CARDS
        matrices = self._searched(positions, mixes) if searches else payoffs(positions, self.values)
        return np.asarray(np.einsum("ni,nij->nj", mixes, matrices))

    def _searched(self, positions: Positions, mixes: Array) -> Array:
        standings, rewards = after_bids(positions)
        values = ending_values(standings)[:, 0]
        cells = np.flatnonzero(np.isnan(values) & np.repeat(mixes.ravel() > 0, mixes.shape[1]))
        if len(cells):
            following = _with_history(with_each_prize(standings[cells]), positions, cells)
            best = np.empty(len(following))
            for _, rows, group in by_hand_size(following):
                best[rows] = self._agent_gets(group).min(axis=1)
            values[cells] = best.reshape(len(cells), -1).mean(axis=1)
        return np.asarray(rewards + np.nan_to_num(values).reshape(rewards.shape))


def can_look_ahead(spec: Spec) -> bool:
    """Whether a round is a matrix game, so that a response can look ahead."""
    return spec.players == 2 and not spec.hidden_bids


def does_as_well(agent: Agent, spec: Spec, seed: int) -> bool:
    """Whether a fitted response would find no more than the lookahead.

    That is so if it searches the whole game, or wins nearly all of some trial games. It is also so if the agent gives
    up little in them beside perfect play, since it is then right to assume good play after each round.
    """
    if not can_look_ahead(spec) or spec.cards <= _SEARCHED_CARDS:
        return can_look_ahead(spec)
    response, games, given_up = LookaheadResponse(agent, spec), BiddingBatch(spec, _TRIALS, seed, illegal="raise"), 0.0
    for _ in each_round(games, in_seats([agent, response])):
        positions = games.positions(0, history=dependency_of(agent) == "history")
        matrices = payoffs(positions, response.values)
        worst = np.einsum("ni,nij->nj", asked_by_rank(agent, positions), matrices).min(axis=1)
        given_up += (solve_all(matrices)[0] - worst).mean()
    is_for_points = spec.objective == "points"
    if not is_for_points and game_returns(spec, games.scores, games.shares)[:, 1].mean() >= _NEARLY_ALL:
        return True
    return bool(_is_solved_quickly(spec) and given_up <= _LITTLE * max(spec.prizes) ** is_for_points)


def good_play_values(agent: Agent, spec: Spec) -> Values:
    """The best estimate of standings under good play that is quick to get."""
    if _is_solved_quickly(spec):
        return equilibrium(spec)
    is_judge = isinstance(agent, ValueAgent) and agent.rules_for(spec) == spec
    return partial(settled_or, estimate=values_of(agent) if is_judge else _rough_values)  # type: ignore[arg-type]


def _is_solved_quickly(spec: Spec) -> bool:
    return seconds_to_solve(spec) <= _SECONDS_FOR_A_SOLVE


def _rough_values(standings: Standings) -> Array:
    """Shares out what is left by how many pairs of cards each hand wins."""
    held = to_flags(standings.hands, standings.spec.cards).astype(np.float64)
    edge = (held[:, 0] @ _round_signs(standings.spec) * held[:, 1]).sum(axis=1) / standings.size**2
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


def _with_history(following: Positions, positions: Positions, cells: Array) -> Positions:
    """`following` with its past rounds: those of `positions`, and the bids that `cells` stand for."""
    if positions.past_prizes is None or positions.past_bids is None:
        return following
    spec, size = positions.spec, hand_size(positions.hands)
    row, *ranks = np.unravel_index(np.repeat(cells, prize_choices(spec, size - 1)), (len(positions), size, size))
    prizes, bids = positions.past_prizes[row], positions.past_bids[row]
    prizes[:, spec.cards - size] = positions.prize[row]
    bids[:, spec.cards - size] = cards_by_rank(spec.cards)[positions.hands[row], np.column_stack(ranks)] + 1
    return replace_unchecked(following, past_prizes=prizes, past_bids=bids)
