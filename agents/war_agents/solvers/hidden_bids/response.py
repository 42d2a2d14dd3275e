"""The best response with hidden bids, in sequence form (von Stengel, 1996).

With perfect recall, the chance of a history is a product with one factor for each seat: the chance that this seat makes
its own bids, which is its *realisation plan*. So the agent is asked once in each information state. One pass over every
seat's bids then adds up what each last choice is worth, in all deals at once, and those values are backed up over the
responder's own states.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from war_agents.solvers.costs import BYTES_FOR_A_POSITION, cost_of
from war_agents.solvers.hidden_bids.states import (
    InformationStates,
    bid_orders,
    code_count,
    next_rivals,
    own_blocks,
    taker_in,
    write_codes,
)
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.response import ExactResponse, Losses
from war_agents.solvers.sequences import deals_of
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env._util.threads import in_order
from war_env.bidding.agent import Agent, is_thread_safe
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import points_reward, score_rounds, win_reward, win_share
from war_env.bidding.spec import Spec, packed

_STATES_TO_ASK = 8192
_LARGEST_LOSSES = 5
_EFFORT_OF_A_STATE = 2000  # of asking a network, in the units of `InformationStates.effort`


class HiddenResponse(ExactResponse):
    """Each of its lists has an array for each level.

    Attributes:
        plans: `(view, rank, deal)`: the chance that the agent bids as in the view, and then this rank.
        reaches: `(view, deal)`: the chance that the rivals' bids make the view's takers, given its own bids.
        values: `(view, rank, deal)`: that chance, times the return of this bid with the best response after it.
    """

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self.levels = levels = InformationStates(spec)
        self.positions = states = sum(map(levels.numbered, range(levels.last + 1)))
        self.cost = cost_of(states * BYTES_FOR_A_POSITION, information_states=states, multiplications=levels.effort)

    @property
    def ranks(self) -> dict[int, Array]:
        """For each hand size, the best rank in each information state, by its number."""
        ranks = {}
        for rounds, (views, values) in enumerate(zip(self.levels.views, self.values, strict=True)):
            level = np.zeros((code_count(self.spec, rounds), values.shape[2]), np.uint8)
            level[views] = values.argmax(axis=1)
            ranks[self.spec.cards - rounds] = level.ravel()
        return ranks

    def losses(self, games: int, seed: int) -> Iterator[Losses]:
        """The states of each level with the largest frequency times loss, exactly. No games are needed."""
        for rounds, (plans, reaches, values) in enumerate(zip(self.plans, self.reaches, self.values, strict=True)):
            given_up = values.max(axis=1)
            given_up *= plans.sum(axis=1)
            given_up -= np.einsum("vrd,vrd->vd", plans, values)
            count = min(_LARGEST_LOSSES, given_up.size)
            for index in np.sort(np.argpartition(given_up, -count, axis=None)[-count:]):
                view, deal = np.divmod([index], given_up.shape[1])
                if chance := (plans[view, :, deal].sum() * reaches[view, deal]).item():
                    position = self.levels.positions_of(rounds, view, deal)
                    yield Losses(position, chance / given_up.shape[1], given_up[view, deal] / chance)

    def _compute(self, description: str) -> None:
        levels = self.levels
        states = sum(len(views) * levels.deals(rounds) for rounds, views in enumerate(levels.views))
        with progress.task(description, states * _EFFORT_OF_A_STATE + levels.effort) as advance:
            self.plans = _plans(self.agent, levels, advance)
            self.reaches, self.values = ([each] for each in _last_level(levels, self.plans[-1], advance))
        for rounds in range(levels.last, 0, -1):
            (views, ranks), shape = levels.origins(rounds), self.plans[rounds - 1].shape
            backed_up = np.zeros((2, *shape))
            for earlier, later in zip(backed_up, (self.reaches[0], self.values[0].max(axis=1)), strict=True):
                np.add.at(earlier, (views, ranks), later.reshape(len(views), shape[2], -1).mean(axis=2))
            self.reaches.insert(0, backed_up[0, :, 0])
            self.values.insert(0, backed_up[1])

    def _first_value(self) -> float:
        return float(self.values[0].max(axis=1).mean())

    def _values_of_round(self, positions: Positions) -> Array:
        (views, deals), rounds = self.levels.index_of(positions), self.spec.cards - hand_size(positions.hands)
        reaches = self.reaches[rounds][views, deals, None]
        return np.asarray(self.values[rounds][views, :, deals] / np.where(reaches, reaches, 1))


def _plans(agent: Agent, levels: InformationStates, advance: progress.Advance) -> list[Array]:
    plans: list[Array] = []
    for rounds, views in enumerate(levels.views):
        size, deals = levels.spec.cards - rounds, levels.deals(rounds)
        plan, step = np.empty((len(views), size, deals)), max(_STATES_TO_ASK // deals, 1)
        parts = np.split(np.arange(len(views)), range(step, len(views), step))
        asked = in_order(partial(_mixes, agent, levels, rounds), parts, threaded=is_thread_safe(agent))
        for part, mixes in zip(parts, asked, strict=True):
            plan[part] = mixes.reshape(len(part), deals, size).swapaxes(1, 2)
            advance(len(mixes) * _EFFORT_OF_A_STATE)
        if plans:
            before = plans[-1][levels.origins(rounds)]
            plan.reshape(len(views), size, before.shape[1], -1)[:] *= before[:, None, :, None]
        plans.append(plan)
    return plans


def _mixes(agent: Agent, levels: InformationStates, rounds: int, views: Array) -> Array:
    return asked_by_rank(agent, levels.positions_of(rounds, views, np.arange(levels.deals(rounds))))


def _last_level(levels: InformationStates, plans: Array, advance: progress.Advance) -> tuple[Array, Array]:
    """The reaches and the values before the last two rounds."""
    spec, orders, deals, blocks = levels.spec, bid_orders(levels.spec), plans.shape[2], own_blocks(levels.spec)
    view_of = np.zeros(code_count(spec, levels.last), np.int32)
    view_of[levels.views[-1]] = np.arange(len(plans))
    takers = np.indices([spec.players + 1] * spec.cards).reshape(spec.cards, -1).T.copy() - 1
    returns, reaches, values = np.empty((len(takers), deals)), np.zeros((len(plans), deals)), np.zeros(plans.shape)
    prizes = deals_of(spec, spec.cards, np.arange(deals))
    _write_returns(packed(spec), prizes, takers, np.empty(spec.players, np.int64), returns)

    def add(own: range) -> None:
        scratch = np.zeros((3, spec.players), np.int64), np.empty(deals)
        _add_histories(packed(spec), own.start, own.stop, (orders, view_of, plans, returns), scratch, reaches, values)

    for _ in in_order(add, blocks):
        advance(levels.effort / len(blocks))
    return reaches, values


@kernel
def _write_returns(spec: Array, prizes: Array, takers: Array, scores: Array, returns: Array) -> None:
    """The first seat's return for each sequence of takers in each deal."""
    rules, players = spec[0], len(scores)
    for row in range(len(takers)):
        for deal in range(len(prizes)):
            for seat in range(players):
                scores[seat] = 0
            score_rounds(rules, rules.cards, prizes[deal], takers[row], scores)
            taken = 0
            for seat in range(players):
                taken += scores[seat]
            share = win_share(scores, players, 0)
            returns[row, deal] = (
                points_reward(players, scores[0], taken) if rules.points else win_reward(players, share)
            )


