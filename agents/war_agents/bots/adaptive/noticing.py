"""Naming a rival's clearest habit, from the tallies in its record. Nothing here changes a prediction or a bid.

A *rule of thumb*, such as "one above the prize", applies in many rounds of a game. It is named when the predictor
believes in it. A *routine*, such as "opens with the 3", ties a card to a round or to a prize, and so shows only once
in a game. The predictor may never favour it, since it says nothing of the other bids. It is named when random bids
would hardly repeat themselves so often.

Each habit's tallies start again when it is taken up, so that they don't count the games before it.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from war_agents.bots.adaptive import wording
from war_agents.bots.adaptive.habits import COUNTING, GOOD_PLAY, KNOWN
from war_agents.bots.adaptive.prediction import CHOSEN, FADED_CHOSEN, OFFERED, TALLIES, Predictor
from war_env import Spec
from war_env._util.arrays import Array

_ROUTINES = ("each round", "each prize")  # in `habits.HABITS`
_SURE = 0.9  # the probability of a habit from which a rule of thumb is named
_FEWEST_SIGHTINGS = 4  # of a rule of thumb
_COINCIDENCE = 0.005  # A routine is named if random bids would show one like it less often than this.
_MOST_LAPSES = 2  # After more, a routine has been given up.


class _Sighting(NamedTuple):
    """A habit in words, with the bids that kept to it and those that could have."""

    words: str = ""
    times: int = 0
    chances: int = 0

    @property
    def rate(self) -> float:
        return self.times / max(self.chances, 1)


class _Usual(NamedTuple):
    """The card that a rival bids most often in one round, or for one prize."""

    card: int
    times: int
    chances: int

    def coincidence(self, cards: int) -> float:
        """A bound on the chance that random bids among so many cards repeat themselves as much."""
        return float(_coincidence(self.times, self.chances, cards))


def noticed(predictor: Predictor, record: Array) -> str:
    """The clearest habit in one rival's record, with how often it has held; empty if there is none."""
    words, times, chances = _clearest_habit(predictor, record)
    if not words:
        return ""
    if chances > 10:
        times = round(10 * times / chances)
        chances = 10
    return f"{words}, {times} times in {chances}"


def update_tallies(predictor: Predictor, before: Array, records: Array) -> None:
    """Where this game has broken with a habit in the records `before` it, count only this game's bids, in place."""
    _tally_the_last_cards(predictor, before, records)
    _restart_rules_of_thumb(predictor, before, records)
    for routine in _ROUTINES:
        counts = _routine_counts(predictor, records, routine)
        times = counts[..., CHOSEN].max(axis=-1)
        chances = counts[..., CHOSEN].sum(axis=-1)
        is_broken = (times < chances) & (_coincidence(times, chances, predictor.spec.cards) > _COINCIDENCE)
        counts[is_broken, :, TALLIES] -= _routine_counts(predictor, before, routine)[is_broken, :, TALLIES]


def _tally_the_last_cards(predictor: Predictor, before: Array, records: Array) -> None:
    """The predictor reads no last round, which has no choice. Its card is the one passed over in the round before."""
    by_round = _routine_counts(predictor, records, "each round") - _routine_counts(predictor, before, "each round")
    last_cards = by_round[..., -2, :, OFFERED] - by_round[..., -2, :, CHOSEN]  # all 0 until that round is played
    for routine in _ROUTINES:
        times = _routine_counts(predictor, records, routine)[..., CHOSEN]
        is_last = (times == _routine_counts(predictor, before, routine)[..., CHOSEN]).all(axis=-1)
        times += is_last[..., :, None] * last_cards[..., None, :]


def _restart_rules_of_thumb(predictor: Predictor, before: Array, records: Array) -> None:
    has_new_rule = np.zeros(records.shape, bool)
    for index in np.ndindex(records.shape):
        old_rule = _rule_of_thumb(predictor, before[index])
        has_new_rule[index] = _rule_of_thumb(predictor, records[index]).words != old_rule.words

    for field in ("hits", "bids"):
        records[field][has_new_rule] -= before[field][has_new_rule]
    for hypothesis, counting in enumerate(COUNTING):
        for habit in counting.strengths.keys() - set(_ROUTINES):
            old_tallies = predictor.table_in(before, hypothesis, habit)[has_new_rule, ..., TALLIES]
            predictor.table_in(records, hypothesis, habit)[has_new_rule, ..., TALLIES] -= old_tallies


def _coincidence(times: Array | int, chances: Array | int, cards: int) -> Array:
    """A bound on the chance that random bids favour some one of `cards` so often; 1 for a routine that was given up."""
    lapses = np.subtract(chances, times)
    placings = np.ones(np.shape(lapses))  # of the lapses among the games: a binomial coefficient
    for placed in range(_MOST_LAPSES):
        placings *= np.where(lapses > placed, (chances - placed) / (placed + 1), 1)
    bound = placings * np.float64(1 / cards) ** np.subtract(times, 1)
    return np.where(lapses > _MOST_LAPSES, 1.0, np.minimum(bound, 1.0))


