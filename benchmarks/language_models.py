"""What `cost` saves, and the example's figures: python benchmarks/language_models.py cost|example

`example` needs `transformers`.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import war_agents
from recording import report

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


def example():
    """What examples/language_model.py prints."""
    start, script = time.perf_counter(), Path(__file__).parents[1] / "examples/language_model.py"
    printed = subprocess.check_output([sys.executable, script], text=True)
    minutes, gains = (time.perf_counter() - start) / 60, dict(re.findall(r"(.+): exact exploitability (.+)", printed))
    for name, *figures, invalid in re.findall(r"(.+): cost (\S+) \((\S+) to (\S+)\), (\d+) invalid", printed):
        mean, *interval = map(float, figures)
        row = {"cost": mean, "interval": interval, "invalid": int(invalid), "minutes": minutes}
        yield name, row | {"exploitability": float(gains[name]) if name in gains else None}


if __name__ == "__main__":
    if sys.argv[1:] not in (["cost"], ["example"]):
        sys.exit(__doc__)
    report(f"text_{sys.argv[1]}", {"cost": cost, "example": example}[sys.argv[1]](), timed=sys.argv[1] == "example")
