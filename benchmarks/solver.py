"""The solver's answers for the 10-card game, and its times. `--goofspiel` solves the 13-card game instead."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import war_agents
from timing import in_new_process, print_header, print_row
from war_agents.exact.equilibrium import Nash

KNOWN = json.loads((Path(__file__).parents[1] / "tests/known_answers.json").read_text())
_NASH_MOVE = "import war_agents, war_env; war_env.batch('tactic', 1).act(war_agents.load('nash'), 0)"


def _rules(case):
    return {key: case[key] for key in ("game", "cards", "ties", "objective")}


def goofspiel():
    """Solve 13-card Goofspiel from nothing."""
    with tempfile.TemporaryDirectory() as cache:
        code = "import war_agents; result = war_agents.solve(cards=13, ties='discard', objective='points')"
        run = in_new_process(code, WAR_CACHE_DIR=cache)
    print(f"{run['result']['positions']:,} positions in {run['seconds']:.0f} s and {run['mb']:.0f} MB")
    print_header("prize \\ bid", *map(str, range(1, 14)))
    for prize, mix in run["result"]["opening"].items():
        print_row(prize, *(f"{100 * share:.1f}" if share > 5e-4 else "" for share in mix))


def main():
    """Print each check. Exits with 1 if a known answer is missed."""
    print_header("check", "result")
    with tempfile.TemporaryDirectory() as cache:
        run = in_new_process("import war_agents; war_agents.solve('blitz')", WAR_CACHE_DIR=cache)
    print_row("Blitz from nothing, imports included", f"{run['seconds']:.2f} s")
    right = True
    for case in (case for case in KNOWN["openings"] if case["cards"] == 10):
        opening = war_agents.solve(**_rules(case))["opening"]
        same = all(np.round(opening[prize], 4).tolist() == mix for prize, mix in case["opening"].items())
        right &= same
        print_row("the known 10-card opening", "equal" if same else "DIFFERENT")
    print_row(
        "a cached `nash` makes its first move, imports included", f"{in_new_process(_NASH_MOVE)['seconds']:.2f} s"
    )
    arbitrary = Nash()
    arbitrary.optimism = 0.0
    for name, agent in (("`nash`", "nash"), ("an arbitrary equilibrium", arbitrary)):
        for game in ("tactic", "blitz"):
            (match,) = war_agents.evaluate(agent, "random", 100_000, game=game)["results"]
            print_row(
                f"{name} against `random`, {game}",
                f"{match['score']:.4f} ± {match['interval'][1] - match['score']:.4f}",
            )
    for case in (case for case in KNOWN["exploitability_of_random"] if case["cards"] == 10):
        found = war_agents.exploit("random", **_rules(case))["exploitability"]
        right &= round(found, len(str(case["value"]).partition(".")[2])) == case["value"]
        print_row(
            f"exploitability of `random`, {case['objective']}, {case['ties']}", f"{found:.6f}; known: {case['value']}"
        )
    sys.exit(not right)


if __name__ == "__main__":
    goofspiel() if "--goofspiel" in sys.argv else main()
