"""Where each standing of a game lies in a table, and looking it up there."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from war_agents.solvers.one_round.payoffs import FINAL_REWARDS
from war_agents.solvers.one_round.standings import Standings, UnreachableError, before_the_deal
from war_agents.solvers.two_seats.hands import HandDetail, HandPairs, find_pair
from war_agents.solvers.two_seats.score_states import FIRST_SLOT, Grid, Rounds, ScoreStates, cell_of, slot_of_cell
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.rules import prize_choices
from war_env.bidding.spec import Spec, packed


class Rows(NamedTuple):
    """A level's rows and their values, as kernels read them."""

    keys: Array  # (pairs,): `HandPairs.keys`
    detail: int  # a `HandDetail`
    starts: Array  # (pairs + 1,): where each row starts in `values`
    values: Array


class Level:
    """The standings with one hand size: a row for each pair of hands, and in it a slot for each state.

    Attributes:
        standings: How many it holds.
        pairs: How many rows it has.
        length: How many slots it has, with those of the finished games at the start of each row.
    """

    def __init__(self, hands: HandPairs, score_states: ScoreStates) -> None:
        self.hands = hands
        self.score_states = score_states
        self.size = hands.size
        pairs_by_ties = hands.count_by_ties()
        self.standings = int(pairs_by_ties @ score_states.counts[: len(pairs_by_ties)])
        self.pairs = int(pairs_by_ties.sum())
        self.length = self.standings + FIRST_SLOT * self.pairs

    @cached_property
    def starts(self) -> Array:
        """Where each row starts, and where the last one ends."""
        row_lengths = FIRST_SLOT + self.score_states.counts[self.hands.ties]
        return np.concatenate([[0], np.cumsum(row_lengths)])

    def rows(self, values: Array) -> Rows:
        """This level with `values` in it."""
        values = np.asarray(values).view()
        values.flags.writeable = False  # as a mapped file is: kernels then compile only once
        return Rows(self.hands.keys, int(self.hands.detail), self.starts, values)

    def blank(self, values: Array | None = None) -> Array:
        """`values`, or a new array, with the finished games' values at the start of each row."""
        if values is None:
            values = np.empty(self.length, np.float32)
        values[self.starts[:-1, None] + np.arange(FIRST_SLOT)] = FINAL_REWARDS
        return values

    def look_up(self, values: Array, standings: Standings) -> Array:
        """`(n,)`: the entries of this level's `values` for `standings`."""
        states = self.score_states
        fields = (standings.hands, standings.scores, standings.deck, standings.carry)
        entries = np.empty(len(standings))
        if not _look_up(packed(states.spec), self.rows(values), states.grid, states.slot_of, fields, entries):
            raise UnreachableError.of(states.spec)
        return entries


class Layout:
    """Every standing that can follow `root`, or the deal. `keeps_scores` tells apart all pairs of scores.

    Attributes:
        levels: By hand size, from 0.
        length: How many values a table has.
    """

    def __init__(
        self, spec: Spec, detail: HandDetail, keeps_scores: bool = False, root: Standings | None = None
    ) -> None:
        self.spec = spec
        self.root = before_the_deal(spec) if root is None else root
        width = int(self.root.hands[0, 0] | self.root.hands[0, 1]).bit_count()

        # Each level's states follow from those of the level above.
        self.levels: list[Level] = []
        source: ScoreStates | Standings = self.root
        for size in range(self.root.size, -1, -1):
            states = ScoreStates(spec, size, keeps_scores, source)
            self.levels.insert(0, Level(HandPairs(width, size, detail), states))
            source = states

        self._ends = np.cumsum([level.length for level in self.levels]).tolist()
        self.length: int = self._ends[-1]
        self.bytes = 4 * self.length  # as float32
        self.standings = sum(level.standings for level in self.levels)
        self.positions = sum(level.standings * prize_choices(spec, level.size) for level in self.levels)

    def part(self, table: Array, size: int) -> Array:
        """The level of `table` with `size` cards in hand."""
        end = self._ends[size]
        return table[end - self.levels[size].length : end]

    def rounds(self, size: int) -> Rounds:
        """The rounds that lead from the level with `size` cards in hand to the one below."""
        return self.levels[size].score_states.rounds(self.levels[size - 1].score_states)


class ValueTable:
    """A value for every standing of a layout. Calling it looks standings up."""

    def __init__(self, layout: Layout, values: Array) -> None:
        self.layout = layout
        self.values = values

    def __call__(self, standings: Standings) -> Array:
        size = standings.size
        return self.layout.levels[size].look_up(self.layout.part(self.values, size), standings)


@lru_cache(maxsize=4)
def mirrored_layout(spec: Spec) -> Layout:
    """The layout of a whole game for values that swapping the seats negates, as an equilibrium's."""
    return Layout(spec, HandDetail.MIRRORED)


@kernel
def _look_up(spec: Array, rows: Rows, grid: Grid, slot_of: Array, standings: Arrays, entries: Array) -> bool:
    """Write each standing's entry. False if the level lacks one of them."""
    rules = spec[0]
    hands, scores, decks, carry = standings
    for index in range(len(entries)):
        pair, swapped = find_pair(rows.keys, rows.detail, hands[index, 0], hands[index, 1])
        own, other = scores[index, 0], scores[index, 1]
        deck = decks[index]
        if not 0 <= deck < len(grid.totals) or grid.deck_index[deck] < 0:
            return False
        pot = carry[index] if rules.carries else rules.total - grid.totals[deck] - own - other
        if (grid.pots > 1 and not 0 <= pot < grid.pots) or abs(own - other) > rules.total:
            return False

        lead = other - own if swapped else own - other
        slot = slot_of_cell(slot_of, cell_of(rules, grid, deck, pot, lead))
        if not 0 <= slot < rows.starts[pair + 1] - rows.starts[pair]:
            return False
        sign = -1 if swapped else 1
        entries[index] = rows.values[rows.starts[pair] + slot] * sign
    return True
