"""The agent that looks its mixes up: `nash` with three or more seats, and the agent files made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from war_agents.solvers.more_seats.graph import check_keys, locate
from war_agents.solvers.more_seats.keys import Detail
from war_agents.solvers.one_round.grouping import mixes_where_open
from war_agents.stored_agent import StoredAgent
from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.rules import prize_choices


@dataclass(eq=False)
class TableAgent(StoredAgent):
    """Plays a stored mix, and any card once the winner is certain.

    Attributes:
        keys: For each hand size from 2, the sorted keys of its merged standings.
        mixes: For each hand size, `(standings * next prizes, place in the key, rank)` weights.
    """

    keys: dict[int, Array]
    mixes: dict[int, Array]
    name: str = field(default="nash", kw_only=True)
    kind = "table"
    depends_on = "order"
    architecture = "a table of mixes"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "TableAgent":
        keys = {size: check_keys(spec, size, tensors) for size in range(2, spec.cards + 1)}
        mixes = {size: tensors[f"mixes.{size}"] for size in keys}
        for size, level in keys.items():
            shape = (level.size * prize_choices(spec, size), spec.players, size)
            if mixes[size].shape != shape or mixes[size].dtype != np.uint16 or not mixes[size].any(axis=2).all():
                raise ValueError(f"the tensor mixes.{size} doesn't have a mix for each position")
        return cls(spec, keys, mixes)

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tensors = {f"keys.{size}": level for size, level in self.keys.items()}
        for size, mixes in self.mixes.items():
            weights = mixes / mixes.max(axis=2, keepdims=True) * np.iinfo(np.uint16).max
            tensors[f"mixes.{size}"] = np.rint(weights).astype(np.uint16)
        return {}, tensors

    def _mixes(self, positions: Positions) -> Array:
        return mixes_where_open(replace_unchecked(positions, spec=self.spec), self._looked_up)

    def _looked_up(self, size: int, positions: Positions) -> Array:
        indices, places = locate(self.keys[size], Detail.MERGED, positions)
        weights = self.mixes[size][indices, places[:, 0]].astype(np.float64)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))
