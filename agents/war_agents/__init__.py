"""Agents for the War environments, and the ways to measure them: matches, equilibria and best replies."""

from war_agents.cross_play import tournament
from war_agents.evaluation import evaluate
from war_agents.exploitability import exploit
from war_agents.loading import load
from war_agents.records import replay
from war_agents.simulation import simulate
from war_agents.solving import solve
from war_agents.standings import Standings
from war_agents.value_agent import ValueAgent

__all__ = ["Standings", "ValueAgent", "evaluate", "exploit", "load", "replay", "simulate", "solve", "tournament"]
