"""Optuna's search, arranged so that it repeats whatever the workers, and goes on after an interruption.

Trials are proposed in batches, each from the results of the batches before it and a seed of its own.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.study import StudyDirection

from war_env import WarError
from war_env._util.rng import derived_seed
from war_training.config.loading import validated
from war_training.runs.run_folder import flat
from war_training.sweeps.plan import GivenKey, Plan, Setting
from war_training.sweeps.schema import Range

Params = dict[str, Any]  # by key: a number from its range, or the place of a choice in its list
# Spelled out, since Optuna's defaults change between its releases.
_SAMPLER: dict[str, Any] = {"n_startup_trials": 10, "n_ei_candidates": 24, "multivariate": True, "constant_liar": True}


class Searcher:
    """Proposes settings, and learns from their measures.

    Attributes:
        space: By key, the checked choices, or the range as `low`, `high` and `log`.
    """

    def __init__(self, plan: Plan) -> None:
        assert plan.sweep.measure
        self._plan = plan
        self.space = {entry.key: self._span(entry) for entry in plan.varied}
        self._distributions = {key: _distribution(span) for key, span in self.space.items()}
        self._waiting: list[optuna.Trial] = []
        direction = StudyDirection.MAXIMIZE if plan.sweep.measure.name == "score" else StudyDirection.MINIMIZE
        with _quiet():
            self._study = optuna.create_study(direction=direction)

    def ask(self, number: int, known: Params | None = None) -> Params:
        """The trial `number`: `known`, if it was proposed before."""
        seed = derived_seed(self._plan.sweep.seed, number) % 2**32
        with _quiet():
            self._study.sampler = optuna.samplers.TPESampler(seed=seed, **_SAMPLER)
            if known:
                self._study.enqueue_trial(known)
            self._waiting.append(self._study.ask(self._distributions))
        return dict(self._waiting[-1].params)

    def tell(self, measures: Sequence[float | None]) -> None:
        """Give the measure of each trial since the last call, or None for one that failed."""
        with _quiet():
            for trial, measure in zip(self._waiting, measures, strict=True):
                if measure is None:
                    self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
                else:
                    self._study.tell(trial, measure)
        self._waiting = []

    def setting(self, params: Params) -> Setting:
        """The setting that a trial stands for. Real numbers keep three digits, to be easy to copy."""
        values = {}
        for entry in self._plan.varied:
            value = params[entry.key]
            span = self.space[entry.key]
            if isinstance(span, list):
                value = entry.value[value]
            elif isinstance(span["low"], float):
                rounded = float(f"{value:.3g}")
                value = min(max(rounded, span["low"]), span["high"])
            values[entry.key] = value
        return self._plan.setting(values)

    def _span(self, entry: GivenKey) -> list[Any] | dict[str, Any]:
        """The checked choices or range of a varied key."""
        if isinstance(entry.value, list):
            return [self._resolved(entry, choice) for choice in entry.value]

        span = validated(Range, self._plan.document, entry.path)
        low = self._resolved(entry, span.low)
        high = self._resolved(entry, span.high)
        if type(low) not in (int, float) or type(high) not in (int, float):
            raise self._plan.mistake(entry, "only numbers have a range. Give a list of choices")
        if low > high or (span.log and low <= 0):
            raise self._plan.mistake(entry, "low must be at most high, and above 0 with log")
        return {"low": low, "high": high, "log": span.log}

    def _resolved(self, entry: GivenKey, value: Any) -> Any:
        """`value` as the config reads it, with the other keys at their first values or the base's."""
        first_values = {varied.key: _first_value(varied) for varied in self._plan.varied}
        try:
            setting = self._plan.setting(first_values | {entry.key: value})
        except WarError:
            setting = self._plan.setting({entry.key: value})

        if "learner" not in first_values:  # Otherwise another of the search's learners may read the key.
            self._plan.require_read(entry, [setting])
        if entry.key in setting.values:
            return setting.values[entry.key]
        return flat(setting.config.model_dump()).get(entry.key)


def _first_value(entry: GivenKey) -> Any:
    return entry.value[0] if isinstance(entry.value, list) else entry.value.get("low")


def _distribution(span: list[Any] | dict[str, Any]) -> BaseDistribution:
    if isinstance(span, list):
        return CategoricalDistribution(range(len(span)))
    return IntDistribution(**span) if isinstance(span["low"], int) else FloatDistribution(**span)


@contextmanager
def _quiet() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(before)
