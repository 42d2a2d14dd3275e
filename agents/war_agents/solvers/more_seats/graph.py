"""The standings that a game can reach while a choice still matters, as sorted keys for each hand size."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from math import comb

import numpy as np

from war_agents.solvers.costs import BYTES_FOR_A_POSITION, Cost, cost_of
from war_agents.solvers.more_seats.keys import Detail, has_keys, keys_of, standings_of
from war_agents.solvers.one_round.grouping import positions_at_once
from war_agents.solvers.one_round.payoffs import after_bids
from war_agents.solvers.one_round.standings import (
    Standings,
    UnreachableError,
    before_the_deal,
    before_the_prize,
    deck_totals,
    ending_values,
    is_open,
    with_each_prize,
)
from war_agents.solvers.sequences import prize_ranks
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import possible_decks, prize_choices
from war_env.bidding.spec import Spec

_KEYS_BEFORE_MERGING = 4_000_000


@dataclass(frozen=True)
class Levels(ABC):
    """A game's standings, by hand size. A level's positions are its standings in order, each with every next prize."""

    spec: Spec

    @abstractmethod
    def most_positions(self, size: int) -> int:
        """An upper bound on the positions of a level, which takes no time."""

    def combinations(self, size: int) -> int:
        """The combinations of bids in those positions."""
        return self.most_positions(size) * int(size**self.spec.players)

    @property
    def positions(self) -> int:
        """The positions in which an agent has a choice, at most."""
        return sum(self.most_positions(size) for size in range(2, self.spec.cards + 1))

    @property
    def all_combinations(self) -> int:
        """The combinations of bids in them."""
        return sum(self.combinations(size) for size in range(2, self.spec.cards + 1))


@dataclass(frozen=True)
class StandingGraph(Levels):
    """The levels of a game, in which standings with the same key are merged. They are listed when first needed."""

    detail: Detail

    @cached_property
    def cost(self) -> Cost:
        """How long it takes to visit every position."""
        memory_bytes = self.positions * BYTES_FOR_A_POSITION if has_keys(self.spec) else np.inf
        return cost_of(memory_bytes, walked_positions=self.positions, combinations_of_bids=self.all_combinations)

    def most_positions(self, size: int) -> int:
        spec = self.spec
        rounds = spec.cards - size
        if self.detail == Detail.MERGED and spec.objective == "points":
            # Of the scores, a key keeps only the carry.
            counters = 1 if spec.ties == "carry" else 0
        else:
            counters = spec.players

        # The counters' values are limited both by who can have taken each round, and by the points played for.
        by_takers = (counters + 1) ** rounds
        points_played = spec.total - deck_totals(spec.prizes)[possible_decks(spec, size)]
        decks_and_scores = sum(min(by_takers, comb(points + counters, counters)) for points in points_played.tolist())
        hands = comb(spec.cards, size) ** spec.players
        return int(hands * decks_and_scores * prize_choices(spec, size))

    @cached_property
    def keys(self) -> dict[int, Array]:
        """Each level's keys, by hand size from 2."""
        return _reachable_keys(self.spec, self.detail)

    def count(self, size: int) -> int:
        """The standings of a level."""
        return len(self.keys[size])

    def positions_of(self, size: int, standings: slice) -> Positions:
        """Some standings of a level, with each next prize."""
        return with_each_prize(standings_of(self.spec, self.keys[size][standings]))

    def index_of(self, positions: Positions) -> Array:
        """Where positions are among those of their level."""
        indices, _ = locate(self.keys[hand_size(positions.hands)], self.detail, positions)
        return indices

    def values_after(self, positions: Positions, following: Standings, below: Array) -> Array:
        """The own values of the standings `following` the positions, from those of the level below."""
        return self.look_up(following, below[:, None])[:, 0]

    def look_up(self, standings: Standings, level_values: Array) -> Array:
        """`(n, seats)`: the standings' values, by the rules or else from `(standings of the level, seats)` values.

        `seats` is all of them, by their place in the key; or 1, if the keys keep the seats' order.
        """
        seats = level_values.shape[1]
        values = ending_values(standings, seats)
        open_rows = np.flatnonzero(np.isnan(values[:, 0]))
        if len(open_rows):
            keys, places = keys_of(standings[open_rows], self.detail)
            indices = _search(self.keys[standings.size], keys)
            values[open_rows] = level_values[indices[:, None], places[:, :seats]]
        return values


