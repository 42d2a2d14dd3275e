import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import optuna
import psutil
import pytest

import war_agents
from war_env import WarError
from war_env._util.files import InUseError
from war_training import sweep, train
from war_training.config.text import as_yaml
from war_training.runs import run_folder
from war_training.sweeps import transfer
from war_training.sweeps.jobs import Job
from war_training.sweeps.local import Worker
from war_training.sweeps.plan import Plan
from war_training.sweeps.search import Searcher

# Opponents that play as `random` does, and misbehave on cue.
AGENTS = """
import os, pathlib, signal, time

def fine(positions):
    return positions.legal / positions.legal.sum(axis=1, keepdims=True)

def chatty(positions):
    print("threads", os.environ["WAR_THREADS"], os.environ["OMP_NUM_THREADS"])
    return fine(positions)

def broken(positions):
    raise RuntimeError("out of ideas")

def fatal(positions):
    os.kill(os.getpid(), signal.SIGKILL)

calls = []

def stalling(positions):
    calls.append(None)
    if (flag := os.environ.get("STALL_FLAG")) and len(calls) == 20:
        pathlib.Path(flag).touch()
        time.sleep(600)
    return fine(positions)
"""


@pytest.fixture
def configured(tiny, tmp_path):
    (tmp_path / "base.yaml").write_text(as_yaml(tiny()))
    (tmp_path / "mine.py").write_text(AGENTS)

    def write(**keys):
        (tmp_path / "sweep.yaml").write_text(as_yaml({"base": "base.yaml", **keys}))
        return tmp_path / "sweep.yaml"

    return write


@pytest.fixture
def trained_here(monkeypatch):
    """Does the jobs in this process, which spares loading torch again. Lists their folders."""
    folders = []

    def run(_, job):
        folders.append(Path(job.folder))
        job.run()

    monkeypatch.setattr(Worker, "run", run)
    monkeypatch.setenv("WAR_THREADS", "1")
    return folders


def agents_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("agent.safetensors")}


