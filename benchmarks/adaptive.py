"""The figures of `adaptive`: python benchmarks/adaptive.py [safe] [single] [series] [seats] [speed]"""

import time
from statistics import fmean

import war_agents
from recording import asked_for, report
from strength import move_time
from war_agents.bots.population import POPULATION


def scores(agent, against=None, **options):
    """The score in each match, by opponent."""
    return {match["opponent"]: match["score"] for match in war_agents.evaluate(agent, against, **options)["results"]}


def safe():
    """The exact exploitability of a first game, by budget."""
    for budget in (0, 0.02, 0.1):
        row = {}
        for game, cards in (("blitz", 6), ("tactic", 5)):
            found = war_agents.exploit(f"adaptive:{budget}", game=game, cards=cards)
            assert found["exact"]
            row[game] = found["exploitability"]
        yield str(budget), row


def single():
    """The mean score against the heuristics in single games, by budget."""
    for budget in (0, 0.02, 0.05, 0.2):
        games = {"tactic": 2000, "blitz": 20_000}
        row = {game: fmean(scores(f"adaptive:{budget}", game=game, games=n).values()) for game, n in games.items()}
        yield str(budget), row


def series():
    """Series of ten against the half of the population that it wasn't tuned on."""
    unseen = list(POPULATION)[len(POPULATION) // 2 :]
    nash, own = (war_agents.evaluate(each, unseen, 3000, series=10)["results"] for each in ("nash", "adaptive"))
    for name, a, b in zip(unseen, nash, own, strict=True):
        yield name, {"nash": a["score"], "adaptive": b["score"], "first": b["by_game"][0], "tenth": b["by_game"][-1]}


def seats():
    """Tactic with three and four seats: the default tables, and copies of `expert`."""
    for players in (3, 4):
        against = scores("adaptive", players=players, games=1000)
        (among_experts,) = scores("adaptive", "expert", players=players, games=6000).values()
        yield str(players), {"against": against, "mean": fmean(against.values()), "among_experts": among_experts}


def speed():
    """Two-player Tactic, once the game is solved and the code compiled."""
    rules, start = war_agents.evaluate("adaptive", "stake", games=2)["rules"], time.perf_counter()
    war_agents.evaluate("adaptive", "stake", games=10_000)
    yield "tactic", {"seconds": time.perf_counter() - start, "ms_alone": move_time("adaptive", rules)}


if __name__ == "__main__":
    for part in asked_for(safe, single, series, seats, speed):
        report(f"adaptive_{part.__name__}", part(), timed=part is speed)
