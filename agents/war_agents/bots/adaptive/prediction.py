"""Predicting a rival's next bid from its earlier ones, by a Bayesian weight for each hypothesis in `habits`.

A counting hypothesis bids a card in proportion to its weight among the cards in hand (Luce's choice model). A weight
has a gamma prior, and its estimate is `(strength + times chosen) / (strength + exposure)`. Exposure grows only while
the card could have been bid, so a habit isn't doubted when its card is spent.

The hypotheses are numbered: first each known agent at each rate of slips, starting with good play, and then the
counting ones. A *factor* is one habit within one counting hypothesis. It has a table of its own among the counts, with
a *cell* for each situation and distance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from war_agents.bots.adaptive.habits import COUNTING, GOOD_PLAY, HABITS, KNOWN, SLIP_PRIORS, SLIP_RATES
from war_agents.bots.heuristics import HEURISTICS
from war_env import Positions, Spec
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import size

_SWITCHING = 0.002  # the chance, in each round, that a rival takes up another way of playing
_FADING = 0.97  # the fraction of the counts that outlives a game
# A cell's four counts. The first two are tallies, which only describe a habit. The others fade, and give the weights.
CHOSEN, OFFERED, FADED_CHOSEN, _EXPOSURE = range(4)
TALLIES = slice(CHOSEN, FADED_CHOSEN)
_FADED = slice(FADED_CHOSEN, None)
# What places a position in a habit's table.
_SITUATION, _ANCHOR = range(2)


@dataclass(frozen=True)
class Predictor:
    """Predicts rivals under one set of rules.

    Attributes:
        good_play_prior: The prior probability that a rival plays well, and so has no habits.
    """

    spec: Spec
    good_play_prior: float

    @cached_property
    def blank(self) -> Array:
        """One rival's record before its first bid."""
        cells = self._width * sum(self._situations)
        fields = [
            ("beliefs", np.float64, len(self._priors)),  # each hypothesis's probability
            ("hits", np.float64, len(KNOWN)),  # the bids that each known agent might have made
            ("bids", np.float64),
            ("counts", np.float32, (cells, 4)),
        ]
        record = np.zeros((), fields)
        record["beliefs"] = self._priors
        return record

    def read(self, records: Array, seen: Positions, good_play: Array, our_last_bids: Array, bids: Array) -> Array:
        """`(rounds, n, cards)`: the prediction in each round. Each bid then updates the `n` records, in place.

        Args:
            records: Like `blank`.
            seen: The positions from the rival's seat, round after round.
            good_play: For each of them, the mix by card that good play would bid.
            our_last_bids: For each of them, what we bid for that prize in the last game.
            bids: `(rounds, n)`: the rival's cards, and 0 for one that is still to come.
        """
        cards = self.spec.cards
        by_agent = [good_play if name == GOOD_PLAY else HEURISTICS[name](seen) for name in KNOWN]
        known_mixes = np.stack(by_agent, axis=1)  # (rounds * n, known agents, cards)
        places = np.empty((len(seen), len(HABITS), 2), np.int64)
        for index, habit in enumerate(HABITS.values()):
            places[:, index, _SITUATION] = habit.situation(seen)
            places[:, index, _ANCHOR] = habit.anchor(seen, our_last_bids)

        model = (self._priors, np.array(SLIP_RATES), self._factors, _SWITCHING)
        evidence = (seen.hands, known_mixes, places, bids.copy())
        mixes = np.empty((len(self._priors), cards))
        cells = np.empty((len(self._factors), cards), np.int64)
        predictions = np.zeros((*bids.shape, cards))
        _predict_and_update(model, records, evidence, mixes, cells, predictions)
        return predictions

    def chance_of_a_habit(self, records: Array) -> Array:
        """The probability that each rival is something other than good play."""
        good_play = records["beliefs"][..., : len(SLIP_RATES)].sum(axis=-1)
        return np.asarray(1 - good_play)

    def after_a_game(self, records: Array) -> None:
        """Let old counts fade, so that a new habit can replace them."""
        records["counts"][..., _FADED] *= _FADING

    def beliefs_in(self, record: Array) -> tuple[Array, Array]:
        """The probability of each known agent, at any rate of slips, and that of each counting hypothesis."""
        first_counting = len(KNOWN) * len(SLIP_RATES)
        known = record["beliefs"][:first_counting].reshape(len(KNOWN), -1).sum(axis=1)
        return known, record["beliefs"][first_counting:]

    def table_in(self, records: Array, hypothesis: int, habit: str) -> Array:
        """`(..., situation, cards + distance, 4)`: a view of the counts that a counting hypothesis has for a habit."""
        start = self._starts[hypothesis, habit]
        situations = HABITS[habit].situations(self.spec.cards)
        counts: Array = records["counts"][..., start : start + situations * self._width, :]
        return counts.reshape(*records.shape, situations, self._width, -1)

    @cached_property
    def _starts(self) -> dict[tuple[int, str], int]:
        """Each factor's first cell, by its hypothesis and habit."""
        habits = list(HABITS)
        return {(int(factor["hypothesis"]), habits[factor["habit"]]): int(factor["start"]) for factor in self._factors}

    @property
    def _width(self) -> int:
        """The cells for one situation: one for each distance from `-cards` to `cards`."""
        return 2 * self.spec.cards + 1

    @cached_property
    def _priors(self) -> Array:
        """Each hypothesis's prior probability."""
        known = np.tile(SLIP_PRIORS, (len(KNOWN), 1))
        good_play = known[0]
        others = np.append(known[1:], [hypothesis.prior for hypothesis in COUNTING])
        return np.append(
            self.good_play_prior * good_play / good_play.sum(),
            (1 - self.good_play_prior) * others / others.sum(),
        )

    @cached_property
    def _situations(self) -> list[int]:
        """How many situations each factor has."""
        return [HABITS[name].situations(self.spec.cards) for hypothesis in COUNTING for name in hypothesis.strengths]

    @cached_property
    def _factors(self) -> Array:
        """A record for each factor. Its `start` is the first of its cells."""
        rows = []
        start = 0
        for number, hypothesis in enumerate(COUNTING):
            for name, strength in hypothesis.strengths.items():
                habit = HABITS[name]
                rows.append((number, list(HABITS).index(name), habit.by_rank, strength, start))
                start += self._width * habit.situations(self.spec.cards)
        fields = [("hypothesis", int), ("habit", int), ("by_rank", int), ("strength", float), ("start", int)]
        return np.array(rows, fields)


