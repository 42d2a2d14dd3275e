"""Any torch module becomes an agent file, by way of ONNX."""

import json
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import softmax
from torch import nn

import war_agents
import war_training
from any_networks import KINDS, Tokens
from war_agents.networks import tensor_file
from war_agents.networks.graph_agent import probes
from war_env import Spec, WarError
from war_training import as_agent

SPEC, SIZE = Spec.of("blitz", cards=4), 20
LEARNER = f"{Path(__file__).parents[1]}/any_networks.py:TokensLearner"
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
import war_agents, war_env
assert not {"onnx", "onnxruntime"} & set(sys.modules)
from war_agents.networks.graph_agent import probes
print(war_agents.load(sys.argv[1])(probes(war_env.Spec.of("blitz", cards=4))).tolist())
"""


def mixes_of(module, positions):
    logits = module.eval()(torch.tensor(positions.observation())).detach().float()
    return logits.masked_fill(torch.tensor(~positions.legal), -np.inf).softmax(1).numpy()


class Stop(Exception):
    pass


def stop(_):
    raise Stop


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_it_trains_resumes_exactly_and_plays_without_torch(kind, tmp_path, monkeypatch):
    config = {"learner": LEARNER, "steps": 1280, "checkpoints": 10, "game": {"name": "blitz", "cards": 4}}
    config |= {"network": {"inputs": "faces"}, "options": {"kind": kind, "games": 16}}
    exports, export = [], torch.export.export
    monkeypatch.setattr("war_training.nn.graphs._exported", kept := {})
    monkeypatch.setattr("torch.export.export", lambda *given, **more: exports.append(1) or export(*given, **more))
    whole = war_training.train(config, tmp_path / "whole")
    assert (
        len(exports) == 1 and whole["metrics"]["exploitability"] == war_agents.exploit(whole["run"])["exploitability"]
    )
    with pytest.raises(Stop):
        war_training.train(config, tmp_path / "broken", callback=stop)
    kept.clear()
    resumed = war_training.train(config, tmp_path / "broken", resume=True)
    assert Path(resumed["agent"]).read_bytes() == (data := Path(whole["agent"]).read_bytes())
    assert b"any_networks" not in data

    state = tensor_file.read(tmp_path / "whole/checkpoint.safetensors", 3).tensors
    war_training.Learner.unpack(state, magnet=(module := Tokens(kind, SIZE, 4)))
    played = json.loads(subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH, whole["agent"]]))
    np.testing.assert_allclose(played, mixes_of(module, probes(SPEC)), atol=1e-5, rtol=0)

    war_training.Learner.load_weights(war_agents.load(whole["run"]), other := Tokens(kind, SIZE, 4))
    np.testing.assert_array_equal(mixes_of(other, probes(SPEC)), mixes_of(module, probes(SPEC)))
    later = config | {"init": whole["run"], "seed": 1, "steps": 1}
    started = war_agents.load(war_training.train(later, tmp_path / "later")["run"])
    np.testing.assert_allclose(started(probes(SPEC)), played, atol=0.05)
    with pytest.raises(WarError, match=r"init: .* a graph of [\d,]+ weights"):
        war_training.train(later | {"options": {"kind": KINDS[kind == "gru"]}}, tmp_path / "other")


class Own(nn.Module):
    def __init__(self, last=lambda x: x):
        super().__init__()
        self.first, self.last, self.heat = nn.Linear(SIZE, 4), Step(last), 1.0

    def forward(self, x):
        self.kept = self.first(x)
        return self.last(self.kept * self.heat)


class Step(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def test_a_kept_export_never_stands_in_for_another_network():
    positions, modules = probes(SPEC), [Own(torch.sin), Own(torch.cos), Own(torch.cos)]
    modules[2].heat = 3.0
    for module in modules:
        module(torch.ones(2, SIZE))
        weights, generator = module.first.weight.clone(), torch.get_rng_state()
        agent = as_agent(module, SPEC)
        assert module.training and module.first.weight.equal(weights) and torch.get_rng_state().equal(generator)
        np.testing.assert_allclose(agent(positions), mixes_of(module, positions), atol=1e-6)


@pytest.mark.slow
def test_a_compiled_module_that_takes_the_length_of_its_batch():
    first, second = (torch.compile(Own(lambda x: x.reshape(len(x), 2, 2).sin().flatten(1))) for _ in range(2))
    agent = as_agent(first, SPEC)
    war_training.Learner.load_weights(agent, second)
    np.testing.assert_array_equal(as_agent(second, SPEC)(probes(SPEC)), agent(probes(SPEC)))
    with pytest.raises(WarError, match="gives other outputs than the agent"):
        war_training.Learner.load_weights(agent, Own(torch.cos))


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def callers_settings():
    modes = torch.is_autocast_enabled("cpu"), torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    return torch.get_default_dtype(), torch.get_default_device(), modes


def normed(first=lambda x: x + torch.zeros(SIZE)):
    return nn.Sequential(Step(first), nn.Linear(SIZE, 8), nn.LayerNorm(8), nn.GELU(), nn.Linear(8, 4))


def chain():
    return nn.Sequential(nn.Linear(SIZE, 8), nn.ReLU(), nn.Linear(8, 4))


class AnyArguments(nn.Linear):
    def forward(self, *inputs):
        return super().forward(inputs[0]).sin()


def slow(*values, name):
    return pytest.param(*values, marks=pytest.mark.slow, id=name)


@pytest.mark.parametrize(
    ("build", "settings"),
    [
        pytest.param(lambda: nn.DataParallel(chain()), nullcontext, id="parallel chain"),
        pytest.param(normed, lambda: torch.autocast("cpu"), id="autocast"),
        pytest.param(lambda: normed(lambda x: x.double()).double(), nullcontext, id="float64"),
        pytest.param(chain, lambda: torch.device("meta"), id="chain, default device"),
        slow(lambda: nn.DataParallel(normed()), nullcontext, name="parallel"),
        slow(lambda: torch.compile(nn.DataParallel(normed())), nullcontext, name="compiled and parallel"),
        slow(lambda: AnyArguments(SIZE, 4), nullcontext, name="any arguments"),
        slow(lambda: normed(lambda x: x.half()).half(), nullcontext, name="float16"),
        slow(lambda: normed(lambda x: x.bfloat16()).bfloat16(), nullcontext, name="bfloat16"),
        slow(normed, lambda: default_dtype(torch.float64), name="default float64"),
        slow(normed, lambda: default_dtype(torch.bfloat16), name="default bfloat16"),
        slow(normed, lambda: torch.device("meta"), name="default device"),
        slow(normed, torch.no_grad, name="no_grad"),
        slow(normed, torch.inference_mode, name="inference_mode"),
    ],
)
def test_a_sound_module_is_saved_whatever_its_wrappers_and_the_callers_settings(build, settings, tmp_path, monkeypatch):
    monkeypatch.setattr("war_training.nn.graphs._exported", {})
    torch.manual_seed(0)
    module, untrained = build(), build()
    weights = {name: weight.clone() for name, weight in module.state_dict().items()}
    with settings():
        before = callers_settings()
        war_agents.save(module, tmp_path / "agent", game="blitz", cards=4)
        assert callers_settings() == before
    assert module.training
    torch.testing.assert_close(module.state_dict(), weights, rtol=0, atol=0)

    agent = war_agents.load(tmp_path / "agent")
    is_half = next(module.parameters()).element_size() == 2
    with torch.compiler.set_stance("force_eager"):
        expected = mixes_of(module, probes(SPEC))
    np.testing.assert_allclose(agent(probes(SPEC)), expected, atol=1e-2 if is_half else 1e-6)

    war_training.Learner.load_weights(agent, untrained)
    torch.testing.assert_close(untrained.state_dict(), weights)


def test_weights_load_into_a_network_that_needs_real_positions():
    per_card_held = Step(lambda x: x / x[:, :4].sum(1, keepdim=True))
    first, second = (nn.Sequential(per_card_held, nn.Linear(SIZE, 4)) for _ in range(2))
    war_training.Learner.load_weights(as_agent(first, SPEC), second)
    assert second[1].weight.equal(first[1].weight)


def test_a_plain_network_with_a_hook_plays_as_it_does_in_torch():
    (module := nn.Linear(SIZE, 4)).register_forward_hook(lambda _, __, logits: 1.01 * logits)
    np.testing.assert_allclose(as_agent(module, SPEC)(probes(SPEC)), mixes_of(module, probes(SPEC)), atol=1e-6)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (lambda x: x if x.sum() > 0 else -x, "can't be exported to ONNX, at its layer last, a Step"),
        (
            lambda x: torch.tensor(softmax(x.detach().numpy())).log(),
            "can't be exported to ONNX, at its layer last, a Step",
        ),
        (lambda x: x.digamma(), "can't be exported to ONNX, at its layer last, a Step.*digamma"),
        (lambda x: x @ x, r"fails on inputs of shape \(\d+, 20\), at its layer last.*Give the spec"),
        (lambda x: x[:, :3], r"gives the shape \(\d+, 3\)"),
        (lambda x: (x, x), "returns a tuple"),
        (lambda x: x - x.mean(dim=0), "mixes up the rows"),
        (lambda x: x + torch.rand_like(x), "draws random numbers"),
        (lambda x: x * np.nan, "NaN"),
        (lambda x: x.softmax(1), "gives probabilities"),
        (lambda x: x.softmax(1) + 1e-5, "gives probabilities"),
    ],
)
def test_what_cannot_be_saved_is_refused_with_the_cause(last, cause, capfd):
    with pytest.raises(WarError, match=f"Own.*{cause}"):
        as_agent(Own(last), SPEC)
    assert all(line.startswith("Please wait") for line in "".join(capfd.readouterr()).splitlines())


class OwnAutocast(nn.Linear):
    only_in_training = False

    def forward(self, x):
        with torch.autocast("cpu", enabled=self.training or not self.only_in_training):
            return super().forward(x).sin()


@pytest.mark.slow
def test_a_modules_own_autocast_is_named_with_a_fix_that_works():
    module = OwnAutocast(SIZE, 4)
    with pytest.raises(WarError, match=r"OwnAutocast turns on torch\.autocast.*enabled=self\.training"):
        as_agent(module, SPEC)
    module.only_in_training = True
    np.testing.assert_allclose(as_agent(module, SPEC)(probes(SPEC)), mixes_of(module.eval(), probes(SPEC)), atol=1e-6)


class Masked(nn.Linear):
    def forward(self, x):
        return super().forward(x).softmax(-1) * x[:, :4]


def test_saving_a_module_of_masked_probabilities_is_refused(tmp_path):
    with pytest.raises(WarError, match="Masked, since its graph gives probabilities"):
        war_agents.save(Masked(SIZE, 4), tmp_path / "agent", game="blitz", cards=4)
    assert not list(tmp_path.iterdir())


def test_the_runner_finds_that_out_before_it_trains(tmp_path):
    code = Path(LEARNER.rpartition(":")[0]).read_text().replace("read.mean(dim=1)", "read.mean(dim=1).digamma()")
    (tmp_path / "mine.py").write_text(code.replace("Path(__file__)", f"Path({LEARNER!r})"))
    config = {"learner": f"{tmp_path}/mine.py:TokensLearner", "steps": 10**9, "options": {"kind": "convolution"}}
    with pytest.raises(WarError, match=r"can't hold Tokens.*digamma"):
        war_training.train(config, tmp_path / "run")
    assert not (tmp_path / "run").exists()
