"""The best response with hidden bids, in sequence form (von Stengel, 1996).

With perfect recall, the chance of a history is a product with one factor for each seat: the chance that this seat makes
its own bids, which is its *realisation plan*. So the agent is asked once in each information state. One pass over every
seat's bids then adds up what each last choice is worth, in all deals at once, and those values are backed up over the
responder's own states.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from war_agents.solvers.costs import BYTES_FOR_A_POSITION, cost_of
from war_agents.solvers.hidden_bids.states import (
    InformationStates,
    bid_orders,
    code_count,
    next_rivals,
    order_blocks,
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

_STATES_TO_ASK = 8192  # at once
_LARGEST_LOSSES = 5  # of each level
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
        self.levels = InformationStates(spec)
        states = sum(self.levels.number_count(rounds) for rounds in range(self.levels.last + 1))
        self.positions = states
        self.cost = cost_of(
            states * BYTES_FOR_A_POSITION, information_states=states, multiplications=self.levels.effort
        )

    @property
    def ranks(self) -> dict[int, Array]:
        """For each hand size, the best rank in each information state, by its number."""
        ranks = {}
        for rounds, (codes, values) in enumerate(zip(self.levels.views, self.values, strict=True)):
            level = np.zeros((code_count(self.spec, rounds), self.levels.deals(rounds)), np.uint8)
            level[codes] = values.argmax(axis=1)
            ranks[self.spec.cards - rounds] = level.ravel()
        return ranks

    def losses(self, games: int, seed: int) -> Iterator[Losses]:
        """The states of each level with the largest frequency times loss, exactly. No games are needed."""
        for rounds, (plans, reaches, values) in enumerate(zip(self.plans, self.reaches, self.values, strict=True)):
            # `(view, deal)`: what the agent gives up in each state, times its chance of getting there in that deal.
            weighted_losses = values.max(axis=1)
            weighted_losses *= plans.sum(axis=1)
            weighted_losses -= np.einsum("vrd,vrd->vd", plans, values)

            deals = self.levels.deals(rounds)
            count = min(_LARGEST_LOSSES, weighted_losses.size)
            largest = np.argpartition(weighted_losses, -count, axis=None)[-count:]
            for index in np.sort(largest):
                view, deal = np.divmod([index], deals)
                chance = (plans[view, :, deal].sum() * reaches[view, deal]).item()
                if chance:
                    position = self.levels.positions_of(rounds, view, deal)
                    yield Losses(position, chance / deals, weighted_losses[view, deal] / chance)

    def _compute(self, description: str) -> None:
        levels = self.levels
        states = sum(len(views) * levels.deals(rounds) for rounds, views in enumerate(levels.views))
        with progress.task(description, states * _EFFORT_OF_A_STATE + levels.effort) as advance:
            self.plans = _realisation_plans(self.agent, levels, advance)
            reaches, values = _last_level(levels, self.plans[-1], advance)

        self.reaches = [reaches]
        self.values = [values]
        for rounds in range(levels.last, 0, -1):
            parents = levels.parents(rounds)
            shape = self.plans[rounds - 1].shape
            reaches = _backed_up(reaches, parents, shape)[:, 0]  # The own bid doesn't change it, so any rank will do.
            values = _backed_up(values.max(axis=1), parents, shape)
            self.reaches.insert(0, reaches)
            self.values.insert(0, values)

    def _first_value(self) -> float:
        return float(self.values[0].max(axis=1).mean())

    def _values_of_round(self, positions: Positions) -> Array:
        rounds = self.spec.cards - hand_size(positions.hands)
        views, deals = self.levels.index_of(positions)
        reaches = self.reaches[rounds][views, deals, None]
        return np.asarray(self.values[rounds][views, :, deals] / np.where(reaches, reaches, 1))


def _backed_up(by_state: Array, parents: tuple[Array, Array], shape: tuple[int, ...]) -> Array:
    """A level's `(view, deal)` array, as a `(view, rank, deal)` one of this `shape` for the level before.

    That is the mean over the next prize, and the sum over the views that each earlier view and rank lead to.
    """
    earlier_deals = shape[2]
    over_prizes = by_state.reshape(len(by_state), earlier_deals, -1).mean(axis=2)
    earlier = np.zeros(shape)
    np.add.at(earlier, parents, over_prizes)
    return earlier


def _realisation_plans(agent: Agent, levels: InformationStates, advance: progress.Advance) -> list[Array]:
    """The agent's `(view, rank, deal)` plan in each level."""
    plans: list[Array] = []
    for rounds in range(levels.last + 1):
        plan = _mixes_of_level(agent, levels, rounds, advance)
        if rounds > 0:
            # Multiply by the chance of the own earlier bids, which is the same whatever prize came next.
            earlier_bids = plans[-1][levels.parents(rounds)]  # (view, earlier deal)
            views, size, _ = plan.shape
            by_next_prize = plan.reshape(views, size, levels.deals(rounds - 1), -1)
            by_next_prize *= earlier_bids[:, None, :, None]
        plans.append(plan)
    return plans


