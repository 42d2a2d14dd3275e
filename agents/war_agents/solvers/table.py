"""The agent that looks its bids up. Any agent of a small game can be stored so."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from war_agents.solvers.hidden_bids.states import InformationStates
from war_agents.solvers.more_seats.game_tree import GameTree
from war_agents.solvers.more_seats.graph import are_among, check_keys, locate
from war_agents.solvers.more_seats.keys import DETAILS, Detail
from war_agents.solvers.more_seats.solution import Solution
from war_agents.solvers.one_round.grouping import by_hand_size, mixes_where_open
from war_agents.solvers.one_round.ranks import mixes_by_card
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import DEPENDENCIES
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.rules import prize_choices


@dataclass(eq=False)
class Table(StoredAgent):
    """An entry for each position that has a choice. Where it has no key for a position, it bids its lowest card.

    Attributes:
        entries: For each hand size from 2: the `(positions,)` ranks that it bids, or `(positions, places, ranks)`
            weights. There is one place, unless it is merged.
        keys: Likewise, the sorted keys of the standings. Empty if it depends on the history, since that is numbered.
        is_merged: Whether a key serves every seat, each at its place there. It then bids any card once the
            result is certain.
    """

    depends_on: str
    entries: dict[int, Array] = field(repr=False)
    keys: dict[int, Array] = field(repr=False)
    is_merged: bool = False
    kind = "table"
    architecture = "a table of bids"
    is_repeatable = True

    @classmethod
    def of_solution(cls, solution: Solution) -> "Table":
        """`nash` for three or more seats."""
        return cls(solution.graph.spec, "order", solution.mixes, solution.graph.keys, is_merged=True, name="nash")

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "Table":
        is_merged = "depends_on" not in settings
        depends_on = "order" if is_merged else settings["depends_on"]
        if depends_on not in DEPENDENCIES or (spec.hidden_bids and depends_on != "history"):
            raise ValueError("its settings are impossible")

        table = cls(spec, depends_on, {}, {}, is_merged)
        prefix = "ranks" if "ranks.2" in tensors else "mixes"
        for size in range(2, spec.cards + 1):
            if depends_on != "history":
                table.keys[size] = check_keys(spec, size, tensors)
            table.entries[size] = tensors[f"{prefix}.{size}"]
            if not (table._has_ranks(size) if prefix == "ranks" else table._has_weights(size)):
                raise ValueError(f"the tensor {prefix}.{size} doesn't have a bid or a mix for each position")
        return table

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = {f"keys.{size}": level for size, level in self.keys.items()}
        for size, level in self.entries.items():
            if level.ndim == 1:
                tensors[f"ranks.{size}"] = level
            else:
                tensors[f"mixes.{size}"] = _in_16_bits(level) if self.is_merged else level
        return {} if self.is_merged else {"depends_on": self.depends_on}, tensors

    def _mixes(self, positions: Positions) -> Array:
        positions = replace_unchecked(positions, spec=self.spec)
        if self.is_merged:
            return mixes_where_open(positions, self._by_rank)
        by_rank = np.ones((len(positions), self.spec.cards))  # A last card is certain.
        for size, rows, group in by_hand_size(positions, at_once=len(positions)):
            if size > 1:
                by_rank[rows, :size] = self._by_rank(size, group)
        return mixes_by_card(positions, by_rank)

    def _by_rank(self, size: int, positions: Positions) -> Array:
        """`(n, size)`: its mixes in positions with one hand size."""
        level = self.entries[size]
        # It has no keys for positions that no game reaches, nor has a best response any for decided ones.
        is_stored = np.ones(len(positions), np.bool_)
        if self.keys and not self.is_merged:
            is_stored = are_among(self.keys[size], self._detail, positions)
        mixes = np.zeros((len(positions), size))
        mixes[~is_stored, 0] = 1
        if is_stored.any():
            indices, places = self._index_of(size, positions if is_stored.all() else positions[is_stored])
            mixes[is_stored] = np.eye(size)[level[indices]] if level.ndim == 1 else level[indices, places]
        return np.asarray(mixes / mixes.sum(axis=1, keepdims=True))

    @property
    def _detail(self) -> Detail:
        return Detail.MERGED if self.is_merged else DETAILS[self.depends_on]

    def _index_of(self, size: int, positions: Positions) -> tuple[Array, Array | int]:
        """Where positions are among those of their level, and the own seat's place."""
        if self.spec.hidden_bids:
            return InformationStates(self.spec).number_of(positions), 0
        if not self.keys:
            return GameTree(self.spec).index_of(positions), 0
        indices, places = locate(self.keys[size], self._detail, positions)
        return indices, places[:, 0] if self.is_merged else 0

    def _count(self, size: int) -> int:
        """How many positions a level has."""
        if self.spec.hidden_bids:
            return InformationStates(self.spec).number_count(self.spec.cards - size)
        standings = len(self.keys[size]) if self.keys else GameTree(self.spec).count(size)
        return standings * prize_choices(self.spec, size)

    def _has_ranks(self, size: int) -> bool:
        ranks = self.entries[size]
        return bool(ranks.shape == (self._count(size),) and ranks.dtype == np.uint8 and ranks.max(initial=0) < size)

    def _has_weights(self, size: int) -> bool:
        weights = self.entries[size]
        places = self.spec.players if self.is_merged else 1
        if weights.shape != (self._count(size), places, size) or weights.dtype not in (np.uint16, np.float32):
            return False
        return bool(((weights >= 0) & (weights < np.inf)).all() and weights.any(axis=2).all())


def _in_16_bits(weights: Array) -> Array:
    scaled = weights / weights.max(axis=2, keepdims=True) * np.iinfo(np.uint16).max
    return np.asarray(np.rint(scaled), np.uint16)
