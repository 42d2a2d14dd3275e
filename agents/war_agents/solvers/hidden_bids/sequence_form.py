"""The sequence form (von Stengel, 1996).

With perfect recall, the chance of a history is a product with one factor for each seat: the chance that this seat makes
its own bids, which is its *realisation plan*. So one walk through the histories adds up what each ending is worth to
the first seat, in all deals at once. Those values are then backed up over that seat's own states.

Each list here has a `(view, rank, deal)` array for each level of the `InformationStates`.
"""

from typing import Any

import numpy as np

from war_agents.solvers.hidden_bids.endings import endings_of
from war_agents.solvers.hidden_bids.histories import outcomes_of, rounds_of, walk
from war_agents.solvers.hidden_bids.states import InformationStates
from war_env._util.arrays import Array
from war_env._util.compiling import kernel


def plans_of(levels: InformationStates, mixes: list[Array]) -> list[Array]:
    """The chance that an agent with these `mixes` bids as in each view, and then each rank."""
    plans = [mixes[0]]
    for rounds in range(1, levels.last + 1):
        earlier_bids = plans[-1][levels.parents[rounds]]  # (view, earlier deal): the same whatever prize came next
        views, size, deals = mixes[rounds].shape
        by_next_prize = mixes[rounds].reshape(views, size, levels.deals(rounds - 1), deals // levels.deals(rounds - 1))
        plans.append((by_next_prize * earlier_bids[:, None, :, None]).reshape(views, size, deals))
    return plans


def ending_values(
    levels: InformationStates, plans: list[Array], reaches: list[Array] | None = None, description: str = ""
) -> list[Array]:
    """For each bid: the returns of the games that it ends, each times the chance that rivals with `plans` bid so.

    Args:
        levels: The game's states.
        plans: The rivals'.
        reaches: If given, zeros by `(view, deal)`. They get the chance that the rivals' bids make the view's takers.
        description: For a progress bar.
    """
    spec = levels.spec
    dtype = plans[0].dtype
    rounds = rounds_of(spec)
    returns = [level.astype(dtype) for level in endings_of(spec).returns]
    view_of_code = levels.view_of_code
    values = [np.zeros_like(plan) for plan in plans]

    def visit(played: int, histories: Array) -> None:
        if reaches is None and rounds[played].goes_on.all():
            return
        reach = reaches[played] if reaches else np.empty((0, 0), dtype)
        tables = (view_of_code[played], plans[played], returns[played])
        scratch = (np.empty(spec.players, np.uint32), np.empty(levels.deals(played), dtype))
        _add_endings(rounds[played], histories, tables, scratch, values[played], reach)

    walk(spec, visit, description)
    return values


def back_up(levels: InformationStates, rounds: int, by_state: Array, values: list[Array]) -> None:
    """Add a level's `(view, deal)` values to those of the bids that lead there, as the mean over the next prize."""
    earlier = values[rounds - 1]
    _add_to_parents(by_state, *levels.parents[rounds], earlier)


def best_values(levels: InformationStates, values: list[Array]) -> list[Array]:
    """`ending_values`, after adding to them what the best response gets from the games that go on."""
    for rounds in range(levels.last, 0, -1):
        back_up(levels, rounds, values[rounds].max(axis=1), values)
    return values


def first_value(values: list[Array]) -> float:
    """The return of a whole game, from `best_values`."""
    return float(values[0].max(axis=1).mean())


@kernel
def _add_to_parents(by_state: Array, views: Array, ranks: Array, earlier: Array) -> None:
    earlier_deals = earlier.shape[2]
    next_prizes = by_state.shape[1] // earlier_deals
    for view in range(len(by_state)):
        for deal in range(earlier_deals):
            total = 0.0
            for prize in range(next_prizes):
                total += by_state[view, deal * next_prizes + prize]
            earlier[views[view], ranks[view], deal] += total / next_prizes


@kernel
def _add_endings(now: Any, histories: Array, tables: Any, scratch: Any, values: Array, reaches: Array) -> None:
    """Add each combination of bids that ends one of the `histories`. An empty `reaches` is left out."""
    view_of_code, plans, returns = tables
    views, product = scratch
    players = len(now.seats)
    _, size, deals = plans.shape
    rivals_combinations = len(now.ranks) // size  # The first seat's rank changes slowest.
    for history in histories:
        takers, digits = outcomes_of(now, history)
        for seat in range(players):
            views[seat] = view_of_code[np.uint32(history[seat])]
        view = views[0]

        for rivals in range(rivals_combinations):
            chances = plans[views[1], now.ranks[rivals, 1]]  # in each deal, that they bid so from the first round on
            for seat in range(2, players):
                plan = plans[views[seat], now.ranks[rivals, seat]]
                for deal in range(deals):
                    product[deal] = chances[deal] * plan[deal]
                chances = product
            if len(reaches):
                for deal in range(deals):
                    reaches[view, deal] += chances[deal]

            for rank in range(size):
                ending = np.uint64(takers + digits[rank * rivals_combinations + rivals])
                if deals == 1:  # Most of a loop's time would go into starting it.
                    values[view, rank, 0] += chances[0] * returns[ending, 0] * (not now.goes_on[ending])
                elif not now.goes_on[ending]:
                    for deal in range(deals):
                        values[view, rank, deal] += chances[deal] * returns[ending, deal]