@jitable
def _add_endings(rules: Any, players: int, tables: Any, scratch: Any, reaches: Array, values: Array) -> None:
    """Add each way in which one history before the last two rounds can end."""
    (orders, view_of, plans, returns), (by_seat, chances) = tables, scratch
    numbers, bids, codes, base = by_seat[0], by_seat[1], by_seat[2], players + 1
    write_codes(rules, players, orders, numbers, bids, codes)
    view, so_far = view_of[codes[0]], codes[0] - numbers[0] * (len(view_of) // len(orders))
    for rivals_swaps in range(0, 1 << players, 2):
        for seat in range(1, players):
            plan = plans[view_of[codes[seat]], rivals_swaps >> seat & 1]
            for deal in range(len(chances)):
                chances[deal] = plan[deal] * (chances[deal] if seat > 1 else 1.0)
        for deal in range(len(chances)):
            reaches[view, deal] += chances[deal]
        for rank in range(2):
            ending = so_far
            for turn in range(rules.cards - 2, rules.cards):
                ending = ending * base + 1 + taker_in(rules, players, orders, numbers, turn, rivals_swaps | rank, bids)
            for deal in range(len(chances)):
                values[view, rank, deal] += chances[deal] * returns[np.uint64(ending), deal]


@kernel
def _add_histories(
    spec: Array, start: int, stop: int, tables: Any, scratch: Any, reaches: Array, values: Array
) -> None:
    rules, numbers = spec[0], scratch[0][0]
    for own in range(start, stop):
        numbers[0], goes_on = own, True
        while goes_on:
            _add_endings(rules, rules.players, tables, scratch, reaches, values)
            goes_on = next_rivals(rules.players, len(tables[0]), numbers)
