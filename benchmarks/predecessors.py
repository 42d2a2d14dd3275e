"""The large Tactic experts at one table with those of release ad1f6ee, which are read from this clone's history."""

import subprocess
import tempfile
from pathlib import Path

import war_agents
from recording import report

_RELEASED = "ad1f6ee:agents/war_agents/trained/weights/tactic-{}p-10-carry.safetensors"
_GAMES = 10_000


def alone(agent, others, players):
    """The score of one `agent` among `others`."""
    return war_agents.evaluate(agent, others, _GAMES, game="tactic", players=players)["results"][0]["score"]


def tables(folder):
    """Each expert's score when it is the only one of its kind."""
    for players in (3, 4):
        weights = subprocess.check_output(["git", "show", _RELEASED.format(players)])
        (old := Path(folder, f"{players}.safetensors")).write_bytes(weights)
        yield str(players), {"new": alone("expert", str(old), players), "old": alone(str(old), "expert", players)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as files:
        report("predecessors", tables(files))
