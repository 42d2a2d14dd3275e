"""A user's own learner gets all that ours get, and a clear message when it is at fault."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
import torch

import war_agents
from war_env import WarError
from war_training import Learner, load_config, report, sweep, train
from war_training.runs.metrics import read_metrics
from war_training.runs.run_folder import Checkpoint, read_checkpoint, write_checkpoint
from war_training.sweeps import transfer
from war_training.sweeps.jobs import Job
from war_training.sweeps.local import Worker

EXAMPLES = Path(__file__).parents[2] / "examples"
# It goes wrong, in the way that a test fills in, once three checkpoints are saved.
FAULTY = """import numpy as np, torch, war_training

class Mine(war_training.Learner):
    class Settings(war_training.Learner.Settings):
        stride: int = 1
        widths: list[int] = [1]
        rate: float | None = None

    def __init__(self, config):
        super().__init__(config)
        self.net = torch.nn.Linear(20, 4)

    def advance(self):
        if self.steps == 3:
            {advance}
        self.steps += self.settings.stride
        return {{"loss": torch.tensor(1.0, requires_grad=True)}}

    def export(self):
        if self.steps == 4:
            {export}
        return war_training.as_agent(self.net, self.spec)

    def save(self):
        if self.steps == 4:
            {save}
        return self.pack(net=self.net)

    def restore(self, state):
        self.unpack(state, net=self.net)
