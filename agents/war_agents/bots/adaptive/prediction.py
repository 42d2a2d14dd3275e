"""Predicting a rival's next bid from its earlier ones, by a Bayesian weight for each hypothesis in `habits`.

A counting hypothesis bids a card in proportion to its weight among the cards in hand (Luce's choice model). A weight
has a gamma prior, and its estimate is `(strength + times chosen) / (strength + exposure)`. Exposure grows only while
the card could have been bid, so a habit isn't doubted when its card is spent.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from war_agents.bots.adaptive import habits
from war_agents.bots.adaptive.habits import GOOD_PLAY, HABITS, KNOWN
from war_agents.bots.heuristics import HEURISTICS
from war_env import Positions, Spec
from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env.bidding.bits import size

_SWITCHING = 0.002  # the chance, in each round, that a rival takes up another way of playing
_KEPT = 0.97  # the share of the counts that outlives a game
_SURE = 0.9
_CHOSEN, _OFFERED, _KEPT_CHOSEN, _EXPOSURE = range(4)


@dataclass(frozen=True)
class Predictor:
    """Predicts rivals in one game. `trust` is the prior probability of good play, the hypothesis that has no habits."""

    spec: Spec
    trust: float

    @cached_property
    def blank(self) -> Array:
        """One rival's record before its first bid."""
        cells = self._factors["start"][-1] + self._width * self._situations[-1]
        fields = [
            ("beliefs", np.float64, len(self._priors)),
            ("hits", np.float64, len(KNOWN)),  # the bids that each known agent might have made
            ("bids", np.float64),
            ("counts", np.float32, (cells, 4)),
        ]
        record = np.zeros((), fields)
        record["beliefs"] = self._priors
        return record

    def read(self, records: Array, seen: Positions, good_play: Array, ours: Array, bids: Array) -> Array:
        """`(rounds, n, cards)`: the prediction in each round. Each bid then updates the `n` records, in place.

        Args:
            records: Like `blank`.
            seen: The positions from the rival's seat, round after round.
            good_play: For each of them, the mix by card that good play would bid.
            ours: For each of them, what we bid for that prize in the last game.
            bids: `(rounds, n)`: the rival's cards, and 0 for one that is still to come.
        """
        guesses = np.stack([good_play if name == GOOD_PLAY else HEURISTICS[name](seen) for name in KNOWN], 1)
        marks = np.empty((len(seen), len(HABITS), 2), np.int64)
        for index, habit in enumerate(HABITS.values()):
            marks[:, index, 0], marks[:, index, 1] = habit.situation(seen), habit.anchor(seen, ours)
        predictions, cards = np.zeros((*bids.shape, self.spec.cards)), self.spec.cards
        model = self._priors, np.array(habits.SLIPS)[:, 0].copy(), self._factors, _SWITCHING
        scratch = np.empty((len(self._priors), cards)), np.empty((len(self._factors), cards), np.int64)
        _read_each(model, records, (seen.hands, guesses, marks, bids.copy()), scratch, predictions)
        return predictions

    def doubt(self, records: Array) -> Array:
        """The probability that each rival is something other than good play."""
        return np.asarray(1 - records["beliefs"][..., : len(habits.SLIPS)].sum(axis=-1))

    def after_a_game(self, records: Array) -> None:
        """Let old counts fade, so that a new habit can replace them."""
        records["counts"][..., _KEPT_CHOSEN:] *= _KEPT

    def restart_tallies(self, before: Array, records: Array) -> None:
        """Where this game has shown another habit than the records `before` it, count only this game's bids for it."""
        for old, record in zip(before.flat, records.flat, strict=True):
            if self._habit(old)[0] != self._habit(record)[0]:
                record["hits"] -= old["hits"]
                record["bids"] -= old["bids"]
                record["counts"][:, :_KEPT_CHOSEN] -= old["counts"][:, :_KEPT_CHOSEN]

    def noticed(self, record: Array) -> str:
        """The clearest habit in one rival's record, with how often it has held; empty if there is none."""
        words, times, chances = self._habit(record)
        times, chances = (round(10 * times / chances), 10) if chances > 10 else (round(times), round(chances))
        return words and f"{words}, {times} time{'s' * (times != 1)} in {chances}"

    def _habit(self, record: Array) -> tuple[str, float, float]:
        """Its words, the bids that kept to it, and those that could have."""
        beliefs, slips = record["beliefs"], len(habits.SLIPS)
        known, counting = beliefs[: slips * len(KNOWN)].reshape(-1, slips).sum(axis=1), beliefs[slips * len(KNOWN) :]
        reworded = habits.WITH_EQUAL_PRIZES if len(set(self.spec.prizes)) == 1 else {}
        phrases = [reworded.get(name, words) for name, (_, words) in KNOWN.items()]
        if known[[bool(words) for words in phrases]].sum() + counting.sum() < _SURE:
            return "", 0, 0
        if known.max() >= counting.max():
            return phrases[known.argmax()], record["hits"][known.argmax()], float(record["bids"])
        found = []
        for index in np.flatnonzero(self._factors["hypothesis"] == counting.argmax()):
            factor, cells = self._factors[index], self._situations[index] * self._width
            chosen, offered = record["counts"][factor["start"] :][:cells, :_KEPT_CHOSEN].T
            clarity = chosen / (offered + 2)
            situation, column = divmod(cell := int(clarity.argmax()), self._width)
            words = list(HABITS.values())[factor["habit"]].words(self.spec, situation, column - self.spec.cards)
            found.append((clarity[cell], words, chosen[cell], offered[cell]))
        return max(found)[1:]

    @property
    def _width(self) -> int:
        return 2 * self.spec.cards + 1

    @cached_property
    def _priors(self) -> Array:
        known = np.outer([weight for weight, _ in KNOWN.values()], np.array(habits.SLIPS)[:, 1])
        others = np.append(known[1:], [weight for weight, _ in habits.COUNTING])
        return np.append(self.trust * known[0] / known[0].sum(), (1 - self.trust) * others / others.sum())

    @cached_property
    def _situations(self) -> list[int]:
        return [HABITS[name].situations(self.spec.cards) for _, factors in habits.COUNTING for name in factors]

    @cached_property
    def _factors(self) -> Array:
        """A row for each habit of each counting hypothesis, with the first of its cells."""
        rows = [
            (hypothesis, list(HABITS).index(name), HABITS[name].by_rank, strength, 0)
            for hypothesis, (_, factors) in enumerate(habits.COUNTING)
            for name, strength in factors.items()
        ]
        factors = np.array(
            rows, [("hypothesis", int), ("habit", int), ("by_rank", int), ("strength", float), ("start", int)]
        )
        factors["start"][1:] = self._width * np.cumsum(self._situations)[:-1]
        return factors