def locate(level: Array, detail: Detail, positions: Positions) -> tuple[Array, Array]:
    """The positions' indices `(n,)` among those of a `level` of keys, and each seat's place in its key."""
    keys, places = keys_of(before_the_prize(positions), detail)
    indices = _search(level, keys)
    choices = prize_choices(positions.spec, hand_size(positions.hands))
    if choices > 1:
        indices = indices * choices + prize_ranks(positions.spec, positions.deck, positions.prize)
    return indices, places


def are_among(level: Array, detail: Detail, positions: Positions) -> Array:
    """`(n,)`: whether `locate` would find each."""
    keys, _ = keys_of(before_the_prize(positions), detail)
    return np.asarray(np.searchsorted(level, keys) < np.searchsorted(level, keys, "right"))


def check_keys(spec: Spec, size: int, tensors: Mapping[str, Array]) -> Array:
    """A level's keys among an agent file's tensors. Raises ValueError if they can't be that."""
    level = tensors[f"keys.{size}"]
    if not has_keys(spec) or level.dtype != np.int64 or level.ndim != 1 or (np.diff(level) <= 0).any():
        raise ValueError(f"the tensor keys.{size} is not a sorted list of this game's keys")
    return level


def blocks(spec: Spec, size: int, count: int) -> list[slice]:
    """A level's `count` standings, in blocks that are worth a thread's while."""
    return slices(count, max(4 * positions_at_once(spec, size) // prize_choices(spec, size), 1))


def slices(count: int, length: int) -> list[slice]:
    """`count` things in order, `length` at a time."""
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]


def _search(level: Array, keys: Array) -> Array:
    indices = np.searchsorted(level, keys)
    if not len(level) or (level.take(indices, mode="clip") != keys).any():
        raise UnreachableError("No game reaches this position: its hands can't have led to its scores and carry.")
    return indices


@lru_cache(maxsize=2)
def _reachable_keys(spec: Spec, detail: Detail) -> dict[int, Array]:
    first_keys, _ = keys_of(before_the_deal(spec), detail)
    levels = {spec.cards: first_keys}
    with progress.task("Listing the positions", spec.cards - 2) as advance:
        for size in range(spec.cards, 2, -1):
            parts = [levels[size][block] for block in blocks(spec, size, len(levels[size]))]
            # Blocks find many of the same keys, so merging them now and then saves memory.
            merged = np.empty(0, np.int64)
            waiting = []
            waiting_keys = 0
            for keys in in_order(partial(_following_keys, spec, detail), parts):
                waiting.append(keys)
                waiting_keys += len(keys)
                if waiting_keys > max(len(merged), _KEYS_BEFORE_MERGING):
                    merged = _distinct(np.concatenate([merged, *waiting]))
                    waiting = []
                    waiting_keys = 0
                advance(1 / len(parts))
            levels[size - 1] = _distinct(np.concatenate([merged, *waiting]))
    return levels


def _following_keys(spec: Spec, detail: Detail, keys: Array) -> Array:
    """The sorted keys of the standings, one round after these, in which a choice still matters."""
    following, _ = after_bids(with_each_prize(standings_of(spec, keys)))
    following_keys, _ = keys_of(following, detail)
    return _distinct(following_keys[is_open(following)])


def _distinct(keys: Array) -> Array:
    """Like `np.unique`, which hashes, and so takes ten times as long."""
    keys.sort()
    return np.asarray(keys[np.diff(keys, prepend=-1) != 0])
