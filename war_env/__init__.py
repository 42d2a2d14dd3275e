"""Tactic, Blitz and classic War for reinforcement learning. Importing this registers the environments."""

import os
from importlib.metadata import version

from war_env._util.errors import WarError
from war_env.bidding.agent import Agent
from war_env.bidding.batch import BiddingBatch
from war_env.bidding.positions import Positions
from war_env.bidding.spec import Spec
from war_env.classic.batch import ClassicBatch
from war_env.engine import Batch, Step
from war_env.envs.multi_agent import env, parallel_env
from war_env.envs.open_spiel import open_spiel_game
from war_env.games import batch
from war_env.games import register as _register
from war_env.pure.game import FunctionalGame, functional
from war_env.pure.state import State

__all__ = [
    "Agent",
    "Batch",
    "BiddingBatch",
    "ClassicBatch",
    "FunctionalGame",
    "Positions",
    "Spec",
    "State",
    "Step",
    "WarError",
    "batch",
    "env",
    "functional",
    "open_spiel_game",
    "parallel_env",
]
__version__ = version("war-env")

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reports to Microsoft unless this is set first.
_register()
