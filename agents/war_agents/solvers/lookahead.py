"""An approximate best response for two seats and open bids, which looks one round ahead."""

from functools import cache, partial

import numpy as np

from war_agents.solvers.nash import equilibrium, seconds_to_solve
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.payoffs import SIGNS, after_bids, outcome, payoffs
from war_agents.solvers.one_round.ranks import asked_by_rank, cards_by_rank
from war_agents.solvers.one_round.standings import Standings, Values, ending_values, settled_or, with_each_prize
from war_agents.solvers.one_round.value_agent import ValueAgent, values_of
from war_agents.solvers.response import Response
from war_env import Agent, BiddingBatch, Spec
from war_env._util.arrays import Array
from war_env.bidding.bits import to_flags
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import in_seats, play_out
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import game_returns, prize_choices
from war_env.bidding.spec import packed

_SEARCHED_CARDS = 4
_LONGEST_SOLVE = 50  # seconds, for a solve that nobody asked for. 10-card Tactic just fits.
_TRIAL_GAMES = 256
_WINS_NEARLY_ALL = 0.98  # a mean return under `win`


class LookaheadResponse(Response):
    """Assumes good play after this round. The last four rounds are searched in full against the agent."""

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self.values = good_play_values(agent, spec)

    def _values_of_round(self, positions: Positions) -> Array:
        return -self._agent_gets(from_seat(positions, 1))

    def _agent_gets(self, positions: Positions) -> Array:
        """`(n, responder's rank)`: what the agent gets against each bid. The positions are as the agent sees them."""
        mixes = asked_by_rank(self.agent, positions)
        if hand_size(positions.hands) <= _SEARCHED_CARDS:
            matrices = self._searched_payoffs(positions, mixes)
        else:
            matrices = payoffs(positions, self.values)
        return np.asarray(np.einsum("ni,nij->nj", mixes, matrices))

    def _searched_payoffs(self, positions: Positions, mixes: Array) -> Array:
        """`(n, agent's rank, responder's rank)`: what the agent gets, if the best response plays the later rounds.

        Bids that the agent's `mixes` never make aren't searched, so their rows mean nothing.
        """
        standings, rewards = after_bids(positions)
        values = ending_values(standings)[:, 0]
        is_played = np.repeat(mixes.ravel() > 0, mixes.shape[1])
        cells = np.flatnonzero(np.isnan(values) & is_played)
        if len(cells):
            following = _with_history(with_each_prize(standings[cells]), positions, cells)
            worst_cases = np.empty(len(following))
            for _, rows, group in by_hand_size(following):
                worst_cases[rows] = self._agent_gets(group).min(axis=1)
            values[cells] = worst_cases.reshape(len(cells), -1).mean(axis=1)
        return np.asarray(rewards + np.nan_to_num(values).reshape(rewards.shape))


def can_look_ahead(spec: Spec) -> bool:
    """Whether a round is a matrix game, so that a response can look ahead."""
    return spec.players == 2 and not spec.hidden_bids


def lookahead_suffices(agent: Agent, spec: Spec, seed: int) -> bool:
    """Whether no response could find much more: it searches the whole game, or wins nearly all of some trial games."""
    if not can_look_ahead(spec):
        return False
    if spec.cards <= _SEARCHED_CARDS:
        return True
    if spec.objective == "points":
        return False
    return trial_return(LookaheadResponse(agent, spec), _TRIAL_GAMES, seed) >= _WINS_NEARLY_ALL


def trial_return(response: Response, games: int, seed: int) -> float:
    """Its mean return in so many games against its target."""
    spec = response.spec
    batch = BiddingBatch(spec, games, seed, illegal="raise")
    play_out(batch, in_seats([response.agent, response]))
    return float(game_returns(spec, batch.scores, batch.shares)[:, 1].mean())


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


def _with_history(following: Positions, positions: Positions, cells: Array) -> Positions:
    """`following` with its past rounds: those of `positions`, and then this one.

    `cells` are flat indices into `(position, own rank, other's rank)`, and `following` has each with every next prize.
    """
    if positions.past_prizes is None or positions.past_bids is None:
        return following
    spec = positions.spec
    size = hand_size(positions.hands)
    this_round = spec.cards - size
    cell_of_following = np.repeat(cells, prize_choices(spec, size - 1))
    rows, own_ranks, other_ranks = np.unravel_index(cell_of_following, (len(positions), size, size))

    prizes = positions.past_prizes[rows]
    prizes[:, this_round] = positions.prize[rows]
    bids = positions.past_bids[rows]
    ranks = np.column_stack([own_ranks, other_ranks])
    bids[:, this_round] = cards_by_rank(spec.cards)[positions.hands[rows], ranks] + 1
    return replace_unchecked(following, past_prizes=prizes, past_bids=bids)
