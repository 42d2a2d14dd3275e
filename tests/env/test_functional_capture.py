"""The pure functions could be captured in a CUDA graph, and their constants stay out of each other's modes."""

from contextlib import suppress

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensor, FakeTensorMode

import war_env
from capturable import MetaGenerator, NotCapturable, nothing_from_the_host
from war_env.pure.libraries import library_of

RULES = [
    {"game": "tactic", "players": 3, "cards": 5, "history": True},
    {"cards": 4, "ties": "discard", "objective": "points", "prize_order": "descending", "hidden_bids": True},
    {"game": "blitz"},
]
on_both_devices = pytest.mark.parametrize("device", ["cpu", "meta"])


def first_round(game, prizes):
    state = game.start(prizes)
    state, rewards = game.step(state, game.observe(state)[1].argmax(-1))
    return *state, rewards, *game.observe(state), game.is_over(state)


@on_both_devices
@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize("rules", RULES)
def test_after_a_first_call_nothing_comes_from_the_host(rules, count, device):
    game = war_env.functional(**rules)
    rng = MetaGenerator() if device == "meta" else torch.Generator().manual_seed(0)
    first_round(game, game.deal(rng, count))
    with nothing_from_the_host():
        results = first_round(game, game.deal(rng, count))
    assert {result.device.type for result in results} == {device}


@on_both_devices
def test_a_list_of_tensors_is_stacked_on_their_device(device):
    game = war_env.functional(cards=3)
    state = game.start(torch.tensor([3, 1, 2], device=device))
    action = torch.tensor(1, device=device)
    with nothing_from_the_host():
        assert game.step(state, [action, action + 1])[1].device.type == device


UNCAPTURABLE = {
    "tensor": ("host data", lambda x: torch.tensor([1.0], device=x.device)),
    "asarray": ("host data", lambda x: torch.asarray(0.0, device=x.device)),
    "as_tensor": ("host data", lambda x: torch.as_tensor(np.ones(3), device=x.device)),
    "new_tensor": ("host data", lambda x: x.new_tensor([1.0])),
    "from_numpy": ("host data", lambda x: torch.from_numpy(np.ones(3))),
    "a list of indices": ("host data", lambda x: x[..., [0, 2]]),
    "a number put at indices": ("host data", lambda x: x.__setitem__(x.long(), 1.0)),
    "item": ("reads a value", lambda x: x.sum().item()),
    "if": ("reads a value", lambda x: bool(x.any())),
    "float": ("reads a value", lambda x: float(x[0])),
    "tolist": ("reads a value", lambda x: x.tolist()),
    "cpu": ("reads a value", lambda x: x.cpu()),
    "equal": ("reads a value", lambda x: torch.equal(x, x)),
    "a distribution's checks": (
        "reads a value",
        lambda x: torch.distributions.Categorical(logits=x, validate_args=True),
    ),
    "a mask": ("shape", lambda x: x[x > 0]),
    "a put by a mask": ("shape", lambda x: x.__setitem__(x > 0, x)),
    "nonzero": ("shape", lambda x: x.nonzero()),
    "unique": ("shape", lambda x: x.unique()),
    "repeat_interleave": ("shape", lambda x: x.repeat_interleave(x.long())),
}


@on_both_devices
@pytest.mark.parametrize("name", UNCAPTURABLE)
def test_the_guard_catches(name, device):
    reason, call = UNCAPTURABLE[name]
    ones = torch.ones(3, device=device)
    with pytest.raises(NotCapturable, match=reason), nothing_from_the_host():
        call(ones)


@pytest.mark.parametrize("call", [torch.Tensor.copy_, torch.mul, lambda there, here: here.to(there.device)])
def test_the_guard_catches_a_tensor_that_was_left_on_the_host(call):
    with pytest.raises(NotCapturable, match="between devices"), nothing_from_the_host():
        call(torch.ones(3, device="meta"), torch.ones(()))


def test_the_guard_gives_numpy_nothing():
    with pytest.raises(TypeError, match="numpy"), nothing_from_the_host():
        np.asarray(torch.ones(3))


def test_the_guard_catches_a_fault_that_the_code_hides():
    with pytest.raises(NotCapturable), nothing_from_the_host(), suppress(Exception):
        torch.ones(()).item()


def test_the_guard_watches_the_backward_pass():
    weights = torch.ones(3, requires_grad=True)
    weights.register_hook(lambda gradient: gradient / gradient.norm().item())
    with pytest.raises(NotCapturable, match="reads a value"), nothing_from_the_host():
        weights.sum().backward()


@on_both_devices
def test_the_guard_lets_a_gradient_step_through(device):
    layer = torch.nn.Linear(3, 3, device=device)
    optimiser = torch.optim.SGD(layer.parameters())
    with nothing_from_the_host():
        logits = layer(torch.rand(5, 3, device=device))[torch.randperm(5, device=device)]
        torch.where(logits > 0, logits, -1.0).log_softmax(-1).mean().backward()
        torch.nn.utils.clip_grad_norm_(layer.parameters(), 1.0)
        optimiser.step()
    assert layer.weight.grad.device.type == device


@pytest.fixture
def no_constants(monkeypatch):
    monkeypatch.setattr("war_env.pure.libraries._TORCH_CONSTANTS", {})


def scaled(inputs):
    return inputs * library_of({"inputs": inputs}).constant(((1, 2), (3, 4)), torch.float32)


def test_a_constant_is_made_once_for_each_device_and_type():
    cpu = library_of({"x": torch.ones(1)})
    meta = library_of({"x": torch.ones(1, device="meta")})
    assert cpu.constant((1, 2), torch.int8) is cpu.constant((1, 2), torch.int8)
    assert cpu.constant((1, 2), torch.float32).dtype == torch.float32
    assert meta.constant((1, 2), torch.int8).is_meta


def with_fake_tensors(inputs):
    with FakeTensorMode() as mode:
        assert isinstance(scaled(mode.from_tensor(inputs)), FakeTensor)


MODES = {
    "inference": torch.inference_mode()(scaled),
    "fake": with_fake_tensors,
    "vmap": torch.vmap(scaled),
    "grad": torch.func.grad(lambda inputs: scaled(inputs).sum()),
    "functionalize": torch.func.functionalize(scaled),
    "compile": lambda inputs: torch.compile(scaled, fullgraph=True, backend="eager")(inputs),
}


@pytest.mark.usefixtures("no_constants")
@pytest.mark.parametrize(
    "mode", [pytest.param(mode, marks=pytest.mark.slow) if mode == "compile" else mode for mode in MODES]
)
def test_a_constant_leaks_neither_out_of_a_mode_nor_into_it(mode):
    MODES[mode](torch.ones(2, 2))
    inputs = torch.ones(2, 2, requires_grad=True)
    scaled(inputs).sum().backward()
    assert inputs.grad.numpy().tolist() == [[1, 2], [3, 4]]
    MODES[mode](torch.ones(2, 2))
