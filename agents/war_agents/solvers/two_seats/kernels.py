"""The compiled steps of backward induction. Each works on the row of one pair of hands."""

from typing import Any, NamedTuple

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.matrix_game import MIX, WIDTH
from war_agents.solvers.one_round.payoffs import ROUND_REWARDS, outcome
from war_agents.solvers.one_round.value_agent import choose_mix
from war_agents.solvers.two_seats.hands import find_pair
from war_agents.solvers.two_seats.layout import Rows
from war_agents.solvers.two_seats.score_states import SWAPPED, Rounds
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import lowest, only


class Links(NamedTuple):
    """Where each pair of bids leads in the level below. All are `(own rank, other's rank)`."""

    start: Array  # of the row of the hands that are left
    kind: Array  # the column of `Rounds.slots` that has the slot in that row
    sign: Array  # -1 where that row has the seats swapped, and else 1
    reward: Array  # of the round, in stakes


def new_links() -> Links:
    """Room for `link`."""
    shape = (WIDTH, WIDTH)
    return Links(np.zeros(shape, np.uint64), np.zeros(shape, np.uint64), np.zeros(shape), np.zeros(shape))


@kernel
def link(spec: Array, hands: Array, below: Rows, skip_equal: bool, bids: Array, links: Links) -> tuple[int, int]:
    """Fill in `links` for two hands, and return the matrix's shape. `bids` is scratch space.

    Two own cards with none of the other hand's between them play alike; `skip_equal` keeps only the first.
    """
    rules = spec[0]
    own_hand, other_hand = hands[0], hands[1]
    row = column = 0
    own_cards = own_hand
    while own_cards:
        own = lowest(own_cards)
        own_cards &= own_cards - 1
        if skip_equal and _plays_like_the_card_below(own, own_hand, other_hand):
            continue

        column = 0
        other_cards = other_hand
        while other_cards:
            other = lowest(other_cards)
            other_cards &= other_cards - 1
            if skip_equal and _plays_like_the_card_below(other, other_hand, own_hand):
                continue

            result = outcome(rules, own, other, bids)
            pair, swapped = find_pair(below.keys, below.detail, own_hand ^ only(own), other_hand ^ only(other))
            links.start[row, column] = below.starts[pair]
            links.kind[row, column] = SWAPPED + result if swapped else result
            links.sign[row, column] = -1.0 if swapped else 1.0
            links.reward[row, column] = ROUND_REWARDS[result] if rules.points else 0.0
            column += 1
        row += 1
    return row, column


@jitable
def _plays_like_the_card_below(card: int, hand: int, other_hand: int) -> bool:
    """Whether `hand` holds `card` and the card just below it, and `other_hand` holds neither."""
    both = only(card) | (only(card) >> 1)
    return card > 1 and bool((both & hand & ~other_hand) == both)


@jitable
def _payoff(links: Links, below: Array, rounds: Rounds, index: int, row: Any, column: Any) -> float:
    """One cell of the matrix game of round `index`: its reward, plus the value of what follows."""
    slot = np.uint64(rounds.slots[np.uint64(index), links.kind[row, column]])
    value = below[links.start[row, column] + slot] * links.sign[row, column]
    return float(value + links.reward[row, column] * rounds.stake[np.uint64(index)])


@jitable
def _write_matrix(work: Array, links: Links, below: Array, rounds: Rounds, index: int, rows: int, columns: int) -> None:
    for row in range(np.uint64(rows)):
        for column in range(np.uint64(columns)):
            work[row, column] = _payoff(links, below, rounds, index, row, column)


@jitable
def _worst_case(mix: Array, links: Links, below: Array, rounds: Rounds, index: int, size: int) -> float:
    """What `mix` gets against the best response to it."""
    worst = np.inf
    for column in range(np.uint64(size)):
        expected = 0.0
        for row in range(np.uint64(size)):
            expected += mix[row] * _payoff(links, below, rounds, index, row, column)
        worst = min(worst, expected)
    return worst


@kernel
def solve_rounds(links: Links, below: Array, rounds: Rounds, rows: int, columns: int, work: Array, out: Array) -> None:
    """Each round's value under perfect play."""
    for index in range(len(out)):
        _write_matrix(work, links, below, rounds, index, rows, columns)
        out[index] = matrix_game.solve(work, rows, columns)


@kernel
def settle_rounds(links: Links, below: Array, rounds: Rounds, size: int, out: Array) -> None:
    """The value of each round in which the agent's mix doesn't matter; NaN for the others.

    It doesn't matter where one bid of the rival holds every bid of the agent to the least payoff in the matrix.
    """
    for index in range(len(out)):
        least = np.inf
        minimax = np.inf
        for column in range(np.uint64(size)):
            best = -np.inf
            for row in range(np.uint64(size)):
                payoff = _payoff(links, below, rounds, index, row, column)
                best = max(best, payoff)
                least = min(least, payoff)
            minimax = min(minimax, best)
        out[index] = least if minimax == least else np.nan


@kernel
def reply_to_mixes(
    links: Links, below: Array, rounds: Rounds, size: int, indices: Array, mixes: Array, out: Array
) -> None:
    """What each of `(n, size)` `mixes` gets against the best response, in the round that `indices` gives it."""
    for query in range(len(out)):
        out[query] = _worst_case(mixes[query], links, below, rounds, indices[query], size)


@kernel
def reply_to_values(
    spec: Array, tables: Any, rounds: Rounds, size: int, optimism: float, work: Array, out: Array
) -> None:
    """For each round that is NaN in `out`, what a `ValueAgent` gets against the best response.

    `tables` has two pairs of links and a level below: of what the agent really gets, and of its own values.
    """
    links, below, agent_links, agent_below = tables
    for index in range(len(out)):
        if np.isnan(out[index]):
            _write_matrix(work, agent_links, agent_below, rounds, index, size, size)
            choose_mix(spec[0], work, size, rounds.deck[index], rounds.stake[index], rounds.lead[index], optimism)
            out[index] = _worst_case(work[MIX], links, below, rounds, index, size)


@kernel
def average_over_prizes(by_round: Array, of_state: Array, out: Array) -> None:
    """Each state's value: the mean over the rounds that its next prize can make."""
    choices = of_state.shape[1]
    for state in range(len(out)):
        total = 0.0
        for choice in range(choices):
            total += by_round[np.uint64(of_state[state, choice])]
        out[state] = total / choices