@jitable
def _weight(counts: Array, cell: int, strength: float) -> float:
    return float((strength + counts[cell, _KEPT_CHOSEN]) / (strength + counts[cell, _EXPOSURE]))


@kernel
def _read_each(model: Any, records: Array, seen: Arrays, scratch: Arrays, predictions: Array) -> None:
    (priors, slips, factors, switching), (hands, guesses, marks, bids), (mixes, cells) = model, seen, scratch
    (rounds, count, cards), counting = predictions.shape, guesses.shape[1] * len(slips)
    for row in range(count):
        beliefs, counts = records[row]["beliefs"], records[row]["counts"][:]  # A slice has one type for any size.
        for turn in range(rounds):
            at, bid = turn * count + row, bids[turn, row] - 1
            _hypotheses_mixes(slips, factors, counts, hands[at, 0], guesses[at], marks[at], mixes, cells)
            for hypothesis in range(len(priors)):
                for card in range(cards):
                    predictions[turn, row, card] += beliefs[hypothesis] * mixes[hypothesis, card]
            if bid < 0:
                continue
            for hypothesis in range(len(priors)):
                posterior = beliefs[hypothesis] * mixes[hypothesis, bid] / predictions[turn, row, bid]
                beliefs[hypothesis] = (1 - switching) * posterior + switching * priors[hypothesis]
            records[row]["bids"] += 1
            for known in range(guesses.shape[1]):
                records[row]["hits"][known] += guesses[at, known, bid] > 0
            for index in range(len(factors)):
                for card in range(cards):
                    if hands[at, 0] >> card & 1:
                        cell, factor = cells[index, card], factors[index]
                        weight = _weight(counts, cell, factor.strength)
                        counts[cell, _EXPOSURE] += mixes[counting + factor.hypothesis, card] / weight
                        counts[cell, _OFFERED] += 1
                counts[cells[index, bid], _CHOSEN] += 1
                counts[cells[index, bid], _KEPT_CHOSEN] += 1


@kernel
def _hypotheses_mixes(
    slips: Array, factors: Array, counts: Array, hand: int, guesses: Array, marks: Array, mixes: Array, cells: Array
) -> None:
    """Write each hypothesis's mix in one position, and the cell of each card in each factor's table."""
    (known, cards), held = guesses.shape, size(hand)
    counting = known * len(slips)
    for hypothesis in range(len(mixes)):
        for card in range(cards):
            mixes[hypothesis, card] = hand >> card & 1
    for agent in range(known):
        for level in range(len(slips)):
            hypothesis, slip = agent * len(slips) + level, slips[level]
            for card in range(cards):
                mixes[hypothesis, card] *= (1 - slip) * guesses[agent, card] + slip / held
    for index in range(len(factors)):
        factor, rank = factors[index], 0
        middle = factor.start + marks[factor.habit, 0] * (2 * cards + 1) + cards
        for card in range(cards):
            if hand >> card & 1:
                distance = (rank if factor.by_rank else card + 1) - marks[factor.habit, 1]
                cells[index, card], rank = middle + max(distance, -cards), rank + 1
                mixes[counting + factor.hypothesis, card] *= _weight(counts, cells[index, card], factor.strength)
    for hypothesis in range(counting, len(mixes)):
        total = 0.0
        for card in range(cards):
            total += mixes[hypothesis, card]
        for card in range(cards):
            mixes[hypothesis, card] /= total
