"""One run of a sweep, as plain data that can go to another process."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from war_agents.analysis.exploitability import exploit
from war_agents.matches.evaluation import evaluate
from war_env.errors import WarError
from war_env.files import write_atomically
from war_training.config.schema import Config
from war_training.runs import run_folder
from war_training.sweeps.schema import SWEEP_FORMAT

MEASURE_FILE = "measure.json"


@dataclass(frozen=True)
class Job:
    """Train `config` in `folder`, or finish doing so, and then measure the agent."""

    folder: str
    config: dict[str, Any]
    measure: dict[str, Any] | None  # name, against (a list of tables), games, quick and seed

    def run(self) -> None:
        """Do whatever of the job is missing."""
        from war_training.runs.runner import train

        if not self._is_trained():
            train(self.config, self.folder, resume=True, quiet=True)
        if self.measure and not self.measured():
            self.store_measure(*_measure(self.folder, **self.measure))

    def is_done(self) -> bool:
        """Whether nothing is missing."""
        return self._is_trained() and (not self.measure or self.measured() is not None)

    def measured(self) -> tuple[float, bool] | None:
        """The stored measure and whether it is exact, if it is the one that is asked for."""
        try:
            stored = json.loads(Path(self.folder, MEASURE_FILE).read_bytes())
            return (float(stored["value"]), stored["exact"]) if self._asked().items() <= stored.items() else None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def store_measure(self, value: float, exact: bool) -> None:
        """Keep the measure in the run's folder."""
        stored = self._asked() | {"value": value, "exact": exact}
        write_atomically(Path(self.folder, MEASURE_FILE), json.dumps(stored, indent=2) + "\n")

    def _asked(self) -> dict[str, Any]:
        return {"format": SWEEP_FORMAT, "steps": self.config["steps"], "measure": self.measure}

    def _is_trained(self) -> bool:
        try:
            return run_folder.is_finished(Path(self.folder), Config.model_validate(self.config))
        except WarError:  # Resuming writes damaged metrics anew.
            return False


def _measure(agent: str, name: str, against: list[list[str]], games: int, quick: bool, seed: int) -> tuple[float, bool]:
    if name == "score":
        return fmean(match["score"] for match in evaluate(agent, against or None, games, seed)["results"]), False
    result = exploit(agent, quick=quick, games=games, seed=seed)
    return result["exploitability"], result["exact"]


def explained(error: BaseException) -> str:
    """Why a run failed, in a line."""
    return str(error) if isinstance(error, WarError) else f"{type(error).__name__}: {error}"
