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
    values = level.blank(out)
    starts = level.starts
    pairs_per_job = min(max(_STANDINGS_PER_JOB * level.pairs // level.length, 1), _MOST_PAIRS_PER_JOB)

    def fill_rows(first_pair: int) -> int:
        end_pair = min(first_pair + pairs_per_job, level.pairs)
        for pair in range(first_pair, end_pair):
            filler(pair, values[starts[pair] + FIRST_SLOT : starts[pair + 1]])
        return int(starts[end_pair] - starts[first_pair])

    for slots_filled in in_order(fill_rows, range(0, level.pairs, pairs_per_job), threaded=threaded):
        if advance:
            advance(effort(level) * slots_filled / level.length)
    return values


def fill_table(
    layout: Layout, filler_for: Callable[[int, Array], RowFiller], description: str, threaded: bool = True
) -> Array:
    """A whole table, from the last round to the first. `filler_for` gets a hand size and the level below."""
    table = np.empty(layout.length, np.float32)
    layout.levels[0].blank(layout.part(table, 0))
    total_effort = sum(effort(level) for level in layout.levels)
    with progress.task(description, total_effort or 1) as advance:
        for level in layout.levels[1:]:
            filler = filler_for(level.size, layout.part(table, level.size - 1))
            fill_level(level, filler, layout.part(table, level.size), advance, threaded)
    return table


def links_of(level: Level, pair: int, below: Rows, skip_equal: bool = False) -> tuple[kernels.Links, int, int]:
    """Where the bids of a pair of hands lead in `below`, and the rows and columns of its matrices."""
    links = kernels.new_links()
    rules = packed(level.score_states.spec)
    rows, columns = kernels.link(rules, level.hands.pairs[pair], below, skip_equal, np.empty(2, np.int64), links)
    return links, rows, columns


def perfect_play(layout: Layout, size: int, values_below: Array) -> RowFiller:
    """Solve each round's matrix game on the values of the level below."""
    level = layout.levels[size]
    rounds = layout.rounds(size)
    below = layout.levels[size - 1].rows(values_below)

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
            stop = min(start + QUERIES_AT_ONCE, len(out))
            hands = np.tile(level.hands.pairs[pair], (stop - start, 1))
            out[start:stop] = values(replace_unchecked(states[start:stop], hands=hands))

    return fill_level(level, fill, np.empty(level.length, precision), threaded=threaded)