"""


@pytest.fixture
def learner(tmp_path, monkeypatch):
    """Writes mine.py, and returns a config for it."""
    monkeypatch.chdir(tmp_path)

    def write(edit=lambda text: text, **faults):
        Path("mine.py").write_text(edit(FAULTY.format(**dict.fromkeys(("advance", "export", "save"), "pass") | faults)))
        return {"learner": "mine.py:Mine", "steps": 10, "checkpoints": 10, "game": {"name": "blitz", "cards": 4}}

    return write


@pytest.mark.parametrize(
    ("fault", "line", "message"),
    [
        ({"advance": "1 / 0"}, 15, "Mine.advance failed with ZeroDivisionError"),
        ({"advance": "self.net(torch.zeros(3))"}, 15, "Mine.advance failed with RuntimeError"),
        ({"advance": "return {}"}, 13, "left self.steps at 3"),
        ({"advance": "self.steps += 0.5; return {}"}, 13, "left self.steps at 3.5"),
        ({"advance": "self.steps += 1; return {'loss': np.nan}"}, 13, "returned nan as loss"),
        ({"advance": "self.steps += 1; return {'loss': [1, 2]}"}, 13, "Return one number"),
        ({"advance": "self.steps += 1; return {'=1+1': 2}"}, 13, "Use a plain word"),
        ({"advance": "self.steps += 1; return {'exploitability': 0}"}, 13, "Use a plain word"),
        ({"advance": "self.steps += 1; return 0.5"}, 13, "must return a dict"),
        ({"advance": "self.net.bias.data.fill_(np.nan)"}, 19, "Mine.export returned NaN"),
        ({"export": "return self.net"}, 19, "must return war_training.as_agent"),
        ({"export": "self.net = torch.nn.Linear(3, 4)"}, 22, "The module has 3 inputs"),
        ({"save": "return {'net': self.net}"}, 24, "must return NumPy arrays"),
        ({"save": "return self.pack(count=3)"}, 26, "count is a int"),
        ({"save": "return {'x': np.array([np.nan])}"}, 24, "Mine.save returned NaN"),
    ],
)
def test_a_fault_is_named_with_its_line_and_the_run_goes_on_once_it_is_mended(fault, line, message, learner, tmp_path):
    with pytest.raises(WarError, match=rf"mine\.py, line {line}: .*{re.escape(message)}"):
        train(learner(**fault), "run", quiet=True)
    assert read_checkpoint(tmp_path / "run").steps == 3 == read_metrics(tmp_path / "run")[-1]["steps"]
    assert war_agents.load("run@latest").fingerprint == war_agents.load("run@3").fingerprint
    if line in (15, 24):
        assert train(learner(), "run", resume=True, quiet=True)["steps"] == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def restore", "def load", r"mine\.py, line 3: Mine lacks the method restore"),
        ("Mine(war_training.Learner)", "Mine", r"mine\.py, line 3: .* is not a learner"),
        ("(war_training.Learner.Settings)", "", r"mine\.py, line 4: make Settings a subclass"),
        ("super().__init__(config)", "pass", r"mine\.py, line 9: Mine.__init__ must call super"),
        ("def export(self)", "def export(self", r"SyntaxError.*mine\.py, line 19"),
        ("class Mine", "class Mines", "Did you mean 'Mines'"),
    ],
)
def test_a_learner_that_cannot_start_writes_nothing(old, new, message, learner):
    with pytest.raises(WarError, match=message):
        train(learner(lambda text: text.replace(old, new)), "run")
    assert not Path("run").exists()


def test_options_are_typed_and_checked_as_our_own_keys_are(learner):
    config = learner()
    Path("a.yaml").write_text("learner: mine.py:Mine\nsteps: 1\noptions:\n  Stride: 1e3\n  widths: [2k]\n  rate: 3e-4")
    assert load_config("a.yaml").resolved()["options"] == {"stride": 1000, "widths": [2000], "rate": 3e-4}
    with pytest.raises(WarError, match=r"Unknown key 'options\.strid'\. Did you mean 'stride'"):
        load_config("a.yaml", {"options.strid": 2})
    with pytest.raises(WarError, match=r"Unknown learner 'pop'\. Did you mean 'ppo'.*my_file\.py:MyLearner"):
        load_config(config, {"learner": "pop"})
    train(config, "run", quiet=True)
    with pytest.raises(WarError, match=r"options\.stride: 1 -> 2"):
        train(config, "run", overrides={"options.stride": 2}, resume=True)


def test_init_names_the_method_that_a_learner_lacks(learner):
    train(learner(), "first", quiet=True)
    with pytest.raises(WarError, match=r"mine\.py, line 3: .*start_from"):
        train(learner() | {"init": "first"}, "second")


def test_pack_restores_every_kind_of_part():
    def parts():
        net = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2))
        optimizer = torch.optim.AdamW(net.parameters(), 0.1)
        schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.5)
        return {"net": net, "optimizer": optimizer, "schedule": schedule, "tensor": torch.rand(2), "array": np.zeros(1)}

    def step(net, optimizer, schedule, tensor, array):
        optimizer.zero_grad()
        net(torch.eye(2) * tensor + array.item()).exp().sum().backward()
        optimizer.step()
        schedule.step()
        array += 1

    first, second = parts(), parts()
    for _ in range(3):
        step(**first)
    Learner.unpack(Learner.pack(**first), **second)
    for each in (first, second, first, second):
        step(**each)
    np.testing.assert_equal(Learner.pack(**first), Learner.pack(**second))


@pytest.mark.slow
def test_the_template_is_swept_sent_to_a_worker_and_reported_without_its_file(tmp_path, monkeypatch, unbroken):
    monkeypatch.setattr(Worker, "run", lambda _, job: job.run())
    monkeypatch.setenv("WAR_THREADS", "1")
    home = shutil.copytree(
        EXAMPLES, tmp_path / "home", ignore=lambda _, names: [n for n in names if "magnetic" not in n]
    )
    shutil.copytree(unbroken("own"), home / "first")
    small = {"steps": 160, "options.games": 2, "game.cards": 4, "network.layers": [8], "checkpoints": 10}
    keys = {
        "base": "magnetic_learner.yaml",
        "set": small | {"init": "first@best"},
        "grid": {"options.pull": [0, "5e-1"]},
    }
    (home / "sweep.yaml").write_text(json.dumps(keys))
    result = sweep(home / "sweep.yaml", tmp_path / "out")
    assert [setting["values"] for setting in result["settings"]] == [{"options.pull": 0.0}, {"options.pull": 0.5}]
    here = Path(result["runs"][1]["run"])
    job = Job(str(tmp_path / "there"), load_config(here / "config.yaml").resolved(), None)
    request = transfer.outgoing(job)
    home.rename(tmp_path / "gone")
    reply = transfer.carry_out(request, str(tmp_path))
    assert report(tmp_path / "out", tmp_path / "report", games=10)["settings"] == 2
    (tmp_path / "gone").rename(home)
    transfer.write_back(job, reply)
    for which in ("", "@best", "@16"):
        assert len({war_agents.load(f"{run}{which}").fingerprint for run in (here, job.folder)}) == 1


@pytest.mark.slow
def test_the_template_learns(tmp_path):
    small = {"steps": 600_000, "game.cards": 4, "checkpoints": 10, "options.magnet_rate": 0.05}
    result = train(EXAMPLES / "magnetic_learner.yaml", tmp_path, overrides=small, quiet=True)
    assert (
        result["metrics"]["exploitability"]
        < 0.6 * war_agents.exploit("random", game="blitz", cards=4)["exploitability"]
    )


def assert_identical(one, other):
    assert type(one) is type(other) and getattr(one, "dtype", None) == getattr(other, "dtype", None)
    if isinstance(one, dict):
        assert_identical([*one.items()], [*other.items()])
    elif isinstance(one, list | tuple):
        for pair in zip(one, other, strict=True):
            assert_identical(*pair)
    else:
        assert torch.equal(one, other) if torch.is_tensor(one) else np.array_equal(one, other)


def through_a_checkpoint(folder, **parts):
    write_checkpoint(folder, Checkpoint(1, Learner.pack(**parts), []))
    return read_checkpoint(folder).state


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("optimizer", [torch.optim.Adam, torch.optim.LBFGS])
def test_a_state_comes_back_with_its_very_types(optimizer, dtype, tmp_path):
    def parts():
        net = torch.nn.Linear(2, 2).to(dtype)
        own = optimizer(net.parameters(), 1.0)
        return {"net": net, "optimizer": own, "schedule": torch.optim.lr_scheduler.MultiStepLR(own, [3, 6], 0.1)}

    def step(net, optimizer, schedule):
        def loss():
            optimizer.zero_grad()
            (error := net.weight.sin().sum() + net.bias.cosh().sum()).backward()
            return error

        optimizer.step(loss)
        schedule.step()

    torch.manual_seed(0)
    first, second = parts(), parts()
    for _ in range(2):
        step(**first)
    Learner.unpack(through_a_checkpoint(tmp_path, **first), **second)
    for name in first:
        assert_identical(second[name].state_dict(), first[name].state_dict())
    for _ in range(6):
        step(**second)
    assert second["schedule"].get_last_lr() == pytest.approx([0.01])


def test_a_scheduler_from_a_checkpoint_of_format_1_keeps_its_milestones():
    schedule = torch.optim.lr_scheduler.MultiStepLR(torch.optim.SGD([torch.zeros(1)], 1.0), [9])
    Learner.unpack({"schedule.json": np.frombuffer(b'{"milestones": {"3": 1, "6": 1}}', np.uint8)}, schedule=schedule)
    assert schedule.milestones == {3: 1, 6: 1}


@pytest.mark.parametrize("dtype", [">f8", ">i2", "f2", "?", "u8"])
def test_an_array_comes_back_equal(dtype, tmp_path):
    given, restored = np.array([[0, 1, 300]]).astype(dtype), np.zeros((1, 3), dtype)
    Learner.unpack(through_a_checkpoint(tmp_path, values=given), values=restored)
    write_checkpoint(tmp_path, Checkpoint(1, {"unpacked": given}, []))
    assert restored.tolist() == read_checkpoint(tmp_path).state["unpacked"].tolist() == given.tolist()


@pytest.mark.parametrize(
    "part",
    [
        *([np.ones(1, np.longdouble)] * (np.longdouble().itemsize > 8)),
        *(np.ones(1, complex), np.array(["a"]), torch.ones(1, dtype=torch.cfloat), torch.eye(2).to_sparse()),
        np.ma.array([1.0], mask=[True]),
        type("Odd", (), {"state_dict": lambda _: {"rule": [len]}})(),
    ],
)
def test_what_would_not_come_back_is_refused_by_name(part):
    with pytest.raises(WarError, match=r"pack can't store mine\.(value|rule\.0), of type"):
        Learner.pack(mine=part)


def test_keys_that_read_alike_are_kept_apart(tmp_path):
    state = {"state": {"b": np.array([1])}, "b": np.array([2]), "tree": {"json": np.array([3])}}
    state["milestones"], restored = dict.fromkeys(np.array([3, 6]), 1), []
    part = SimpleNamespace(state_dict=lambda: state, load_state_dict=restored.append)
    Learner.unpack(through_a_checkpoint(tmp_path, part=part), part=part)
    np.testing.assert_equal(restored, [state])


class Moments(NamedTuple):
    count: object
    means: object


def test_nested_arrays_of_any_library_come_back_as_they_were(tmp_path):
    jnp = pytest.importorskip("jax.numpy")
    strict = pytest.importorskip("array_api_strict")

    def nested(x):
        layers = [(jnp.full((2, 3), x, jnp.bfloat16), jnp.full(3, x)), (strict.asarray([x]), None)]
        moments = (Moments(jnp.array(x, jnp.int32), {1: torch.full((2,), x), "1": np.full(2, x)}), ())
        return {"layers": layers, "moments": moments, "rate": x / 2, "critic": [with_buffer(torch.tensor(x))]}

    first, second = nested(3), nested(0)
    critic = second["critic"][0]
    Learner.unpack(through_a_checkpoint(tmp_path, state=first), state=second)
    assert second.pop("critic") == [critic] and critic.count == first.pop("critic")[0].count
    assert_identical(second, first)


@pytest.mark.parametrize("full", [np.full, torch.full, lambda shape, x: x, lambda shape, x: np.broadcast_to(x, shape)])
def test_entries_that_start_as_one_come_back_apart(full):
    first = {"w": [full((1,), 9.0)]}
    state = {"params": first, "target": first}
    packed = Learner.pack(state={"params": {"w": [full((1,), 1.0)]}, "target": {"w": [full((1,), 0.0)]}})
    Learner.unpack(packed, state=state)
    assert (state["params"]["w"][0], state["target"]["w"][0]) == (1, 0) and state["params"] is first
    with pytest.raises(WarError, match="b can't be filled"):
        Learner.unpack(Learner.pack(a=first, b=state["target"]), a=first, b=first)


def test_what_could_not_be_filled_in_place_is_refused_when_it_is_packed():
    jax = pytest.importorskip("jax")
    for part in (jax.numpy.ones(2), (np.ones(2), 1)):
        with pytest.raises(WarError, match=r"mine is a .* Keep it in a dict or a list"):
            Learner.pack(mine=part)
    with pytest.raises(WarError, match=r"mine\.value\.key.*key_data"):
        Learner.pack(mine={"key": jax.random.key(0)})
    with pytest.raises(WarError, match=r"mine\.0 was packed as float32 of shape \(2,\), .* into int32"):
        Learner.unpack(Learner.pack(mine=[jax.numpy.ones(2)]), mine=[jax.numpy.ones(2, int)])


def with_buffer(tensor):
    module = torch.nn.Module()
    module.register_buffer("count", tensor)
    return module


@pytest.mark.parametrize(
    ("packed", "into", "message"),
    [
        (np.ones(1), np.zeros(3), r"mine was packed as float64 of shape \(1,\), .* into float64 of shape \(3,\)"),
        (np.ones(1), np.zeros(0), r"into float64 of shape \(0,\)"),
        (np.ones(1), np.zeros(1, np.int64), "into int64"),
        (np.ones(1), np.zeros(1, np.float32), "into float32"),
        (np.ones(1, np.float32), torch.zeros(1), r"as float32 .* into torch\.float32"),
        ([np.ones(1)] * 2, [np.ones(1)], "as a sequence of 2, .* into a sequence of 1"),
        ({"a": 1}, {"b": 1}, r"keys \['a'\], .* keys \['b'\]"),
        ({"a": [np.ones(1)]}, {"a": [0.0]}, r"mine\.a\.0 .* into a plain value"),
        (torch.ones(1), torch.zeros(3), r"of shape \(3,\)"),
        (torch.ones(1), torch.zeros(1, dtype=torch.bfloat16), r"into torch\.bfloat16"),
        (with_buffer(torch.ones(1)), with_buffer(torch.tensor([0])), r"mine\.count .* into torch\.int64"),
        (with_buffer(torch.ones(2)), with_buffer(torch.zeros(1)), r"mine\.count .* of shape \(1,\)"),
        (torch.nn.Linear(1, 1).double(), torch.nn.Linear(1, 1), r"mine\.weight was packed as torch\.float64"),
    ],
)
def test_nothing_is_unpacked_into_another_dtype_or_shape(packed, into, message):
    with pytest.raises(WarError, match=f"{message}.* Give it the packed dtype and shape"):
        Learner.unpack(Learner.pack(mine=packed), mine=into)


def test_a_module_that_takes_on_the_packed_shape_is_restored():
    trained, lazy = torch.nn.Linear(3, 2), torch.nn.LazyLinear(2)
    Learner.unpack(Learner.pack(net=trained), net=lazy)
    assert torch.equal(lazy.weight, trained.weight)


def test_an_optimisers_state_is_not_cast_to_its_parameters_dtype(tmp_path):
    first, second = (torch.optim.SGD([torch.zeros(1, dtype=torch.bfloat16)], 1.0) for _ in range(2))
    first.state[first.param_groups[0]["params"][0]] = {
        "master": torch.tensor([1.001]),
        "counts": [torch.tensor(257)],
        "phase": "late",
    }
    Learner.unpack(through_a_checkpoint(tmp_path, optimizer=first), optimizer=second)
    assert_identical(second.state_dict(), first.state_dict())


def test_an_array_from_a_checkpoint_of_format_1_comes_back():
    restored = np.zeros(1)
    Learner.unpack({"mine.value": np.array([0.5])}, mine=restored)
    assert restored == 0.5


def with_totals(first, step, restoring="pass"):
    """An edit of mine.py that has it pack an array, which starts as `first` and is replaced by `step`."""

    def edit(text):
        text = text.replace("Linear(20, 4)", f"Linear(20, 4); self.totals = {first}")
        text = text.replace("self.steps += self.settings.stride", f"self.steps += 1; self.totals = {step}")
        text = text.replace("self.unpack(", f"{restoring}; self.unpack(")
        return text.replace("net=self.net", "net=self.net, totals=self.totals")

    return edit


def test_a_learner_is_built_once_although_its_arrays_change(learner):
    first = "np.zeros(0); log = open('built', 'a'); log.write('once'); log.close()"
    train(
        learner(with_totals(first, "np.append(self.totals, 1)", "self.totals = np.ones(self.steps)")), "run", quiet=True
    )
    assert Path("built").read_text() == "once"


def test_a_learner_that_cannot_restore_is_refused_when_it_resumes_and_loses_nothing(learner):
    config = learner(with_totals("np.array([0, 0])", "self.totals + 0.25"))
    train(config | {"steps": 2}, "run", quiet=True)
    with pytest.raises(WarError, match=r"mine\.py, line 30: .*totals was packed as float64"):
        train(config, "run", resume=True, quiet=True)
    train(learner(with_totals("np.zeros(2)", "self.totals + 0.25")), "run", resume=True, quiet=True)
    assert read_checkpoint(Path("run")).state["totals.value"].tolist() == [2.5, 2.5]


def test_an_array_may_grow_if_restore_makes_room_for_it(learner):
    growing = with_totals("np.zeros(0)", "np.append(self.totals, self.steps)", "self.totals = np.zeros(self.steps)")
    train(learner(growing) | {"steps": 2}, "run", quiet=True)
    train(learner(growing) | {"steps": 4}, "run", resume=True, quiet=True)
    assert read_checkpoint(Path("run")).state["totals.value"].tolist() == [1, 2, 3, 4]
