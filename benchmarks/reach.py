"""The time and memory of exact answers with three and four seats, and against agents that read the history."""

import json
import sys
import tempfile
from pathlib import Path

from recording import report
from timing import in_new_process

_AGENTS = """
import numpy as np
import war_agents

def of_the_position(positions):
    mood = positions.scores[:, 0] + 3 * positions.hands[:, 1] + positions.prize
    weights = (1.1 + np.sin(mood[:, None] * np.arange(1, positions.spec.cards + 1))) * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)

def of_the_history(positions):
    mood = positions.past_bids[:, :, 1] @ np.arange(1, positions.spec.cards + 1)
    weights = (1.1 + np.sin(mood[:, None] * np.arange(1, positions.spec.cards + 1))) * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)

of_the_history.depends_on = "history"
"""
_JOBS = {
    "Exploitability of a `position` agent: Blitz, 3 seats": "exploit(of_the_position, game='blitz', players=3)",
    "Exploitability of a `position` agent: Blitz, 4 seats": "exploit(of_the_position, game='blitz', players=4)",
    "Exploitability of a `position` agent: 5-card Tactic, 3 seats": "exploit(of_the_position, players=3, cards=5)",
    "Exploitability of a `history` agent: Blitz, 2 seats": "exploit(of_the_history, game='blitz')",
    "Exploitability of a `history` agent: 5-card Tactic, 2 seats": "exploit(of_the_history, cards=5)",
    "Solving Blitz, 3 seats": "solve('blitz', players=3)",
    "Solving Blitz, 4 seats": "solve('blitz', players=4)",
    "Solving 6-card Tactic, 3 seats": "solve(players=3, cards=6)",
}
_COMPILING = """
war_agents.solve(players=3, cards=3)
war_agents.exploit(of_the_history, cards=3)
war_agents.exploit("random", players=3, cards=3)
"""
_KNOWN_ANSWERS = Path(__file__).parents[1] / "tests/known_answers.json"


def slowest_known_answer():
    """The known exploitability in the largest game, which is too slow for the tests."""
    cases = json.loads(_KNOWN_ANSWERS.read_text("utf-8"))["crowded_exploitability"]
    return max(cases, key=lambda case: case["players"] * case["cards"])


def check(case):
    """Exit with an error unless `exploit` gives this known answer exactly, to its six decimals."""
    arguments = {key: value for key, value in case.items() if key not in ("value", "source")}
    result = in_new_process(f"import war_agents; result = war_agents.exploit(**{arguments})")["result"]
    if not result["exact"]:
        sys.exit(f"exploit gave only a lower bound for {arguments}. Nothing is recorded.")
    if round(result["exploitability"], 6) != case["value"]:
        sys.exit(
            f"exploit gave {result['exploitability']:.6f} for {arguments}, but the known answer is {case['value']}. "
            "Nothing is recorded."
        )
    print(f"exploit gave the known answer for {arguments}: {case['value']}.")


def jobs():
    """A row for each job. Each has a new process and an empty cache of tables, and its time includes imports."""
    with tempfile.TemporaryDirectory() as cache:
        in_new_process(_AGENTS + _COMPILING, WAR_CACHE_DIR=cache)

    for name, job in _JOBS.items():
        with tempfile.TemporaryDirectory() as cache:
            run = in_new_process(f"{_AGENTS}\nresult = war_agents.{job}", WAR_CACHE_DIR=cache)
        result = run["result"]
        row = {"seconds": run["seconds"], "mb": run["mb"], "positions": None, "exploitability": None}
        if job.startswith("solve"):
            row.update(positions=result["positions"], exploitability=result["exploitability"])
        else:
            assert result["exact"], job
        yield name, row


def main():
    """Check a known answer that is too slow for the tests, and then measure the jobs."""
    check(slowest_known_answer())
    report("reach", jobs(), timed=True)


if __name__ == "__main__":
    main()
