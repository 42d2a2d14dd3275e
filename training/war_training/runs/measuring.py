"""Measuring a run's agent at each checkpoint, and keeping that agent and the best so far."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from war_agents.bots.heuristics import HEURISTICS
from war_agents.evaluation.matches import summary
from war_agents.evaluation.play import play
from war_agents.networks.run_agents import BEST, kept_file, kept_steps
from war_agents.solvers.best_response import exact_exploitability, exact_response
from war_agents.solvers.costs import Cost
from war_agents.stored_agent import StoredAgent
from war_agents.text.metering import Meter
from war_env import Agent, BiddingBatch, WarError
from war_env._util import progress
from war_env._util.files import write_atomically
from war_env.bidding.players import Player, drawn_from, play_out
from war_training.config.model import Config
from war_training.learners.registry import SHIPPED
from war_training.runs.metrics import Row

_GAMES_AGAINST_RANDOM = 500
_GAMES_AGAINST_OPPONENTS = 2000
_CHEAP_CARDS = 7
_NO_PROMPTS = "Measure against it with `war eval` and --games."


def affordable_cost(agent: StoredAgent, config: Config) -> Cost | None:
    """What the agent's exact exploitability may cost, if it is to be measured: where it is cheap, or asked for."""
    spec = agent.spec
    if config.best != "exploitability":
        is_cheap = spec.cards <= _CHEAP_CARDS and exact_response(agent, spec, Cost.INSTANT)
        return Cost.INSTANT if is_cheap else None
    if not exact_response(agent, spec):
        raise WarError(f"best: no exact exploitability is in reach for this agent in {spec}. Write best: auto.")
    return Cost.MINUTES


def measured(agent: StoredAgent, config: Config, opponents: Sequence[tuple[Agent, float]]) -> tuple[Row, list[str]]:
    """The agent's figures, and why any is missing. Every checkpoint plays the same deals, so that they compare."""
    cost = affordable_cost(agent, config)
    measures: dict[str, Callable[[], Any]] = {"score_vs_random": lambda: _score_against_random(agent, config.seed)}
    if cost is None or config.best == "score":
        measures["score_vs_opponents"] = lambda: _score_against(opponents, agent, config.seed)
    if cost is not None:
        measures["exploitability"] = lambda: exact_exploitability(agent, agent.spec, cost)

    row = {}
    failures = []
    for name, measure in measures.items():
        try:
            with progress.silenced(), Meter(0, _NO_PROMPTS).running():
                row[name] = measure()
        except (WarError, MemoryError) as error:
            failures.append(f"{name} is left empty: {str(error) or 'memory ran out.'}")
    return row, failures


def keep_best(folder: Path, config: Config, rows: Sequence[Row]) -> None:
    """Make `RUN@best` the best of the kept agents, and the latest of equals. Drop any that no row knows."""
    row_at = {int(row["steps"]): row for row in rows}
    for steps in set(kept_steps(folder)) - set(row_at):
        kept_file(folder, steps).unlink()

    candidates = kept_steps(folder)
    if not candidates:
        kept_file(folder, BEST).unlink(missing_ok=True)
        return
    merit = _merit(config, rows)
    best = max(candidates, key=lambda steps: (merit(row_at[steps]), steps))
    write_atomically(kept_file(folder, BEST), kept_file(folder, best).read_bytes())


def _merit(config: Config, rows: Sequence[Row]) -> Callable[[Row], float]:
    """What ranks the rows, where higher is better. A row that lacks the figure comes last."""
    # The latest row that has a figure shows which one the run measures. It has the score only if that may rank it.
    with_a_figure = [row for row in rows if "score_vs_opponents" in row or "exploitability" in row]
    if not with_a_figure or "score_vs_opponents" not in with_a_figure[-1]:
        return lambda row: -row.get("exploitability", np.inf)
    if config.best == "auto" and _seeks_equilibrium(config):
        # Its score against fixed opponents often falls as it gets harder to exploit.
        return lambda row: row["steps"]
    return lambda row: row.get("score_vs_opponents", -np.inf)


def _seeks_equilibrium(config: Config) -> bool:
    """A user's learner is taken to play itself, unless its config gives it opponents other than the default."""
    if config.learner in SHIPPED:
        return SHIPPED[config.learner].seeks_equilibrium
    return set(config.opponents) == {"random"}


def _score_against_random(agent: StoredAgent, seed: int) -> float:
    spec = agent.spec
    line_up = [agent] + [HEURISTICS["random"]] * (spec.players - 1)
    games = play(line_up, spec, _GAMES_AGAINST_RANDOM, seed)
    score: float = summary(games, spec)["score"]
    return score


def _score_against(pool: Sequence[tuple[Agent, float]], agent: StoredAgent, seed: int) -> float:
    """The mean share of the win where each other seat of each game draws from `pool`, as in training."""
    spec = agent.spec
    opponents = [opponent for opponent, _ in pool]
    weights = np.array([weight for _, weight in pool])
    games = BiddingBatch(spec, _GAMES_AGAINST_OPPONENTS, seed)
    drawn = np.random.default_rng(seed).choice(len(pool), (len(games), spec.players), p=weights / weights.sum())

    rows = np.arange(len(games))
    players = [Player(agent, 0)]
    for seat in range(1, spec.players):
        players += drawn_from(opponents, seat, drawn[:, seat], rows)
    play_out(games, players)
    return float(games.shares[:, 0].mean())
