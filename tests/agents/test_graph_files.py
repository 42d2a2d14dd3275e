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
from onnx.reference import ReferenceEvaluator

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
    assert agent(positions[:0]).shape == (0, 4) and tensor_file.read(file, 4).header["format"] == 4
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


def constants(**values):
    return "  ".join(f"{name} = Constant<value = float {{{value}}}>()" for name, value in values.items())


SOFTMAX = "z = MatMul(x, w)  p = Softmax(z)"
HAND = "pick = Constant<value = int64[4] {0, 1, 2, 3}>()  hand = Gather<axis = 1>(x, pick)"
LAST_AXIS = "last = Constant<value = int64[1] {1}>()"
AXES = f"{LAST_AXIS}  first = Constant<value = int64[1] {{0}}>()  third = Constant<value = int64[1] {{2}}>()"
# Two heads of logits `(n, 2, cards)`, their softmaxes, and a gate `(n, 2)` between them.
EXPERTS = f"""z = MatMul(x, w)  {HAND}  {AXES}  one = Unsqueeze(z, last)  other = Neg(one)
    heads = Concat<axis = 1>(one, other)  experts = Softmax(heads)  two = Slice(z, first, third, last)
    gate = Softmax(two)  column = Unsqueeze(gate, third)  row = Unsqueeze(gate, last)"""
MIXED = "parts = Mul(column, {})  mixed = ReduceSum<keepdims = 0>(parts, last)"
PROBABILITIES = {
    "mixed and masked": f"{EXPERTS}  {MIXED.format('experts')}  y = Mul(mixed, hand)",
    "mixed and smoothed": f"{EXPERTS}  {MIXED.format('experts')}  {constants(least=1e-5)}  y = Add(mixed, least)",
    "mixed by bmm": f"{EXPERTS}  m = MatMul(row, experts)  p = Squeeze(m, last)  y = Mul(p, hand)",
    "mixed by einsum": f'{EXPERTS}  p = Einsum<equation = "be,bec->bc">(gate, experts)  y = Mul(p, hand)',
    "behind a sigmoid gate": f"{SOFTMAX}  s = Sigmoid(z)  y = Mul(s, p)",
    "one head": f"{EXPERTS}  i = Constant<value = int64 {{0}}>()  p = Gather<axis = 1>(experts, i)  y = Mul(p, hand)",
    "sliced": f"z = MatMul(x, w)  {AXES}  wide = Concat<axis = 1>(z, x)  p = Softmax(wide)  end = Shape<start = 1>(z)"
    "  y = Slice(p, first, end, last)",
    "per cent": f"{SOFTMAX}  {constants(hundred=100)}  y = Mul(p, hundred)",
    "half precision, gathered": f"{SOFTMAX}  {HAND}  h = Cast<to = 10>(p)  f = Cast<to = 1>(h)"
    "  y = Gather<axis = 1>(f, pick)",
    "by a reciprocal": f"z = MatMul(x, w)  {HAND}  {LAST_AXIS}  e = Exp(z)  s = ReduceSum(e, last)  r = Reciprocal(s)"
    "  p = Mul(e, r)  y = Mul(p, hand)",
    "masked": f"{SOFTMAX}  {HAND}  y = Mul(p, hand)",
    "masked by a low number": f"{SOFTMAX}  {HAND}  {constants(low=-1e9)}  m = Cast<to = 9>(hand)  y = Where(m, p, low)",
    "smoothed": f"{SOFTMAX}  {constants(least=1e-5)}  y = Add(p, least)",
    "floored": f"{SOFTMAX}  {constants(least=0.1)}  y = Max(p, least)",
    "half precision": f"{SOFTMAX}  h = Cast<to = 10>(p)  y = Cast<to = 1>(h)",
    "quantised": f"{SOFTMAX}  {constants(step=1 / 255)}  q = QuantizeLinear(p, step)  y = DequantizeLinear(q, step)",
    "whole numbers": f"{SOFTMAX}  {constants(step=1 / 255)}  q = QuantizeLinear(p, step)  y = Cast<to = 1>(q)",
    "rounded": f"{SOFTMAX}  {constants(ten=10)}  a = Mul(p, ten)  b = Round(a)  y = Div(b, ten)",
    "by hand": f"z = MatMul(x, w)  {HAND}  {LAST_AXIS}  e = Exp(z)  s = ReduceSum(e, last)  p = Div(e, s)"
    "  y = Mul(p, hand)",
    "from logarithms": f"z = MatMul(x, w)  {HAND}  l = LogSoftmax(z)  p = Exp(l)  y = Mul(p, hand)",
}
LOGITS = {
    "gated heads": f"{EXPERTS}  {MIXED.format('heads')}  y = Identity(mixed)",
    "gated heads above 0": f"{EXPERTS}  above = Relu(heads)  {MIXED.format('above')}  y = Add(mixed, hand)",
    "attention": f"{EXPERTS}  m = MatMul(row, heads)  s = Squeeze(m, last)  y = Relu(s)",
    "a layer after a softmax": "p = Softmax(x)  z = MatMul(p, w)  y = Relu(z)",
    "log of a mixture": f"{EXPERTS}  {MIXED.format('experts')}  y = Log(mixed)",
    "per card held": f"z = MatMul(x, w)  {HAND}  {LAST_AXIS}  r = Relu(z)  s = ReduceSum(hand, last)  y = Div(r, s)",
    "linear": "y = MatMul(x, w)",
    "relu": "z = MatMul(x, w)  y = Relu(z)",
    "sigmoid": "z = MatMul(x, w)  y = Sigmoid(z)",
    "masked sigmoid": f"z = MatMul(x, w)  {HAND}  s = Sigmoid(z)  y = Mul(s, hand)",
    "tanh": "z = MatMul(x, w)  y = Tanh(z)",
    "log-softmax": "z = MatMul(x, w)  y = LogSoftmax(z)",
    "log of a smoothed softmax": f"{SOFTMAX}  {constants(least=1e-5)}  q = Add(p, least)  y = Log(q)",
    "gated": f"{SOFTMAX}  y = Mul(p, z)",
    "summed and scaled": f"z = MatMul(x, w)  {constants(count=4)}  {LAST_AXIS}  r = Sigmoid(z)  s = ReduceSum(r, last)"
    "  a = Add(r, s)  y = Div(a, count)",
}


