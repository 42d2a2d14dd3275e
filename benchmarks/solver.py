"""The solver's figures: python benchmarks/solver.py [checks] [tie_break] [times] [goofspiel]

The default is all but `goofspiel`, which solves the 13-card game. It exits with 1 if a known answer is missed.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import war_agents
from recording import asked_for, report
from timing import in_new_process, print_header, print_row
from war_agents.solvers.nash import Nash

KNOWN = json.loads((Path(__file__).parents[1] / "tests/known_answers.json").read_text())
_NASH_MOVE = "import war_agents, war_env; war_env.batch('tactic', 1).act(war_agents.load('nash'), 0)"


def _rules(case):
    return {key: case[key] for key in ("game", "cards", "ties", "objective")}


def _from_nothing(code):
    with tempfile.TemporaryDirectory() as cache:
        return in_new_process(f"import war_agents; {code}", WAR_CACHE_DIR=cache)


def checks():
    """Compare the 10-card answers with the known ones."""
    print_header("check", "result")
    right = True
    for case in (case for case in KNOWN["openings"] if case["cards"] == 10):
        opening = war_agents.solve(**_rules(case))["opening"]
        same = all(np.round(opening[prize], 4).tolist() == mix for prize, mix in case["opening"].items())
        right &= same
        print_row("the known 10-card opening", "equal" if same else "DIFFERENT")
    for case in (case for case in KNOWN["exploitability_of_random"] if case["cards"] == 10):
        found = war_agents.exploit("random", **_rules(case))["exploitability"]
        right &= round(found, len(str(case["value"]).partition(".")[2])) == case["value"]
        print_row(
            f"exploitability of `random`, {case['objective']}, {case['ties']}", f"{found:.6f}; known: {case['value']}"
        )
    if not right:
        sys.exit("A known answer was missed.")


def tie_break():
    """How much more `nash` scores against `random` than an arbitrary equilibrium does."""
    arbitrary = Nash()
    arbitrary.optimism = 0.0

    def score(agent, game):
        return war_agents.evaluate(agent, "random", 100_000, game=game)["results"][0]["score"]

    report(
        "tie_break", ((game, {"gain": score("nash", game) - score(arbitrary, game)}) for game in ("tactic", "blitz"))
    )


def times():
    """The fastest and the slowest of three new processes, imports included, with the code compiled."""
    jobs = {
        "Solving Blitz, with no cached table": lambda: _from_nothing("war_agents.solve('blitz')"),
        "The first move of `nash` in Tactic, from a cached table": lambda: in_new_process(_NASH_MOVE),
    }

    def measured(job):
        _compiling, *seconds = (job()["seconds"] for _ in range(4))
        return {"seconds": [min(seconds), max(seconds)]}

    report("solver_times", ((name, measured(job)) for name, job in jobs.items()), timed=True)


def goofspiel():
    """Solve 13-card Goofspiel from nothing."""
    run = _from_nothing("result = war_agents.solve(cards=13, ties='discard', objective='points')")
    cost = {"positions": run["result"]["positions"], "seconds": run["seconds"], "mb": run["mb"]}
    report("goofspiel_solve", [("13 cards", cost)], timed=True)
    opening = {prize: [round(100 * share, 1) for share in mix] for prize, mix in run["result"]["opening"].items()}
    report("goofspiel_opening", ((prize, {"percent": mix}) for prize, mix in opening.items()))


if __name__ == "__main__":
    for part in asked_for(checks, tie_break, times, goofspiel):
        if part is not goofspiel or sys.argv[1:]:
            part()
