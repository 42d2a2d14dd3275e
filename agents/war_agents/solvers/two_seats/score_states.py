"""The states of deck and scores that games can reach with one hand size, whatever the hands hold.

A state is a deck, a pot and a lead. The pot is the carry; or, where ties discard and the scores matter, the
points thrown away. Every conceivable state has a *cell* in a grid, and those that games reach also have a slot in the
rows of a table. Slots are sorted by the fewest ties that lead to their states. A pair of hands allows only so many
ties, so its row needs only the first slots.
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
from war_env.bidding.rules import coming_slots, full_hand, next_carry, possible_decks, prize_choices, turn_up
from war_env.bidding.spec import MAX_CARDS, Spec, packed

_OUTCOMES = len(SIGNS)
_FOR_THE_OTHER_SEAT = (LOST, WON, TIED)  # by outcome
_UNREACHED = 127  # in place of a number of ties

# Every row starts with the values of the finished games: the slots WON, LOST and TIED.
FIRST_SLOT = _OUTCOMES
# A link's kind is the round's outcome, plus SWAPPED if the row that it leads to has the seats swapped.
SWAPPED = _OUTCOMES
KINDS = 2 * _OUTCOMES


class Grid(NamedTuple):
    """Numbers every conceivable state of one hand size."""

    deck_index: Array  # by mask; -1 for a deck that can't occur
    totals: Array  # the points in each deck, by mask
    pots: int  # how many there are; 1 where the pot doesn't matter
    largest_lead: int  # 0 where the lead doesn't matter


class Rounds(NamedTuple):
    """The different rounds that states lead to. Two prizes with different carries can make the same one."""

    of_state: Array  # (states, prizes): the round that each next prize makes
    counts: Array  # how many of the first rounds can occur with at most 0, 1, 2, ... ties
    slots: Array  # (rounds, KINDS): the slot in the level below, for each kind of link
    deck: Array  # (rounds,), without the prize
    stake: Array  # (rounds,)
    lead: Array  # (rounds,)


@jitable
def cell_of(rules: Any, grid: Grid, deck: int, pot: int, lead: int) -> int:
    """A state's cell in the grid; or, if the game's result is certain, -1 minus its slot."""
    left = grid.totals[deck] + (pot if rules.carries and deck else 0)
    if not rules.points and abs(lead) > left:
        return -1 - (WON if lead > 0 else LOST)
    if not deck:
        return -1 - TIED  # Under `points`, that slot's 0 stands for no more rewards.

    pot_index = pot if grid.pots > 1 else 0
    lead_index = lead + grid.largest_lead if grid.largest_lead else 0
    leads = 2 * grid.largest_lead + 1
    return int((grid.deck_index[deck] * grid.pots + pot_index) * leads + lead_index)


@jitable
def slot_of_cell(slot_of: Array, cell: int) -> int:
    """The slot for an answer of `cell_of`, given the level's `ScoreStates.slot_of`."""
    return int(slot_of[cell]) if cell >= 0 else -1 - cell


@jitable
def _cell_after(rules: Any, grid: Grid, deck: int, prize: int, pot: int, lead: int, result: int) -> int:
    """`cell_of` the state after a round with this `result`. `deck` is without the prize."""
    if rules.carries:
        stake = prize + pot
        next_pot = next_carry(rules, stake, result != TIED)
    else:
        stake = prize
        next_pot = pot + prize if result == TIED else pot
    return cell_of(rules, grid, deck, next_pot, lead + SIGNS[result] * stake)


@kernel
def _mark_next_states(spec: Array, states: Array, ties: Array, choices: int, grid: Grid, fewest_ties: Array) -> None:
    """Lower `fewest_ties` in each cell of `grid` that follows one of `states`, which take `ties` to reach."""
    rules = spec[0]
    for index in range(len(states)):
        deck = states[index, 0]
        pot = states[index, 1]
        lead = states[index, 2]
        coming = coming_slots(rules, deck) if choices else 0
        for _ in range(choices):
            prize = rules.prizes[lowest(coming) - 1]
            coming &= coming - 1
            next_deck = turn_up(rules, deck, prize)
            for result in range(_OUTCOMES):
                cell = _cell_after(rules, grid, next_deck, prize, pot, lead, result)
                if cell >= 0:
                    next_ties = ties[index] + 1 if result == TIED else ties[index]
                    fewest_ties[cell] = min(fewest_ties[cell], next_ties)


@kernel
def next_slots(
    spec: Array, grid: Grid, slot_of: Array, deck: Array, prize: Array, pot: Array, lead: Array, slots: Array
) -> None:
    """Write each round's row of `Rounds.slots`. `deck` is without the prize."""
    rules = spec[0]
    for row in range(len(slots)):
        own_lead = int(np.int64(lead[row]))  # of the type that negating it gives, so `_cell_after` compiles once
        for result in range(_OUTCOMES):
            cell = _cell_after(rules, grid, deck[row], prize[row], pot[row], own_lead, result)
            slots[row, result] = slot_of_cell(slot_of, cell)
            cell = _cell_after(rules, grid, deck[row], prize[row], pot[row], -own_lead, _FOR_THE_OTHER_SEAT[result])
            slots[row, SWAPPED + result] = slot_of_cell(slot_of, cell)


