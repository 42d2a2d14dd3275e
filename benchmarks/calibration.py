"""The fitted response's bound beside the exact figure: python benchmarks/calibration.py [WORD...]

Each case is the largest game in which that agent's figure is exact. All of them take an hour or more, and words such as
`hidden` or `3` choose some. With `exact`, it only takes the exact figures.
The nearly perfect agents for hidden bids are trained into runs/calibration.
"""

import sys
from hashlib import sha256
from itertools import product
from pathlib import Path

import numpy as np

import war_agents
import war_training
from recording import load, record, report

SEED = 7  # The response's settings were tuned on another.
AGENTS = ("weak", "nearly perfect", "history", "sampling")
_NASH = war_agents.load("nash")


def follower(positions):
    """Bids near the mean of the prize and one more than the last bid: the next seat's, or its own if that is hidden."""
    last = np.count_nonzero(positions.past_prizes, axis=1) - 1
    bids = positions.past_bids[np.arange(len(positions)), last, 0 if positions.spec.hidden_bids else 1]
    aims = (positions.prize + np.where(last < 0, positions.prize, bids + 1)) / 2
    weights = np.exp(-np.abs(np.arange(1, positions.spec.cards + 1) - aims[:, None])) * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)


def trembling(positions):
    """`nash`, with one bid in 20 at random."""
    return 0.95 * _NASH(positions) + 0.05 * positions.legal / positions.legal.sum(axis=1, keepdims=True)


def sampler(positions):
    """`random`, as an agent that draws its own card."""
    return np.eye(positions.spec.cards)[(positions.legal + np.random.random(positions.legal.shape)).argmax(axis=1)]  # noqa: NPY002


follower.depends_on, trembling.depends_on = "history", "order"
follower.thread_safe = trembling.thread_safe = True


def case(seats, bids, kind):
    """The agent and the rules."""
    seats = int(seats)
    rules = {"players": seats, "cards": {2: 6, 3: 5, 4: 4}[seats], "hidden_bids": bids == "hidden"}
    if kind == "history":
        return follower, rules
    if bids == "open":
        rules["cards"] = {2: 10, 3: 6, 4: 5}[seats]
    else:
        rules |= {"cards": {2: 8, 3: 6, 4: 5}[seats], "prize_order": "descending", "ties": "discard"}
    if kind != "nearly perfect":
        return "random" if kind == "weak" else sampler, rules
    if bids == "open":
        return "expert" if seats == 2 else trembling, rules
    overrides = {"steps": 8_000_000} if seats > 2 else {"steps": 50_000_000, "network.layers": [128, 128]}
    overrides |= {"checkpoints": 10, "best": "score", "game.players": seats, "game.cards": rules["cards"]}
    run = war_training.train("goofspiel-5", f"runs/calibration/{seats}", overrides=overrides, resume=True)["run"]
    return Path(run, "agent.safetensors"), rules


def exact_figure(seats, bids, kind):
    """Part of a row. The figure takes minutes, so it is the recorded one if that is of the same agent."""
    name = f"{seats} {bids} {'weak' if kind == 'sampling' else kind}"
    agent, rules = case(*name.split(maxsplit=2))
    row = {
        "cards": rules["cards"],
        "file": sha256(agent.read_bytes()).hexdigest()[:16] if isinstance(agent, Path) else "",
    }
    if rules["cards"] == 10:
        return row | {"exact": load()["exploitability"][f"{agent} in tactic"]["value"]}
    if row.items() <= (known := load()["calibration"].get(name, {})).items():
        return row | {"exact": known["exact"]}
    row["exact"] = war_agents.exploit(agent, exact=True, **rules)["exploitability"]
    record("calibration", {name: row})
    return row


def measure(seats, bids, kind):
    """One row, with the default budget."""
    (agent, rules), row = case(seats, bids, kind), exact_figure(seats, bids, kind)
    found = war_agents.exploit(agent, fitted=True, seed=SEED, **rules)
    bound = {"bound": found["exploitability"]} | {key: found[key] for key in ("interval", "budget", "still_rising")}
    return row | bound | {"meets": bound["bound"] >= 0.9 * row["exact"] - 0.01}


if __name__ == "__main__":
    words = set(sys.argv[1:])
    for each in product("234", ("open", "hidden"), AGENTS):
        if words - {"exact"} <= set((name := " ".join(each)).split()):
            if "exact" in words:
                print(name, exact_figure(*each), flush=True)
            else:
                report("calibration", [(name, measure(*each))], whole=False)
