"""Training doesn't depend on the caller's settings of torch, and gives them back."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import war_agents
from war_env import Spec
from war_training import train
from war_training.nn import regression
from war_training.nn.torch_state import isolated
from war_training.runs.exploiter import train_exploiter


@contextmanager
def changed(setter, value, usual):
    setter(value)
    try:
        yield
    finally:
        setter(usual)


SETTINGS = {
    "float64": partial(changed, torch.set_default_dtype, torch.float64, torch.float32),
    "bfloat16": partial(changed, torch.set_default_dtype, torch.bfloat16, torch.float32),
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": partial(torch.autocast, "cpu"),
    "default device": partial(changed, torch.set_default_device, "meta", None),
    "device block": partial(torch.device, "meta"),
}
each_setting = pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)


def modes():
    """As a new tensor shows them."""
    weight = torch.ones(1, 1, requires_grad=True)
    product = weight @ weight
    return weight.dtype, product.dtype, product.device, product.requires_grad, product.is_inference()


def threads():
    return torch.get_num_threads(), [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def flushed_fraction():
    """Of enough denormal numbers for every thread to get some."""
    denormals = torch.ones(2**18, dtype=torch.int32).view(torch.float32)
    return float(((denormals * 2).view(torch.int32) == 0).float().mean())


@each_setting
@pytest.mark.parametrize(
    "learner",
    ["ppo", *(pytest.param(name, marks=pytest.mark.slow) for name in ("nash-value", "nash-policy", "dqn", "own"))],
)
def test_a_run_is_the_same_in_any_mode_and_its_callback_runs_in_the_callers(learner, setting, tiny, unbroken, tmp_path):
    reference, in_callback = unbroken(learner), set()
    with setting():
        before = modes()
        train(tiny(learner), tmp_path, quiet=True, callback=lambda _: in_callback.add(modes()))
        assert in_callback == {before} == {modes()}
    assert war_agents.load(tmp_path).fingerprint == war_agents.load(reference).fingerprint


def test_what_a_callback_sets_does_not_reach_the_learner(tiny, unbroken, tmp_path):
    def meddle(_):
        torch.set_grad_enabled(False)
        torch.set_default_dtype(torch.float64)

    reference, before = unbroken(), modes()
    train(tiny(), tmp_path, quiet=True, callback=meddle)
    assert modes() == before and war_agents.load(tmp_path).fingerprint == war_agents.load(reference).fingerprint


@pytest.mark.parametrize("setting", [torch.enable_grad, SETTINGS["default device"], SETTINGS["device block"]])
@pytest.mark.parametrize("device", ["meta", "cpu"])
def test_what_a_learner_sets_lasts_for_the_run_and_no_longer(setting, device):
    def chosen():
        algorithms = torch.get_float32_matmul_precision(), torch.are_deterministic_algorithms_enabled()
        return torch.get_default_device().type, torch.ones(1).device.type, *algorithms

    usual = chosen()
    with setting():
        callers = chosen()
        with isolated(1) as callers_settings:
            torch.set_default_device(device)
            torch.set_float32_matmul_precision("high")
            torch.use_deterministic_algorithms(True)
            with callers_settings():
                assert chosen() == callers
            assert chosen() == (device, device, "high", True)
        assert chosen() == callers
    assert chosen() == usual


@pytest.mark.parametrize("setting", [torch.enable_grad, SETTINGS["autocast"]])
def test_a_learners_own_autocast_sees_its_latest_weights(setting):
    with setting(), isolated(1):
        layer, outputs = torch.nn.Linear(1, 1, bias=False), []
        for weight in (1, 2):
            torch.nn.init.constant_(layer.weight, weight)
            with torch.autocast("cpu"):
                outputs.append(layer(torch.ones(1, 1)).item())
    assert outputs == [1, 2]


@pytest.mark.parametrize("caller_flushes", [False, True])
def test_denormals_are_flushed_on_every_thread_and_only_while_training(caller_flushes):
    if not torch.set_flush_denormal(False):
        pytest.skip("this processor can't flush denormals")
    with (
        changed(torch.set_flush_denormal, caller_flushes, False),
        threadpool_limits(2, "blas"),
        changed(torch.set_num_threads, 3, torch.get_num_threads()),
    ):
        before = threads()
        flushed_fraction()  # The caller's workers are running already.
        with isolated(2) as callers_settings:
            assert flushed_fraction() == 1 and threads()[0] == 2
            with callers_settings():
                assert flushed_fraction() == caller_flushes and threads() == before
            assert flushed_fraction() == 1
        assert flushed_fraction() == caller_flushes and threads() == before


@each_setting
def test_a_regression_is_the_same_in_any_mode_and_leaves_that_on_for_the_agent(setting):
    inputs = np.random.default_rng(0).random((8, 3), np.float32)

    def fitted():
        before = modes()
        with regression.seeded(0):
            learner = regression.Regression(3, 4, 1)
            learner.fit([(inputs, inputs[:, :1])], 20, 0.01, 8)
            assert modes() == before
            return learner.network()(inputs)

    with setting():
        outputs = fitted()
    assert outputs.any() and np.array_equal(outputs, fitted())


@pytest.mark.slow
@each_setting
def test_the_exploiter_is_the_same_in_any_mode_and_asks_its_target_in_the_callers(setting):
    lowest, asked_in = war_agents.load("lowest"), set()

    def target(positions):
        asked_in.add(modes())
        return lowest(positions)

    def trained():
        return train_exploiter(target, Spec.of("blitz", cards=3), 1, 0, False)[0].parts()[1]

    with setting():
        weights = trained()
        assert asked_in == {modes()}
    np.testing.assert_equal(weights, trained())
