"""Calling a learner on the runner's behalf: seeding it, checking what it returns, and saying where it went wrong."""

import inspect
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from war_agents.loading.agents import load
from war_agents.loading.saving import stored_form, trained_form
from war_agents.loading.user_code import place_of
from war_agents.stored_agent import StoredAgent
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env.bidding.agent import spec_of
from war_training.config.model import Config
from war_training.learners.registry import SHIPPED, learner_class, new_learner, place_in_source
from war_training.nn.packing import is_storable
from war_training.nn.torch_state import is_out_of_memory, reseed
from war_training.runs import clock
from war_training.runs.metrics import RUNNER_COLUMNS, Row

# No such name can be a spreadsheet's formula.
_METRIC_NAME = re.compile(r"[^\W\d][\w./ -]{0,99}")


class CheckedLearner:
    """The learner that a config chooses."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._class = learner_class(config.learner)
        reseed(config.seed, device=config.device)
        with self._calling("__init__"):
            self.learner = new_learner(config)
        if not hasattr(self.learner, "settings"):
            raise self._fault("__init__", "must call super().__init__(config) first")

    @property
    def steps(self) -> int:
        """The budget spent so far."""
        return int(self.learner.steps)

    @property
    def opponents(self) -> list[tuple[Agent, float]]:
        """The run's opponents, with their weights."""
        return self.learner.opponents

    def advance(self) -> Row:
        """Have it learn for a moment, and return its metrics."""
        before = self.steps
        reseed(self._config.seed, before, device=self._config.device)
        with self._calling("advance"):
            metrics = self.learner.advance()
        if not isinstance(self.learner.steps, int | np.integer) or self.steps <= before:
            raise self._fault("advance", f"left self.steps at {self.learner.steps!r}. Add a whole number above 0 to it")
        if not isinstance(metrics, Mapping | None):
            raise self._fault("advance", f"must return a dict of metrics, not {metrics!r:.60}")
        return {name: self._metric(name, value) for name, value in (metrics or {}).items()}

    def timed(self) -> AbstractContextManager[Row]:
        """Time some advances, with the work that they leave queued. A fault in that work is one of `advance`."""

        def wait() -> None:
            with self._calling("advance"):
                clock.wait_for_queued_work(self._config.device)

        return clock.timed(wait)

    def export(self) -> StoredAgent:
        """Its agent as it stands."""
        spec = self._config.game.spec
        with self._calling("export"):
            exported = self.learner.export()
        is_torch_module = hasattr(exported, "state_dict")
        if not callable(exported) or is_torch_module or spec_of(exported) not in (None, spec):
            raise self._fault(
                "export",
                f"must return war_training.as_agent(module, self.spec, ...), or another agent for this game, not "
                f"{exported!r:.60}",
            )
        with self._calling("export"):
            agent = stored_form(exported, spec)
        _, weights = agent.parts()
        for name, array in weights.items():
            if not np.isfinite(array).all():
                raise self._diverged("export", f"NaN or infinity in {name}")
        return agent

    def save(self) -> dict[str, Array]:
        """Its state."""
        with self._calling("save"):
            state = self.learner.save()
        if not _is_arrays_by_name(state):
            raise self._fault(
                "save", "must return NumPy arrays of numbers, of at most 64 bits, by name, as self.pack(...) does"
            )
        for name, array in state.items():
            if np.isnan(array).any():  # An infinity may be sound here, as the best loss so far is at first.
                raise self._diverged("save", f"NaN or infinity in {name}")
        return dict(state)

    def restore(self, steps: int, state: Mapping[str, Array]) -> None:
        """Have it go on from a checkpoint."""
        self.learner.steps = steps
        with self._calling("restore"):
            self.learner.restore(state)

    def start_from(self, init: str) -> None:
        """Give it the weights of the agent `init`."""
        agent = trained_form(load(init), self._config.game.spec)
        architecture = self.export().architecture
        if agent.architecture != architecture:
            raise WarError(
                f"init: {init} has {agent.architecture}, but this run's agent has {architecture}. Change the "
                "config's network or learner to match, or start from another agent."
            )
        with self._calling("start_from"):
            self.learner.start_from(agent)

    def _metric(self, name: Any, value: Any) -> float:
        if not isinstance(name, str) or not _METRIC_NAME.fullmatch(name) or name in RUNNER_COLUMNS:
            raise self._fault(
                "advance", f"returned the metric {name!r:.60}. Use a plain word that is none of {RUNNER_COLUMNS}"
            )
        try:
            number = _as_number(value)
        except (TypeError, ValueError, RuntimeError):
            raise self._fault("advance", f"returned {value!r:.60} as {name}. Return one number") from None
        if not math.isfinite(number):
            raise self._diverged("advance", f"{number} as {name}")
        return number

    def _diverged(self, method: str, what: str) -> WarError:
        advice = "Start a new run with a lower learning_rate"
        if self._config.learner in SHIPPED:
            return WarError(f"Training diverged at step {self.steps:,}. {advice}.")
        return self._fault(method, f"returned {what}, so training diverged at step {self.steps:,}. {advice}")

    def _fault(self, method: str, problem: str, place: str = "") -> WarError:
        """The error for a fault of `method`: at `place`, or else where the learner defines or inherits it."""
        if place:
            prefix = f"{place}: "
        else:
            function = getattr(self._class, method)
            is_inherited = getattr(function, "__module__", None) != self._class.__module__
            prefix = place_in_source(self._class if is_inherited else function)
        return WarError(
            f"{prefix}{self._class.__name__}.{method} {problem.rstrip('.')}. Any earlier checkpoint is intact."
        )

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        """Turn an error in the block into one that names `method` and the learner's line."""
        try:
            yield
        except Exception as error:
            is_our_refusal = isinstance(error, WarError) and self._config.learner in SHIPPED
            if is_our_refusal or is_out_of_memory(error):
                raise
            place = place_of(error, inspect.getsourcefile(self._class))
            raise self._fault(method, f"failed with {type(error).__name__}: {error}", place) from error


def _is_arrays_by_name(state: Any) -> bool:
    if not isinstance(state, Mapping):
        return False
    return all(isinstance(name, str) and is_storable(array) for name, array in state.items())


def _as_number(value: Any) -> float:
    """A whole number stays one, so that `metrics.csv` shows it so."""
    if type(value) is int:
        return value
    if hasattr(value, "detach"):
        value = value.detach()
    return float(value)
