"""Agent files: the stored samples, damage, conflicts, and the bundled experts."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import war_agents
import war_env
from war_agents.networks import agent_file, tensor_file
from war_agents.networks.expert import WEIGHTS
from war_env import WarError

SAMPLES = Path(__file__).parents[1] / "samples"
POLICY = SAMPLES / "order-v1.safetensors"


def probe(agent):
    """The agent's mixes through one game with a tie in it."""
    cards = agent.spec.cards
    mixes = []
    games = war_env.batch(games=1, **agent.spec.options)
    games.reset(options={"prizes": [prize for prize in (2, 3, 5, 1, 4) if prize <= cards]})
    for bids in ([2, 2, 2], [4, 0, 1], [0, 3, 3], [1, 1, 0])[: cards - 1]:
        mixes.append(agent(games.positions(0, history=True))[0].tolist())
        games.step([np.minimum(bids[: agent.spec.players], cards - 1)])
    return mixes


@pytest.mark.parametrize(
    ("kind", "version"),
    [
        *[("order", 1), ("faces", 1), ("value", 1), ("lstm", 2), ("greedy", 2), ("actor-critic", 2), ("table", 2)],
        *[("response", 3), ("mixture", 3), ("onnx", 3), ("onnx-lstm", 3), ("refining", 3), ("hidden-policy", 3)],
        *[("hidden-table", 4), ("position-table", 4)],
    ],
)
def test_stored_agents_still_play_as_they_did(kind, version, tmp_path):
    agent, mixes = war_agents.load(SAMPLES / f"{kind}-v{version}.safetensors"), SAMPLES / f"mixes-v{version}.json"
    np.testing.assert_allclose(probe(agent), json.loads(mixes.read_text())[kind], atol=1e-3)
    agent_file.save_agent(agent, tmp_path / "copy")
    assert probe(war_agents.load(tmp_path / "copy")) == probe(agent)
    assert tensor_file.read(tmp_path / "copy", 4).header["format"] == 4


def test_playing_one_needs_no_torch():
    code = f"import sys, war_agents; war_agents.evaluate({str(POLICY)!r}, 'random', 10); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "cut short"),
        (lambda data: data[:-10], "cut short"),
        (lambda data: b"PK\3\4" + data, "sb3:model.zip"),
        (lambda data: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:], "checksum"),
        (lambda data: data.replace(b"carry", b"curry"), "checksum"),
        (lambda data: data.replace(b'format\\": 1', b'format\\": 7'), "format 7.*Upgrade"),
    ],
)
def test_a_damaged_file_is_named(damage, message, tmp_path):
    (tmp_path / "agent.safetensors").write_bytes(damage(POLICY.read_bytes()))
    with pytest.raises(WarError, match=rf"agent\.safetensors.*{message}"):
        war_agents.load(tmp_path)


def test_files_of_other_kinds_are_named(tmp_path, monkeypatch):
    header, tensors, _ = tensor_file.read(POLICY, 1)
    save_file(tensors, tmp_path / "foreign")
    tensor_file.write(tmp_path / "shapes", header, tensors | {"policy.0.bias": np.zeros(3)})
    for name, message in (("foreign", "no war-env header"), ("shapes", "wrong shape"), ("", "holds no agent")):
        with pytest.raises(WarError, match=message):
            war_agents.load(tmp_path / name)
    monkeypatch.setattr(agent_file, "MAX_AGENT_FILE_BYTES", 100)
    with pytest.raises(WarError, match="may have 100"):
        war_agents.load(POLICY)


def test_an_agent_brings_its_rules_and_only_the_objective_may_differ():
    assert war_agents.evaluate("random", POLICY, 10)["rules"]["cards"] == 5
    for agent in (POLICY, SAMPLES / "value-v1.safetensors"):
        assert war_agents.exploit(agent, objective="points")["exact"]
    for conflict in ({"cards": 6}, {"game": "blitz"}, {"ties": "discard"}, {"players": 3}):
        with pytest.raises(WarError, match=f"was made for {next(iter(conflict))}="):
            war_agents.evaluate(POLICY, **conflict)
    with pytest.raises(WarError, match="was made for"):
        war_agents.tournament([POLICY, WEIGHTS / "blitz-2p-6-carry.safetensors"])


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("game", ["tactic", "blitz"])
def test_each_bundled_expert_is_small_and_beats_random(game, players):
    (path,) = WEIGHTS.glob(f"{game}-{players}p-*-carry.safetensors")
    assert path.stat().st_size <= (5_500_000 if (game, players) == ("blitz", 4) else 2_000_000)  # a whole solution
    games = 400_000 if (game, players) == ("blitz", 3) else 20_000 if game == "blitz" else 1000  # to resolve its margin
    (result,) = war_agents.evaluate("expert", "random", games, game=game, players=players)["results"]
    assert result["interval"][0] > 1 / players


@pytest.mark.slow
@pytest.mark.parametrize("players", [2, 3])
def test_each_blitz_expert_is_almost_an_equilibrium(players):
    """With four seats this takes minutes, so benchmarks/strength.py measures that."""
    result = war_agents.exploit("expert", game="blitz", players=players)
    assert result["exact"] and result["exploitability"] <= 0.005
