"""A run's other agents, warm starts, and watching a run."""

import json
import shutil
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

import war_agents
import war_env
from war_env import WarError
from war_env._util import compiling
from war_training import load_config, train
from war_training.learners.ppo import PpoLearner
from war_training.runs import clock, measuring
from war_training.runs.checked_learner import CheckedLearner
from war_training.runs.metrics import read_metrics


class StopError(Exception):
    pass


def same(*names):
    return len({war_agents.load(name).fingerprint for name in names}) == 1


def test_each_checkpoint_keeps_its_agent_and_the_best_is_the_least_exploitable(tiny, tmp_path):
    train(tiny(), tmp_path, overrides={"ppo.learning_rate": 0.05}, quiet=True)
    rows = read_metrics(tmp_path)
    for row in rows[::4]:
        assert war_agents.exploit(f"{tmp_path}@{row['steps']:.0f}")["exploitability"] == row["exploitability"]
    best = min(rows, key=lambda row: row["exploitability"])["steps"]
    assert best < 800 and same(f"{tmp_path}@best", f"{tmp_path}@{best:.0f}")
    assert same(tmp_path, f"{tmp_path}@latest", f"{tmp_path}@Latest", f"{tmp_path}@8_00")


@pytest.mark.parametrize("keys", [{"best": "score"}, {"game": {"name": "tactic", "cards": 9}}])
def test_otherwise_the_best_has_the_highest_score_against_the_runs_opponents(keys, tiny, tmp_path):
    train(tiny(**keys), tmp_path, overrides={"ppo.learning_rate": 0.05}, quiet=True)
    best = max(read_metrics(tmp_path), key=lambda row: (row["score_vs_opponents"], row["steps"]))
    assert same(f"{tmp_path}@best", f"{tmp_path}@{best['steps']:.0f}")
    random, highest = (m["score"] for m in war_agents.evaluate(f"{tmp_path}@best", "random,highest", 4000)["results"])
    assert best["score_vs_opponents"] == pytest.approx((random + 2 * highest) / 3, abs=0.04)


@pytest.fixture
def falling_scores(monkeypatch):
    """No exploitability is cheap, and each checkpoint scores less than the one before."""
    scores = count(0.9, -0.01)
    monkeypatch.setattr(measuring, "affordable_cost", lambda *_: None)
    monkeypatch.setattr(measuring, "_score_against", lambda *_: next(scores))


