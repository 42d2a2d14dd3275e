"""What all responses have in common, and what the exact ones do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from war_agents.solvers.agent_checks import check_order_claim, checking_repeatability
from war_agents.solvers.costs import Cost
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.ranks import asked_by_rank, pure_mixes
from war_env import BiddingBatch, Spec
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import Agent, dependency_of, is_thread_safe, name_of, require_own_rules
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.players import each_round, in_seats
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.rules import return_range


class Losses(NamedTuple):
    """What an agent gives up in some positions of one round."""

    positions: Positions
    frequency: float  # the fraction of games that each position stands for
    losses: Array  # (n,)


class Response(ABC):
    """A response to copies of `agent` in every other seat: what each bid is worth against them. It plays the best."""

    at_once: ClassVar[int | None] = None  # positions; by default, as many as can be looked ahead from together

    def __init__(self, agent: Agent, spec: Spec) -> None:
        self.agent = agent
        self.spec = spec
        self.name = f"counter:{name_of(agent)}"
        self.depends_on = "history" if spec.hidden_bids or dependency_of(agent) == "history" else "position"
        self.thread_safe = is_thread_safe(agent)

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        values = self.bid_values(replace_unchecked(positions, spec=self.spec))
        return pure_mixes(positions, values.argmax(axis=1))

    def bid_values(self, positions: Positions) -> Array:
        """`(n, cards)`, by rank: what each bid gets, with this response after it. Past the hand, -inf."""
        values = np.full((len(positions), self.spec.cards), -np.inf)
        values[:, 0] = 0  # A last card is no choice, so it isn't valued.
        for size, rows, group in by_hand_size(positions, at_once=self.at_once):
            if size > 1:
                values[rows, :size] = self._values_of_round(group)
        return values

    @abstractmethod
    def _values_of_round(self, positions: Positions) -> Array:
        """`(n, size)`: the same, for positions with one hand size and a choice."""


class ExactResponse(Response):
    """The best response. Building one only works out its cost, and `solve` does the rest.

    Attributes:
        cost: How long `solve` takes.
        positions: How many it covers, at most.
    """

    cost: Cost
    positions: int
    # False if it derives the agent's mixes from a table of its values. It then checks the agent against that table.
    _asks_for_mixes = True

    @property
    def gain(self) -> float:
        """Its expected return in a game, which is the agent's exploitability."""
        _, most = return_range(self.spec)
        return float(np.clip(self._first_value(), 0, most)) + 0.0  # Adding 0.0 turns -0.0 into 0.0.

    def solve(self) -> None:
        """Work it out, and refuse an agent that depends on more than it declares."""
        with checking_repeatability(self.agent, self.spec, in_any_batch=self._asks_for_mixes):
            if self._asks_for_mixes and dependency_of(self.agent) == "order" and not self.spec.hidden_bids:
                check_order_claim(self.agent, self.spec)
            if self.cost == Cost.MINUTES:
                progress.note(
                    f"The exact best response to {name_of(self.agent)} covers up to {self.positions:,} positions, and "
                    "can take minutes. `war exploit --quick` gives a lower bound instead."
                )
            self._compute(f"Finding the best response to {name_of(self.agent)}")

    def losses(self, games: int, seed: int) -> Iterator[Losses]:
        """What the agent's mix gives up beside the best bid, in some games among copies of it.

        The best response follows either. So over a game, the losses add up to `gain` on average.
        """
        spec = self.spec
        batch = BiddingBatch(spec, games, seed, illegal="raise")
        for _ in each_round(batch, in_seats([self.agent] * spec.players), spec.cards - 1):
            positions = batch.positions(0, history=dependency_of(self.agent) == "history")
            values = self.bid_values(positions)[:, : hand_size(positions.hands)]
            value_of_mix = (asked_by_rank(self.agent, positions) * values).sum(axis=1)
            yield Losses(positions, 1 / games, values.max(axis=1) - value_of_mix)

    @abstractmethod
    def _compute(self, description: str) -> None:
        """Find the response, under a progress bar with this description."""

    @abstractmethod
    def _first_value(self) -> float:
        """The response's value before the first prize."""
