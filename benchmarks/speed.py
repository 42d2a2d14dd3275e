"""Our speed beside our peers', as a Markdown table: `make bench`. With a path, it also draws a chart there."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import ours
import peers
from timing import in_new_process, one_core, print_header, print_row, rates
from war_agents.analysis import figures

_ROLLOUTS = 50


def pairs():
    """Each comparison on one core: our name, theirs, the target ratio, and both rates."""
    with one_core():
        engine, loop, pgx, filling, vector, single, shimmy = rates(
            ours.engine(),
            peers.openspiel(),
            peers.pgx_kuhn(),
            ours.filling(),
            ours.vector_env(),
            ours.parallel_env(),
            peers.shimmy(),
        )
        yield "batched engine", "OpenSpiel loop", 200, engine, loop
        yield "batched engine", "Pgx Kuhn poker", 2, engine, pgx
        yield "batched engine", "filling its outputs", 1 / 3, engine, filling
        yield "gym.make_vec", "OpenSpiel loop", 50, vector, loop
        yield "one parallel env", "Shimmy", 30, single, shimmy
        yield "one parallel env", "OpenSpiel loop", 0.6, single, loop
        training = rates(ours.training(_ROLLOUTS), peers.idle_training(_ROLLOUTS), repeats=3)
        yield "war train", "an idle VecEnv", 0.85, *training
        matrices = ours.solver_matrices(500)
        # Ours gets 100 times the sample, so that the processor can't learn its branches by heart.
        yield (
            "matrix solver",
            "SciPy HiGHS",
            1000,
            *rates(ours.simplex(ours.solver_matrices(50_000)), peers.highs(matrices), repeats=3),
        )
        yield "classic War", "Python deques", 50, *rates(ours.classic(), peers.deque_war())


def solves():
    """The median 10-card solve from nothing on two threads and on one: seconds, and the peak memory."""
    code = "import time, war_agents; t = time.perf_counter(); war_agents.solve(); result = time.perf_counter() - t"
    runs = {"2": [], "1": []}
    for threads in [*runs] * 3:
        with tempfile.TemporaryDirectory() as cache:
            runs[threads].append(in_new_process(code, WAR_THREADS=threads, WAR_CACHE_DIR=cache))
    two, one = (statistics.median(run["result"] for run in group) for group in runs.values())
    return two, one, max(run["mb"] for run in runs["2"])


def chart(rows, path):
    """Draw each ratio beside its target."""
    figure = Figure((8, 4.4), layout="constrained")
    axes = figure.subplots()
    names = [f"{own}  vs  {peer}" for own, peer, *_ in rows]
    ratios = [first / second for *_, first, second in rows]
    axes.barh(names, ratios, color="#2e8b67", height=0.62, label="measured")
    axes.scatter([row[2] for row in rows], names, marker="|", s=260, color="#1d2330", label="target", zorder=3)
    for name, ratio, row in zip(names, ratios, rows, strict=True):
        axes.text(max(ratio, row[2]) * 1.15, name, _times(ratio), va="center")
    axes.set(xscale="log", xlim=(0.1, 5 * max(ratios)), xlabel="our speed as a multiple of theirs (log scale)")
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figures.save(figure, path)


def _times(ratio):
    return f"{ratio:,.{0 if ratio >= 10 else 2}f}×"


def main():
    """Measure and print every row."""
    os.environ["OMP_NUM_THREADS"] = "1"
    print_header("ours", "beside", "ours, a second", "theirs, a second", "ratio", "target")
    rows = []
    for own, peer, target, first, second in pairs():
        rows.append((own, peer, target, first, second))
        print_row(own, peer, f"{first:,.0f}", f"{second:,.0f}", _times(first / second), _times(target))
    two, one, megabytes = solves()
    rows.append(("solve, two cores", "one core", 1.8, one, two))
    print_row(
        "10-card solve, two cores",
        "one core",
        f"{two:.1f} s, {megabytes:.0f} MB",
        f"{one:.1f} s",
        _times(one / two),
        "1.80×",
    )
    if sys.argv[1:]:
        chart(rows, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
