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
from typing import Any, NamedTuple

import numpy as np

from war_agents.bots.adaptive.habits import (
    COUNTING,
    GOOD_PLAY,
    HABITS,
    KNOWN,
    SLIP_PRIORS,
    SLIP_RATES,
    WITH_EQUAL_PRIZES,
)
from war_agents.bots.heuristics import HEURISTICS
from war_env import Positions, Spec
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import size

_SWITCHING = 0.002  # the chance, in each round, that a rival takes up another way of playing
_FADING = 0.97  # the fraction of the counts that outlives a game
_SURE = 0.9  # the probability of a habit from which one is named
# A cell's four counts. The first two are tallies, which only describe a habit. The others fade, and give the weights.
_CHOSEN, _OFFERED, _FADED_CHOSEN, _EXPOSURE = range(4)
_TALLIES = slice(_CHOSEN, _FADED_CHOSEN)
_FADED = slice(_FADED_CHOSEN, None)
# What places a position in a habit's table.
_SITUATION, _ANCHOR = range(2)


class _Sighting(NamedTuple):
    """A habit in words, with the bids that kept to it and those that could have."""

    words: str
    times: float
    chances: float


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

    def restart_tallies(self, before: Array, records: Array) -> None:
        """Where this game has shown another habit than the records `before` it, count only this game's bids for it."""
        for old, record in zip(before.flat, records.flat, strict=True):
            if self._clearest_habit(old).words != self._clearest_habit(record).words:
                record["hits"] -= old["hits"]
                record["bids"] -= old["bids"]
                record["counts"][:, _TALLIES] -= old["counts"][:, _TALLIES]

    def noticed(self, record: Array) -> str:
        """The clearest habit in one rival's record, with how often it has held; empty if there is none."""
        words, times, chances = self._clearest_habit(record)
        if not words:
            return ""
        if chances > 10:
            times = 10 * times / chances
            chances = 10
        noun = "time" if round(times) == 1 else "times"
        return f"{words}, {round(times)} {noun} in {round(chances)}"

    def _clearest_habit(self, record: Array) -> _Sighting:
        first_counting = len(KNOWN) * len(SLIP_RATES)
        known_beliefs = record["beliefs"][:first_counting].reshape(len(KNOWN), -1).sum(axis=1)
        counting_beliefs = record["beliefs"][first_counting:]

        has_habit = [bool(words) for words in self._known_words]
        if known_beliefs[has_habit].sum() + counting_beliefs.sum() < _SURE:
            return _Sighting("", 0, 0)
        if known_beliefs.max() >= counting_beliefs.max():
            agent = known_beliefs.argmax()
            return _Sighting(self._known_words[agent], record["hits"][agent], float(record["bids"]))

        factors = np.flatnonzero(self._factors["hypothesis"] == counting_beliefs.argmax()).tolist()
        _, sighting = max(self._clearest_cell(record["counts"], index) for index in factors)
        return sighting

    def _clearest_cell(self, counts: Array, factor_index: int) -> tuple[float, _Sighting]:
        """In one factor's table: how reliably the clearest cell was chosen, and what that cell means."""
        factor = self._factors[factor_index]
        end = factor["start"] + self._situations[factor_index] * self._width
        table = counts[factor["start"] : end]
        clarity = table[:, _CHOSEN] / (table[:, _OFFERED] + 2)  # The 2 favours cells that were seen often.

        cell = int(clarity.argmax())
        situation, column = divmod(cell, self._width)
        habit = list(HABITS.values())[factor["habit"]]
        words = habit.words(self.spec, situation, column - self.spec.cards)
        return clarity[cell], _Sighting(words, table[cell, _CHOSEN], table[cell, _OFFERED])

    @cached_property
    def _known_words(self) -> list[str]:
        """What a rival does that plays like each known agent."""
        words = {name: its_words for name, (_, its_words) in KNOWN.items()}
        if len(set(self.spec.prizes)) == 1:
            words.update(WITH_EQUAL_PRIZES)
        return list(words.values())

    @property
    def _width(self) -> int:
        """The cells for one situation: one for each distance from `-cards` to `cards`."""
        return 2 * self.spec.cards + 1

    @cached_property
    def _priors(self) -> Array:
        """Each hypothesis's prior probability."""
        known = np.outer([weight for weight, _ in KNOWN.values()], SLIP_PRIORS)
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
    return float((strength + counts[cell, _FADED_CHOSEN]) / (strength + counts[cell, _EXPOSURE]))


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
                        counts[cell, _OFFERED] += 1
                counts[cells[index, bid], _CHOSEN] += 1
                counts[cells[index, bid], _FADED_CHOSEN] += 1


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
