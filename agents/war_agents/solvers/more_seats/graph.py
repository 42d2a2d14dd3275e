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
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import possible_decks, prize_choices
from war_env.bidding.spec import Spec, packed

_KEYS_BEFORE_MERGING = 4_000_000


@dataclass(frozen=True)
class Levels(ABC):
    """A game's standings, by hand size."""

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
        return sum(map(self.most_positions, range(2, self.spec.cards + 1)))

    @property
    def all_combinations(self) -> int:
        """The combinations of bids in them."""
        return sum(map(self.combinations, range(2, self.spec.cards + 1)))


@dataclass(frozen=True)
class StandingGraph(Levels):
    """The levels of a game, in which standings with one key are one. They are listed when first needed."""

    detail: Detail

    @cached_property
    def cost(self) -> Cost:
        """How long it takes to visit every position."""
        needed = self.positions * BYTES_FOR_A_POSITION if has_keys(self.spec) else np.inf
        return cost_of(needed, walked_positions=self.positions, combinations_of_bids=self.all_combinations)

    def most_positions(self, size: int) -> int:
        spec, rounds = self.spec, self.spec.cards - size
        if self.detail == Detail.MERGED and spec.objective == "points":
            scorers = int(spec.ties == "carry")  # Only the carry is left of the scores.
        else:
            scorers = spec.players
        played = spec.total - deck_totals(spec.prizes)[possible_decks(spec, size)]
        states = sum(min((scorers + 1) ** rounds, comb(points + scorers, scorers)) for points in played.tolist())
        return int(comb(spec.cards, size) ** spec.players * states * prize_choices(spec, size))

    @cached_property
    def keys(self) -> dict[int, Array]:
        """Each level's keys, by hand size from 2."""
        return _reachable(self.spec, self.detail)

    def count(self, size: int) -> int:
        """The standings of a level."""
        return len(self.keys[size])

    def positions_of(self, size: int, standings: slice) -> Positions:
        """Some standings of a level, with each next prize."""
        return with_each_prize(standings_of(self.spec, self.keys[size][standings]))

    def index_of(self, positions: Positions) -> Array:
        """Where positions are among those of their level."""
        return locate(self.keys[hand_size(positions.hands)], self.detail, positions)[0]

    def values_after(self, positions: Positions, following: Standings, below: Array) -> Array:
        """The own values of the standings `following` the positions, from those of the level below."""
        return self.look_up(following, below[:, None])[:, 0]

    def look_up(self, standings: Standings, values: Array) -> Array:
        """The standings' rows of a level's `values`, which has a column for the first seat, or one for each."""
        found = ending_values(standings, values.shape[1])
        if len(rows := np.flatnonzero(np.isnan(found[:, 0]))):
            keys, places = keys_of(standings[rows], self.detail)
            indices = _search(self.keys[standings.size], keys)
            found[rows] = values[indices[:, None], places[:, : values.shape[1]]]
        return found


def locate(level: Array, detail: Detail, positions: Positions) -> tuple[Array, Array]:
    """The positions' indices among those of a `level` of keys, and each seat's place there."""
    spec, (keys, places) = positions.spec, keys_of(before_the_prize(positions), detail)
    slots = packed(spec)["slots"][0, positions.prize]
    lower_prizes = np.bitwise_count(positions.deck & (slots & -slots) - 1)
    choices = prize_choices(spec, hand_size(positions.hands))
    return _search(level, keys) * choices + lower_prizes * (choices > 1), places


def are_among(level: Array, detail: Detail, positions: Positions) -> Array:
    """`(n,)`: whether `locate` would find each."""
    keys = keys_of(before_the_prize(positions), detail)[0]
    return np.asarray(np.searchsorted(level, keys) < np.searchsorted(level, keys, "right"))


def check_keys(spec: Spec, size: int, tensors: Mapping[str, Array]) -> Array:
    """A level's keys among an agent file's tensors. Raises ValueError if they can't be that."""
    level = tensors[f"keys.{size}"]
    if not has_keys(spec) or level.dtype != np.int64 or level.ndim != 1 or (np.diff(level) <= 0).any():
        raise ValueError(f"the tensor keys.{size} is not a sorted list of this game's keys")
    return level


def blocks(spec: Spec, size: int, count: int) -> list[slice]:
    """A level's standings, in blocks that are worth a thread's while."""
    step = max(4 * positions_at_once(spec, size) // prize_choices(spec, size), 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _search(level: Array, keys: Array) -> Array:
    indices = np.searchsorted(level, keys)
    if not len(level) or (level.take(indices, mode="clip") != keys).any():
        raise UnreachableError("No game reaches this position: its hands can't have led to its scores and carry.")
    return indices


@lru_cache(maxsize=2)
def _reachable(spec: Spec, detail: Detail) -> dict[int, Array]:
    levels = {spec.cards: keys_of(before_the_deal(spec), detail)[0]}
    with progress.task("Listing the positions", spec.cards - 2) as advance:
        for size in range(spec.cards, 2, -1):
            merged, waiting, count = np.empty(0, np.int64), [], 0
            parts = [levels[size][block] for block in blocks(spec, size, len(levels[size]))]
            for keys in in_order(partial(_following, spec, detail), parts):
                waiting.append(keys)
                if (count := count + len(keys)) > max(len(merged), _KEYS_BEFORE_MERGING):
                    merged, waiting, count = _distinct(np.concatenate([merged, *waiting])), [], 0
                advance(1 / len(parts))
            levels[size - 1] = _distinct(np.concatenate([merged, *waiting]))
    return levels


def _following(spec: Spec, detail: Detail, keys: Array) -> Array:
    following = after_bids(with_each_prize(standings_of(spec, keys)))[0]
    return _distinct(keys_of(following, detail)[0][is_open(following)])


def _distinct(keys: Array) -> Array:
    """Like `np.unique`, which hashes, and so takes ten times as long."""
    keys.sort()
    return np.asarray(keys[np.diff(keys, prepend=-1) != 0])
