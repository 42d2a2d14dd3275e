"""The one training loop: it owns the run folder, the metrics and the checkpoints."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from war_agents import progress
from war_agents.exact.best_response import best_response, exploitability_in, response_layout
from war_agents.heuristics import HEURISTICS
from war_agents.matches.evaluation import summary
from war_agents.matches.play import play
from war_agents.trained.agent_file import AGENT_FILE, TrainedAgent, save_agent
from war_env.errors import WarError
from war_training.config.loading import ConfigLike, load_config
from war_training.config.schema import Config
from war_training.learners import Learner, make_learner
from war_training.runs import run_folder, tensorboard_log
from war_training.runs.display import Display, displayed
from war_training.runs.metrics import METRICS_FILE, Row, read_metrics, write_metrics
from war_training.runs.run_folder import Checkpoint

_MEASURED_GAMES = 500
_CHEAP_POSITIONS = 200_000


def train(
    config: ConfigLike,
    out: str | os.PathLike[str],
    *,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    quiet: bool = False,
) -> dict[str, Any]:
    """Train an agent into the run folder `out`. The same config gives the same agent, interrupted or not.

    Args:
        config: A YAML file, a shipped preset's name, or a mapping of the same keys.
        out: A new or empty folder.
        overrides: Values by dotted key, such as `{"seed": 1}`.
        resume: Go on from the last checkpoint in `out`, or start afresh if there is none.
        quiet: Show no progress.

    Returns:
        `run` and `agent` (paths), `rules`, `steps`, and `metrics`, the last row of `metrics.csv`.
    """
    checked, folder = load_config(config, overrides), Path(out).expanduser()
    run_folder.check_usable(folder, checked, resume)
    rows = (
        read_metrics(folder) if run_folder.has_lost_its_checkpoint(folder) else _trained(checked, folder, resume, quiet)
    )
    paths = {"run": str(folder), "agent": str(folder / AGENT_FILE)}
    return paths | {"rules": checked.game.spec.options, "steps": int(rows[-1]["steps"]), "metrics": rows[-1]}


def _trained(config: Config, folder: Path, resume: bool, quiet: bool) -> list[Row]:
    """Spend what is left of the budget, and return every row of metrics."""
    # torch takes seconds to load, so a user's mistakes are refused first.
    from war_training.learners.torch_state import isolated

    with isolated(config.threads):
        learner = make_learner(config)
        with run_folder.claimed(folder, config, resume) as checkpoint:
            rows: list[Row] = []
            refusal = None
            if checkpoint:
                learner.restore(checkpoint.steps, checkpoint.state)
                rows = checkpoint.rows
                refusal = _publish(folder, learner, config, rows)
            tensorboard_log.start(folder, rows)
            with displayed(config.steps, quiet) as display, progress.watching(lambda *_: None):
                while learner.steps < config.steps:
                    rows.append(_stretch(learner, config, rows[-1] if rows else {}, display))
                    run_folder.write_checkpoint(folder, Checkpoint(learner.steps, learner.save(), rows))
                    tensorboard_log.append(folder, rows[-1])
                    refusal = _publish(folder, learner, config, rows)
                    display.update(learner.steps, rows[-1], saved=True)
    if refusal:
        progress.note(
            f"The agent is saved, but {folder / METRICS_FILE} is out of date: {refusal.strerror}. Close the program "
            "that has it open, and repeat the command with --resume."
        )
    return rows


def _publish(folder: Path, learner: Learner, config: Config, rows: list[Row]) -> PermissionError | None:
    """Write the agent, if it is finished, and then the metrics: those that reach the budget mean a finished run.

    Returns why the metrics are not written, if a spreadsheet holds their file. The checkpoint has them too.
    """
    if learner.steps >= config.steps:
        save_agent(learner.export(), folder / AGENT_FILE)
    try:
        write_metrics(folder, rows)
    except WarError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        return error.__cause__
    return None


def _stretch(learner: Learner, config: Config, last: Row, display: Display) -> Row:
    """Advance to the next checkpoint, and return its row of metrics. The times leave measuring out."""
    part = learner.steps * config.checkpoints // config.steps
    wall, cpu = time.perf_counter(), time.process_time()
    while learner.steps * config.checkpoints // config.steps == part:
        metrics = learner.advance()
        if not np.isfinite(list(metrics.values())).all():
            raise WarError(f"Training diverged at step {learner.steps:,}. Start a new run with a lower learning_rate.")
        display.update(learner.steps, metrics)
    row = {
        "steps": learner.steps,
        "seconds": round(last.get("seconds", 0) + time.perf_counter() - wall, 3),
        "cpu_seconds": round(last.get("cpu_seconds", 0) + time.process_time() - cpu, 3),
    }
    return row | metrics | _measured(learner.export(), config.seed)


def _measured(agent: TrainedAgent, seed: int) -> Row:
    spec = agent.spec
    games = play([agent, *[HEURISTICS["random"]] * (spec.players - 1)], spec, _MEASURED_GAMES, seed)
    row = {"score_vs_random": summary(games, spec)["score"]}
    layout = response_layout(agent, spec) if spec.players == 2 and spec.cards <= 7 else None
    if layout and layout.positions <= _CHEAP_POSITIONS:
        row["exploitability"] = exploitability_in(best_response(agent, layout), spec)
    return row
