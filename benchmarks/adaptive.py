"""The figures of `adaptive`: python benchmarks/adaptive.py [safe] [single] [series] [seats] [speed]"""

import sys
import time

import numpy as np

import war_agents
from strength import move_time
from timing import print_header, print_row
from war_agents.population import POPULATION


def scores(agent, against=None, **options):
    """The score in each match, by opponent."""
    return {match["opponent"]: match["score"] for match in war_agents.evaluate(agent, against, **options)["results"]}


def safe():
    """The exact exploitability of a first game, by budget."""
    budgets = (0, 0.02, 0.1)
    print_header("game", *map(str, budgets))
    for game, cards in (("blitz", 6), ("tactic", 5)):
        found = (war_agents.exploit(f"adaptive:{budget}", game=game, cards=cards) for budget in budgets)
        print_row(game, *(f"{each['exploitability']:.6f}" if each["exact"] else "not exact" for each in found))


def single():
    """The mean score against the heuristics in single games, by budget."""
    print_header("budget", "Tactic", "Blitz")
    for budget in (0, 0.02, 0.05, 0.2):
        found = (scores(f"adaptive:{budget}", game=game, games=n) for game, n in (("tactic", 2000), ("blitz", 20_000)))
        print_row(budget, *(f"{np.mean([*each.values()]):.3f}" for each in found))


def series():
    """Series of ten against the half of the population that it wasn't tuned on."""
    unseen = list(POPULATION)[len(POPULATION) // 2 :]
    print_header("bot", "nash", "adaptive", "in the first game", "in the tenth")
    nash, own = (war_agents.evaluate(each, unseen, 3000, series=10)["results"] for each in ("nash", "adaptive"))
    rows = [(a["score"], b["score"], b["by_game"][0], b["by_game"][-1]) for a, b in zip(nash, own, strict=True)]
    for name, row in zip([*unseen, "mean"], [*rows, np.mean(rows, axis=0)], strict=True):
        print_row(name, *(f"{score:.3f}" for score in row))


def seats():
    """Tactic with three and four seats: the default tables, and copies of `expert`."""
    for players in (3, 4):
        found = scores("adaptive", players=players, games=1000)
        print_header("table", "adaptive")
        for table, score in (found | scores("adaptive", "expert", players=players, games=6000)).items():
            print_row(table, f"{score:.3f}")
        print_row("mean of the default tables", f"{np.mean([*found.values()]):.3f}")


def speed():
    """Two-player Tactic, once the game is solved and the code compiled."""
    rules, start = war_agents.evaluate("adaptive", "stake", games=2)["rules"], time.perf_counter()
    war_agents.evaluate("adaptive", "stake", games=10_000)
    print_header("seconds for 10,000 games", "ms a move")
    print_row(f"{time.perf_counter() - start:.1f}", move_time("adaptive", rules))


if __name__ == "__main__":
    for part in (safe, single, series, seats, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
