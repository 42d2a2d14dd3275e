"""The one training loop: it owns the run folder, the metrics and the checkpoints."""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from war_agents.loading.names import path_as_name
from war_agents.networks.agent_file import AGENT_FILE, save_agent
from war_agents.networks.run_agents import kept_file
from war_agents.stored_agent import StoredAgent
from war_agents.text.metering import Meter
from war_env import WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env._util.files import InUseError
from war_training.config.loading import ConfigLike, load_config
from war_training.config.model import Config
from war_training.learners.base import checkpoints_passed
from war_training.runs import run_folder, tensorboard_log
from war_training.runs.measuring import affordable_cost, keep_best, measured
from war_training.runs.metrics import Row, in_brief, read_metrics, write_metrics
from war_training.runs.run_folder import Checkpoint

if TYPE_CHECKING:
    from war_training.runs.checked_learner import CheckedLearner

Callback = Callable[[dict[str, float]], object]


def train(
    config: ConfigLike,
    out: str | os.PathLike[str],
    *,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    quiet: bool = False,
    callback: Callback | None = None,
) -> dict[str, Any]:
    """Train an agent into the run folder `out`. The same config gives the same agent, interrupted or not.

    Args:
        config: A YAML file, a shipped preset's name, or a mapping of the same keys.
        out: A new or empty folder.
        overrides: Values by dotted key, such as `{"seed": 1}`.
        resume: Go on from the last checkpoint in `out`, or start afresh if there is none.
        quiet: Show no progress.
        callback: Called with each new row of `metrics.csv` as a dict, once its checkpoint is saved. If it raises,
            the run stops, and can be resumed.

    Returns:
        `run` and `agent` (paths), `rules`, `steps`, and `metrics`, the last row of `metrics.csv`.
    """
    checked = load_config(config, overrides)
    folder = Path(out).expanduser()
    if callback is not None and not callable(callback):
        raise WarError(f"callback must be a function that takes a dict of metrics, not {callback!r:.80}.")
    run_folder.check_usable(folder, checked, resume)

    if run_folder.has_lost_its_checkpoint(folder):  # It is finished, or it would have been refused.
        rows = read_metrics(folder)
    else:
        with progress.silenced() if quiet else nullcontext():
            rows, files_in_use = _train(checked, folder, resume, callback)
        for error in files_in_use:
            progress.note(f"The agent is saved, but one file is out of date. {error} Repeat the command with --resume.")
    return {
        "run": path_as_name(folder),
        "agent": str(folder / AGENT_FILE),
        "rules": checked.game.spec.options,
        "steps": int(rows[-1]["steps"]),
        "metrics": rows[-1],
    }


def _train(config: Config, folder: Path, resume: bool, callback: Callback | None) -> tuple[list[Row], list[InUseError]]:
    """Set up the learner and the folder, and spend what is left of the budget."""
    with progress.waiting("loading PyTorch"):  # It takes seconds, so a user's mistakes are refused first.
        from war_training.nn.torch_state import isolated
        from war_training.runs.checked_learner import CheckedLearner

    with isolated(config.threads, config.device) as callers_settings:

        def on_row(row: Row) -> None:
            if callback:
                with callers_settings():
                    callback(dict(row))

        with progress.waiting("setting up the learner"):
            learner = CheckedLearner(config)
        if not (folder / run_folder.CHECKPOINT_FILE).exists():
            if config.init:
                learner.start_from(config.init)
            # What would fail at the first checkpoint fails now, before anything is written.
            affordable_cost(learner.export(), config)
            learner.save()
        with run_folder.claimed(folder, config, resume) as checkpoint:
            return _train_to_the_budget(learner, config, folder, checkpoint, on_row)


def _train_to_the_budget(
    learner: "CheckedLearner", config: Config, folder: Path, checkpoint: Checkpoint | None, on_row: Callback
) -> tuple[list[Row], list[InUseError]]:
    """Returns every row of metrics, and an error for each file that the last checkpoint had to leave as it was."""
    rows: list[Row] = []
    files_in_use: list[InUseError] = []
    if checkpoint:
        rows = checkpoint.rows
        learner.restore(checkpoint.steps, checkpoint.state)
        files_in_use = _publish(folder, learner.export(), config, rows)
    log = tensorboard_log.start(folder, rows)

    with progress.task(f"Training for {config.steps:,} steps", config.steps) as show_progress:
        show_progress(learner.steps)
        while learner.steps < config.steps:
            last_row = rows[-1] if rows else {}
            row = _train_to_the_next_checkpoint(learner, config, last_row, show_progress)
            agent = learner.export()
            state = learner.save()
            figures, failures = measured(agent, config, learner.opponents)
            row.update(figures)
            rows.append(row)

            files_in_use = _publish(folder, agent, config, rows, state)
            tensorboard_log.append(log, row)
            _announce(row, failures, config)
            on_row(row)
    return rows, files_in_use


def _train_to_the_next_checkpoint(
    learner: "CheckedLearner", config: Config, last_row: Row, show_progress: progress.Advance
) -> Row:
    """Returns the steps, the times and the learner's latest metrics."""
    passed = checkpoints_passed(config, learner.steps)
    metrics: Row = {}
    with learner.timed() as times, Meter().running() as meter:
        while checkpoints_passed(config, learner.steps) == passed:
            steps_before = learner.steps
            with progress.silenced():
                metrics = learner.advance()
            show_progress(learner.steps - steps_before, in_brief(last_row | metrics))
    total_times = {column: round(last_row.get(column, 0) + seconds, 3) for column, seconds in times.items()}
    row = {"steps": learner.steps, **total_times, **metrics}
    if meter.prompts:
        row["invalid_replies"] = last_row.get("invalid_replies", 0) + meter.invalid_replies
    return row


def _publish(
    folder: Path, agent: StoredAgent, config: Config, rows: list[Row], state: Mapping[str, Array] | None = None
) -> list[InUseError]:
    """Write a checkpoint's files. The metrics come last, since those that reach the budget mean the end.

    A file that another program holds open is left until next time. Returns the errors of those.
    """
    steps = int(rows[-1]["steps"])
    files_in_use = []

    def unless_in_use(write: Callable[..., None], *arguments: Any) -> None:
        try:
            write(*arguments)
        except InUseError as error:
            files_in_use.append(error)

    unless_in_use(save_agent, agent, kept_file(folder, steps))
    if state is not None:
        unless_in_use(run_folder.write_checkpoint, folder, Checkpoint(steps, state, rows))
    unless_in_use(keep_best, folder, config, rows)
    if steps >= config.steps:
        save_agent(agent, folder / AGENT_FILE)
    unless_in_use(write_metrics, folder, rows)
    return files_in_use


def _announce(row: Row, failures: list[str], config: Config) -> None:
    """Say which figures a checkpoint lacks. Where no progress bar shows, give its others in a line."""
    steps = row["steps"]
    for failure in failures:
        progress.note(f"After {steps:,} steps, {failure}")
    if not progress.console().is_terminal:
        fraction_done = min(steps / config.steps, 1)
        progress.note(f"{fraction_done:4.0%}  {steps:,} steps · {in_brief(row)}")
