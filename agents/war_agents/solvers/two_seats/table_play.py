"""Playing from a table of values. It gives the mixes of `equilibrium_mixes`, without listing what follows a round."""

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.payoffs import ROUND_REWARDS, SIGNS
from war_agents.solvers.one_round.standings import UnreachableError
from war_agents.solvers.one_round.value_agent import choose_mix
from war_agents.solvers.two_seats import kernels
from war_agents.solvers.two_seats.hands import HandDetail, HandPairs, find_pair
from war_agents.solvers.two_seats.layout import Layout, Rows
from war_agents.solvers.two_seats.score_states import next_slots
from war_env import Positions
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.spec import packed

_KINDS = 8  # room for the columns of `Rounds.slots`
_SEAT_SIGNS, _GAINS = np.repeat([1.0, -1.0], len(SIGNS)), np.tile(ROUND_REWARDS, 2)  # by kind


class TableRound:
    """The rounds with `size` cards in hand, on the values of the level below in a game's `mirrored_layout`."""

    def __init__(self, layout: Layout, size: int, values_below: Array) -> None:
        self._rules, self._following = packed(layout.spec), layout.levels[size - 1].score_states
        self._below = layout.levels[size - 1].rows(values_below)
        self._hands = HandPairs(layout.spec.cards, size, HandDetail.ORDER)
        # For each pair of hands and of bids: the row below times _KINDS, plus the kind. It fills as pairs turn up.
        self._leads_to = np.zeros((len(self._hands.pairs), size, size), np.int32)
        self._is_linked = np.zeros(len(self._leads_to), np.bool_)

    def mixes(self, positions: Positions, optimism: float) -> Array:
        """`(n, size)`: the mixes by rank."""
        grid, deck, lead = self._following.grid, positions.deck, positions.lead
        if grid.deck_index.take(deck).min() < 0:
            raise UnreachableError.of(positions.spec)
        pairs, slots = np.empty(len(deck), np.int64), np.empty((len(deck), 2 * len(SIGNS)), np.int32)
        _find_pairs(self._hands.keys, positions.hands, pairs)
        if not (is_linked := self._is_linked.take(pairs)).all():
            self._link(np.unique(pairs[~is_linked]))
        next_slots(self._rules, grid, self._following.slot_of, deck, positions.prize, positions.carry, lead, slots)
        mixes = np.empty((len(deck), self._hands.size))
        rounds, work = (pairs, slots, deck, positions.stake, lead), matrix_game.workspace()
        if not _choose_each(self._rules, self._below, self._leads_to, rounds, optimism, work, mixes):
            raise UnreachableError.of(positions.spec)
        return mixes

    def _link(self, pairs: Array) -> None:
        links, bids, size = kernels.new_links(), np.empty(2, np.int64), self._hands.size
        starts, kinds = np.empty((2, len(pairs), size, size), np.int64)
        for row, hands in enumerate(self._hands.pairs[pairs]):
            kernels.link(self._rules, hands, self._below, False, bids, links)
            starts[row], kinds[row] = links.start[:size, :size], links.kind[:size, :size]
        self._leads_to[pairs] = self._below.starts.searchsorted(starts) * _KINDS + kinds
        self._is_linked[pairs] = True


@kernel
def _find_pairs(keys: Array, hands: Array, pairs: Array) -> None:
    for row in range(len(pairs)):
        pairs[row] = find_pair(keys, HandDetail.ORDER.value, hands[row, 0], hands[row, 1])[0]


@kernel
def _choose_each(
    spec: Array, below: Rows, leads_to: Array, rounds: Arrays, optimism: float, work: Array, mixes: Array
) -> bool:
    rules, size, (pairs, slots, deck, stake, lead) = spec[0], mixes.shape[1], rounds
    for index in range(np.uint64(len(mixes))):
        cells, gain = leads_to[np.uint64(pairs[index])], stake[index] * rules.points
        for row in range(np.uint64(size)):
            for column in range(np.uint64(size)):
                pair, kind = np.uint64(cells[row, column]) // np.uint64(_KINDS), cells[row, column] & (_KINDS - 1)
                start, slot = below.starts[pair], slots[index, np.uint64(kind)]
                if np.uint64(slot) >= np.uint64(below.starts[pair + np.uint64(1)] - start):
                    return False
                value = below.values[np.uint64(start + slot)] * _SEAT_SIGNS[np.uint64(kind)]
                work[row, column] = value + gain * _GAINS[np.uint64(kind)]
        choose_mix(rules, work, size, deck[index], stake[index], lead[index], optimism)
        for rank in range(np.uint64(size)):
            mixes[index, rank] = work[matrix_game.MIX, rank]
    return True
