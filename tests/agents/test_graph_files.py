"""ONNX graphs as agents, and the files that are refused. Nothing here needs torch."""

import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper, parser

import war_agents
from war_agents import from_onnx
from war_agents.networks import tensor_file
from war_agents.networks.graph_agent import probes
from war_agents.networks.network import softmax
from war_env import Spec, WarError

SPEC = Spec.of("blitz", cards=4)
WEIGHT = np.random.default_rng(0).normal(size=(20, 4)).astype(np.float32)
HEAD = "(float[n, 20] x) => (float[n, 4] y)"
FOR_EVER = """z = MatMul(x, w)
    count = Constant<value = int64 {1000000000000000}>()
    go = Constant<value = bool {1}>()
    y = Loop(count, go, z) <body = turn (int64 i, bool on, float[n, 4] a) => (bool off, float[n, 4] b) {
        off = Identity(on)
        b = Sin(a)
    }>"""


def model(body="z = MatMul(x, w)  y = Sin(z)", head=HEAD, weight=WEIGHT):
    parsed = parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18]> net {head} {{ {body} }}')
    parsed.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    return parsed


def external(in_a_branch):
    tensor = numpy_helper.from_array(WEIGHT, "w")
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")
    made = model(FOR_EVER) if in_a_branch else model()
    if in_a_branch:
        made.graph.node[-1].attribute[0].g.node.append(helper.make_node("Constant", [], ["unused"], value=tensor))
    else:
        made.graph.initializer[0].CopyFrom(tensor)
    return made.SerializeToString()


def with_graph(file, data):
    """An agent file with a right checksum, whatever its graph."""
    header = {"format": 3, "kind": "onnx", "rules": SPEC.options}
    header["settings"] = {"inputs": "faces", "masked": True, "greedy": False}
    tensor_file.write(file, header, {"graph": np.frombuffer(data, np.uint8)})
    return file


@pytest.fixture
def agent(tmp_path):
    onnx.save(model(), tmp_path / "net.onnx")
    return from_onnx(tmp_path / "net.onnx", SPEC)


def test_it_plays_wherever_an_agent_file_does(agent, tmp_path, cli):
    war_agents.save(agent, file := tmp_path / "agent.safetensors")
    war_agents.save(war_agents.mixture([file, agent]), tmp_path / "mixed.safetensors")
    positions = probes(SPEC)[np.arange(3000) % 128]
    expected = softmax(np.where(positions.legal, np.sin(positions.observation() @ WEIGHT), -np.inf))
    for each in (file, tmp_path / "mixed.safetensors", pickle.loads(pickle.dumps(agent))):
        np.testing.assert_allclose(war_agents.load(each)(positions), expected, atol=1e-5)
    assert agent(positions[:0]).shape == (0, 4) and tensor_file.read(file, 3).header["format"] == 3
    assert war_agents.exploit(file, exact=True)["exploitability"] > 0
    env = gym.make("war_env/BlitzWar-v0", cards=4, opponent=str(file))
    env.reset(seed=0)
    assert [env.step(card)[2] for card in range(4)] == [False, False, False, True]
    assert "from_onnx" in cli("eval", "net.onnx").stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (model().SerializeToString()[:-9], "is damaged"),
        (b"", "is damaged"),
        (model("y = Unheard(x, w)").SerializeToString(), "lacks a part of it.*Unheard"),
        (external(False), "names an external file"),
        (external(True), "names an external file"),
        (model(head="(float[1, 20] x) => (float[1, 4] y)").SerializeToString(), r"shape \[1, 20\].*any batch size"),
        (model(head="(float[n, 9] x) => (float[n, 4] y)", weight=WEIGHT[:9]).SerializeToString(), r"\[.n., 9\]"),
        (model(head="(float[n, 20] x) => (float[n, 3] y)", weight=WEIGHT[:, :3]).SerializeToString(), r"\(\d+, 3\)"),
        (model(head=f"{HEAD[:-1]}, float[n, 4] z)").SerializeToString(), " and tensor"),
        (model(weight=WEIGHT * np.nan).SerializeToString(), "gives NaN"),
        (model("z = Sub(x, x)  v = MatMul(z, w)  y = Log(v)").SerializeToString(), "minus infinity for every card"),
        (model("z = MatMul(x, w)  y = Softmax(z)").SerializeToString(), "gives probabilities"),
        (model("z = MatMul(x, w)  y = Softmax<axis = 0>(z)").SerializeToString(), "mixes up the rows"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_graph_is_refused_by_name(data, cause, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(WEIGHT.tobytes())
    (tmp_path / "bad.onnx").write_bytes(data)
    with pytest.raises(WarError, match=f"bad.onnx can't play.*its graph.*{cause}"):
        from_onnx("bad.onnx", SPEC)
    with pytest.raises(WarError, match=f"bad.safetensors is refused: its graph.*{cause}"):
        war_agents.load(with_graph(tmp_path / "bad.safetensors", data))
    assert "onnxruntime" not in capfd.readouterr().err


def test_a_graph_that_fails_only_in_play_is_named(agent):
    agent.network._session.run = lambda *_: [np.full((1, 4), np.nan)]
    with pytest.raises(WarError, match=r"net\.onnx can't play: its graph gives NaN"):
        agent(probes(SPEC)[:1])


@pytest.mark.slow
@pytest.mark.parametrize(("users_setting", "expected"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_telemetry_is_off_before_onnx_runtime_starts_unless_the_user_chose(users_setting, expected):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    code = "import os, sys, war_env; print(os.environ.get('ORT_DISABLE_TELEMETRY'), 'onnxruntime' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment | users_setting, text=True)
    assert printed.split() == [expected, "False"]


@pytest.mark.parametrize(("setting", "expected"), [("1", ["disabled"]), ("0", [])])
def test_an_onnx_runtime_that_has_started_is_told_to_send_no_events(setting, expected, agent, monkeypatch):
    calls = []
    monkeypatch.setattr("onnxruntime.disable_telemetry_events", lambda: calls.append("disabled"))
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", setting)
    from_onnx(agent.name, SPEC)
    assert calls == expected


def test_a_missing_file_is_named():
    with pytest.raises(WarError, match=r"no file at nowhere\.onnx"):
        from_onnx("nowhere.onnx", SPEC)


@pytest.mark.slow
def test_a_graph_that_never_ends_forfeits_a_class_tournament(tmp_path):
    with_graph(tmp_path / "good.safetensors", model().SerializeToString())
    with_graph(tmp_path / "slow.safetensors", model(FOR_EVER).SerializeToString())
    result = war_agents.tournament([tmp_path, "random"], 20, time_limit=8)
    assert result["agents"] == [f"{tmp_path}/good.safetensors", "random"] and result["rules"] == SPEC.options
    assert "longer than the time limit" in result["forfeits"][0]["reason"]
    named = war_agents.tournament([tmp_path / "slow.safetensors", "random", "match"], 20, time_limit=3, cards=4)
    assert named["agents"] == ["random", "match"]
