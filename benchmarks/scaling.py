"""How cost grows with envs, cards and games: python benchmarks/scaling.py [engine] [jobs] [start] [sizes]

The engine's costs are multiples of the speed table's case, so that its own speed is stated only there.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path

import ours
import war_agents
from recording import asked_for, report
from timing import in_new_process, one_core, rates

_ENVS = (1, 16, 256, 4096, 65_536, 1_000_000)
_CARDS = (4, 7, 10, 13)


def rounds_a_second(option, values):
    """The engine's rate with each value of one option. They take turns, so that a machine's drift slows all alike."""
    found = rates(*(ours.engine(**{option: value}) for value in values))
    return dict(zip(map(str, values), found, strict=True))


def engine():
    """The cost of a round, as a multiple of its cost with 4,096 games and 10 cards on one core."""
    with one_core():
        by_envs, by_cards = rounds_a_second("games", _ENVS), rounds_a_second("cards", _CARDS)
    for name, found, usual in (
        ("envs, one core", by_envs, by_envs["4096"]),
        ("envs, every core", rounds_a_second("games", _ENVS), by_envs["4096"]),
        ("cards", by_cards, by_cards["10"]),
    ):
        yield name, {"cost": {value: usual / rate for value, rate in found.items()}}


def jobs():
    """The time, the gain from every core and the peak memory of long matches and simulations."""
    for name, call in (("war eval", "evaluate('stake', 'random', {})"), ("war simulate", "simulate('classic', {})")):
        for games in (200_000, 2_000_000):
            code = f"import war_agents as w; w.{call.format(9)}; t = time.perf_counter(); w.{call.format(games)}"
            code += "; result = time.perf_counter() - t"
            one, every = in_new_process(code, WAR_THREADS="1"), in_new_process(code)
            row = {"seconds": every["result"], "speed_up": one["result"] / every["result"], "mb": every["mb"]}
            yield f"`{name}`, {games:,} games", row


def start():
    """The median time of a whole new process that prints the help."""
    times = []
    for _ in range(5):
        begun = time.perf_counter()
        subprocess.run([sys.executable, "-m", "war_app", "--help"], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - begun)
    yield "`war --help`", {"seconds": statistics.median(times)}


def sizes():
    """Bytes on disk, and megabytes of memory."""
    files = [file.stat().st_size for file in resources.files("war_agents.networks").joinpath("weights").iterdir()]
    yield "experts", {"least": min(files), "most": max(files)}
    with tempfile.TemporaryDirectory() as folder:
        war_agents.evaluate("expert", "random", 1000, record=(record := Path(folder, "games.jsonl")))
        yield "record", {"bytes": record.stat().st_size / 1000}
        yield "process", {"mb": in_new_process("import war_agents")["mb"]}
        code = f"import war_training; war_training.train('tactic-13', {str(Path(folder, 'run'))!r}, quiet=True)"
        yield "tactic-13", {"mb": in_new_process(code)["mb"]}


if __name__ == "__main__":
    for part in asked_for(engine, jobs, start, sizes):
        report(f"scaling_{part.__name__}", part(), timed=part is not sizes)
