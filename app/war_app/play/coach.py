"""The coach's advice on a bid: from the game's solution where there is one, and otherwise from `expert`.

A *chance* is the expected share of the win if every seat plays the equilibrium from there on. With two seats, that is
the chance of winning with a draw counted as half.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from war_agents.evaluation.solving import answer
from war_agents.networks.expert import expert_for, has_expert
from war_agents.solvers.one_round.ranks import mixes_by_rank
from war_agents.solvers.two_seats.layout import ValueTable
from war_app.play.solver import Solved, out_of_reach
from war_env import Spec
from war_env.bidding.agent import ask
from war_env.bidding.bits import to_cards
from war_env.bidding.fields import replace_unchecked
from war_env.bidding.positions import Positions, from_seat, hand_size

DIGITS, NO_COST = 6, 1e-5  # The solver's tables are float32.
Source = Literal["perfect", "equilibrium", "expert"]


@dataclass(frozen=True)
class Option:
    """A card in hand: how often the coach bids it, and the chance that bidding it gives up, if that is known."""

    card: int
    share: float
    cost: float | None

    @property
    def is_never_bid(self) -> bool:
        """Whether its share shows as 0%."""
        return self.share < 0.005


@dataclass(frozen=True)
class Advice:
    """The chance in a position, if that is known, and each card in hand."""

    chance: float | None
    options: list[Option]
    source: Source = "perfect"

    @property
    def is_decided(self) -> bool:
        """Whether the game is lost against good play, or won whatever is bid now. Then the mix means nothing."""
        is_certain = self.chance is not None and min(self.chance, 1 - self.chance) < NO_COST
        return is_certain and all((option.cost or 0) < NO_COST for option in self.options)

    def cost_of(self, card: int) -> float | None:
        """The chance that bidding `card` gives up."""
        return next(option.cost for option in self.options if option.card == card)


def coached_rules(spec: Spec) -> Spec:
    """The game that the coach studies, which is played to win."""
    return replace(spec, objective="win")


def no_coach(spec: Spec, with_remedy: bool = False) -> str:
    """Why there is no coach for these rules; empty if there is one. The remedy is a command, for a terminal."""
    if spec.hidden_bids:
        return "It needs open bids."
    reason = "" if has_expert(spec) else out_of_reach(coached_rules(spec))
    return reason if with_remedy or not reason else "This game is too large to solve."


def rules_to_solve(spec: Spec) -> Spec | None:
    """The game whose solution the coach reads; None if it asks `expert`."""
    return None if out_of_reach(rules := coached_rules(spec)) else rules


def chance_of(value: float, players: int = 2) -> float:
    """The share of the win that an expected reward stands for."""
    return round((1 + (players - 1) * float(value)) / players, DIGITS) + 0.0


def advise(position: Positions, solved: Solved | None) -> Advice:
    """Advice for the first seat of one position. It rests on the public position alone."""
    position = replace_unchecked(position, spec=(spec := coached_rules(position.spec)))
    hand, size = to_cards(position.hands[0, 0]), hand_size(position.hands)
    if solved is None:
        mix = ask(expert_for(spec), position)[0]
        return Advice(None, [Option(card, round(float(mix[card - 1]), DIGITS), None) for card in hand], "expert")
    source: Source = "perfect" if isinstance(solved, ValueTable) else "equilibrium"
    if isinstance(solved, ValueTable):
        found = answer(position, solved)
        value, (shares, values) = found["value"], ([found[part][c - 1] for c in hand] for part in ("mix", "bid_values"))
    else:
        seats = [from_seat(position, seat) for seat in range(spec.players)]
        mixes = np.stack([mixes_by_rank(seat, solved.agent(seat))[:, :size] for seat in seats], axis=1)
        shares, values = mixes[0, 0].tolist(), solved.bid_values(position, mixes)[0].tolist()
        value = np.dot(shares, values)
    costs = (max(round(float(value - each) * (1 - 1 / spec.players), DIGITS), 0.0) + 0.0 for each in values)
    options = [Option(card, round(share, DIGITS), cost) for card, share, cost in zip(hand, shares, costs, strict=True)]
    return Advice(chance_of(value, spec.players), options, source)