def _mixes_of_level(agent: Agent, levels: InformationStates, rounds: int, advance: progress.Advance) -> Array:
    """`(view, rank, deal)`: the agent's mix in each information state of a level."""
    views = len(levels.views[rounds])
    size = levels.spec.cards - rounds
    deals = levels.deals(rounds)

    def ask(some_views: Array) -> Array:
        return asked_by_rank(agent, levels.positions_of(rounds, some_views, np.arange(deals)))

    views_at_once = max(_STATES_TO_ASK // deals, 1)
    parts = np.split(np.arange(views), range(views_at_once, views, views_at_once))
    mixes = np.empty((views, size, deals))
    for part, answers in zip(parts, in_order(ask, parts, threaded=is_thread_safe(agent)), strict=True):
        mixes[part] = answers.reshape(len(part), deals, size).swapaxes(1, 2)
        advance(len(answers) * _EFFORT_OF_A_STATE)
    return mixes


def _last_level(levels: InformationStates, plans: Array, advance: progress.Advance) -> tuple[Array, Array]:
    """The reaches and the values before the last two rounds, from the agent's `plans` there."""
    spec = levels.spec
    views, _, deals = plans.shape
    view_of_code = np.zeros(code_count(spec, levels.last), np.int32)
    view_of_code[levels.views[-1]] = np.arange(views)
    tables = (bid_orders(spec), view_of_code, plans, _returns_by_takers(spec, deals))
    reaches = np.zeros((views, deals))
    values = np.zeros(plans.shape)

    def add_block(own_orders: range) -> None:
        scratch = (np.zeros((3, spec.players), np.int64), np.empty(deals))
        _add_histories(packed(spec), own_orders.start, own_orders.stop, tables, scratch, reaches, values)

    blocks = order_blocks(spec)
    for _ in in_order(add_block, blocks):
        advance(levels.effort / len(blocks))
    return reaches, values


def _returns_by_takers(spec: Spec, deals: int) -> Array:
    """`(takers, deal)`: the first seat's return in a whole game. Its takers are numbered as in a view's code."""
    digits = np.indices([spec.players + 1] * spec.cards).reshape(spec.cards, -1)
    takers = np.ascontiguousarray(digits.T) - 1
    prizes = deals_of(spec, spec.cards, np.arange(deals))
    returns = np.empty((len(takers), deals))
    _write_returns(packed(spec), prizes, takers, np.empty(spec.players, np.int64), returns)
    return returns


@kernel
def _write_returns(spec: Array, prizes: Array, takers: Array, scores: Array, returns: Array) -> None:
    """The first seat's return for each row of `takers` with each row of `prizes`. `scores` is scratch space."""
    rules = spec[0]
    players = len(scores)
    for row in range(len(takers)):
        for deal in range(len(prizes)):
            for seat in range(players):
                scores[seat] = 0
            score_rounds(rules, rules.cards, prizes[deal], takers[row], scores)
            if rules.points:
                all_points = 0
                for seat in range(players):
                    all_points += scores[seat]
                returns[row, deal] = points_reward(players, scores[0], all_points)
            else:
                returns[row, deal] = win_reward(players, win_share(scores, players, 0))


@jitable
def _add_endings(rules: Any, players: int, tables: Any, scratch: Any, reaches: Array, values: Array) -> None:
    """Add each way in which one history before the last two rounds can end.

    In the history, the seats bid by the rows of `orders` that `scratch` starts with. Each then has two cards left, so
    an ending is a mask with a bit for each seat: the rank that it bids first.
    """
    orders, view_of_code, plans, returns = tables
    by_seat, chances = scratch
    rows = by_seat[0]
    bids = by_seat[1]
    codes = by_seat[2]
    deals = len(chances)

    write_codes(rules, players, orders, rows, bids, codes)
    view = view_of_code[codes[0]]
    codes_per_order = len(view_of_code) // len(orders)
    past_takers = codes[0] - rows[0] * codes_per_order

    for rivals_ranks in range(0, 1 << players, 2):  # The lowest bit is the own seat's.
        # In each deal, the chance that the rivals bid so from the first round on.
        for seat in range(1, players):
            plan = plans[view_of_code[codes[seat]], (rivals_ranks >> seat) & 1]
            for deal in range(deals):
                chances[deal] = plan[deal] * (chances[deal] if seat > 1 else 1.0)
        for deal in range(deals):
            reaches[view, deal] += chances[deal]

        for rank in range(2):
            takers = past_takers
            for turn in range(rules.cards - 2, rules.cards):
                taker = taker_in(rules, players, orders, rows, turn, rivals_ranks | rank, bids)
                takers = takers * (players + 1) + 1 + taker
            for deal in range(deals):
                values[view, rank, deal] += chances[deal] * returns[np.uint64(takers), deal]


@kernel
def _add_histories(
    spec: Array, start: int, stop: int, tables: Any, scratch: Any, reaches: Array, values: Array
) -> None:
    """Add the endings of every history in which the first seat bids by a row of `orders` from `start` to `stop`."""
    rules = spec[0]
    orders = tables[0]
    rows = scratch[0][0]
    for own_row in range(start, stop):
        rows[0] = own_row
        has_more = True
        while has_more:
            _add_endings(rules, rules.players, tables, scratch, reaches, values)
            has_more = next_rivals(rules.players, len(orders), rows)
