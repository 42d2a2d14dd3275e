"""The baselines in Goofspiel with five hidden cards: python benchmarks/baselines.py [tuning] [results]

They train into runs/, and a sweep that is finished there is only read. The presets hold what `tuning` found.
"""

from pathlib import Path
from statistics import fmean

import war_training
from recording import asked_for, report
from studies import keep_picture, settings

_ALL = Path(__file__).parents[1] / "examples/all_baselines.yaml"
_TRIALS = 14
_TUNING_SEED = 100  # The results have others.


def _between(low, high):
    return {"low": low, "high": high, "log": True}


_ENTROPIES = {"ppo.entropy": _between(0.03, 0.3), "ppo.final_entropy": _between(0.005, 0.1)}
_MAGNET = {"self_play.pull": _between(0.05, 1.0), "self_play.magnet_every": [100_000, 300_000, 1_000_000]}
# Each method has three keys of its own, beside the learning rate.
_SPACES = {
    "ppo": _ENTROPIES | {"ppo.clip_range": _between(0.02, 0.3)},
    "mmd": _ENTROPIES | {"self_play.pull": _between(0.05, 2.0)},
    "nash-pg": _MAGNET | {"ppo.entropy": _between(0.01, 0.2)},
    "r-nad": _MAGNET | {"self_play.neurd_limit": [2, 3, 5]},
}


def tuning():
    """The same search for each preset: its best trial, and the median one."""
    for method, space in _SPACES.items():
        search = {"trials": _TRIALS, "batch": 2, "space": {"ppo.learning_rate": _between(3e-4, 1e-2)} | space}
        config = {"base": f"goofspiel-5-{method}", "seed": _TUNING_SEED, "measure": "exploitability", "search": search}
        result = war_training.sweep(config | {"set": {"checkpoints": 10}}, Path("runs/tuning", method))
        ranked = sorted(result["settings"], key=lambda setting: setting["value"])
        yield method, {"best": ranked[0]["value"], "median": ranked[len(ranked) // 2]["value"], **ranked[0]["values"]}


def results():
    """All six methods. An exploitability is a mean over five seeds, and then the least and the most of them."""
    for setting, runs in settings(_ALL):
        figures = [float(run["exploitability"]) for run in runs]
        row = {key: fmean(float(run[key]) for run in runs) for key in ("steps", "cpu_seconds")}
        yield setting["name"], row | {"exploitability": fmean(figures), "range": [min(figures), max(figures)]}
    keep_picture([_ALL], "baselines")


if __name__ == "__main__":
    for part in asked_for(tuning, results):
        report(f"baseline_{part.__name__}", part(), timed=part is results)
