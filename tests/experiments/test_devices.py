"""`device` in configs: on a pretended accelerator, and on torch's `meta` device."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import war_agents
import war_training
from pretend_device import DEVICE, PretendDevice
from war_env import WarError
from war_training.learners.registry import SHIPPED
from war_training.nn.optimisers import Soap
from war_training.runs import clock
from war_training.runs.run_folder import stored_config

MISSING = "cuda:99"


class StopError(Exception):
    pass


def stop_after(steps):
    def callback(row):
        if row["steps"] >= steps:
            raise StopError

    return callback


def test_the_pretended_device_refuses_what_a_real_one_does():
    with PretendDevice():
        layer, inputs = torch.nn.Linear(2, 2).to(DEVICE), torch.ones(3, 2)
        with pytest.raises(RuntimeError, match="same device"):
            layer(inputs)
        outputs = layer(inputs.to(DEVICE))
        outputs.sum().backward()
        with pytest.raises(TypeError, match="numpy"):
            outputs.detach().numpy()
        assert layer.weight.grad.device == DEVICE and inputs.device == outputs.cpu().device == torch.device("cpu")


@pytest.mark.parametrize(
    "learner",
    [pytest.param(name, marks=() if name == "nash-policy" else pytest.mark.slow) for name in (*SHIPPED, "own")],
)
def test_a_run_moves_to_a_device_and_back_and_ends_as_on_the_cpu(learner, tiny, unbroken, tmp_path):
    config = tiny(learner)
    with pytest.raises(StopError):
        war_training.train(config, tmp_path, quiet=True, callback=stop_after(config["steps"] * 0.3))
    with PretendDevice() as device, pytest.raises(StopError):
        moved = config | {"device": str(DEVICE)}
        war_training.train(moved, tmp_path, resume=True, quiet=True, callback=stop_after(config["steps"] * 0.6))
    assert device.layers_run_on == {DEVICE.type} and stored_config(tmp_path).device == str(DEVICE)
    war_training.train(tmp_path / "config.yaml", tmp_path, overrides={"device": "cpu"}, resume=True, quiet=True)
    assert war_agents.load(tmp_path).fingerprint == war_agents.load(unbroken(learner)).fingerprint


@pytest.mark.slow
@pytest.mark.parametrize("learner", [*SHIPPED, "own"])
def test_a_run_starts_on_a_device_from_an_agent_as_on_the_cpu(learner, tiny, unbroken, tmp_path):
    def after_a_while(device):
        config = tiny(learner, init=source, device=device)
        with pytest.raises(StopError):
            war_training.train(config, tmp_path / device[:3], quiet=True, callback=stop_after(config["steps"] * 0.3))
        return war_agents.load(f"{tmp_path / device[:3]}@latest").fingerprint

    source = str(unbroken(learner))
    with PretendDevice() as device:
        on_the_device = after_a_while(str(DEVICE))
    assert device.layers_run_on == {DEVICE.type} and on_the_device == after_a_while("cpu")


@pytest.mark.parametrize("device", [MISSING, "meta", "gpu"])
def test_an_unavailable_device_is_refused_before_anything_is_written(device, tiny, tmp_path):
    with pytest.raises(WarError, match=rf"device {device} is not available.*--set device=cpu"):
        war_training.train(tiny(device=device), tmp_path / "run", quiet=True)
    with pytest.raises(WarError, match="is not available"):
        war_training.sweep({"base": "blitz", "set": {"device": device}, "seeds": 2}, tmp_path / "sweep")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("typed", ["cuda 0", "cuda:-1", "", 0, True, None, ["cuda"]])
def test_what_is_no_device_s_name_is_refused_with_the_config(typed, tiny):
    with pytest.raises(WarError, match="device"):
        war_training.load_config(tiny(device=typed))


@pytest.mark.slow
def test_a_run_from_a_device_that_this_machine_lacks_is_played_and_reported_with_its_other_seeds(tiny, tmp_path):
    assert war_training.load_config(tiny(device=" CUDA:1")).device == "cuda:1"
    for seed in (0, 1):
        war_training.train(tiny(seed=seed), tmp_path / f"runs/seed-{seed}", quiet=True)
    config = tmp_path / "runs/seed-1/config.yaml"
    config.write_text(config.read_text().replace("device: cpu", f"device: {MISSING}"))
    assert stored_config(config.parent).device == MISSING and war_agents.exploit(config.parent)["exact"]
    assert war_training.report([tmp_path / "runs"], tmp_path / "report", games=0)["settings"] == 1


@pytest.mark.parametrize(("device", "dtype"), [("meta", torch.float32), ("cpu", torch.float64)])
def test_soap_keeps_its_state_like_the_parameters(device, dtype):
    layer = torch.nn.Linear(3, 2, device=device, dtype=dtype)
    optimizer = Soap(layer.parameters(), 0.1)
    for _ in range(4):
        layer(torch.ones(5, 3, device=device, dtype=dtype)).sum().backward()
        optimizer.step()
    kinds = {(tensor.device.type, tensor.dtype) for tensor in optimizer.state[layer.weight].values() if tensor.ndim}
    assert kinds == {(device, dtype)}


def test_a_device_s_generator_is_seeded_for_each_advance_and_given_back(tiny, tmp_path, monkeypatch):
    states = ["the caller's"]  # each that the generator has had
    monkeypatch.setattr(torch.xpu, "device_count", lambda: 1)
    monkeypatch.setattr(torch.xpu, "manual_seed_all", states.append)
    monkeypatch.setattr(torch.xpu, "get_rng_state", lambda device: states[-1])
    monkeypatch.setattr(torch.xpu, "set_rng_state", lambda state, device: states.append(state))
    with PretendDevice():
        war_training.train(tiny("own", device=str(DEVICE)), tmp_path, quiet=True)
    _, *seeds, last = states
    assert len(set(seeds)) == 1 + 10 and last == "the caller's"


def test_the_time_includes_work_that_is_still_queued_on_the_device(monkeypatch):
    work_done = []
    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: sum(work_done), process_time=lambda: 0))
    with PretendDevice() as device:
        device.queued.append(lambda: work_done.append(100))
        with clock.timed(lambda: clock.wait_for_queued_work(str(DEVICE))) as times:
            device.queued.append(lambda: work_done.append(7))
    assert times["seconds"] == pytest.approx(7)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory."), "Training ran out of memory"),
        (RuntimeError("MPS backend out of memory (MPS allocated: 9.1 GB)"), "Training ran out of memory"),
        (RuntimeError("Invalid buffer size: 64.00 GB"), "Training ran out of memory"),
        (RuntimeError("CUDA error: out of memory"), "Training ran out of memory"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling"), "Training ran out of memory"),
        (RuntimeError("UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"), "Training ran out of memory"),
        (ValueError("RESOURCE_EXHAUSTED: Out of memory allocating 8 bytes."), "Training ran out of memory"),
        (KeyError("out_of_memory_count"), "advance failed with KeyError"),
        (IndexError("index 12 is out of memory bounds"), "advance failed with IndexError"),
        (RuntimeError("the replay buffer is out of memory slots"), "advance failed with RuntimeError"),
        (ValueError("invalid buffer size: -1"), "advance failed with ValueError"),
        (RuntimeError("CUDA error: an illegal memory access was encountered"), "advance failed with RuntimeError"),
    ],
)
def test_a_device_s_lack_of_memory_is_explained(error, message, tiny, tmp_path, monkeypatch):
    def fail(_):
        raise error

    monkeypatch.setattr(SHIPPED["ppo"], "advance", fail)
    with pytest.raises(WarError, match=message):
        war_training.train(tiny(), tmp_path, quiet=True)


def test_a_learner_may_set_a_device_of_its_own(tiny, unbroken, tmp_path):
    template = Path(tiny("own")["learner"].rpartition(":")[0]).read_text()
    setup = "super().__init__(config)"
    (tmp_path / "mine.py").write_text(template.replace(setup, f"{setup}; self.device = '{DEVICE}'"))
    config = tiny("own") | {"learner": f"{tmp_path}/mine.py:MagneticLearner"}
    with PretendDevice() as device:
        war_training.train(config, tmp_path / "run", quiet=True)
    assert device.layers_run_on == {DEVICE.type}
    assert war_agents.load(tmp_path / "run").fingerprint == war_agents.load(unbroken("own")).fingerprint
