"""What responses win from the experts for 13 hidden cards: python benchmarks/known_responses.py [stored] [fitted]

`stored` plays the strongest responses that we have kept, which were fitted on a GPU with 24 million games each. One
says nothing about any agent but its own target. `fitted` gives the default bound of `war exploit` beside them, for the
expert of release 34ca081, which is read from this clone's history. Each of its three seeds takes minutes.
"""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import war_agents
from recording import asked_for, report
from timing import in_new_process

_RESPONSES = Path(__file__).with_name("agents")
_RELEASED = "34ca081:agents/war_agents/networks/weights/tactic-2p-13-discard-hidden-descending.safetensors"
_GAMES = 200_000


@contextmanager
def released_expert():
    """Its file, for the block."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "34ca081.safetensors")
        file.write_bytes(subprocess.check_output(["git", "show", _RELEASED]))
        yield str(file)


def stored():
    """Each kept response's mean return against its target."""
    with released_expert() as released:
        for name, target in (("expert", "expert"), ("34ca081", released)):
            (match,) = war_agents.evaluate(_RESPONSES / f"response-to-{name}.safetensors", target, _GAMES)["results"]
            yield name, {"value": match["mean_return"], "interval": match["return_interval"]}


def fitted():
    """The default bound by seed, in a new process."""
    with released_expert() as released:
        war_agents.exploit(released, budget=200, games=200)  # This compiles the kernels.
        for seed in range(3):
            run = in_new_process(f"import war_agents; result = war_agents.exploit({released!r}, seed={seed})")
            bound = {"value": run["result"]["exploitability"], "budget": run["result"]["budget"]}
            yield str(seed), bound | {"seconds": run["seconds"], "mb": run["mb"]}


if __name__ == "__main__":
    for part in asked_for(stored, fitted):
        report(f"{part.__name__}_responses", part(), timed=part is fitted)