class ScoreStates:
    """The states with `size` cards in hand.

    Attributes:
        states: `(n, 3)` int32 rows of deck, pot and lead.
        ties: `(n,)`, the fewest ties that lead to each; ascending.
        counts: How many of the first states can occur with at most 0, 1, 2, ... ties.
    """

    states: Array
    ties: Array

    def __init__(self, spec: Spec, size: int, keeps_scores: bool, source: "ScoreStates | Standings") -> None:
        """The states that follow those of `source`; or just a standing and its mirror image."""
        self.spec = spec
        self.size = size

        decks = possible_decks(spec, size)
        deck_index = np.full(1 << spec.cards, -1, np.int32)
        deck_index[decks] = np.arange(len(decks))
        pots = spec.total + 1 if keeps_scores or spec.ties == "carry" else 1
        largest_lead = spec.total if keeps_scores or spec.objective == "win" else 0
        self.grid = Grid(deck_index, deck_totals(spec.prizes), pots, largest_lead)
        self._shape = (len(decks), pots, 2 * largest_lead + 1)

        fewest_ties = self._fewest_ties(source)
        reached = np.flatnonzero(fewest_ties != _UNREACHED)
        self._cells = reached[np.argsort(fewest_ties[reached], kind="stable")]
        self.ties = fewest_ties[self._cells]
        self.counts = _counts_by_ties(self.ties)
        deck_indices, pot, lead_indices = np.unravel_index(self._cells, self._shape)
        self.states = np.column_stack([decks[deck_indices], pot, lead_indices - largest_lead]).astype(np.int32)

    def _fewest_ties(self, source: "ScoreStates | Standings") -> Array:
        """For each cell of the grid, the fewest ties that lead to it, or `_UNREACHED`."""
        fewest_ties = np.full(np.prod(self._shape), _UNREACHED, np.int8)
        if isinstance(source, ScoreStates):
            choices = prize_choices(self.spec, source.size)
            _mark_next_states(packed(self.spec), source.states, source.ties, choices, self.grid, fewest_ties)
        else:
            for lead in (source.lead[0], -source.lead[0]):
                cell = cell_of(packed(self.spec)[0], self.grid, source.deck[0], source.carry[0], lead)
                if cell >= 0:
                    fewest_ties[cell] = 0
        return fewest_ties

    @cached_property
    def slot_of(self) -> Array:
        """The slot of each cell of the grid; -1 for the states that no game reaches."""
        slots = np.full(np.prod(self._shape), -1, np.int32)
        slots[self._cells] = FIRST_SLOT + np.arange(len(self._cells))
        return slots

    def standings(self) -> Standings:
        """Every state, with the lowest cards standing in for the hands."""
        deck, pot, lead = self.states.T.copy()
        points_taken = self.spec.total - self.grid.totals[deck] - pot
        own_score = (points_taken + lead) // 2
        scores = np.column_stack([own_score, own_score - lead])
        hands = np.full((len(deck), 2), full_hand(self.size), np.int32)
        carry = pot if self.spec.ties == "carry" else np.zeros_like(pot)
        return unchecked(Standings, self.spec, hands, scores, deck, carry)

    def positions(self) -> Positions:
        """Every state with every next prize."""
        return with_each_prize(self.standings())

    def rounds(self, following: "ScoreStates") -> Rounds:
        """The rounds that lead from these states to those of `following`."""
        positions = self.positions()
        choices = prize_choices(self.spec, self.size)
        pot = np.repeat(self.states[:, 1], choices)
        lead = np.repeat(self.states[:, 2], choices)

        # Positions make the same round if they agree in these four. The first of them stands for it.
        thrown_away = pot - positions.carry
        fields = (positions.deck, positions.stake, thrown_away, lead + self.spec.total)
        span = 2 * self.spec.total + 1
        keys = np.ravel_multi_index(fields, (1 << MAX_CARDS, span, span, span))
        _, first, key_of_position = np.unique(keys, return_index=True, return_inverse=True)

        # Number the rounds by the fewest ties that lead to them, as the states are.
        ties = self.ties[first // choices]
        order = np.argsort(ties, kind="stable")
        first = first[order]
        round_of_key = np.empty(len(order), np.int32)
        round_of_key[order] = np.arange(len(order))
        of_state = round_of_key[key_of_position].reshape(-1, choices)

        slots = np.empty((len(first), KINDS), np.int32)
        deck = positions.deck[first]
        prize = positions.prize[first]
        next_slots(packed(self.spec), following.grid, following.slot_of, deck, prize, pot[first], lead[first], slots)
        return Rounds(of_state, _counts_by_ties(ties[order]), slots, deck, positions.stake[first], lead[first])


def _counts_by_ties(sorted_ties: Array) -> Array:
    """How many of `sorted_ties` are at most 0, 1, 2, ..."""
    return np.asarray(np.searchsorted(sorted_ties, np.arange(MAX_CARDS + 1), side="right"))
