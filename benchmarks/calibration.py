"""The fitted response's bound beside the exact figure: python benchmarks/calibration.py [WORD...]

Each case is the largest game in which that agent's figure is exact. All of them take an hour or more, and words such as
`hidden` or `3` choose some.
The nearly perfect agents for hidden bids are files, so that the cases stay the same. Release 34ca081 trained them by
its preset goofspiel-5: for 8 million steps, or with two seats for 50 million, with two layers of 128.
"""

import sys
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

import war_agents
from recording import report

SEED = 7  # The response's settings were tuned on another.
AGENTS = ("weak", "nearly perfect", "history", "sampling")
_KEPT = Path(__file__).with_name("agents")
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


follower.depends_on = "history"
trembling.depends_on = "order"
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
    return _KEPT / f"calibration-{seats}.safetensors", rules


@cache
def exact_figure(seats, bids, kind):
    """It is worked out in each run, and never read from the record: the agent's code may have changed since."""
    if kind == "sampling":
        return exact_figure(seats, bids, "weak")
    agent, rules = case(seats, bids, kind)
    return war_agents.exploit(agent, exact=True, **rules)["exploitability"]


def measure(seats, bids, kind):
    """One row, with the default budget."""
    agent, rules = case(seats, bids, kind)
    exact = exact_figure(seats, bids, kind)
    fitted = war_agents.exploit(agent, fitted=True, seed=SEED, **rules)
    return {
        "cards": rules["cards"],
        "exact": exact,
        "bound": fitted["exploitability"],
        "interval": fitted["interval"],
        "budget": fitted["budget"],
        "still_rising": fitted["still_rising"],
        "meets": fitted["exploitability"] >= 0.9 * exact - 0.01,
    }


if __name__ == "__main__":
    words = set(sys.argv[1:])
    for seats, bids, kind in product("234", ("open", "hidden"), AGENTS):
        name = f"{seats} {bids} {kind}"
        if words <= set(name.split()):
            report("calibration", [(name, measure(seats, bids, kind))], whole=False)
