"""Refusing games that can't be solved here, before any work is done."""

from functools import cache

from war_agents.exact.layout import Layout, mirrored_layout
from war_env.bidding.spec import Spec
from war_env.errors import WarError
from war_env.machine import memory

_USABLE_SHARE = 0.6
_STANDINGS_PER_SECOND = 2_000_000  # roughly, on two cores


def require_two_players(spec: Spec) -> None:
    """Refuse a game with more seats."""
    if spec.players != 2:
        raise WarError(
            f"Exact solving needs 2 players, not {spec.players}: with more, a round is no zero-sum matrix game. "
            "Use --players 2, or measure an agent with `war exploit` or `war eval`."
        )


def usable_memory() -> float:
    """The bytes that a table may take: a share of what this process may use."""
    return _USABLE_SHARE * memory()


def fits(layout: Layout) -> bool:
    """Whether a table of `layout` fits in memory."""
    return 4 * layout.length <= usable_memory()


@cache
def is_quick_to_solve(spec: Spec, seconds: float = 50) -> bool:
    """Whether a game may be solved without being asked for. By default, 10-card Tactic just is."""
    if spec.players != 2:
        return False
    layout = mirrored_layout(spec)
    return layout.standings <= seconds * _STANDINGS_PER_SECOND and fits(layout)


def require_room(layout: Layout) -> None:
    """Refuse a table that doesn't fit in memory."""
    if not fits(layout):
        raise WarError(
            f"{layout.spec} is out of reach: it has {layout.standings:,} positions, which need "
            f"{4 * layout.length / 1e9:,.1f} GB, and {usable_memory() / 1e9:,.1f} GB can be used here. Try fewer "
            "--cards, or --objective points --ties discard, or a later position; or train the learner nash-value."
        )
