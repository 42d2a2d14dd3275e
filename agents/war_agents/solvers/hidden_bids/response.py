"""The best response with hidden bids. The agent is asked once in each information state whose result is in doubt."""

from collections.abc import Iterator

import numpy as np

from war_agents.solvers.hidden_bids.histories import code_count
from war_agents.solvers.hidden_bids.sequence_form import best_values, ending_values, first_value, plans_of
from war_agents.solvers.hidden_bids.states import InformationStates
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.response import ExactResponse, Losses
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.threads import in_order
from war_env.bidding.agent import Agent, is_thread_safe
from war_env.bidding.positions import Positions, hand_size
from war_env.bidding.spec import Spec

_STATES_TO_ASK = 8192  # at once
_LARGEST_LOSSES = 5  # of each level


class HiddenResponse(ExactResponse):
    """Each of its lists has an array for each level.

    Attributes:
        plans: `(view, rank, deal)`: the chance that the agent bids as in the view, and then this rank.
        reaches: `(view, deal)`: the chance that the rivals' bids make the view's takers, given its own bids.
        values: `(view, rank, deal)`: that chance, times the return of this bid with the best response after it.
    """

    def __init__(self, agent: Agent, spec: Spec) -> None:
        super().__init__(agent, spec)
        self.levels = InformationStates(spec)
        self.positions = self.levels.count
        self.cost = self.levels.cost

    @property
    def ranks(self) -> dict[int, Array]:
        """For each hand size, the best rank in each information state, by its number."""
        ranks = {}
        for rounds, (codes, values) in enumerate(zip(self.levels.views, self.values, strict=True)):
            level = np.zeros((code_count(self.spec, rounds), self.levels.deals(rounds)), np.uint8)
            level[codes] = values.argmax(axis=1)
            ranks[self.spec.cards - rounds] = level.ravel()
        return ranks

    def losses(self, games: int, seed: int) -> Iterator[Losses]:
        """The states of each level with the largest frequency times loss, exactly. No games are needed."""
        for rounds, (plans, reaches, values) in enumerate(zip(self.plans, self.reaches, self.values, strict=True)):
            # `(view, deal)`: what the agent gives up in each state, times its chance of getting there in that deal.
            weighted_losses = values.max(axis=1)
            weighted_losses *= plans.sum(axis=1)
            weighted_losses -= np.einsum("vrd,vrd->vd", plans, values)

            deals = self.levels.deals(rounds)
            count = min(_LARGEST_LOSSES, weighted_losses.size)
            largest = np.argpartition(weighted_losses, -count, axis=None)[-count:]
            for index in np.sort(largest):
                view, deal = np.divmod([index], deals)
                chance = (plans[view, :, deal].sum() * reaches[view, deal]).item()
                if chance:
                    position = self.levels.positions_of(rounds, view, deal)
                    yield Losses(position, chance / deals, weighted_losses[view, deal] / chance)

    def _compute(self, description: str) -> None:
        levels = self.levels
        self.plans = plans_of(levels, mixes_of(self.agent, levels, description))
        self.reaches = [np.zeros((views, deals)) for views, _, deals in (plan.shape for plan in self.plans)]
        endings = ending_values(levels, self.plans, reaches=self.reaches, description=description)
        self.values = best_values(levels, endings)

    def _first_value(self) -> float:
        return first_value(self.values)

    def _values_of_round(self, positions: Positions) -> Array:
        """Where the result is certain, every bid gets 0."""
        size = hand_size(positions.hands)
        rounds = self.spec.cards - size
        rows, views, deals = self.levels.index_of(positions)
        reaches = self.reaches[rounds][views, deals, None]
        values = np.zeros((len(positions), size))
        values[rows] = self.values[rounds][views, :, deals] / np.where(reaches, reaches, 1)
        return values


def mixes_of(agent: Agent, levels: InformationStates, description: str) -> list[Array]:
    """The agent's `(view, rank, deal)` mixes in each level. Where the result is certain, they are uniform."""
    shapes = [levels.shape(rounds) for rounds in range(levels.last + 1)]
    mixes = [np.empty(shape) for shape in shapes]
    jobs = []
    for rounds, (views, _, deals) in enumerate(shapes):
        at_once = max(_STATES_TO_ASK // deals, 1)
        jobs += [(rounds, slice(start, start + at_once)) for start in range(0, views, at_once)]

    def ask(job: tuple[int, slice]) -> None:
        rounds, some_views = job
        part = mixes[rounds][some_views]
        part[...] = 1 / part.shape[1]
        views, deals = np.nonzero(levels.is_open(rounds, some_views))
        part[views, :, deals] = asked_by_rank(agent, levels.positions_of(rounds, some_views.start + views, deals))

    with progress.task(description, len(jobs)) as advance:
        for _ in in_order(ask, jobs, threaded=is_thread_safe(agent)):
            advance(1)
    return mixes
