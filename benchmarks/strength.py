"""An agent's scores, exploitability and cost: python benchmarks/strength.py AGENT... [--game blitz] [--players 3]

An AGENT is a built-in name, a run folder, or a preset or config file. That is first trained into runs/NAME/seed-N,
unless it is there. With --seeds, each figure is a mean over the seeds, and its spread is the furthest one's distance.
`--exploit timed` also measures what a lower bound costs, and `--exploit longer` what four times its budget finds.
`--goofspiel` gives the rules of the hidden game with 13 cards, or with --cards.
"""

import argparse
import csv
import time
from pathlib import Path
from statistics import fmean

import numpy as np

import war_agents
import war_env
import war_training
from recording import report
from timing import in_new_process
from war_agents.responses.sizing import default_budget
from war_agents.solvers.one_round.grouping import without_repeats
from war_training.config.loading import preset_names

GOOFSPIEL = {"cards": 13, "ties": "discard", "prize_order": "descending", "hidden_bids": True}


def row_name(agent, rules):
    """The agent, the game and each rule that isn't the default, such as "expert in tactic players=3"."""
    usual = war_env.Spec.of(rules["game"]).options
    changed = (f"{key}={value}" for key, value in rules.items() if value != usual.get(key))
    return " ".join([Path(agent).stem, "in", rules["game"], *changed])


def trained(agent, seeds):
    """A config's finished runs, or else the agent as it was given."""
    if agent not in preset_names() and not agent.endswith(".yaml"):
        return [agent]
    folders = {seed: Path("runs", Path(agent).stem, f"seed-{seed}") for seed in range(seeds)}
    return [
        war_training.train(agent, out, overrides={"seed": seed}, resume=True)["run"] for seed, out in folders.items()
    ]


def over_seeds(rows):
    """The first row, with the mean of each number over all the rows."""
    if isinstance(rows[0], dict):
        return {key: over_seeds([row[key] for row in rows]) for key in rows[0]}
    return np.mean(rows, axis=0).tolist() if isinstance(rows[0], float | list) else rows[0]


def spread(values):
    """How far the furthest is from their mean."""
    return max(abs(value - fmean(values)) for value in values)


def training_minutes(run):
    """The processor time and the wall-clock time in a run folder's metrics."""
    *_, last = csv.DictReader(Path(run, "metrics.csv").read_text().splitlines())
    return {"cpu_minutes": float(last["cpu_seconds"]) / 60, "minutes": float(last["seconds"]) / 60}


def move_time(name, rules):
    """Milliseconds for one position, in the slowest round. Each is new to the agent, which may remember the others."""
    agent, games, slowest = war_agents.load(name), war_env.batch(games=200, seed=0, **rules), 0.0
    war_agents.evaluate(agent, "random", games=20, seed=1, **rules)  # This compiles the kernels.
    for _ in range(rules["cards"]):
        positions = without_repeats(games.positions(0, history=True), history=True)[0]
        singles, start = [positions[row : row + 1] for row in range(len(positions))], time.perf_counter()
        for single in singles:
            agent(single)
        slowest = max(slowest, 1000 * (time.perf_counter() - start) / len(singles))
        games.step(np.column_stack([games.act(war_agents.load("random"), seat) for seat in range(rules["players"])]))
    return slowest


def batch_time(name, rules):
    """Microseconds for a position in batches of 4,096, over new games among copies of the agent."""
    agent, seconds, seed = war_agents.load(name), [], 0
    while sum(seconds) < 1:
        games = war_env.batch(games=4096, seed=(seed := seed + 1), **rules)
        for _ in range(rules["cards"]):
            positions, start = games.positions(0, history=True), time.perf_counter()
            agent(positions)
            seconds.append(time.perf_counter() - start)
            games.step(np.column_stack([games.act(agent, seat) for seat in range(rules["players"])]))
    return 1e6 * fmean(seconds) / 4096


