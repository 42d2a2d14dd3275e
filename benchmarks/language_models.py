"""Grading bids, and training a model: python benchmarks/language_models.py [cost] [grading] [example]

`example` needs `transformers`.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import war_agents
import war_env
from recording import asked_for, report
from timing import rates
from war_env.bidding.positions import joined

_MATCHES = 2000


def _match(agent, cards, **options):
    return war_agents.evaluate(agent, "nash", cards=cards, **options)["results"][0]


def cost():
    """How many times the games the return needs for as narrow an interval, and how often the interval holds the truth.

    That is the exact figure with 5 cards, and with 10 the mean cost in many games.
    """
    for agent, cards in (("lowest", 5), ("random", 5), ("stake", 5), ("random", 10), ("stake", 10), ("expert", 10)):
        many = _match(agent, cards, games=40_000, seed=_MATCHES)
        truth = -_match(agent, cards, exact=True)["mean_return"] if cards == 5 else many["cost"]
        few = [_match(agent, cards, games=20, seed=seed) for seed in range(_MATCHES if cards == 5 else _MATCHES // 4)]
        row = {"cost": truth, "saving": (np.ptp(many["return_interval"]) / np.ptp(many["cost_interval"])) ** 2}
        covers = [low <= truth <= high for low, high in (each["cost_interval"] for each in few)]
        yield f"`{agent}`, {cards} cards", row | {"coverage": np.mean(covers)}


def grading():
    """Positions a second that `bid_costs` grades, from every round of random games, once the game is solved."""
    for name, rules in (("10 cards", {}), ("5 cards, hidden", {"cards": 5, "hidden_bids": True})):
        games = war_env.batch("tactic", 2000, seed=0, **rules)
        rounds = []
        for _ in range(games.spec.cards - 1):
            rounds.append(games.positions(0))
            games.step(np.column_stack([games.act(war_agents.load("random"), seat) for seat in range(2)]))
        positions = joined(rounds)
        war_agents.bid_costs(positions)
        (rate,) = rates(lambda positions=positions: len(war_agents.bid_costs(positions)))
        yield name, {"rate": rate}


def example():
    """What examples/language_model.py prints, and how long it takes."""
    script = Path(__file__).parents[1] / "examples/language_model.py"
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, script], cwd=folder, text=True)
    minutes = (time.perf_counter() - start) / 60

    figures = dict(re.findall(r"(.+): exact exploitability (.+)", printed))
    for name, invalid, replies, cost in re.findall(r"(.+): (\d+) of (\d+) replies invalid, cost (.+)", printed):
        row = {"invalid": int(invalid), "replies": int(replies), "cost": float(cost), "minutes": minutes}
        yield name, row | {"exploitability": float(figures[name]), "of_random": float(figures["random"])}


if __name__ == "__main__":
    for part in asked_for(cost, grading, example):
        report(f"text_{part.__name__}", part(), timed=part is not cost)