@pytest.mark.usefixtures("falling_scores")
@pytest.mark.parametrize(
    ("learner", "keys", "is_latest"),
    [
        ("self-play", {}, True),
        ("nash-policy", {}, True),
        ("nash-value", {}, True),
        ("own", {"opponents": "random"}, True),
        ("own", {"opponents": "highest"}, False),
        ("self-play", {"best": "score"}, False),
        ("ppo", {"opponents": "random"}, False),
    ],
)
def test_a_learner_that_seeks_an_equilibrium_is_ranked_by_its_score_only_if_asked(
    learner, keys, is_latest, tiny, tmp_path
):
    config = tiny(learner, **keys)
    train(config | {"steps": config["steps"] // 5}, tmp_path, quiet=True)
    first, *_, last = (f"{tmp_path}@{row['steps']:.0f}" for row in read_metrics(tmp_path))
    assert not same(first, last) and same(f"{tmp_path}@best", last if is_latest else first)


@pytest.mark.usefixtures("falling_scores")
def test_resuming_mends_a_best_that_was_chosen_by_its_score(tiny, tmp_path):
    config = tiny("self-play", steps=160)
    train(config, tmp_path, quiet=True)
    shutil.copy(tmp_path / "agents/80.safetensors", tmp_path / "agents/best.safetensors")
    train(config, tmp_path, resume=True, quiet=True)
    assert same(f"{tmp_path}@best", f"{tmp_path}@160")


def test_a_best_that_cannot_be_measured_is_refused_before_training(tiny, tmp_path):
    with pytest.raises(WarError, match="Write best: auto"):
        train(tiny(best="exploitability", game={"name": "tactic", "cards": 13}), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_callback_sees_each_row_while_the_run_can_be_evaluated_and_may_stop_it(tiny, unbroken, tmp_path, cli):
    seen, run = [], tmp_path / "run"

    def watch(row):
        seen.append(dict(row))
        assert same(f"{run}@latest", f"{run}@{row.pop('steps')}")
        np.random.rand()  # noqa: NPY002
        if len(seen) == 4:
            raise StopError

    with pytest.raises(StopError):
        train(tiny(), run, quiet=True, callback=watch)
    result = cli("eval", "run", "--games", 10, "--json")
    assert json.loads(result.stdout)["results"] and "unfinished, so this is its latest agent, run@320" in result.stderr
    train(tiny(), run, resume=True, quiet=True, callback=watch)
    assert seen == read_metrics(run) and same(run, unbroken())
    assert all(row["approx_kl"] > 0 and 0 <= row["clip_fraction"] <= 1 for row in seen)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("run@81", "no agent @81. After the @, write one of: best, latest, 80, 160"),
        ("run@bets", "write one of: best"),
        ("rn@best", "no run folder or agent file at rn"),
        ("run/agent.safetensors@best", "a single file"),
    ],
)
def test_a_wrong_choice_among_a_runs_agents_is_explained(name, message, unbroken, tmp_path, cli):
    shutil.copytree(unbroken(), tmp_path / "run")
    assert message in cli("eval", name).stderr


def test_a_folder_with_an_at_in_its_name_is_that_folder_and_configs_take_these_names(unbroken, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(unbroken(), "run")
    shutil.copytree(unbroken("a2c"), "run@best")
    assert same("run@best", unbroken("a2c")) and same("run@best@80", f"{unbroken('a2c')}@80")
    config = load_config(
        {"steps": 1, "game": {"name": "blitz", "cards": 4}, "opponents": ["run@160", "counter:run@80"]}
    )
    assert list(config.opponents) == [f"{tmp_path}/run@160", f"counter:{tmp_path}/run@80"]


@pytest.mark.parametrize(
    "learner", ["ppo", "self-play", "nash-value", "nash-policy", "a2c", "trpo", "recurrent-ppo", "dqn", "qr-dqn", "own"]
)
def test_init_starts_from_an_agents_weights(learner, tiny, unbroken):
    source = war_agents.load(unbroken(learner))
    fresh = CheckedLearner(load_config(tiny(learner, seed=5, init=str(unbroken(learner)))))
    assert any(not np.array_equal(array, source.parts()[1][key]) for key, array in fresh.export().parts()[1].items())
    fresh.start_from(str(unbroken(learner)))
    for key, array in fresh.export().parts()[1].items():
        np.testing.assert_allclose(array, source.parts()[1][key], atol=1e-6)


def test_init_brings_its_game_and_network_and_is_not_needed_to_resume(unbroken, tmp_path):
    first = shutil.copytree(unbroken(), tmp_path / "first")
    config = {"init": f"{first}@best", "steps": 80, "opponents": "lowest", "ppo": {"envs": 20, "learning_rate": 1e-9}}
    train(config, tmp_path / "tuned", quiet=True)
    positions = war_env.batch("blitz", 1, cards=4).positions(0)
    np.testing.assert_allclose(
        *(war_agents.load(n)(positions) for n in (config["init"], tmp_path / "tuned")), atol=1e-6
    )
    with pytest.raises(WarError, match=r"has order inputs, layers \[8\] with relu, but .* layers \[9\]"):
        train(config | {"network": {"layers": [9]}}, tmp_path / "other")
    with pytest.raises(WarError, match="init: match is code"):
        load_config(config | {"init": "match"})
    shutil.rmtree(first)
    assert (
        train(tmp_path / "tuned/config.yaml", tmp_path / "tuned", overrides={"steps": 160}, resume=True)["steps"] == 160
    )


@pytest.fixture
def pretend_time(monkeypatch):
    """The runs' clocks move only when a test moves them."""
    now = SimpleNamespace(seconds=0.0)
    now.perf_counter = now.process_time = lambda: now.seconds
    monkeypatch.setattr(clock, "time", now)
    monkeypatch.setattr(clock, "compile_times", lambda: (0.0, 0.0))
    return now


def test_a_runs_clocks_stand_still_while_kernels_compile(tiny, tmp_path, monkeypatch, pretend_time):
    """Every advance seems to take 1,001 seconds, and to compile for 1,000 of them."""
    advance, compiles = PpoLearner.advance, []

    def slow_advance(learner):
        pretend_time.seconds += 1001
        compiles.append(1000)
        return advance(learner)

    monkeypatch.setattr(clock, "compile_times", lambda: (sum(compiles), sum(compiles)))
    monkeypatch.setattr(PpoLearner, "advance", slow_advance)
    metrics = train(tiny(steps=240), tmp_path, quiet=True)["metrics"]
    assert metrics["seconds"] == metrics["cpu_seconds"] == 3

    before = compiling.compile_times()
    compiling.kernel(lambda x: x * 3)(1)
    assert all(now > then for now, then in zip(compiling.compile_times(), before, strict=True))


@pytest.mark.slow
def test_a_runs_clocks_wait_for_jax_and_stand_still_while_it_compiles(tiny, tmp_path, monkeypatch, pretend_time):
    """Each update seems to take a second, which passes as it ends. Each trace seems to take a thousand."""
    jax = pytest.importorskip("jax")

    def finish(weights):
        pretend_time.seconds += 1
        return weights

    @jax.jit
    def long_sum(weights):
        pretend_time.seconds += 1000
        return jax.lax.fori_loop(0, 100, lambda _, x: jax.numpy.tanh(x @ x), weights)

    def update(weights):
        pretend_time.seconds += 1000
        return jax.pure_callback(finish, jax.ShapeDtypeStruct(weights.shape, weights.dtype), long_sum(weights))

    def advance(learner):
        learner.weights = jax.jit(lambda weights: update(weights))(np.eye(256, dtype=np.float32))  # traced anew
        learner.steps += 40

    monkeypatch.setattr(PpoLearner, "advance", advance)
    train(tiny(), tmp_path, quiet=True)
    assert [row["seconds"] for row in read_metrics(tmp_path)] == [*range(2, 21, 2)]


@pytest.mark.slow
def test_training_neither_imports_jax_nor_starts_it(tiny, tmp_path):
    pytest.importorskip("jax")
    program = f"""
import sys, war_training
war_training.train({tiny(steps=80)}, "first", quiet=True)
assert "jax" not in sys.modules
import jax
war_training.train({tiny(steps=80)}, "second", quiet=True)
jax.config.update("jax_num_cpu_devices", 2)  # JAX refuses this once it has started.
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
