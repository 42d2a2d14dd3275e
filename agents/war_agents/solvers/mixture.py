"""A mixture of agents as one agent, which plays as if it had drawn one member for the whole game.

By Kuhn's theorem, that is to play the mean of the members' mixes, each weighted by its first weight times its chance of
having made the seat's own bids so far.
"""

from collections.abc import Sequence

import numpy as np

from war_agents.solvers.agent_checks import draws_its_card, is_repeatable
from war_agents.text.metering import most_prompts
from war_env import Agent, Positions, Spec, WarError
from war_env._util.arrays import Array
from war_env.bidding.agent import ask, dependency_of, has_memory, is_thread_safe, name_of, prepared, require_own_rules
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.history import rounds_so_far
from war_env.bidding.positions import past_of

_WEIGHTS_AT_ONCE = 2**20


class Mixture:
    """Plays each game as one of `members`, by `weights` that are positive and add up to 1."""

    name = "mixture"
    depends_on = "history"

    def __init__(self, members: Sequence[Agent], weights: Array, spec: Spec | None) -> None:
        for member in members:
            if has_memory(member):
                raise WarError(f"{name_of(member)} has a memory, which a mixture can't keep for it. Leave it out.")
        self.members = list(members)
        self.weights = weights
        self.spec = spec
        self.thread_safe = all(map(is_thread_safe, members))
        self._ready: set[Spec] = set()

    @property
    def is_repeatable(self) -> bool:
        """Whether it needs no checks before an exact figure."""
        return all(map(is_repeatable, self.members))

    def most_prompts(self, spec: Spec) -> int:
        """Those of its members, which it asks again about each past round in every later one."""
        once = sum(most_prompts(member, spec) for member in self.members)
        return once * (spec.cards + 2) // 2

    def prepare(self, spec: Spec) -> None:
        """Make every member ready, and refuse one that hides its mix."""
        if spec in self._ready:
            return
        require_own_rules(self, spec)
        for member in self.members:
            if draws_its_card(prepared(member, spec), spec):
                raise WarError(
                    f"{name_of(member)} draws its own card, and a mixture needs each member's chance of every bid. "
                    "Have it return probabilities, or leave it out."
                )
        self._ready.add(spec)

    def __call__(self, positions: Positions) -> Array:
        self.prepare(positions.spec)
        mixes = np.zeros((len(positions), positions.spec.cards))
        at_once = _WEIGHTS_AT_ONCE // len(self.members)
        for start in range(0, len(positions), at_once):
            part = positions[start : start + at_once]
            for member, weights in zip(self.members, self._weights_after(part), strict=True):
                rows = np.flatnonzero((weights > 0) & part.legal.any(axis=1))
                if len(rows):
                    mixes[start + rows] += weights[rows, None] * _asked(member, part[rows])
        return mixes

    def _weights_after(self, positions: Positions) -> Array:
        """`(members, n)`. After bids that no member could make, they are the first weights."""
        weights = np.tile(self.weights[:, None], len(positions))
        own_bids = past_of(positions)[1][..., 0]  # (n, round)
        *past_rounds, _ = rounds_so_far(positions)
        for turn, (rows, earlier) in enumerate(past_rounds):
            for member, member_weights in zip(self.members, weights, strict=True):
                possible = np.flatnonzero(member_weights[rows])
                if len(possible):
                    mixes = _asked(member, earlier[possible])
                    actions = own_bids[rows[possible], turn] - 1
                    member_weights[rows[possible]] *= mixes[np.arange(len(possible)), actions]
            totals = weights.sum(axis=0)
            weights /= np.where(totals, totals, 1)  # Each round, so that small chances don't underflow.
        return np.where(weights.any(axis=0), weights, self.weights[:, None])


def _asked(member: Agent, positions: Positions) -> Array:
    if dependency_of(member) != "history" and not positions.spec.hidden_bids:
        positions = replace_unchecked(positions, past_prizes=None, past_bids=None)
    return ask(member, positions)
