"""Our speed beside our peers' and beside our own engine's: the first part of `make bench`."""

import os
import statistics
import tempfile

import ours
import peers
from recording import report
from timing import in_new_process, one_core, rates

_ROLLOUTS = 50
_TURNS = 21
_ENGINE = "batched engine"


def pairs():
    """Each comparison on one core: our name, theirs, and both rates."""
    opponents = {"random": "random", "stake": "stake", "the tactic preset": ours.trained("tactic"), "nash": "nash"}
    others = peers.openspiel(), peers.pgx_poker("kuhn_poker"), ours.parallel_env(), peers.shimmy(), ours.filling()
    # These take turns together, so that the engine has one rate in all its rows.
    loop, pgx, single, shimmy, filling, engine, *vectors = rates(
        *others, ours.engine(), *map(ours.vector_env, opponents.values()), repeats=_TURNS
    )
    yield _ENGINE, "OpenSpiel loop", engine, loop
    yield _ENGINE, "Pgx Kuhn poker", engine, pgx
    yield f"{_ENGINE}, 2 seats", "filling its outputs", engine, filling
    for players in (3, 4, 8):
        seated = rates(ours.engine(players=players), ours.filling(players), repeats=_TURNS)
        yield f"{_ENGINE}, {players} seats", "filling its outputs", *seated
    for name, vector in zip(opponents, vectors, strict=True):
        peer, rate = ("OpenSpiel loop", loop) if name == "random" else (_ENGINE, engine)
        yield f"gym.make_vec against {name}", peer, vector, rate
    yield "gym.make against stake", "CartPole", *rates(ours.single_env("stake"), peers.cartpole(), repeats=_TURNS)
    yield "one parallel env", "Shimmy", single, shimmy
    yield "one parallel env", "OpenSpiel loop", single, loop
    yield "war train", "an idle VecEnv", *rates(ours.training(_ROLLOUTS), peers.idle_training(_ROLLOUTS))
    # Ours gets 100 times the sample, so that the processor can't learn its branches by heart.
    solvers = ours.simplex(ours.solver_matrices(50_000)), peers.highs(ours.solver_matrices(500))
    yield "matrix solver", "SciPy HiGHS", *rates(*solvers)
    yield "classic War", "Python deques", *rates(ours.classic(), peers.deque_war(), repeats=_TURNS)


def comparisons():
    """The rows of the table `speed`."""
    with one_core():
        for own, peer, first, second in pairs():
            row = {"ours": own, "beside": peer, "our_rate": first, "their_rate": second, "ratio": first / second}
            yield f"{own} beside {peer}", row


def solves():
    """The median 10-card solve from nothing on two threads and on one: seconds, and the peak memory."""
    code = "import time, war_agents; t = time.perf_counter(); war_agents.solve(); result = time.perf_counter() - t"
    runs = {"2": [], "1": []}
    for threads in [*runs] * 3:
        with tempfile.TemporaryDirectory() as cache:
            runs[threads].append(in_new_process(code, WAR_THREADS=threads, WAR_CACHE_DIR=cache))
    two, one = (statistics.median(run["result"] for run in group) for group in runs.values())
    yield "tactic", {"two_cores": two, "one_core": one, "mb": max(run["mb"] for run in runs["2"])}


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    report("speed", comparisons(), timed=True)
    report("solve", solves(), timed=True)