def timed_bound(row, agent, rules):
    """The result of `exploit` in a new process. Its cost is recorded, with that of a quick bound."""
    code = "import war_agents; result = war_agents.exploit({!r}, quick={}, **{})"
    war_agents.exploit(agent, budget=200, games=200, **rules)  # This compiles the kernels.
    full, quick = (in_new_process(code.format(agent, each, rules)) for each in (False, True))
    share = quick["result"]["exploitability"] / full["result"]["exploitability"]
    cost = {"seconds": full["seconds"], "mb": full["mb"]}
    keep("bound_costs", row, [cost | {"quick_seconds": quick["seconds"], "quick_share": share}], timed=True)
    return full["result"]


def longer_bound(row, agent, rules):
    """Record the fitted response's bound from four times the default budget."""
    budget = 4 * default_budget(war_env.Spec.of(**rules), draws_its_card=False, quick=False)
    found = war_agents.exploit(agent, fitted=True, budget=budget, **rules)
    bound = {"value": found["exploitability"], "exact": found["exact"], "interval": found["interval"]}
    keep("longer_bounds", row, [bound | {"budget": budget}])


def keep(table, row, by_seed, timed=False, **spreads):
    """Print and record one row, as the mean over the seeds."""
    figures = over_seeds(by_seed) | ({"seeds": len(by_seed), **spreads} if len(by_seed) > 1 else {})
    report(table, [(row, figures)], timed=timed, whole=False)


def scores(row, agents, games, chosen):
    """Record the scores against the default opponents, and what any training cost."""
    matches = (war_agents.evaluate(each, games=games, **chosen)["results"] for each in agents)
    found = [{match["opponent"]: match["score"] for match in each} for each in matches]
    rows = [{"against": against, "mean": fmean(against.values()), "games": games} for against in found]
    spreads = {opponent: spread([against[opponent] for against in found]) for opponent in found[0]}
    keep("scores", row, rows, spreads=spreads, spread=spread([each["mean"] for each in rows]))
    if Path(agents[0], "metrics.csv").exists():
        rows = list(map(training_minutes, agents))  # Seeds may have trained side by side, so they get no wall clock.
        rows = rows if len(rows) == 1 else [{"cpu_minutes": each["cpu_minutes"]} for each in rows]
        keep("training", row, rows, timed=True)


def exploitability(row, agents, rules, given):
    """Record the exploitability, and with --time what an exact one costs."""
    start = time.process_time()
    if given.exploit == "timed":
        found = [timed_bound(row, each, rules) for each in agents]
    else:
        found = [war_agents.exploit(each, quick=given.exploit == "quick", **rules) for each in agents]
    minutes = (time.process_time() - start) / 60 / len(agents)
    rows = [{"value": each["exploitability"], "exact": each["exact"], "interval": each["interval"]} for each in found]
    keep("exploitability", row, rows, spread=spread([each["value"] for each in rows]))
    if given.time and found[0]["exact"]:
        keep("exploit_time", row, [{"cpu_minutes": minutes}], timed=True)


def measure(name, given):
    """Print and record the rows that the options ask of one agent."""
    agents = trained(name, given.seeds)
    chosen = {"game": given.game, "players": given.players} | (GOOFSPIEL if given.goofspiel else {})
    chosen |= {"cards": given.cards} if given.cards else {}
    rules = war_agents.evaluate(agents[0], games=2, **chosen)["rules"]
    row = row_name(name, rules)
    if given.time:  # This comes first, while the agent has met few positions.
        times = {"ms_alone": move_time(agents[0], rules), "us_batched": batch_time(agents[0], rules)}
        keep("move_time", row, [times], timed=True)
    if given.exploit == "longer":
        longer_bound(row, agents[0], rules)
        return
    if given.games:
        scores(row, agents, given.games, chosen)
    if given.exploit != "no":
        exploitability(row, agents, rules, given)


def main():
    """Measure each agent."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--game")
    parser.add_argument("--players", type=int)
    parser.add_argument("--cards", type=int)
    parser.add_argument("--goofspiel", action="store_true")
    parser.add_argument("--games", type=int, default=10_000, help="with 0, it plays no match")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--exploit", choices=["full", "quick", "timed", "longer", "no"], default="full")
    parser.add_argument("--time", action="store_true", help="also time its moves, and its exact exploitability")
    given = parser.parse_args()
    for agent in given.agents:
        measure(agent, given)


if __name__ == "__main__":
    main()