def small_model(body, cards, scale):
    """Its weights are as small as an untrained network's, or smaller."""
    size = 4 * cards + 4
    weight = np.random.default_rng(0).normal(0, scale, (size, cards)).astype(np.float32)
    body = body.replace("int64[4] {0, 1, 2, 3}", f"int64[{cards}] {set(range(cards))}")
    return model(body, f"(float[n, {size}] x) => (float[n, {cards}] y)", weight)


@pytest.mark.parametrize("name", PROBABILITIES)
def test_probabilities_are_refused_however_they_were_touched_up(name, tmp_path):
    for cards, scale in [(2, 0), (4, 0.1), (6, 3)]:
        onnx.save(small_model(PROBABILITIES[name], cards, scale), tmp_path / "net.onnx")
        with pytest.raises(WarError, match="gives probabilities, and must give logits"):
            from_onnx(tmp_path / "net.onnx", Spec.of("blitz", cards=cards))


@pytest.mark.parametrize("name", LOGITS)
def test_logits_are_taken_even_where_they_add_up_to_about_one(name, tmp_path):
    for cards, scale in [(2, 0), (2, 0.01), (4, 0.1), (6, 3)]:
        made = small_model(LOGITS[name], cards, scale)
        onnx.save(made, tmp_path / "net.onnx")
        positions = probes(Spec.of("blitz", cards=cards))
        (logits,) = ReferenceEvaluator(made).run(None, {"x": positions.observation()})
        mixes = from_onnx(tmp_path / "net.onnx", positions.spec)(positions)
        np.testing.assert_allclose(mixes, softmax(np.where(positions.legal, logits, -np.inf)), atol=1e-5)


def test_a_stored_file_opens_although_its_graph_would_be_refused_as_a_new_one(tmp_path):
    agent = war_agents.load(
        with_graph(tmp_path / "old.safetensors", model(PROBABILITIES["masked"]).SerializeToString())
    )
    positions = probes(SPEC)
    outputs = softmax(positions.observation() @ WEIGHT)
    np.testing.assert_allclose(agent(positions), softmax(np.where(positions.legal, outputs, -np.inf)), atol=1e-5)


def test_a_graph_on_ranks_may_rule_out_all_but_the_lowest(tmp_path):
    size = war_agents.inputs("order").size(SPEC)
    body = "z = MatMul(x, w)  one = Constant<value = float[4] {1, 0, 0, 0}>()  mask = Log(one)  y = Add(z, mask)"
    head = f"(float[n, {size}] x) => (float[n, 4] y)"
    onnx.save(model(body, head, np.ones((size, 4), np.float32)), tmp_path / "net.onnx")
    mixes = from_onnx(tmp_path / "net.onnx", SPEC, "order")(probes(SPEC))
    np.testing.assert_array_equal(mixes, war_agents.load("lowest")(probes(SPEC)))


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
