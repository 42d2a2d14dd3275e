"""The compiled steps of backward induction. Each works on the row of one pair of hands."""

from typing import Any, NamedTuple

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.matrix_game import MIX, WIDTH
from war_agents.solvers.one_round.payoffs import ROUND_REWARDS, SIGNS, outcome
from war_agents.solvers.one_round.value_agent import choose_mix
from war_agents.solvers.two_seats.hands import find_pair
from war_agents.solvers.two_seats.layout import Rows
from war_agents.solvers.two_seats.score_states import Rounds
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import lowest, only


class Links(NamedTuple):
    """Where each pair of bids leads in the level below. All are `(own rank, other's rank)`."""

    start: Array  # of the row
    kind: Array  # the column of `Rounds.slots`
    sign: Array  # -1 where that row has the seats swapped
    gain: Array  # the round's reward, in stakes


def new_links() -> Links:
    """Room for `link`."""
    shape = (WIDTH, WIDTH)
    return Links(np.zeros(shape, np.uint64), np.zeros(shape, np.uint64), np.zeros(shape), np.zeros(shape))


@kernel
def link(spec: Array, hands: Array, below: Rows, skip_equal: bool, bids: Array, links: Links) -> tuple[int, int]:
    """Fill in `links` for two hands, and return the matrix's shape.

    Two own cards with none of the other hand's between them play alike; `skip_equal` keeps only the first.
    """
    rows = columns = 0
    own_cards = hands[0]
    while own_cards:
        own = lowest(own_cards)
        own_cards &= own_cards - 1
        if skip_equal and _follows_its_equal(own, hands[0], hands[1]):
            continue
        other_cards, columns = hands[1], 0
        while other_cards:
            other = lowest(other_cards)
            other_cards &= other_cards - 1
            if skip_equal and _follows_its_equal(other, hands[1], hands[0]):
                continue
            result = outcome(spec[0], own, other, bids)
            pair, swapped = find_pair(below.keys, below.detail, hands[0] ^ only(own), hands[1] ^ only(other))
            links.start[rows, columns] = below.starts[pair]
            links.kind[rows, columns] = result + len(SIGNS) * swapped
            links.sign[rows, columns] = -1.0 if swapped else 1.0
            links.gain[rows, columns] = ROUND_REWARDS[result] if spec[0].points else 0.0
            columns += 1
        rows += 1
    return rows, columns


@jitable
def _follows_its_equal(card: int, hand: int, other_hand: int) -> bool:
    return bool((only(card) | only(card) >> 1) & hand & ~other_hand == only(card) | only(card) >> 1) and card > 1


@jitable
def _payoff(links: Links, below: Array, rounds: Rounds, index: int, row: Any, column: Any) -> float:
    slot = np.uint64(rounds.slots[np.uint64(index), links.kind[row, column]])
    value = below[links.start[row, column] + slot] * links.sign[row, column]
    return float(value + links.gain[row, column] * rounds.stake[np.uint64(index)])


@jitable
def _fill(work: Array, links: Links, below: Array, rounds: Rounds, index: int, rows: int, columns: int) -> None:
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
        _fill(work, links, below, rounds, index, rows, columns)
        out[index] = matrix_game.solve(work, rows, columns)


@kernel
def settle_rounds(links: Links, below: Array, rounds: Rounds, size: int, out: Array) -> None:
    """The value of each round in which one bid of the rival is best whatever the agent bids; NaN for the others."""
    for index in range(len(out)):
        least = ceiling = np.inf
        for column in range(np.uint64(size)):
            best = -np.inf
            for row in range(np.uint64(size)):
                payoff = _payoff(links, below, rounds, index, row, column)
                best, least = max(best, payoff), min(least, payoff)
            ceiling = min(ceiling, best)
        out[index] = least if ceiling == least else np.nan


@kernel
def reply_to_mixes(
    links: Links, below: Array, rounds: Rounds, size: int, indices: Array, mixes: Array, out: Array
) -> None:
    """What each of `mixes`, over ranks, gets in its round against the best response."""
    for query in range(len(out)):
        out[query] = _worst_case(mixes[query], links, below, rounds, indices[query], size)


@kernel
def reply_to_values(
    spec: Array, tables: Any, rounds: Rounds, size: int, optimism: float, work: Array, out: Array
) -> None:
    """For each round that is NaN in `out`, what an agent with the values `own_below` gets against the best response."""
    links, below, own_links, own_below = tables
    for index in range(len(out)):
        if np.isnan(out[index]):
            _fill(work, own_links, own_below, rounds, index, size, size)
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
