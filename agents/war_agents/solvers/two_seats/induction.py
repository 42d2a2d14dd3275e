"""Filling the levels of a table, row by row on every core."""

from collections.abc import Callable

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.standings import Values
from war_agents.solvers.two_seats import kernels
from war_agents.solvers.two_seats.layout import Layout, Level, Rows
from war_agents.solvers.two_seats.score_states import FIRST_SLOT
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.spec import packed

# Writes the row of a pair of hands, given the pair's index and the row's slots.
RowFiller = Callable[[int, Array], None]
QUERIES_AT_ONCE = 4096
_STANDINGS_PER_JOB = 50_000
_MOST_PAIRS_PER_JOB = 256


def effort(level: Level) -> int:
    """Roughly how much work a level is, for progress bars."""
    return level.standings * level.size**3


def fill_level(
    level: Level,
    filler: RowFiller,
    out: Array | None = None,
    advance: progress.Advance | None = None,
    threaded: bool = True,
) -> Array:
    """The values of `level`, with each row written by `filler`."""
    values, starts = level.blank(out), level.starts
    at_once = min(max(_STANDINGS_PER_JOB * level.pairs // level.length, 1), _MOST_PAIRS_PER_JOB)

    def fill(first: int) -> int:
        last = min(first + at_once, level.pairs)
        for pair in range(first, last):
            filler(pair, values[starts[pair] + FIRST_SLOT : starts[pair + 1]])
        return int(starts[last] - starts[first])

    for done in in_order(fill, range(0, level.pairs, at_once), threaded=threaded):
        if advance:
            advance(effort(level) * done / level.length)
    return values


def fill_table(
    layout: Layout, filler_for: Callable[[int, Array], RowFiller], description: str, threaded: bool = True
) -> Array:
    """A whole table, from the last round to the first. `filler_for` gets a hand size and the level below."""
    table = np.empty(layout.length, np.float32)
    layout.levels[0].blank(layout.part(table, 0))
    with progress.task(description, sum(map(effort, layout.levels)) or 1) as advance:
        for level in layout.levels[1:]:
            filler = filler_for(level.size, layout.part(table, level.size - 1))
            fill_level(level, filler, layout.part(table, level.size), advance, threaded)
    return table


def links_of(level: Level, pair: int, below: Rows, skip_equal: bool = False) -> tuple[kernels.Links, int, int]:
    """Where the bids of a pair of hands lead in `below`, and the shape of its matrices."""
    links, rules = kernels.new_links(), packed(level.score_states.spec)
    return links, *kernels.link(rules, level.hands.pairs[pair], below, skip_equal, np.empty(2, np.int64), links)


def perfect_play(layout: Layout, size: int, values_below: Array) -> RowFiller:
    """Solve each round's matrix game on the values of the level below."""
    level, next_level = layout.levels[size], layout.levels[size - 1]
    rounds, below = level.score_states.rounds(next_level.score_states), next_level.rows(values_below)

    def fill(pair: int, out: Array) -> None:
        links, rows, columns = links_of(level, pair, below, skip_equal=True)
        by_round = np.empty(rounds.counts[level.hands.ties[pair]])
        kernels.solve_rounds(links, below.values, rounds, rows, columns, matrix_game.workspace(), by_round)
        kernels.average_over_prizes(by_round, rounds.of_state, out)

    return fill


def tabulated(level: Level, values: Values, threaded: bool = True, precision: type = np.float32) -> Array:
    """`values` at every standing of `level`."""
    states = level.score_states.standings()

    def fill(pair: int, out: Array) -> None:
        for start in range(0, len(out), QUERIES_AT_ONCE):
            rows = slice(start, min(start + QUERIES_AT_ONCE, len(out)))
            hands = np.tile(level.hands.pairs[pair], (rows.stop - start, 1))
            out[rows] = values(replace_unchecked(states[rows], hands=hands))

    return fill_level(level, fill, np.empty(level.length, precision), threaded=threaded)
