"""The sequence form (von Stengel, 1996).

With perfect recall, the chance of a history is a product with one factor for each seat: the chance that this seat makes
its own bids, which is its *realisation plan*. So one walk through the histories adds up what each ending is worth to
the first seat, in all deals at once. Those values are then backed up over that seat's own states.

Each list here has a `(view, rank, deal)` array for each level of the `InformationStates`.
"""

import numpy as np

from war_agents.solvers.hidden_bids.endings import endings_of
from war_agents.solvers.hidden_bids.histories import Part, for_each_part, rounds_of
from war_agents.solvers.hidden_bids.states import InformationStates
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel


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
    levels: InformationStates,
    plans: list[Array],
    parts: list[Part] | None = None,
    reaches: list[Array] | None = None,
    description: str = "",
) -> list[Array]:
    """For each bid: the returns of the games that it ends, each times the chance that rivals with `plans` bid so.

    Args:
        levels: The game's states.
        plans: The rivals'.
        parts: The `numbered_parts` of the levels, if the caller has kept them.
        reaches: If given, zeros by `(view, deal)`. They get the chance that the rivals' bids make the view's takers.
        description: For a progress bar.
    """
    spec = levels.spec
    dtype = plans[0].dtype
    rounds = rounds_of(spec)
    takers = levels.takers
    returns = [level.astype(dtype) for level in endings_of(spec).returns]
    values = [np.zeros_like(plan) for plan in plans]

    def add(part: Part) -> None:
        for played, histories in part:
            now = rounds[played]
            _, size, deals = plans[played].shape
            outcomes = (takers[played], now.digits, returns[played].reshape(now.takers_so_far, -1, deals))
            products = np.empty((len(now.ranks) // size, deals), dtype)
            reach = reaches[played] if reaches else np.empty((0, 0), dtype)
            _add_endings(now.seats, now.ranks, histories, outcomes, plans[played], products, values[played], reach)

    for_each_part(add, parts or levels.numbered_parts(), description)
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


@jitable
def _multiply_plans(players: int, ranks: Array, history: Array, plans: Array, products: Array) -> None:
    """Write the products of the rivals' plans, by `(combination of their bids, deal)`."""
    for combination in range(len(products)):  # The first seat's rank changes slowest, so these rows have them all.
        product = products[combination]
        product[:] = 1
        for seat in range(1, players):
            plan = plans[history[seat], ranks[combination, seat]]
            for deal in range(len(plan)):
                product[deal] *= plan[deal]


@jitable
def _is_never_made(chances: Array) -> bool:
    """Regret matching gives most of a rival's pasts no chance at all."""
    total = chances[0, 0]
    for rivals in range(1, len(chances)):
        total += chances[rivals, 0]
    return bool(total == 0)


@kernel
def _add_endings(
    seats: tuple[int, ...],
    ranks: Array,
    histories: Array,
    outcomes: Arrays,
    plans: Array,
    products: Array,
    values: Array,
    reaches: Array,
) -> None:
    """Add each way in which the `histories` can end now. `products` is scratch space. `reaches` may be empty."""
    takers, digits, returns = outcomes
    size = np.uint64(plans.shape[1])
    deals = np.uint64(plans.shape[2])
    combinations = np.uint64(len(products))
    for row in range(len(histories)):
        history = histories[row]
        view = history[0]
        if len(seats) > 2:
            _multiply_plans(len(seats), ranks, history, plans, products)
        chances = products if len(seats) > 2 else plans[history[1]]  # that the rivals bid so from the first round on
        if deals == 1 and _is_never_made(chances):
            continue
        by_digits = returns[takers[view]]
        digits_of_bids = digits[history[len(seats)]]

        for rank in range(size):
            if deals == 1:  # Most of a loop's time would go into starting it.
                total = values[view, rank, 0]
                for rivals in range(combinations):
                    total += chances[rivals, 0] * by_digits[digits_of_bids[rank * combinations + rivals], 0]
                values[view, rank, 0] = total
                continue
            for rivals in range(combinations):
                paid = by_digits[digits_of_bids[rank * combinations + rivals]]
                for deal in range(deals):
                    values[view, rank, deal] += chances[rivals, deal] * paid[deal]

        if len(reaches):
            for rivals in range(combinations):
                for deal in range(deals):
                    reaches[view, deal] += chances[rivals, deal]
