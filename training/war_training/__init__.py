"""Training agents from configs, sweeps and reports. torch is loaded only by what trains."""

import importlib
from typing import TYPE_CHECKING, Any

from war_env._util import progress

if TYPE_CHECKING:
    from war_training.config.loading import load_config
    from war_training.learners.base import Learner
    from war_training.nn.exporting import as_agent
    from war_training.reports.page import report
    from war_training.runs.runner import train
    from war_training.sb3.vec_env import WarVecEnv
    from war_training.sweeps.running import sweep

__all__ = ["Learner", "WarVecEnv", "as_agent", "load_config", "report", "sweep", "train"]
_HOMES = {
    "Learner": "learners.base",
    "as_agent": "nn.exporting",
    "WarVecEnv": "sb3.vec_env",
    "load_config": "config.loading",
    "report": "reports.page",
    "sweep": "sweeps.running",
    "train": "runs.runner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with progress.waiting(f"loading war_training.{name}"):
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
