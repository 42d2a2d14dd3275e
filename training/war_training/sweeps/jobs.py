"""One run of a sweep, as plain data that can go to another process."""

import hashlib
import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from war_agents.evaluation.exploitability import exploit
from war_agents.evaluation.matches import evaluate
from war_agents.loading.agents import source_files
from war_agents.loading.names import parse
from war_agents.networks.agent_file import AGENT_FILE
from war_agents.text.metering import Meter
from war_env import WarError
from war_env._util.files import read_json, write_atomically
from war_training.config.model import Config
from war_training.runs import run_folder
from war_training.sweeps.schema import SWEEP_FORMAT

MEASURE_FILE = "measure.json"
# A stored lower bound from any other method is measured again.
_CURRENT_BOUNDS = ("fitted", "lookahead", "last rounds")


class Measured(NamedTuple):
    """A run's measure. An exploitability has `exploit`'s `method`, and a score its opponents' `invalid_replies`."""

    value: float
    exact: bool
    method: str | None = None
    invalid_replies: int = 0


@dataclass(frozen=True)
class Job:
    """Train `config` in `folder`, or finish doing so, and then measure the agent."""

    folder: str
    config: dict[str, Any]
    measure: dict[str, Any] | None  # name, against (a list of line-ups), games, quick, seed and perhaps budget
    has_its_games: bool = False  # whether the user gave them, as a measure against a player of text needs

    def run(self) -> None:
        """Do whatever of the job is missing."""
        from war_training.runs.runner import train

        if not self._is_trained():
            train(self.config, self.folder, resume=True, quiet=True)
        if self.measure and not self.measured():
            opponents = self.opponent_digests()
            with Meter(math.inf if self.has_its_games else 0, "Give its size with measure.games.").running():
                self.store_measure(_measure(self.folder, **self.measure), opponents)

    def is_done(self) -> bool:
        """Whether nothing is missing."""
        return self._is_trained() and (not self.measure or self.measured() is not None)

    def measured(self) -> Measured | None:
        """The stored measure, if it is the one asked for, its agents are unchanged, and no bound is outdated."""
        request = self._request(self.opponent_digests())
        # Without digests, a measure holds only where no opponent has a file that could have changed.
        defaults = {"agent": request["agent"], "opponents": {}}
        stored = defaults | read_json(Path(self.folder, MEASURE_FILE), SWEEP_FORMAT)
        has_a_result = isinstance(stored.get("value"), int | float) and "exact" in stored
        answers_the_request = request.items() <= stored.items()
        if not (has_a_result and answers_the_request):
            return None

        measured = Measured(
            float(stored["value"]), stored["exact"], stored.get("method"), stored.get("invalid_replies", 0)
        )
        is_bound = self.measure and self.measure["name"] == "exploitability" and not measured.exact
        if is_bound and measured.method not in _CURRENT_BOUNDS:
            return None
        return measured

    def store_measure(self, measured: Measured, opponents: dict[str, str]) -> None:
        """Keep the measure in the run's folder, with the `opponent_digests` from before it was taken."""
        stored = self._request(opponents) | measured._asdict()
        write_atomically(Path(self.folder, MEASURE_FILE), json.dumps(stored, indent=2) + "\n")

    def opponent_digests(self) -> dict[str, str]:
        """A digest of the files of each of the measure's opponents that has any."""
        lineups = self.measure["against"] if self.measure else []
        digests = {}
        for name in sorted({name for lineup in lineups for name in lineup}):
            if files := source_files(parse(name)):
                digests[name] = _digest(files)
        return digests

    def _request(self, opponents: dict[str, str]) -> dict[str, Any]:
        """All that decides the measure. It is stored beside the result."""
        return {
            "format": SWEEP_FORMAT,
            "steps": self.config["steps"],
            "measure": self.measure,
            "agent": _digest([Path(self.folder, AGENT_FILE)]),
            "opponents": opponents,
        }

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


def _measure(agent: str, name: str, against: list[list[str]], games: int, seed: int, **method: Any) -> Measured:
    if name == "score":
        matches = evaluate(agent, against or None, games, seed)["results"]
        invalid_replies = sum(match["opponents_invalid_replies"] for match in matches)
        return Measured(fmean(match["score"] for match in matches), exact=False, invalid_replies=invalid_replies)
    result = exploit(agent, games=games, seed=seed, **method)
    return Measured(result["exploitability"], result["exact"], result["method"])
