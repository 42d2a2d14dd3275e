"""The sweeps whose results the docs give: python benchmarks/studies.py [study] [ablation]

They train into runs/, and a sweep that is finished there is only read.
"""

import csv
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import war_training
from recording import asked_for, report
from war_training.runs.metrics import mean_and_interval

_TEMPLATE = Path(__file__).parents[1] / "examples/magnetic_study.yaml"


def settings(config):
    """Each setting of a sweep, with the last row of metrics of each of its runs."""
    result = war_training.sweep(config, Path("runs", Path(config).stem))
    if result["failed"]:
        sys.exit(f"{result['failed']} runs of {config} failed.")
    for setting in result["settings"]:
        files = (Path(run["run"], "metrics.csv") for run in result["runs"] if run["setting"] == setting["name"])
        yield setting, [list(csv.DictReader(file.read_text().splitlines()))[-1] for file in files]


def keep_picture(configs, name):
    """While figures are recorded, put the chart of these sweeps' report into the docs."""
    if os.environ.get("RECORD_FIGURES") == "1":
        with tempfile.TemporaryDirectory() as folder:
            war_training.report([Path("runs", Path(config).stem) for config in configs], folder, games=0)
            shutil.copyfile(Path(folder, "exploitability.png"), Path(__file__).parents[1] / f"docs/images/{name}.png")


def study():
    """Every learner on Blitz. A score or an exploitability is a mean over the seeds, and then its 95% interval."""
    for config in ("blitz-study", _TEMPLATE):
        for setting, runs in settings(config):
            score, interval = mean_and_interval([float(run["score_vs_random"]) for run in runs], 0, 1)
            row = {key: fmean(float(run[key]) for run in runs) for key in ("steps", "cpu_seconds")}
            row |= {"score": [score, *interval], "exploitability": [setting["value"], *setting["interval"]]}
            yield setting["name"], row
    keep_picture(["blitz-study", _TEMPLATE], "study")


def ablation():
    """Self-play on Blitz, with one part changed at a time."""
    for setting, _ in settings("blitz-ablation"):
        yield setting["name"], {"exploitability": setting["value"]}


if __name__ == "__main__":
    for part in asked_for(study, ablation):
        report(part.__name__, part(), timed=part is study)
