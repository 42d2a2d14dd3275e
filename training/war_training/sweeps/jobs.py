"""One run of a sweep, as plain data that can go to another process."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path
from statistics import fmean
from typing import Any

from war_agents.evaluation.exploitability import exploit
from war_agents.evaluation.matches import evaluate
from war_agents.loading.agents import source_files
from war_agents.loading.names import parse
from war_agents.networks.agent_file import AGENT_FILE
from war_env import WarError
from war_env._util.files import read_json, write_atomically
from war_training.config.model import Config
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
            opponents = self.opponent_digests()
            self.store_measure(*_measure(self.folder, **self.measure), opponents)

    def is_done(self) -> bool:
        """Whether nothing is missing."""
        return self._is_trained() and (not self.measure or self.measured() is not None)

    def measured(self) -> tuple[float, bool] | None:
        """The stored measure and whether it is exact, if it is the one asked for and its agents are unchanged."""
        asked = self._asked(self.opponent_digests())
        # Without digests, a measure holds only where no opponent has a file that could have changed.
        stored = {"agent": asked["agent"], "opponents": {}} | read_json(Path(self.folder, MEASURE_FILE), SWEEP_FORMAT)
        is_whole = isinstance(stored.get("value"), int | float) and "exact" in stored
        return (float(stored["value"]), stored["exact"]) if is_whole and asked.items() <= stored.items() else None

    def store_measure(self, value: float, exact: bool, opponents: dict[str, str]) -> None:
        """Keep the measure in the run's folder, with the `opponent_digests` from before it was taken."""
        stored = self._asked(opponents) | {"value": value, "exact": exact}
        write_atomically(Path(self.folder, MEASURE_FILE), json.dumps(stored, indent=2) + "\n")

    def opponent_digests(self) -> dict[str, str]:
        """A digest of the files of each of the measure's opponents that has any."""
        names = {name for lineup in self.measure["against"] for name in lineup} if self.measure else ()
        return {name: _digest(files) for name in sorted(names) if (files := source_files(parse(name)))}

    def _asked(self, opponents: dict[str, str]) -> dict[str, Any]:
        sources = {"agent": _digest([Path(self.folder, AGENT_FILE)]), "opponents": opponents}
        return {"format": SWEEP_FORMAT, "steps": self.config["steps"], "measure": self.measure} | sources

    def _is_trained(self) -> bool:
        try:
            return run_folder.is_finished(Path(self.folder), Config.model_validate(self.config))
        except WarError:  # Resuming writes damaged metrics anew.
            return False


def _digest(files: Iterable[Traversable]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with suppress(OSError):  # Loading it says what is wrong.
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _measure(agent: str, name: str, against: list[list[str]], games: int, quick: bool, seed: int) -> tuple[float, bool]:
    if name == "score":
        return fmean(match["score"] for match in evaluate(agent, against or None, games, seed)["results"]), False
    result = exploit(agent, quick=quick, games=games, seed=seed)
    return result["exploitability"], result["exact"]
