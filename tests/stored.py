"""A sample of each thing that users store, and what a release reads in it.

At a release, keep both: `python tests/stored.py tests/samples/stored-COMMIT`
"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from fastapi.testclient import TestClient

import war_agents
import war_env
import war_training
from calls import answer, deal, play, send
from war_app.web.server import create_app

READINGS = "readings.json"
_RUN = {"steps": 400, "checkpoints": 10, "game": {"name": "blitz", "cards": 4}, "network": {"layers": [4]}}
_SB3 = {"n_envs": 5, "normalize": True, "learning_rate": "lin_0.01"}
# By folder, which is the learner's name unless the keys give one.
HALF_RUNS = {
    "ppo": {"opponents": {"population": 2, "adaptive": 1}, "ppo": {"envs": 10, "minibatches": 1, "optimizer": "soap"}},
    "self-play-3": {
        "learner": "self-play",
        "game": {"name": "blitz", "cards": 4, "players": 3},
        "network": {"inputs": "order", "layers": [2]},
        "opponents": {"stake": 1},
        "ppo": {"envs": 10, "minibatches": 2, "momentum": 0},
        "self_play": {
            "league_share": 0.3,
            "league_size": 2,
            "league_every": 80,
            "opponent_share": 0.1,
            "opponent_warm_up": 1,
            "pull": 0.1,
            "average_steps": 200,
        },
    },
    "self-play": {
        "game": {"cards": 4, "hidden_bids": True, "prize_order": "descending"},
        "ppo": {"envs": 10, "minibatches": 1},
        "self_play": {"league_share": 0.2, "league_size": 1, "league_every": 100},
    },
    "nash-value": {"steps": 20, "nash_value": {"batch": 8, "centre": True}},
    "nash-policy": {
        "steps": 240,
        "game": {"name": "blitz", "cards": 3, "players": 2},
        "nash_policy": {"games": 4, "minibatches": 1, "critic_layers": [2]},
    },
    "nash-policy-hidden": {
        "learner": "nash-policy",
        "steps": 320,
        "game": {"cards": 4, "hidden_bids": True, "prize_order": "descending", "ties": "discard"},
        "nash_policy": {"games": 4, "minibatches": 1, "critic_layers": [2]},
    },
    "own": {"learner": "stored_learner:Drifting"},
    "dqn": {"sb3": _SB3 | {"buffer_size": 50, "learning_starts": 40, "batch_size": 8}},
    "recurrent-ppo": {
        "sb3": _SB3 | {"n_steps": 4, "batch_size": 20, "n_epochs": 1, "policy_kwargs": {"lstm_hidden_size": 2}}
    },
}
_BASE = "steps: 40\ncheckpoints: 10\ngame: {name: blitz, cards: 3}\nnetwork: {layers: [2]}\nppo: {envs: 4}\n"
_SWEEP = "base: base.yaml\nmeasure: exploitability\ngrid: {ppo.epochs: [1]}\n"


def _table():
    return TestClient(create_app(), base_url="http://127.0.0.1:8052")


def _write_agents():
    """The kinds of agent file that none of the runs has."""
    spec = war_env.Spec.of(cards=3)
    torch.manual_seed(0)
    layers = torch.nn.Linear(war_agents.inputs("faces").size(spec), 2), torch.nn.GELU(), torch.nn.Linear(2, 3)
    graph = war_training.as_agent(torch.nn.Sequential(*layers), spec, "faces")
    response = war_agents.best_response("stake", cards=3)
    war_agents.save(graph, "graph.safetensors")
    war_agents.save(response, "response.safetensors")
    war_agents.save(war_agents.mixture({graph: 1, response: 3}), "mixture.safetensors")
    war_agents.save("nash", "table.safetensors", game="blitz", cards=3, players=3)


def write_samples():
    """Write into the current folder, which is also `WAR_DATA_DIR`."""
    for name, keys in HALF_RUNS.items():
        config = _RUN | {"learner": name} | keys

        def stop_half_way(row, budget=config["steps"]):
            if row["steps"] >= budget / 2:
                raise InterruptedError

        with contextlib.suppress(InterruptedError):
            war_training.train(config, Path("runs", name), quiet=True, callback=stop_half_way)
    Path("base.yaml").write_text(_BASE)
    Path("sweep.yaml").write_text(_SWEEP)
    war_training.sweep("sweep.yaml", "sweep")
    war_training.report("sweep", "report", games=10)
    _write_agents()
    war_agents.evaluate("stake", "match", 3, record="games.jsonl", cards=4, players=3, hidden_bids=True)

    table = _table()
    finished = deal(table, game="tactic", cards=3, opponents=["adaptive"])
    while answer(table.get(f"/api/games/{finished['id']}"))["solving"] is not None:
        pass
    play(table, finished, 1, 2, 3)
    answer(table.post(f"/api/games/{finished['id']}/replays", json={"turn": 1}))
    play(table, deal(table, game="blitz", opponents=["random", "stake"], hidden_bids=True), 6, 1)
    answer(send(table, deal(table, game="blitz", opponents=["random", "match"], watch=True)))
    answer(send(table, deal(table, game="classic", mode="quick"), guess="you"))

    # The pictures and the page are large, and nothing reads them back. Of a run's agents, the latest will do.
    kept = (sorted(folder.glob("[0-9]*"), key=lambda path: int(path.stem)) for folder in Path().rglob("agents"))
    for path in [*(old for each in kept for old in each[:-1]), *Path("report").glob("*.[ph]*"), *Path().rglob(".lock")]:
        path.unlink()


def _mixes(name):
    """An agent's mixes in each round of one game."""
    agent = war_agents.load(name)
    games, mixes = war_env.BiddingBatch(agent.spec, 1, 0), []
    for turn in range(agent.spec.cards):
        mixes.append(agent(games.positions(0, history=True))[0].tolist())
        games.step([(turn + np.arange(agent.spec.players)) % agent.spec.cards])
    return {"rules": agent.spec.options, "fingerprint": agent.fingerprint, "mixes": mixes}


