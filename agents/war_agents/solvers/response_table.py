"""An exact best response as a table of bids, which never asks its target and can be saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from war_agents.solvers.hidden_bids.response import HiddenResponse
from war_agents.solvers.hidden_bids.states import InformationStates
from war_agents.solvers.more_seats.game_tree import GameTree
from war_agents.solvers.more_seats.graph import StandingGraph, are_among, check_keys, locate
from war_agents.solvers.more_seats.keys import DETAILS
from war_agents.solvers.more_seats.response import WalkedResponse
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.ranks import pure_mixes
from war_agents.solvers.one_round.standings import before_the_prize, is_open
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import DEPENDENCIES, dependency_of
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.rules import prize_choices


@dataclass(eq=False)
class ResponseTable(StoredAgent):
    """Bids the stored rank, or its lowest card in a position that is decided or that no game reaches.

    Attributes:
        ranks: For each hand size from 2, the rank to bid in each position of that level.
        keys: Likewise, the sorted keys of the standings. Empty if it depends on the history, since that is numbered.
    """

    depends_on: str
    ranks: dict[int, Array] = field(repr=False)
    keys: dict[int, Array] = field(repr=False)
    name: str = field(default="best response", kw_only=True)
    kind = "response"
    architecture = "a table of bids"
    is_repeatable = True

    @classmethod
    def of(cls, response: WalkedResponse | HiddenResponse) -> "ResponseTable":
        """The bids of a solved response."""
        if isinstance(response.levels, StandingGraph):
            depends_on = dependency_of(response.agent)
            keys = response.levels.keys
        else:
            depends_on = "history"
            keys = {}
        return cls(response.spec, depends_on, response.ranks, keys, name=response.name)

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "ResponseTable":
        depends_on = settings["depends_on"]
        if depends_on not in DEPENDENCIES or (spec.hidden_bids and depends_on != "history"):
            raise ValueError("its settings are impossible")

        sizes = range(2, spec.cards + 1)
        keys = {}
        if depends_on != "history":
            keys = {size: check_keys(spec, size, tensors) for size in sizes}
        table = cls(spec, depends_on, {size: tensors[f"ranks.{size}"] for size in sizes}, keys)
        for size, ranks in table.ranks.items():
            if ranks.shape != (table._count(size),) or ranks.dtype != np.uint8 or ranks.max(initial=0) >= size:
                raise ValueError(f"the tensor ranks.{size} doesn't have a bid for each position")
        return table

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        ranks = {f"ranks.{size}": level for size, level in self.ranks.items()}
        keys = {f"keys.{size}": level for size, level in self.keys.items()}
        return {"depends_on": self.depends_on}, ranks | keys

    def _mixes(self, positions: Positions) -> Array:
        positions = replace_unchecked(positions, spec=self.spec)
        ranks = np.zeros(len(positions), np.uint8)
        # Only open standings have keys, but every history has a number.
        wanted = is_open(before_the_prize(positions)) if self.keys else None
        for size, rows, group in by_hand_size(positions, wanted, at_once=len(positions)):
            if size <= 1:
                continue
            if self.keys:
                is_stored = are_among(self.keys[size], DETAILS[self.depends_on], group)
                rows = rows[is_stored]
                group = group[is_stored]
            if len(rows):
                ranks[rows] = self.ranks[size][self._index_of(size, group)]
        return pure_mixes(positions, ranks)

    def _count(self, size: int) -> int:
        """How many positions a level has."""
        if self.spec.hidden_bids:
            return InformationStates(self.spec).number_count(self.spec.cards - size)
        standings = len(self.keys[size]) if self.keys else GameTree(self.spec).count(size)
        return standings * prize_choices(self.spec, size)

    def _index_of(self, size: int, positions: Positions) -> Array:
        """Where positions are among those of their level."""
        if self.spec.hidden_bids:
            return InformationStates(self.spec).number_of(positions)
        if self.keys:
            indices, _ = locate(self.keys[size], DETAILS[self.depends_on], positions)
            return indices
        return GameTree(self.spec).index_of(positions)
