"""Rows of the agents' table: python benchmarks/strength.py AGENT... [--game blitz] [--players 3]"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np

import war_agents
import war_env
from timing import print_header, print_row, rate


def training_time(name):
    """The processor time in a run folder's metrics."""
    metrics = Path(name, "metrics.csv")
    if not metrics.exists():
        return ""
    return f"{float(list(csv.DictReader(metrics.read_text().splitlines()))[-1]['cpu_seconds']) / 60:.1f} min"


def move_time(name, rules):
    """Milliseconds for one position, in the slowest round of a game."""
    agent, games, slowest = war_agents.load(name), war_env.batch(games=1, seed=0, **rules), 0.0
    for card in range(rules["cards"]):
        positions = games.positions(0, history=True)
        slowest = max(slowest, 1000 / rate(lambda positions=positions: len(agent(positions)), 0.05))
        games.step([[(card + seat) % rules["cards"] for seat in range(rules["players"])]])
    return f"{slowest:.2f}"


def batch_time(name, rules):
    """Microseconds for a position in batches of 4,096, over whole games among copies of the agent."""
    agent, games, rounds = war_agents.load(name), war_env.batch(games=4096, seed=0, **rules), []
    for _ in range(rules["cards"]):
        rounds.append(games.positions(0, history=True))
        games.step(np.column_stack([games.act(agent, seat) for seat in range(rules["players"])]))
    return f"{1e6 / rate(lambda: sum(len(agent(positions)) for positions in rounds), 0.5):.1f}"


def main():
    """Print a row for each agent."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--game")
    parser.add_argument("--players", type=int)
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--exploit", choices=["full", "quick", "no"], default="full")
    given = parser.parse_args()
    for place, name in enumerate(given.agents):
        result = war_agents.evaluate(name, games=given.games, game=given.game, players=given.players)
        if not place:
            opponents = (match["opponent"] for match in result["results"])
            print_header(
                "agent",
                *opponents,
                "exploitability",
                "processor s to measure",
                "training",
                "ms a move",
                "µs a position",
            )
        start, figure = time.process_time(), ""
        if given.exploit != "no":
            found = war_agents.exploit(name, quick=given.exploit == "quick", **result["rules"])
            figure = f"{found['exploitability']:.6f}"
            if not found["exact"]:
                figure = "≥ {:.3f} ({:.3f} to {:.3f})".format(found["exploitability"], *found["interval"])
        scores = (f"{match['score']:.3f}" for match in result["results"])
        seconds = f"{time.process_time() - start:.0f}"
        print_row(
            name,
            *scores,
            figure,
            seconds,
            training_time(name),
            *(each(name, result["rules"]) for each in (move_time, batch_time)),
        )


if __name__ == "__main__":
    main()