def readings():
    """What the samples in the current folder hold. It is `WAR_DATA_DIR` too."""
    runs, table = sorted(path.parent.as_posix() for path in Path().rglob("run.json")), _table()
    names = [f"{run}@{which}" for run in runs for which in ("best", "latest")]
    names += sorted(path.name for path in Path().glob("*.safetensors"))
    lists = {route: answer(table.get(f"/api/{route}")) for route in ("statistics", "past-games", "memories")}
    games = [*answer(table.get("/api/menu"))["saves"], *lists["past-games"]["games"]]
    shown = ("rules", "names", "standing", "turn", "hands", "prize", "watch", "replay", "guesses")
    opened = (answer(table.get(f"/api/games/{game['id']}")) for game in games)
    return {
        "agents": {name: _mixes(name) for name in names},
        "configs": {run: war_training.load_config(f"{run}/config.yaml").resolved() for run in runs},
        "sweep": war_training.sweep("sweep.yaml", "sweep", dry_run=True)["runs"],
        "record": war_agents.replay("games.jsonl", 3),
        "report": war_training.report(["runs", "sweep"], "report", games=0)["runs"],
        "statistics": lists["statistics"],
        "memories": [[each[key] for key in ("agent", "games")] for each in lists["memories"]["memories"]],
        "games": {game["id"]: {key: game[key] for key in shown if key in game} for game in opened},
    }


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"WAR_DATA_DIR": ".", "WAR_CACHE_DIR": scratch}
        with contextlib.chdir(target):
            write_samples()
        with contextlib.chdir(shutil.copytree(target, Path(scratch, "copy"))):
            parts = ",\n".join(f"{json.dumps(name)}: {json.dumps(part)}" for name, part in readings().items())
    (target / READINGS).write_text("{\n" + parts + "\n}\n")
