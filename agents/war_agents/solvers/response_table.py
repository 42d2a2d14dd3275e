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
            depends_on, keys = dependency_of(response.agent), response.levels.keys
        else:
            depends_on, keys = "history", {}
        return cls(response.spec, depends_on, response.ranks, keys, name=response.name)

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "ResponseTable":
        depends_on, sizes = settings["depends_on"], range(2, spec.cards + 1)
        if depends_on not in DEPENDENCIES or (spec.hidden_bids and depends_on != "history"):
            raise ValueError("its settings are impossible")
        keys = {size: check_keys(spec, size, tensors) for size in sizes if depends_on != "history"}
        table = cls(spec, depends_on, {size: tensors[f"ranks.{size}"] for size in sizes}, keys)
        for size, ranks in table.ranks.items():
            if ranks.shape != (table._count(size),) or ranks.dtype != np.uint8 or ranks.max(initial=0) >= size:
                raise ValueError(f"the tensor ranks.{size} doesn't have a bid for each position")
        return table

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        named = {"ranks": self.ranks, "keys": self.keys}
        tensors = {f"{part}.{size}": level for part, levels in named.items() for size, level in levels.items()}
        return {"depends_on": self.depends_on}, tensors

    def _mixes(self, positions: Positions) -> Array:
        positions, ranks = replace_unchecked(positions, spec=self.spec), np.zeros(len(positions), np.uint8)
        wanted = is_open(before_the_prize(positions)) if self.keys else None
        for size, rows, group in by_hand_size(positions, wanted, len(positions)):
            if size > 1:
                known = are_among(self.keys[size], DETAILS[self.depends_on], group) if self.keys else slice(None)
                if len(found := group[known]):
                    ranks[np.arange(len(ranks))[rows][known]] = self.ranks[size][self._index_of(size, found)]
        return pure_mixes(positions, ranks)

    def _count(self, size: int) -> int:
        if self.spec.hidden_bids:
            return InformationStates(self.spec).numbered(self.spec.cards - size)
        standings = len(self.keys[size]) if self.keys else GameTree(self.spec).count(size)
        return standings * prize_choices(self.spec, size)

    def _index_of(self, size: int, positions: Positions) -> Array:
        if self.spec.hidden_bids:
            return InformationStates(self.spec).number_of(positions)
        if self.keys:
            return locate(self.keys[size], DETAILS[self.depends_on], positions)[0]
        return GameTree(self.spec).index_of(positions)