def wait_for(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


@contextmanager
def started(*arguments, cwd, **environment):
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_worker_processes_train_the_same_agent_and_survive_a_failure(configured, unbroken, tmp_path, war):
    pools = ["mine.py:broken", "mine.py:chatty", {"random": 1, "highest": 2}]
    done = war("sweep", configured(grid={"opponents": pools}), "--json", WAR_THREADS="1")
    result = json.loads(done.stdout)
    assert (done.returncode, result["failed"]) == (1, 1)
    assert [run["status"] for run in result["runs"]] == ["failed", "done", "done"]
    assert "RuntimeError: out of ideas" in result["runs"][0]["error"]
    assert "threads 1 1" in done.stderr and "Traceback" not in done.stderr
    assert agents_in(tmp_path / result["runs"][2]["run"]) == agents_in(unbroken())


def test_a_second_call_does_only_what_is_missing(configured, trained_here, tmp_path):
    out, measure = tmp_path / "out", {"against": "match, lowest", "games": 100}
    first = sweep(configured(seeds=2, measure=measure), out)
    scores = [m["score"] for m in war_agents.evaluate(out / "base/seed-1", "match,lowest", 100)["results"]]
    assert first["runs"][1]["value"] == pytest.approx(sum(scores) / 2)
    assert first["settings"][0]["value"] == pytest.approx(sum(run["value"] for run in first["runs"]) / 2)
    trained_here.clear()
    assert sweep(configured(seeds=2, measure=measure), out) == first and not trained_here
    (out / "base/seed-0/agent.safetensors").unlink()
    assert sweep(configured(seeds=3, measure=measure), out)["runs"][:2] == first["runs"]
    assert [folder.name for folder in trained_here] == ["seed-0", "seed-2"]
    before = agents_in(out)
    exploited = sweep(configured(seeds=1, measure="exploitability"), out)["runs"][0]
    assert exploited["exact"] and exploited["value"] == war_agents.exploit(exploited["run"])["exploitability"]
    with pytest.raises(WarError, match=r"ppo\.epochs: 1 -> 2"):
        sweep(configured(), out, overrides={"ppo.epochs": 2})
    with run_folder.locked(out, "sweeping"), pytest.raises(WarError, match="Another process is sweeping"):
        sweep(configured(), out)
    assert agents_in(out) == before


def test_a_sweep_that_was_stored_under_a_presets_former_name_keeps_its_runs(samples, trained_here, tmp_path):
    home = shutil.copytree(samples / "former-preset", tmp_path / "copy")
    config, out = home / "sweep.yaml", home / "sweep"
    text = config.read_text()
    stored = json.loads((out / "sweep.json").read_text())
    run_files = {path: path.read_bytes() for path in (out / stored["best"]).rglob("*") if path.is_file()}

    def with_base(base):
        config.write_text(text.replace("blitz-expert-3", base))
        return sweep(config, out)

    with pytest.raises(WarError, match="line 1: There is no config file blitz-expert-3"):
        with_base("blitz-expert-3")
    assert with_base("blitz-self-play-3")["best"] == "blitz-self-play-3_ppo.epochs=1"
    assert len(trained_here) == 1  # Another name is another setting.
    assert with_base("{config: blitz-self-play-3, name: blitz-expert-3}")["settings"] == stored["settings"]
    assert len(trained_here) == 1
    assert {path: path.read_bytes() for path in run_files} == run_files


@pytest.mark.slow
def test_a_search_that_is_extended_equals_one_made_at_once(configured, trained_here, tmp_path):
    def search(trials, out, high=0.1):
        space = {"ppo.learning_rate": {"low": 1e-4, "high": high, "log": True}, "ppo.epochs": [1, 2]}
        keys = {"search": {"trials": trials, "batch": 4, "space": space}, "set": {"steps": 80}}
        return sweep(configured(measure="exploitability", **keys), tmp_path / out)

    whole = search(14, "whole")
    search(5, "parts")
    trained_here.clear()
    assert search(14, "parts")["settings"] == whole["settings"]
    assert len(trained_here) == 9
    assert whole["best"] == min(whole["settings"], key=lambda setting: setting["value"])["name"]
    with pytest.raises(WarError, match="another space"):
        search(14, "parts", high=0.2)


def test_a_search_passes_over_values_that_do_not_go_together(configured, trained_here, tmp_path):
    space = {"self_play.league_share": [0.1, 0.9], "self_play.opponent_share": [0.05, 0.8]}
    keys = {"set": {"learner": "self-play", "steps": 80}, "search": {"trials": 12, "space": space}}
    result = sweep(configured(measure={"games": 10}, **keys), tmp_path / "out")
    assert len(result["settings"]) == len(trained_here) == 3


def test_a_request_needs_nothing_from_the_senders_disk(tiny, unbroken, configured, trained_here, tmp_path):
    old = shutil.copytree(unbroken(), tmp_path / "old run")
    config = tiny(opponents={str(old): 1, f"counter:{old}": 1, f"{tmp_path}/mine.py:fine": 1})
    measure = {"name": "score", "against": [[str(old)]], "games": 10, "quick": False, "seed": 0}
    for name in ("here", "there"):
        train(config, tmp_path / name, quiet=True)
    config = run_folder.stored_config(tmp_path / "here").resolved() | {"steps": 960}
    here, there = (Job(str(tmp_path / name), config, measure) for name in ("here", "there"))
    here.run()
    request = transfer.outgoing(there)
    for path in (old, tmp_path / "there"):
        shutil.rmtree(path)
    (tmp_path / "mine.py").unlink()
    transfer.write_back(there, transfer.carry_out(request, str(tmp_path)))
    shutil.copytree(unbroken(), old)
    assert there.is_done() and there.measured() == here.measured()
    assert agents_in(tmp_path / "there") == agents_in(tmp_path / "here")
    assert (tmp_path / "there/config.yaml").read_text() == (tmp_path / "here/config.yaml").read_text()


@pytest.mark.slow
def test_a_run_that_kills_its_process_does_not_stop_the_rest(configured, tmp_path):
    result = sweep(configured(grid={"opponents": ["mine.py:fatal", "random"]}), tmp_path / "out", workers=1)
    assert [run["status"] for run in result["runs"]] == ["failed", "done"]
    assert "died twice" in result["runs"][0]["error"]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_sweep_leaves_no_worker_and_goes_on(number, configured, trained_here, tmp_path):
    config, flag = configured(set={"opponents": "mine.py:stalling"}), tmp_path / "stalled"
    with started("war_app", "sweep", config, "--out", "out", cwd=tmp_path, STALL_FLAG=str(flag)) as process:
        wait_for(flag.exists)
        process.send_signal(number)
        process.wait()

    def is_free():
        try:
            with run_folder.locked(tmp_path / "out/base/seed-0", "training"):
                return True
        except WarError:
            return False

    wait_for(is_free)
    stopped = run_folder.read_metrics(tmp_path / "out/base/seed-0")
    sweep(config, tmp_path / "out")
    sweep(config, tmp_path / "whole")
    assert agents_in(tmp_path / "out") == agents_in(tmp_path / "whole")
    assert stopped and run_folder.read_metrics(tmp_path / "out/base/seed-0")[: len(stopped)] == stopped


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_trains_the_same_agents(configured, unbroken, tmp_path):
    pytest.importorskip("distributed")
    shutil.copytree(unbroken(), tmp_path / "old")
    config = configured(
        set={"opponents": ["old", "mine.py:stalling"]},
        grid={"ppo.entropy": [0, 0.1]},
        measure={"against": "old", "games": 100},
    )
    flag, address_file, quiet = tmp_path / "stalled", tmp_path / "scheduler.json", "--no-dashboard"
    local = ["--host", "127.0.0.1", quiet, "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        scheduler = ["dask", "scheduler", *local, "--port", 0, "--scheduler-file", address_file]
        stack.enter_context(started(*scheduler, cwd=tmp_path))
        wait_for(lambda: address_file.exists() and address_file.read_text().strip().endswith("}"))
        address = json.loads(address_file.read_text())["address"]

        def worker(name, **environment):
            (tmp_path / name).mkdir()
            options = ["--nthreads", 1, "--no-nanny", "--local-directory", "."]
            command = ["dask", "worker", address, *local, *options]
            return stack.enter_context(started(*command, cwd=tmp_path / name, **environment))

        doomed = worker("doomed", STALL_FLAG=str(flag))
        command = ["war_app", "sweep", config, "--out", "cluster", "--scheduler", address]
        client = stack.enter_context(started(*command, cwd=tmp_path))
        wait_for(flag.exists)
        survivor = worker("survivor")
        wait_for(lambda: agents_in(tmp_path / "cluster"))
        doomed.kill()
        assert client.wait(300) == 0
        assert [child for child in psutil.Process(survivor.pid).children() if "war_" in str(child.cmdline())] == []
    expected = sweep(config, tmp_path / "local", workers=1)
    assert len(agents_in(tmp_path / "local")) == 2
    assert agents_in(tmp_path / "cluster") == agents_in(tmp_path / "local")
    assert json.loads((tmp_path / "cluster/sweep.json").read_text())["settings"] == expected["settings"]


def test_a_missing_dask_or_scheduler_is_a_clear_error(configured, tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise OSError("timed out")

    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", unreachable)
    with pytest.raises(WarError, match="No Dask scheduler answers"):
        sweep(configured(), tmp_path / "out", scheduler="address")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(WarError, match=r"war-env\[cluster\]"):
        sweep(configured(), tmp_path / "out", scheduler="address")


def test_a_scheduler_behind_tls_without_certificates_is_a_clear_error(configured, tmp_path):
    pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as own, pytest.raises(WarError, match="needs TLS"):
        sweep(configured(), tmp_path / "out", scheduler=f"tls://127.0.0.1:{own.getsockname()[1]}")


@pytest.mark.parametrize("opponent", ["opp.py:agent", "counter:opp.py:agent"])
def test_a_measure_is_taken_again_when_its_opponent_changes(opponent, configured, trained_here, tmp_path):
    def measured(name):
        """The edits keep the file's size, and come within a second."""
        (tmp_path / "opp.py").write_text(f"import war_agents\nagent = war_agents.load({name!r:9})")
        os.utime(tmp_path / "opp.py", (0, 0))
        (run,) = sweep(configured(measure={"against": opponent, "games": 200}), tmp_path / "out")["runs"]
        fresh = war_agents.evaluate(run["run"], opponent.replace("opp.py:agent", name), 200)
        assert run["value"] == fresh["results"][0]["score"]
        return run["value"]

    assert measured("lowest") != measured("random")
    trained_here.clear()
    measured("random")
    assert not trained_here


def test_a_measure_is_taken_again_when_its_agent_changes(configured, trained_here, unbroken, tmp_path):
    (before,) = sweep(configured(measure="exploitability"), tmp_path / "out")["runs"]
    shutil.copy(unbroken("self-play") / "agent.safetensors", before["run"])
    (after,) = sweep(configured(measure="exploitability"), tmp_path / "out")["runs"]
    assert before["value"] != after["value"] == war_agents.exploit(after["run"])["exploitability"]


@pytest.mark.parametrize("earlier", [{}, {"method": "ppo"}])
def test_a_bound_from_another_method_is_taken_again(earlier, configured, trained_here, tmp_path):
    config = configured(measure={"name": "exploitability", "quick": True, "budget": 200, "games": 100})
    (first,) = sweep(config, tmp_path / "out")["runs"]
    stored = json.loads((path := Path(first["run"], "measure.json")).read_text())
    assert stored.pop("method") == "fitted"
    path.write_text(json.dumps(stored | earlier | {"value": -1}))
    assert [sweep(config, tmp_path / "out")["runs"] for _ in range(2)] == [[first]] * 2 and len(trained_here) == 2


def scored(score):
    return {"results": [{"score": score, "invalid_replies": 0, "opponents_invalid_replies": 0}]}


def test_an_interval_over_seeds_stays_within_the_range_of_a_score(configured, trained_here, tmp_path, monkeypatch):
    scores = iter([0.6, 0.9])
    monkeypatch.setattr("war_training.sweeps.jobs.evaluate", lambda *_: scored(next(scores)))
    (setting,) = sweep(configured(seeds=2, measure="score"), tmp_path / "out")["settings"]
    assert setting["value"] == 0.75 and setting["interval"] == [0, 1]


def test_a_search_relies_on_none_of_optunas_changing_defaults(configured, monkeypatch):
    def trials():
        space = {"ppo.learning_rate": {"low": 1e-4, "high": 0.1, "log": True}, "ppo.entropy": {"low": 0, "high": 1}}
        searcher, asked = Searcher(Plan(configured(measure="score", search={"space": space}), {}, None)), []
        for start in range(0, 16, 4):
            asked += [searcher.ask(number) for number in range(start, start + 4)]
            searcher.tell([trial["ppo.entropy"] for trial in asked[-4:]])
        return asked

    usual = trials()
    other_defaults = partial(optuna.samplers.TPESampler, multivariate=False, constant_liar=False, n_startup_trials=5)
    monkeypatch.setattr(optuna.samplers, "TPESampler", other_defaults)
    assert trials() == usual


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([0.618, 0.633, 0.648, 0.634, 0.640, 0.646], "can't be told apart: base_ppo.epochs=2, base_ppo.epochs=1."),
        ([0.518, 0.533, 0.548, 0.634, 0.640, 0.646], "Best: base_ppo.epochs=2"),
        ([0.56, 0.56, 0.57, 0.57], "can't be told apart"),  # The seeds agree, and 10,000 games are too few.
        ([0.1, 0.9], "can't be told apart"),
    ],
)
def test_a_best_setting_is_named_only_on_evidence(scores, verdict, configured, trained_here, cli, monkeypatch):
    seeds, given = len(scores) // 2, iter(scores)
    monkeypatch.setattr("war_training.sweeps.jobs.evaluate", lambda *_: scored(next(given)))
    printed = cli(
        "sweep", configured(seeds=seeds, measure="score", grid={"ppo.epochs": [1, 2]}, set={"steps": 1})
    ).stdout
    assert verdict in printed and ("Best:" in printed) == verdict.startswith("Best")


def test_a_reader_of_the_summary_does_not_stop_a_sweep(configured, trained_here, cli, monkeypatch):
    def held_open(*_):
        raise InUseError("It is open in another program.")

    monkeypatch.setattr("war_training.sweeps.running.write_atomically", held_open)
    result = cli("sweep", configured(seeds=1, set={"steps": 1}))
    assert result.returncode == 0 and "1 of 1 runs are done" in result.stdout and "out of date" in result.stderr
