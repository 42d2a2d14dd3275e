"""Agents for the War environments, and the ways to measure them: matches, equilibria and best responses."""

from war_agents.evaluation.exploitability import exploit
from war_agents.evaluation.matches import evaluate
from war_agents.evaluation.records import replay
from war_agents.evaluation.simulation import simulate
from war_agents.evaluation.solving import solve
from war_agents.evaluation.tournaments import tournament
from war_agents.loading.agents import load
from war_agents.loading.onnx_files import from_onnx
from war_agents.loading.open_spiel import from_open_spiel
from war_agents.loading.populations import best_response, mixture
from war_agents.loading.saving import save
from war_agents.networks.policy_inputs import Inputs, inputs
from war_agents.solvers.grading import bid_costs
from war_agents.solvers.one_round.standings import Standings
from war_agents.solvers.one_round.value_agent import ValueAgent
from war_agents.text.player import from_text
from war_agents.text.replies import parse_bid
from war_agents.text.wording import prompts

__all__ = [
    "Inputs",
    "Standings",
    "ValueAgent",
    "best_response",
    "bid_costs",
    "evaluate",
    "exploit",
    "from_onnx",
    "from_open_spiel",
    "from_text",
    "inputs",
    "load",
    "mixture",
    "parse_bid",
    "prompts",
    "replay",
    "save",
    "simulate",
    "solve",
    "tournament",
]
