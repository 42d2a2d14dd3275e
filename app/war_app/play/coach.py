"""The coach's advice on a bid: from the game's solution where there is one, and otherwise from `expert`.

A *chance* is the expected share of the win if every seat plays the equilibrium from there on. With two seats, that is
the chance of winning with a draw counted as half.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from war_agents.networks.expert import expert_for, has_expert
from war_agents.solvers.grading import bid_values
from war_agents.solvers.more_seats.solution import Solution
from war_agents.solvers.nash import Nash
from war_agents.solvers.one_round.matrix_game import solve_all
from war_agents.solvers.one_round.payoffs import payoffs
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.table import Table
from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play.solver import Solved, out_of_reach
from war_env import Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import ask
from war_env.bidding.bits import to_cards
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size
from war_env.bidding.rules import prizes_in

# The solver's tables are float32, so further digits and smaller costs are only rounding.
DIGITS = 6
NO_COST = 1e-5
RARE = 0.005  # A lower probability shows as 0%.
# With hidden bids or more seats, a solution is only near an equilibrium, and a smaller cost may be its own error.
_LEAST_APPROXIMATE_COST = 5e-4
# A bid is ruled out if making it with this probability lowers the round's value by more than rounding can.
_TRIAL_PROBABILITY = 1e-3
_ROUNDING_OF_VALUES = 4e-7
Source = Literal["perfect", "equilibrium", "expert", "forced"]


@dataclass(frozen=True)
class Option:
    """A card in hand.

    Attributes:
        probability: How often the coach bids it. Other equilibria may bid it more or less often.
        cost: The chance that bidding it gives up against rivals who play as the coach does, if that is known.
        is_ruled_out: Whether no equilibrium of this round bids it. That is known only for two seats with open bids.
    """

    card: int
    probability: float
    cost: float | None
    is_ruled_out: bool = False


@dataclass(frozen=True)
class Advice:
    """The chance in a position, if that is known, and each card in hand.

    Attributes:
        rests_on_beliefs: Whether the chance assumes that a rival's hidden bids so far were those of perfect play.
    """

    chance: float | None
    options: list[Option]
    source: Source = "perfect"
    rests_on_beliefs: bool = False

    @property
    def is_decided(self) -> bool:
        """Whether the game is lost against good play, or won whatever is bid now. Then the mix means nothing."""
        if self.chance is None or self.rests_on_beliefs:
            return False
        is_certain = min(self.chance, 1 - self.chance) < NO_COST
        is_any_worse = any((option.cost or 0) >= NO_COST or option.is_ruled_out for option in self.options)
        return is_certain and not is_any_worse

    def option_for(self, card: int) -> Option:
        """What the coach says of `card`."""
        return next(option for option in self.options if option.card == card)


def coached_rules(spec: Spec) -> Spec:
    """The game that the coach studies, which is played to win."""
    return replace(spec, objective="win")


def no_coach(spec: Spec, with_remedy: bool = False) -> str:
    """Why there is no coach for these rules; empty if there is one. The remedy is a command, for a terminal."""
    if has_expert(spec):
        return ""
    reason = out_of_reach(coached_rules(spec))
    if reason and not with_remedy:
        return "This game is too large to solve."
    return reason


def rules_to_solve(spec: Spec) -> Spec | None:
    """The game whose solution the coach reads; None if it asks `expert`."""
    rules = coached_rules(spec)
    return None if out_of_reach(rules) else rules


def chance_of(value: float, players: int = 2) -> float:
    """The share of the win that an expected reward stands for."""
    return _rounded((1 + (players - 1) * float(value)) / players)


def advise(position: Positions, solved: Solved | None) -> Advice:
    """Advice for the first seat of one position. It rests on nothing but what that seat has seen."""
    spec = coached_rules(position.spec)
    position = replace_unchecked(position, spec=spec)
    hand = to_cards(position.hands[0, 0])

    if solved is None:
        mix = ask(expert_for(spec), position)[0]
        return Advice(None, [Option(card, round(float(mix[card - 1]), DIGITS), None) for card in hand], "expert")

    if spec.hidden_bids and len(hand) == 1:
        return Advice(None, [Option(hand[0], 1.0, None)], "forced")

    source: Source
    if isinstance(solved, Solution):
        source = "equilibrium"
        probabilities, values = _mix_and_bid_values(position, solved)
        value = np.dot(probabilities, values)
    else:
        source = "perfect"
        probabilities = ask(Nash(), position)[position.legal].tolist()
        values = bid_values(position)[position.legal].tolist()
        value = max(values)

    mix = np.array(probabilities)
    costs = _costs(value - np.array(values), mix, solved, spec.players)
    if isinstance(solved, ValueTable):
        is_suspect = (costs >= NO_COST) | _lowers_the_value(payoffs(position, solved)[0])
        ruled_out = is_suspect & (mix < NO_COST)
    else:
        ruled_out = np.zeros(len(hand), bool)

    options = [
        Option(card, round(probabilities[rank], DIGITS), _rounded(float(costs[rank])), bool(ruled_out[rank]))
        for rank, card in enumerate(hand)
    ]
    points_left = position.stake[0] + sum(prizes_in(spec, position.deck[0]))
    rests_on_beliefs = spec.hidden_bids and abs(position.lead[0]) <= points_left
    return Advice(chance_of(value, spec.players), options, source, bool(rests_on_beliefs))


def _costs(rewards_lost: Array, mix: Array, solved: Solved, players: int) -> Array:
    """The chance that each bid gives up, less the solver's error. In an equilibrium, the bids of a mix cost nothing."""
    costs = np.maximum(rewards_lost * (1 - 1 / players), 0)
    costs[mix >= RARE] = 0
    if not isinstance(solved, ValueTable):
        costs[costs < max(_LEAST_APPROXIMATE_COST, solved.exploitability)] = 0
    return np.asarray(costs)


def _lowers_the_value(matrix: Array) -> Array:
    """For each row of a matrix game, whether every mix that uses it guarantees less than the game's value.

    A row can cost nothing against one of the rival's equilibria and still lose to another. So each row in turn is
    forced into the mix with a small probability, and the game is solved for the rest of the mix.
    """
    forced_rows = matrix[:, None, :]
    with_each_forced = (1 - _TRIAL_PROBABILITY) * matrix + _TRIAL_PROBABILITY * forced_rows  # (forced, rows, columns)
    [value], _ = solve_all(matrix[None])
    forced_values, _ = solve_all(with_each_forced)
    return np.asarray(value - forced_values > _ROUNDING_OF_VALUES)


def _mix_and_bid_values(position: Positions, solution: Solution) -> tuple[list[float], list[float]]:
    """With more than two seats: the first seat's equilibrium mix and the value of each bid, both by rank."""
    size = hand_size(position.hands)
    nash = Table.of_solution(solution)
    by_seat = []
    for seat in range(position.spec.players):
        seen = from_seat(position, seat)
        by_seat.append(mixes_by_rank(seen, nash(seen))[:, :size])
    mixes = np.stack(by_seat, axis=1)  # (1, players, size)
    return mixes[0, 0].tolist(), solution.bid_values(position, mixes)[0].tolist()


def _rounded(number: float) -> float:
    return round(number, DIGITS) + 0.0  # Adding 0 turns -0.0 into 0.0.
