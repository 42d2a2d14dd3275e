"""The states of deck and scores that games can reach with one hand size, whatever the hands hold.

A state is a deck, a pot and a lead. The pot is the carry; or, where ties discard and the scores matter, the
points thrown away. States are sorted by the fewest ties that lead to them, so those open to a pair of hands
come first, and its row ends there.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from war_agents.solvers.one_round.payoffs import LOST, SIGNS, TIED, WON
from war_agents.solvers.one_round.standings import Standings, deck_totals, with_each_prize
from war_env import Positions
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import lowest
from war_env.bidding.fields import unchecked
from war_env.bidding.rules import coming_slots, next_carry, possible_decks, prize_choices, turn_up
from war_env.bidding.spec import MAX_CARDS, Spec, packed

# Every row starts with the values of the finished games: the slots WON, LOST and TIED.
FIRST_SLOT = len(SIGNS)
_UNREACHED = 127


class Grid(NamedTuple):
    """Numbers every conceivable state of one hand size."""

    deck_index: Array  # by mask
    totals: Array  # the points in each deck, by mask
    pots: int  # 1 where the pot doesn't matter
    reach: int  # the largest lead; 0 where the lead doesn't matter


class Rounds(NamedTuple):
    """The different rounds that states lead to. Two prizes with different carries can make the same one."""

    of_state: Array  # (states, prizes): the round that each next prize makes
    counts: Array  # how many are open with 0, 1, 2, ... ties
    slots: Array  # (rounds, 6): the next slot after WON, LOST and TIED; then the same with seats swapped
    deck: Array
    stake: Array
    lead: Array


@jitable
def cell_of(rules: Any, grid: Grid, deck: int, pot: int, lead: int) -> int:
    """A state's cell in the grid; or, if the game's result is certain, -1 minus its slot."""
    left = grid.totals[deck] + (pot if rules.carries and deck else 0)
    if not rules.points and abs(lead) > left:
        return -1 - (WON if lead > 0 else LOST)
    if not deck:
        return -1 - TIED
    cell = grid.deck_index[deck] * grid.pots + (pot if grid.pots > 1 else 0)
    return int(cell * (2 * grid.reach + 1) + (lead + grid.reach if grid.reach else 0))


@jitable
def _cell_after(rules: Any, grid: Grid, deck: int, prize: int, pot: int, lead: int, result: int) -> int:
    stake, thrown_away = (prize + pot, 0) if rules.carries else (prize, pot + prize * (result == TIED))
    pot = next_carry(rules, stake, result != TIED) + thrown_away
    return cell_of(rules, grid, deck, pot, lead + SIGNS[result] * stake)


@kernel
def _reach(spec: Array, states: Array, ties: Array, choices: int, grid: Grid, fewest_ties: Array) -> None:
    rules = spec[0]
    for index in range(len(states)):
        deck, pot, lead = states[index, 0], states[index, 1], states[index, 2]
        unseen = coming_slots(rules, deck) if choices else 0
        for _ in range(choices):
            prize = rules.prizes[lowest(unseen) - 1]
            unseen &= unseen - 1
            for result in range(len(SIGNS)):
                cell = _cell_after(rules, grid, turn_up(rules, deck, prize), prize, pot, lead, result)
                if cell >= 0:
                    fewest_ties[cell] = min(fewest_ties[cell], ties[index] + (result == TIED))


@kernel
def next_slots(
    spec: Array, grid: Grid, slot_of: Array, deck: Array, prize: Array, pot: Array, lead: Array, slots: Array
) -> None:
    """Write each round's row of `Rounds.slots`. `deck` is without the prize."""
    for row in range(len(slots)):
        for result in range(len(SIGNS)):
            mirrored = LOST if result == WON else WON if result == LOST else TIED
            for swapped, (seen_lead, seen) in enumerate(((lead[row] + 0, result), (-lead[row], mirrored))):
                cell = _cell_after(spec[0], grid, deck[row], prize[row], pot[row], seen_lead, seen)
                slots[row, len(SIGNS) * swapped + result] = slot_of[cell] if cell >= 0 else -1 - cell


