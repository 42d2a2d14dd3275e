"""How long an exact answer takes and whether it fits in memory, known before any work is done."""

from bisect import bisect_left
from enum import IntEnum

from war_env._util.machine import memory


class Cost(IntEnum):
    """How long a job takes."""

    INSTANT = 0  # so that training can afford it at every checkpoint
    SECONDS = 1
    MINUTES = 2
    OUT_OF_REACH = 3


# For each measure of a job's size, the most that is INSTANT, that takes SECONDS, and that takes MINUTES. The last is
# a little over that of the game in the comment.
_LIMITS = {
    "positions_by_order": (2e5, 5e7, 1.5e9),  # 10-card Tactic
    "positions_by_faces": (2e5, 5e7, 4e8),  # 8-card Tactic
    "lookaheads": (2e5, 3e6, 3e7),
    "pairs_of_hands": (1e6, 1e6, 1e6),
    "histories": (2e5, 1e7, 1e8),  # 6-card Tactic
    "walked_positions": (1e8, 1e8, 1e8),
    "combinations_of_bids": (3e7, 2e8, 3e9),  # 8-card Blitz for three
    "information_states": (2.5e5, 2e6, 1e8),
    "multiplications": (1e8, 1e9, 4e10),  # 8 hidden cards in a fixed order
}
_USABLE_FRACTION = 0.6  # of the memory

BYTES_FOR_A_POSITION = 48  # in a solver that visits each, and keeps the agent's mix there


def cost_of(memory_bytes: float, **sizes: float) -> Cost:
    """The cost of a job, from the measures of its size that `_LIMITS` names."""
    if memory_bytes > usable_memory():
        return Cost.OUT_OF_REACH
    limits_passed = [bisect_left(_LIMITS[name], size) for name, size in sizes.items()]
    return Cost(max(limits_passed))


def usable_memory() -> float:
    """The bytes that a table may take: a part of what this process may use."""
    return _USABLE_FRACTION * memory()
