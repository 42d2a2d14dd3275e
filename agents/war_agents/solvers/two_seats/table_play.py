"""Playing from a table of values. It gives the mixes of `equilibrium_mixes`, without listing what follows a round."""

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.payoffs import ROUND_REWARDS
from war_agents.solvers.one_round.standings import UnreachableError
from war_agents.solvers.one_round.value_agent import choose_mix
from war_agents.solvers.two_seats import kernels
from war_agents.solvers.two_seats.hands import HandDetail, HandPairs, find_pair
from war_agents.solvers.two_seats.layout import Layout, Rows
from war_agents.solvers.two_seats.score_states import KINDS, SWAPPED, next_slots
from war_env import Positions
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import kernel
from war_env.bidding.spec import packed

_KIND_BITS = 3  # enough for a link's kind
_KIND_MASK = (1 << _KIND_BITS) - 1
# What `kernels.Links` holds as `sign` and `reward`, by a link's kind.
_SIGN_OF_KIND = np.repeat([1.0, -1.0], SWAPPED)
_REWARD_OF_KIND = np.tile(ROUND_REWARDS, 2)


class TableRound:
    """The rounds with `size` cards in hand, on the values of the level below in a game's `mirrored_layout`."""

    def __init__(self, layout: Layout, size: int, values_below: Array) -> None:
        self._rules = packed(layout.spec)
        self._following = layout.levels[size - 1].score_states
        self._below = layout.levels[size - 1].rows(values_below)
        self._hands = HandPairs(layout.spec.cards, size, HandDetail.ORDER)
        # `(pair of hands, own rank, other's rank)`: the row that the bids lead to, with the link's kind in the lowest
        # bits. A pair is filled in when it first turns up.
        self._links = np.zeros((len(self._hands.pairs), size, size), np.int32)
        self._is_linked = np.zeros(len(self._links), np.bool_)

    def mixes(self, positions: Positions, optimism: float) -> Array:
        """`(n, size)`: the mixes by rank."""
        grid = self._following.grid
        deck = positions.deck
        lead = positions.lead
        if grid.deck_index.take(deck).min() < 0:
            raise UnreachableError.of(positions.spec)

        pairs = np.empty(len(deck), np.int64)
        _find_pairs(self._hands.keys, positions.hands, pairs)
        is_linked = self._is_linked.take(pairs)
        if not is_linked.all():
            self._link(np.unique(pairs[~is_linked]))

        slots = np.empty((len(deck), KINDS), np.int32)
        next_slots(self._rules, grid, self._following.slot_of, deck, positions.prize, positions.carry, lead, slots)

        rounds = (pairs, slots, deck, positions.stake, lead)
        mixes = np.empty((len(deck), self._hands.size))
        if not _choose_each(self._rules, self._below, self._links, rounds, optimism, matrix_game.workspace(), mixes):
            raise UnreachableError.of(positions.spec)
        return mixes

    def _link(self, pairs: Array) -> None:
        size = self._hands.size
        links = kernels.new_links()
        bids = np.empty(2, np.int64)
        starts, kinds = np.empty((2, len(pairs), size, size), np.int64)
        for index, hands in enumerate(self._hands.pairs[pairs]):
            kernels.link(self._rules, hands, self._below, False, bids, links)
            starts[index] = links.start[:size, :size]
            kinds[index] = links.kind[:size, :size]
        rows_below = self._below.starts.searchsorted(starts)
        self._links[pairs] = (rows_below << _KIND_BITS) | kinds
        self._is_linked[pairs] = True


@kernel
def _find_pairs(keys: Array, hands: Array, pairs: Array) -> None:
    for row in range(len(pairs)):
        pairs[row] = find_pair(keys, HandDetail.ORDER.value, hands[row, 0], hands[row, 1])[0]


@kernel
def _choose_each(
    spec: Array, below: Rows, links: Array, rounds: Arrays, optimism: float, work: Array, mixes: Array
) -> bool:
    """Write each round's mix. False if one of them leads to a standing that `below` lacks."""
    rules = spec[0]
    size = mixes.shape[1]
    pairs, slots, deck, stake, lead = rounds
    for index in range(np.uint64(len(mixes))):
        pair_links = links[np.uint64(pairs[index])]
        rewarded_stake = stake[index] if rules.points else 0
        for row in range(np.uint64(size)):
            for column in range(np.uint64(size)):
                link = np.uint64(pair_links[row, column])
                pair_below = link >> np.uint64(_KIND_BITS)
                kind = link & np.uint64(_KIND_MASK)
                start = below.starts[pair_below]
                row_length = below.starts[pair_below + np.uint64(1)] - start
                slot = slots[index, kind]
                if np.uint64(slot) >= np.uint64(row_length):  # Unsigned, so this catches a slot of -1 too.
                    return False
                value = below.values[np.uint64(start + slot)] * _SIGN_OF_KIND[kind]
                work[row, column] = value + rewarded_stake * _REWARD_OF_KIND[kind]

        choose_mix(rules, work, size, deck[index], stake[index], lead[index], optimism)
        for rank in range(np.uint64(size)):
            mixes[index, rank] = work[matrix_game.MIX, rank]
    return True