class ScoreStates:
    """The states with `size` cards in hand.

    Attributes:
        states: `(n, 3)` int32 rows of deck, pot and lead.
        ties: `(n,)`, the fewest ties that lead to each; ascending.
        counts: How many states are open with 0, 1, 2, ... ties.
    """

    states: Array
    ties: Array

    def __init__(self, spec: Spec, size: int, keeps_scores: bool, source: "ScoreStates | Standings") -> None:
        """The states that follow those of `source`; or just a standing and its mirror image."""
        self.spec, self.size, self.keeps_scores = spec, size, keeps_scores
        self._decks = possible_decks(spec, size)
        deck_index = np.full(1 << spec.cards, -1, np.int32)
        deck_index[self._decks] = np.arange(len(self._decks))
        pots = spec.total + 1 if keeps_scores or spec.ties == "carry" else 1
        reach = spec.total if keeps_scores or spec.objective == "win" else 0
        self.grid = Grid(deck_index, deck_totals(spec.prizes), pots, reach)
        self._shape = (len(self._decks), pots, 2 * reach + 1)
        fewest_ties = np.full(np.prod(self._shape), _UNREACHED, np.int8)
        if isinstance(source, ScoreStates):
            choices = prize_choices(spec, source.size)
            _reach(packed(spec), source.states, source.ties, choices, self.grid, fewest_ties)
        else:
            for lead in (source.lead[0], -source.lead[0]):
                cell = cell_of(packed(spec)[0], self.grid, source.deck[0], source.carry[0], lead)
                fewest_ties[cell : cell + (cell >= 0)] = 0
        cells = np.flatnonzero(fewest_ties != _UNREACHED)
        self._cells = cells[np.argsort(fewest_ties[cells], kind="stable")]
        self.ties = fewest_ties[self._cells]
        deck, pot, lead = np.unravel_index(self._cells, self._shape)
        self.states = np.column_stack([self._decks[deck], pot, lead - reach]).astype(np.int32)
        self.counts = _open_counts(self.ties)

    @cached_property
    def slot_of(self) -> Array:
        """The slot of each cell of the grid; -1 for the states that no game reaches."""
        slots = np.full(np.prod(self._shape), -1, np.int32)
        slots[self._cells] = FIRST_SLOT + np.arange(len(self._cells))
        return slots

    def standings(self) -> Standings:
        """Every state, with the lowest cards standing in for the hands."""
        deck, pot, lead = self.states.T.copy()
        taken = self.spec.total - self.grid.totals[deck] - pot
        own = (taken + lead) // 2
        hands = np.full((len(deck), 2), (1 << self.size) - 1, np.int32)
        carry = pot * (self.spec.ties == "carry")
        return unchecked(Standings, self.spec, hands, np.column_stack([own, own - lead]), deck, carry)

    def positions(self) -> Positions:
        """Every state with every next prize."""
        return with_each_prize(self.standings())

    def rounds(self, following: "ScoreStates") -> Rounds:
        """The rounds that lead from these states to those of `following`."""
        positions, choices = self.positions(), prize_choices(self.spec, self.size)
        pot, lead = (np.repeat(column, choices) for column in self.states.T[1:])
        span = 2 * self.spec.total + 1
        keys = np.ravel_multi_index(
            (positions.deck, positions.stake, pot - positions.carry, lead + self.spec.total),
            (1 << MAX_CARDS, span, span, span),
        )
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        ties = self.ties[first // choices]
        order = np.argsort(ties, kind="stable")
        first, place = first[order], np.empty(len(order), np.int32)
        place[order] = np.arange(len(order))
        slots = np.empty((len(first), 2 * len(SIGNS)), np.int32)
        deck, prize = positions.deck[first], positions.prize[first]
        next_slots(packed(self.spec), following.grid, following.slot_of, deck, prize, pot[first], lead[first], slots)
        of_state = place[inverse].reshape(-1, choices)
        return Rounds(of_state, _open_counts(ties[order]), slots, deck, positions.stake[first], lead[first])


def _open_counts(sorted_ties: Array) -> Array:
    return np.asarray(np.searchsorted(sorted_ties, np.arange(MAX_CARDS + 1), side="right"))