@jitable
def _weight(counts: Array, cell: int, strength: float) -> float:
    return float((strength + counts[cell, FADED_CHOSEN]) / (strength + counts[cell, _EXPOSURE]))


@kernel
def _predict_and_update(
    model: Any, records: Array, evidence: Arrays, mixes: Array, cells: Array, predictions: Array
) -> None:
    """Follow each game round by round. `mixes` and `cells` are room for `_hypotheses_mixes` to write in."""
    priors, slip_rates, factors, switching = model
    hands, known_mixes, places, bids = evidence
    rounds, games, cards = predictions.shape
    known_agents = known_mixes.shape[1]
    first_counting = known_agents * len(slip_rates)

    for game in range(games):
        beliefs = records[game]["beliefs"]
        counts = records[game]["counts"][:]  # A slice has one type for any size.
        for turn in range(rounds):
            row = turn * games + game
            hand = hands[row, 0]

            # The prediction is the mean of the hypotheses' mixes, weighted by the beliefs.
            _hypotheses_mixes(slip_rates, factors, counts, hand, known_mixes[row], places[row], mixes, cells)
            for hypothesis in range(len(priors)):
                for card in range(cards):
                    predictions[turn, game, card] += beliefs[hypothesis] * mixes[hypothesis, card]

            bid = bids[turn, game] - 1
            if bid < 0:
                continue

            # Bayes' rule, with a small chance that the rival now starts afresh.
            for hypothesis in range(len(priors)):
                posterior = beliefs[hypothesis] * mixes[hypothesis, bid] / predictions[turn, game, bid]
                beliefs[hypothesis] = (1 - switching) * posterior + switching * priors[hypothesis]

            records[game]["bids"] += 1
            for agent in range(known_agents):
                if known_mixes[row, agent, bid] > 0:
                    records[game]["hits"][agent] += 1

            # In each factor's table, every card in hand was on offer, and the bid was chosen.
            for index in range(len(factors)):
                factor = factors[index]
                for card in range(cards):
                    if (hand >> card) & 1:
                        cell = cells[index, card]
                        weight = _weight(counts, cell, factor.strength)
                        counts[cell, _EXPOSURE] += mixes[first_counting + factor.hypothesis, card] / weight
                        counts[cell, OFFERED] += 1
                counts[cells[index, bid], CHOSEN] += 1
                counts[cells[index, bid], FADED_CHOSEN] += 1


@kernel
def _hypotheses_mixes(
    slip_rates: Array,
    factors: Array,
    counts: Array,
    hand: int,
    known_mixes: Array,
    places: Array,
    mixes: Array,
    cells: Array,
) -> None:
    """For one position, write the `(hypotheses, cards)` mixes, and the `(factors, cards)` cell of each card in hand."""
    known_agents, cards = known_mixes.shape
    first_counting = known_agents * len(slip_rates)
    hand_size = size(hand)

    for hypothesis in range(len(mixes)):
        for card in range(cards):
            mixes[hypothesis, card] = (hand >> card) & 1

    # A known agent bids from its own mix, but for its slips.
    for agent in range(known_agents):
        for level in range(len(slip_rates)):
            hypothesis = agent * len(slip_rates) + level
            slip_rate = slip_rates[level]
            for card in range(cards):
                mixes[hypothesis, card] *= (1 - slip_rate) * known_mixes[agent, card] + slip_rate / hand_size

    # A counting hypothesis bids in proportion to the product of its factors' weights.
    for index in range(len(factors)):
        factor = factors[index]
        anchors_cell = factor.start + places[factor.habit, _SITUATION] * (2 * cards + 1) + cards
        rank = 0
        for card in range(cards):
            if (hand >> card) & 1:
                value = rank if factor.by_rank else card + 1
                distance = value - places[factor.habit, _ANCHOR]
                cell = anchors_cell + max(distance, -cards)
                cells[index, card] = cell
                mixes[first_counting + factor.hypothesis, card] *= _weight(counts, cell, factor.strength)
                rank += 1
    for hypothesis in range(first_counting, len(mixes)):
        total = 0.0
        for card in range(cards):
            total += mixes[hypothesis, card]
        for card in range(cards):
            mixes[hypothesis, card] /= total