def _clearest_habit(predictor: Predictor, record: Array) -> _Sighting:
    """A habit that covers the whole game if there is one, or else one about a single card."""
    spec = predictor.spec
    by_round = _usual_cards(predictor, record, "each round")
    # Otherwise a prize tells no more than its round does.
    do_prizes_vary = spec.prize_order == "shuffled" and not wording.has_equal_prizes(spec)
    by_prize = _usual_cards(predictor, record, "each prize") if do_prizes_vary else []

    rule = _rule_of_thumb(predictor, record)
    if not rule.words or rule.times < _FEWEST_SIGHTINGS or rule.rate < 0.5:
        rule = _Sighting()

    # A rule of thumb that holds as often as a routine is simpler. Only a known agent's can account for a whole order.
    in_order = _whole_routine(spec, by_round, wording.in_order)
    is_like_an_agent = _likeliest_known_agent(predictor, record) is not None
    if in_order.words and not (is_like_an_agent and rule.rate >= in_order.rate):
        return in_order
    for_each_prize = _whole_routine(spec, by_prize, wording.for_each_prize)
    if for_each_prize.rate > rule.rate:
        return for_each_prize
    return rule if rule.words else _routine_of_one_card(spec, by_round, by_prize)


def _likeliest_known_agent(predictor: Predictor, record: Array) -> int | None:
    """Its index in `KNOWN`; None if a counting hypothesis is likelier."""
    known, counting = predictor.beliefs_in(record)
    return int(known.argmax()) if known.max() >= counting.max() else None


def _rule_of_thumb(predictor: Predictor, record: Array) -> _Sighting:
    """What the likeliest hypothesis says, if the predictor is sure of some habit."""
    spec = predictor.spec
    known, counting = predictor.beliefs_in(record)
    if 1 - known[KNOWN.index(GOOD_PLAY)] - known[KNOWN.index("random")] < _SURE:
        return _Sighting()
    agent = _likeliest_known_agent(predictor, record)
    if agent is not None:
        return _Sighting(wording.like_known_agent(spec, KNOWN[agent]), int(record["hits"][agent]), int(record["bids"]))

    hypothesis = int(counting.argmax())
    habit = next(iter(COUNTING[hypothesis].strengths))
    table = predictor.table_in(record, hypothesis, habit)
    situation, column = np.unravel_index(table[..., FADED_CHOSEN].argmax(), table.shape[:2])
    words = wording.by_cell(spec, habit, int(situation), int(column) - spec.cards)
    return _Sighting(words, int(table[situation, column, CHOSEN]), int(table[situation, column, OFFERED]))


def _whole_routine(spec: Spec, usuals: list[_Usual], in_words: Callable[[list[int]], str]) -> _Sighting:
    """A card for every round, or for every prize. The bids are counted together, but for the last, which is forced."""
    cards = [usual.card for usual in usuals]
    if len(set(cards)) < spec.cards or any(usual.coincidence(spec.cards) == 1 for usual in usuals):
        return _Sighting()
    chosen = usuals[:-1]
    # Each card that is placed leaves one fewer for the next place.
    if prod(usual.coincidence(spec.cards - placed) for placed, usual in enumerate(chosen)) > _COINCIDENCE:
        return _Sighting()
    return _Sighting(in_words(cards), sum(usual.times for usual in chosen), sum(usual.chances for usual in chosen))


def _routine_of_one_card(spec: Spec, by_round: list[_Usual], by_prize: list[_Usual]) -> _Sighting:
    """The opening, which players know best; or else the clearest of the others, which is likelier a coincidence."""
    routines = [(usual, wording.in_round(spec, played, usual.card)) for played, usual in enumerate(by_round)]
    routines += [(usual, wording.for_prize(spec.prizes[slot], usual.card)) for slot, usual in enumerate(by_prize)]
    for candidates in (routines[:1], routines[1:]):
        usual, words = min(candidates, key=lambda routine: routine[0].coincidence(spec.cards))
        if usual.coincidence(spec.cards) * len(candidates) <= _COINCIDENCE:
            return _Sighting(words, usual.times, usual.chances)
    return _Sighting()


def _usual_cards(predictor: Predictor, record: Array, routine: str) -> list[_Usual]:
    rows = _routine_counts(predictor, record, routine)[..., CHOSEN]
    return [_Usual(int(times.argmax()) + 1, int(times.max()), int(times.sum())) for times in rows]


def _routine_counts(predictor: Predictor, records: Array, routine: str) -> Array:
    """`(..., round or prize, card - 1, 4)`: a view of the counts of the hypothesis that has only this habit."""
    hypothesis = [list(counting.strengths) for counting in COUNTING].index([routine])
    return predictor.table_in(records, hypothesis, routine)[..., predictor.spec.cards + 1 :, :]
