"""The agents that a run folder keeps: one for each checkpoint, the best of them, and the finished one."""

import os
from os.path import exists
from pathlib import Path

from war_agents.networks.agent_file import AGENT_FILE
from war_env import WarError

AGENTS_FOLDER = "agents"
BEST = "best"
LATEST = "latest"
_STEPS_LISTED = 25


def kept_file(run: Path, which: int | str) -> Path:
    """Where `run` keeps the agent after some steps, or its `BEST`."""
    return run / AGENTS_FOLDER / f"{which}.safetensors"


def kept_steps(run: Path) -> list[int]:
    """The steps after which `run` has kept its agent, in order."""
    try:
        names = os.listdir(run / AGENTS_FOLDER)  # noqa: PTH208 - only names
    except OSError:
        return []
    steps = []
    for name in names:
        stem, _, suffix = name.partition(".")
        if stem.isdecimal() and suffix == "safetensors":
            steps.append(int(stem))
    return sorted(steps)


def file_of(run: Path, which: str) -> Path:
    """The file of `RUN@which`, whether or not it is there. With no `which`: the finished agent, or else the latest."""
    if which not in ("", LATEST):
        return kept_file(run, which)
    finished = run / AGENT_FILE
    if not which and exists(finished):
        return finished
    steps = kept_steps(run)
    return kept_file(run, steps[-1]) if steps else finished


def no_such_agent(run: Path, which: str) -> WarError:
    """The error for a `RUN@which` whose file is not there."""
    if steps := kept_steps(run):
        shown = steps if len(steps) <= _STEPS_LISTED else [*steps[:3], "...", *steps[-3:]]
        choices = ", ".join(str(choice) for choice in [BEST, LATEST, *shown])
        return WarError(f"The run {run} has no agent @{which}. After the @, write one of: {choices}.")
    if exists(run / AGENT_FILE):
        return WarError(f"The run {run} has kept only its last agent. Leave out @{which}.")
    return WarError(
        f"The folder {run} holds no {AGENT_FILE}, and no checkpoint's agent. If it is a run that was stopped, go on "
        "with `war train CONFIG --out DIR --resume`."
    )
