"""Agents that play the equilibrium of the one-round matrix game on their own values."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from war_agents.solvers.one_round import matrix_game
from war_agents.solvers.one_round.grouping import by_hand_size, without_repeats
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import mixes_by_card
from war_agents.solvers.one_round.standings import Standings, Values, settled_or
from war_env import Positions, WarError
from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env.bidding.agent import blamed_on, name_of, require_own_rules
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.hidden import INSTEAD
from war_env.bidding.rules import prize_total, stake_ranks
from war_env.bidding.spec import Spec, packed

_PENALTY_FOR_A_RANK = 0.5  # in a bid's bonus, for each rank between it and the favoured ones
_LARGEST_VALUE = 1e30


class ValueAgent(ABC):
    """A two-player agent that offers its values, so that `exploit` can tabulate them and measure it quickly.

    A subclass gives `values`. They may depend only on the hands' relative order, the deck, the carry and
    (under `win`) the lead, and swapping the seats must negate them. It is asked only about standings whose result
    is still open. A subclass that also changes `__call__` is measured by its mixes, like any other agent.

    Attributes:
        optimism: The most that it gives up in a round against perfect play, roughly, for a bid that does
            better against weak play. It decides among equilibria, as in a lost position.
    """

    depends_on = "order"
    optimism = 1e-6

    @abstractmethod
    def values(self, standings: Standings) -> Array:
        """`(n,)`: the expected final reward under `win`, or the rewards still to come under `points`."""

    def rules_for(self, spec: Spec) -> Spec:
        """The rules that it plays to in a game of `spec`: those it was made for, if any."""
        rules: Spec = getattr(self, "spec", None) or spec
        return rules

    def __call__(self, positions: Positions) -> Array:
        """`(n, cards)` probabilities."""
        if positions.spec.hidden_bids:
            return self._with_hidden_bids(positions)
        require_own_rules(self, positions.spec)
        rules = self.rules_for(positions.spec)
        if positions.spec.players > 2:
            return self._with_more_seats(positions)
        if positions.spec is not rules:
            # It can play under another objective or order of the prizes, as if they were its own.
            adapted = replace(positions.spec, objective=rules.objective, prize_order=rules.prize_order)
            if adapted != rules:
                raise WarError(f"{name_of(self)} is a ValueAgent for {rules}, and can't play {positions.spec}.")
        return self._with_two_seats(replace_unchecked(positions, spec=rules))

    def _with_two_seats(self, positions: Positions) -> Array:
        return equilibrium_mixes(positions, values_of(self), optimism_of(self))

    def _with_hidden_bids(self, positions: Positions) -> Array:
        raise WarError(f"{name_of(self)} needs open bids. {INSTEAD}")

    def _with_more_seats(self, positions: Positions) -> Array:
        raise WarError(f"{name_of(self)} is a ValueAgent for two players, and can't play {positions.spec}.")


def values_of(agent: ValueAgent) -> Values:
    """The agent's `values`, refusing any answer that is not one number for each standing."""

    def checked(standings: Standings) -> Array:
        with blamed_on(agent):
            answer = agent.values(standings)
            values = np.asarray(answer, np.float64)
        if values.shape not in ((len(standings),), ()):
            raise WarError(f"The values of {name_of(agent)} must have shape {(len(standings),)}, not {values.shape}.")
        is_sound = np.abs(values) < _LARGEST_VALUE
        if not is_sound.all():
            raise WarError(
                f"The values of {name_of(agent)} include {values[~is_sound][0]}. Each must be a finite number, the "
                "expected reward: look for a division by zero, or for weights that have diverged."
            )
        return values

    return checked


def optimism_of(agent: ValueAgent) -> float:
    """The agent's `optimism`, if it is a number."""
    if not (isinstance(agent.optimism, int | float | np.number) and abs(agent.optimism) < _LARGEST_VALUE):
        raise WarError(f"The optimism of {name_of(agent)} must be a small number, not {agent.optimism!r:.80}.")
    return float(agent.optimism)


def equilibrium_mixes(positions: Positions, values: Values, optimism: float) -> Array:
    """`(n, cards)`: the mixes of an agent with these `values`."""
    distinct, indices = without_repeats(positions)
    by_rank = np.zeros((len(distinct), positions.spec.cards))
    for size, rows, group in by_hand_size(distinct):
        matrices = payoffs(group, partial(settled_or, estimate=values))
        by_rank[rows, :size] = chosen_mixes(group, matrices, optimism)
    return np.asarray(mixes_by_card(distinct, by_rank)[indices])


def chosen_mixes(positions: Positions, matrices: Array, optimism: float) -> Array:
    """`(n, size)`: the mixes by rank in these positions' `(n, size, size)` matrix games."""
    with_bonuses = matrices.copy()
    _add_bonuses(packed(positions.spec), with_bonuses, positions.deck, positions.stake, positions.lead, optimism)
    _, mixes = matrix_game.solve_all(with_bonuses)
    return mixes


@jitable
def choose_mix(rules: Any, work: Array, size: int, deck: int, stake: int, lead: int, optimism: float) -> None:
    """Put the mix for the matrix game in `work` into `work[MIX]`."""
    _add_bonus(rules, work, size, deck, stake, lead, optimism)
    matrix_game.solve(work, size, size)


@jitable
def _add_bonus(rules: Any, matrix: Array, size: int, deck: int, stake: int, lead: int, optimism: float) -> None:
    """Decide among the equilibria of a matrix game.

    Each bid gets a tiny bonus for its mean payoff against a random bid. Where that is the same for all, the
    bonus favours the card whose rank matches the stake's; or the highest, if losing the stake loses the game.
    """
    lowest_favoured, highest_favoured = stake_ranks(rules, deck, stake)
    must_take_the_stake = not rules.points and lead - stake < -prize_total(rules, deck)
    if must_take_the_stake:
        lowest_favoured = highest_favoured = size - 1

    for rank in range(size):
        row = matrix[rank]
        ranks_away = max(lowest_favoured - rank, rank - highest_favoured, 0)
        bonus = -_PENALTY_FOR_A_RANK * ranks_away
        for column in range(np.uint64(size)):
            bonus += row[column]
        for column in range(np.uint64(size)):
            row[column] += optimism * bonus / size


@kernel
def _add_bonuses(spec: Array, matrices: Array, deck: Array, stake: Array, lead: Array, optimism: float) -> None:
    for row in range(len(matrices)):
        _add_bonus(spec[0], matrices[row], matrices.shape[1], deck[row], stake[row], lead[row], optimism)
