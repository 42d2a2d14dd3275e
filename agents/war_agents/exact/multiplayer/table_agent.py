"""The agent that looks its mixes up: `nash` with three or more seats, and the agent files made from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from war_agents.exact.multiplayer.graph import locate
from war_agents.exact.multiplayer.keys import Detail, has_keys
from war_agents.lookahead.endings import ending_values
from war_agents.lookahead.ranks import mixes_by_card
from war_agents.lookahead.standings import before_the_prize
from war_env.arrays import Array
from war_env.bidding.agent import require_own_rules
from war_env.bidding.fields import altered
from war_env.bidding.positions import Positions
from war_env.bidding.rules import prize_choices
from war_env.bidding.spec import Spec


@dataclass(eq=False)
class TableAgent:
    """Plays a stored mix, and any card once the winner is certain.

    Attributes:
        keys: For each hand size from 2, the sorted keys of its merged standings.
        mixes: For each hand size, `(standings * next prizes, place in the key, rank)` weights.
    """

    spec: Spec
    keys: dict[int, Array]
    mixes: dict[int, Array]
    name: str = "nash"
    fingerprint: str | None = None
    kind = "table"
    depends_on = "order"
    thread_safe = True
    file_format = 2
    architecture = "a table of mixes"

    @classmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "TableAgent":
        """The agent that `parts` describes."""
        keys, mixes = (
            {size: tensors[f"{part}.{size}"] for size in range(2, spec.cards + 1)} for part in ("keys", "mixes")
        )
        for size, level in keys.items():
            shape = (level.size * prize_choices(spec, size), spec.players, size)
            if not has_keys(spec) or level.dtype != np.int64 or level.ndim != 1 or (np.diff(level) <= 0).any():
                raise ValueError(f"the tensor keys.{size} is not a sorted list of this game's keys")
            if mixes[size].shape != shape or mixes[size].dtype != np.uint16 or not mixes[size].any(axis=2).all():
                raise ValueError(f"the tensor mixes.{size} doesn't have a mix for each position")
        return cls(spec, keys, mixes)

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings and tensors that its file holds."""
        tensors = {f"keys.{size}": level for size, level in self.keys.items()}
        for size, mixes in self.mixes.items():
            tensors[f"mixes.{size}"] = np.rint(mixes / mixes.max(axis=2, keepdims=True) * 65535).astype(np.uint16)
        return {}, tensors

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        positions, sizes = altered(positions, spec=self.spec), np.bitwise_count(positions.hands[:, 0])
        by_rank = (np.arange(self.spec.cards) < sizes[:, None]).astype(np.float64)
        is_open = np.isnan(ending_values(before_the_prize(positions))[:, 0])
        for size in np.flatnonzero(np.bincount(sizes[is_open])).tolist():
            rows = np.flatnonzero(is_open & (sizes == size))
            indices, places = locate(self.keys[size], Detail.MERGED, positions[rows])
            by_rank[rows, :size] = self.mixes[size][indices, places[:, 0]]
        return mixes_by_card(positions, by_rank / np.maximum(by_rank.sum(axis=1, keepdims=True), 1e-9))
