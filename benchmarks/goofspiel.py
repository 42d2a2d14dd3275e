"""Hidden bids: python benchmarks/goofspiel.py [engine] [reach] [routines] [solves]

They are the engine's speed, the cost of an exact exploitability, that beside OpenSpiel's, and the cost of `nash`.
"""

import tempfile
import time
from pathlib import Path

import pyspiel
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability

import ours
import peers
import war_agents
import war_training
from recording import asked_for, report
from timing import in_new_process, one_core, rates

_HIDDEN = {"hidden_bids": True, "ties": "discard"}
_GAMES = {
    "5 cards, shuffled": {"cards": 5},
    "6 cards, shuffled": {"cards": 6},
    "8 cards, descending": {"cards": 8, "prize_order": "descending"},
    "5 cards, shuffled, 3 seats": {"cards": 5, "players": 3},
}
_SOLVED = {
    **{f"{cards} cards, descending": {"cards": cards, "prize_order": "descending"} for cards in (5, 6, 7, 8)},
    **{f"{cards} cards, shuffled": {"cards": cards} for cards in (5, 6)},
}


def engine():
    """Rounds a second with 10 cards, on one core."""
    tensors = ("information_state_tensor", "observation_tensor")
    with one_core():
        own, *loops = rates(ours.engine(**_HIDDEN), *(peers.openspiel(tensor, imp_info=True) for tensor in tensors))
    for tensor, loop in zip(tensors, loops, strict=True):
        yield tensor, {"our_rate": own, "their_rate": loop, "ratio": own / loop}


def network(folder, rules):
    """The run folder of a barely trained network with two layers of 128."""
    run = Path(folder, "-".join(map(str, rules.values())))
    if not run.exists():
        war_training.train({"steps": 1, "game": _HIDDEN | rules, "best": "score"}, run, quiet=True)
    return str(run)


def reach():
    """A network's exact exploitability in a new process, imports included."""
    with tempfile.TemporaryDirectory() as folder:
        for players in (2, 3):  # This compiles the kernels.
            war_agents.exploit(network(folder, {"cards": 4, "players": players}))
        for name, rules in _GAMES.items():
            run = in_new_process(f"import war_agents; result = war_agents.exploit({network(folder, rules)!r})['exact']")
            assert run["result"]
            yield name, {"seconds": run["seconds"], "mb": run["mb"]}


def routines():
    """5 cards, in this process. OpenSpiel gets the uniform policy, which costs it least."""
    game = pyspiel.load_game_as_turn_based("goofspiel(num_cards=5,imp_info=True)")
    with tempfile.TemporaryDirectory() as folder:
        war_agents.exploit(network(folder, {"cards": 4}))  # This compiles the kernels.
        agent = war_agents.load(network(folder, {"cards": 5}))
    by_name = {
        "war_agents.exploit": lambda: war_agents.exploit(agent),
        "pyspiel.exploitability": lambda: pyspiel.exploitability(game, pyspiel.UniformRandomPolicy(game)),
        "algorithms.exploitability": lambda: exploitability.exploitability(game, policy.UniformRandomPolicy(game)),
    }
    for name, routine in by_name.items():
        start = time.perf_counter()
        routine()
        yield name, {"seconds": time.perf_counter() - start}


def solves():
    """Each game in a new process, with an empty cache of tables."""

    def solved(rules):
        with tempfile.TemporaryDirectory() as cache:
            code = f"import war_agents; result = war_agents.solve(**{_HIDDEN | rules})"
            return in_new_process(code, WAR_CACHE_DIR=cache)

    solved({"cards": 4})  # This compiles the kernels.
    for name, rules in _SOLVED.items():
        run = solved(rules)
        figures = {key: run["result"][key] for key in ("positions", "exploitability")}
        yield name, figures | {"seconds": run["seconds"], "mb": run["mb"]}


if __name__ == "__main__":
    for part in asked_for(engine, reach, routines, solves):
        report(f"hidden_{part.__name__}", part(), timed=True)
