"""Training agents from configs. The names here load torch only when they are first used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from war_training.config.loading import load_config
    from war_training.runner import train
    from war_training.vec_env import WarVecEnv

__all__ = ["WarVecEnv", "load_config", "train"]
_HOMES = {"WarVecEnv": "vec_env", "load_config": "config.loading", "train": "runner"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
