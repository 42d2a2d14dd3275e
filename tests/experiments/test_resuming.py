import errno
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing import plugin_event_accumulator
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from war_agents.networks.agent_file import save_agent
from war_agents.solvers.cache import cached
from war_env import WarError
from war_env._util.files import write_atomically
from war_training import report, train
from war_training.config.text import as_yaml
from war_training.runs import measuring, run_folder
from war_training.runs.metrics import read_metrics
from war_training.sweeps import transfer
from war_training.sweeps.jobs import Job
from war_training.sweeps.local import Worker

LEARNERS = ["ppo", "self-play", "nash-value", "nash-policy", "a2c", "trpo", "recurrent-ppo", "dqn", "qr-dqn", "own"]
# Trains through the real command, and sends itself a signal as a file of its fourth checkpoint is renamed.
SIGNALLED = """
import os, pathlib, sys
from war_app.cli import main

number, name, replace, calls = int(sys.argv.pop()), sys.argv.pop(), pathlib.Path.replace, []

def replace_or_die(self, target):
    if target.name == name:
        calls.append(target)
        if len(calls) == 4:
            os.kill(os.getpid(), number)
    return replace(self, target)

pathlib.Path.replace = replace_or_die
main()
"""


def agent_bytes(folder):
    return (folder / "agent.safetensors").read_bytes()


def kept_agents(folder):
    return {path.name: path.read_bytes() for path in (folder / "agents").iterdir()}


def untimed(folder):
    return [{key: value for key, value in row.items() if "seconds" not in key} for row in read_metrics(folder)]


def logged_steps(folder):
    """As both of TensorBoard's readers in Python give them: that for scripts, and that behind its page."""
    log = str(folder / "tensorboard")
    scalars = EventAccumulator(log).Reload().Scalars("score_vs_random")
    tensors = plugin_event_accumulator.EventAccumulator(log).Reload().Tensors("score_vs_random")
    assert [event.step for event in scalars] == [event.step for event in tensors]
    return [event.step for event in scalars]


def assert_same_run(folder, reference):
    assert agent_bytes(folder) == agent_bytes(reference)
    assert untimed(folder) == untimed(reference)
    assert kept_agents(folder) == kept_agents(reference)
    assert logged_steps(folder) == [row["steps"] for row in read_metrics(reference)]
    assert not list(folder.glob(".*partial"))


def interrupt(config, folder, after=4):
    write = run_folder.write_checkpoint

    def write_or_stop(folder, checkpoint):
        write(folder, checkpoint)
        if len(checkpoint.rows) == after:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run_folder, "write_checkpoint", write_or_stop)
        with pytest.raises(KeyboardInterrupt):
            train(config, folder, resume=True, quiet=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "file", "number"),
    [
        ("ppo", "checkpoint.safetensors", signal.SIGKILL),
        ("dqn", "metrics.csv", signal.SIGKILL),
        ("self-play", "metrics.csv", signal.SIGTERM),
        ("nash-value", "checkpoint.safetensors", signal.SIGINT),
    ],
)
def test_a_killed_run_resumes_to_the_same_agent(learner, file, number, tiny, unbroken, tmp_path, cli):
    (tmp_path / "config.yaml").write_text(as_yaml(tiny(learner)))
    arguments = ["train", "config.yaml", "--out", "run"]
    killed = subprocess.run(
        [sys.executable, "-c", SIGNALLED, *arguments, file, str(int(number))],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    if number == signal.SIGKILL:
        assert killed.returncode == -number
    else:
        assert killed.returncode == 128 + number
        assert "--resume" in killed.stderr and "Traceback" not in killed.stderr
    assert len(read_metrics(tmp_path / "run")) == 3
    assert not (tmp_path / "run/agent.safetensors").exists()
    assert cli(*arguments, "--resume").returncode == 0
    assert_same_run(tmp_path / "run", unbroken(learner))


@pytest.mark.parametrize("learner", [*LEARNERS, "hidden"])
def test_resuming_changes_nothing_and_unpickles_nothing(learner, tiny, unbroken, tmp_path, monkeypatch):
    reference = unbroken(learner)

    def refuse(*_, **__):
        raise AssertionError("resuming unpickled something")

    for name in ("pickle.load", "pickle.loads", "torch.load", "cloudpickle.loads"):
        monkeypatch.setattr(name, refuse)
    for after in range(1, len(read_metrics(reference)) + 1) if learner == "self-play" else [4]:
        interrupt(tiny(learner), tmp_path, after)
    train(tiny(learner), tmp_path, resume=True, quiet=True)
    assert_same_run(tmp_path, reference)


def test_a_pickle_in_place_of_the_checkpoint_is_not_run(tiny, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    interrupt(tiny(), tmp_path / "run", 1)
    (tmp_path / "run/checkpoint.safetensors").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(WarError, match=r"checkpoint .* is damaged"):
        train(tiny(), tmp_path / "run", resume=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("learner", "overrides", "difference"),
    [
        ("ppo", {"ppo.entropy": 0.5}, "ppo.entropy: 0.01 -> 0.5"),
        ("ppo", {"seed": 1}, "seed: 0 -> 1"),
        ("ppo", {"steps": 400}, "steps: 800 -> 400"),
        ("ppo", {"opponents.match": 1}, "opponents.match: None -> 1.0"),
        ("ppo", {"opponents": {"highest": 2, "random": 1}}, "the order of opponents"),
        ("nash-value", {"steps": 80}, "steps: 40 -> 80"),
    ],
)
def test_a_changed_config_is_refused_with_the_difference(learner, overrides, difference, tiny, unbroken):
    folder = unbroken(learner)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with pytest.raises(WarError) as refusal:
        train(tiny(learner), folder, overrides=overrides, resume=True)
    assert difference in str(refusal.value)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_grown_budget_goes_on_as_one_long_run_would(tiny, tmp_path):
    steady = {"ppo.final_learning_rate": None, "ppo.final_entropy": None}
    train(tiny(steps=800), tmp_path / "grown", overrides=steady, quiet=True)
    first = read_metrics(tmp_path / "grown")
    train(tiny(steps=1600), tmp_path / "grown", overrides=steady, resume=True, quiet=True)
    train(tiny(steps=1600), tmp_path / "long", overrides=steady, quiet=True)
    assert agent_bytes(tmp_path / "grown") == agent_bytes(tmp_path / "long")
    assert read_metrics(tmp_path / "grown")[:10] == first
    assert run_folder.stored_config(tmp_path / "grown").steps == 1600


def test_a_run_is_not_finished_until_its_newest_agent_is_saved(tiny, unbroken, tmp_path, monkeypatch):
    folder = shutil.copytree(unbroken(), tmp_path / "run")

    def stop(agent, path):
        if path.name == "agent.safetensors":
            raise KeyboardInterrupt
        save_agent(agent, path)

    monkeypatch.setattr("war_training.runs.runner.save_agent", stop)
    with pytest.raises(KeyboardInterrupt):
        train(tiny(steps=960), folder, resume=True, quiet=True)
    assert not run_folder.is_finished(folder, run_folder.stored_config(folder))


def test_a_finished_run_writes_its_lost_files_anew(tiny, unbroken, tmp_path):
    folder = shutil.copytree(unbroken(), tmp_path / "run")
    (folder / "agent.safetensors").unlink()
    (folder / "metrics.csv").write_text("steps\nmany\n")
    train(folder / "config.yaml", folder, resume=True, quiet=True)
    assert_same_run(folder, unbroken())


def test_a_run_or_other_files_are_never_overwritten(tiny, unbroken, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder, resume, message in [
        (unbroken(), False, "Add --resume"),
        (tmp_path, True, "is not empty"),
        (tmp_path / "notes.txt", False, "is a file"),
        (tmp_path / "notes.txt/run", False, "is a file"),
    ]:
        with pytest.raises(WarError, match=message):
            train(tiny(), folder, resume=resume)


def test_two_processes_cannot_write_one_run(tiny, tmp_path):
    interrupt(tiny(), tmp_path, 1)
    hold = (
        "import sys, pathlib; from war_training.runs.run_folder import locked\n"
        "with locked(pathlib.Path(sys.argv[1]), 'training'): print(flush=True); input()"
    )
    command = [sys.executable, "-c", hold, str(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        try:
            with pytest.raises(WarError, match="Another process is training"):
                train(tiny(), tmp_path, resume=True)
        finally:
            other.kill()
    assert train(tiny(), tmp_path, resume=True, quiet=True)["steps"] == 800


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES], ids=["full", "unwritable"])
def test_a_failed_write_keeps_the_last_checkpoint(code, tiny, unbroken, tmp_path, cli, monkeypatch):
    folder = tmp_path / "run"
    interrupt(tiny(), folder)
    good, write = (folder / "checkpoint.safetensors").read_bytes(), run_folder.write_checkpoint

    def fail(*_):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(run_folder, "write_checkpoint", lambda *given: (patch.setattr("os.fsync", fail), write(*given)))
        result = cli("train", folder / "config.yaml", "--out", folder, "--resume")
    assert result.returncode == 2
    assert f"checkpoint.safetensors: {os.strerror(code)}" in result.stderr
    assert (folder / "checkpoint.safetensors").read_bytes() == good
    train(tiny(), folder, resume=True, quiet=True)
    assert_same_run(folder, unbroken())


def test_a_write_that_the_system_cuts_short_keeps_the_last_checkpoint(tiny, unbroken, tmp_path):
    resource = pytest.importorskip("resource")
    interrupt(tiny(), tmp_path)
    good, limits = ((tmp_path / "checkpoint.safetensors").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE))
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(good) // 2, limits[1]))
    try:
        with pytest.raises(WarError, match=r"Cannot write .*checkpoint"):
            train(tiny(), tmp_path, resume=True, quiet=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == good
    train(tiny(), tmp_path, resume=True, quiet=True)
    assert_same_run(tmp_path, unbroken())


def test_a_folder_that_cannot_be_made_is_a_clear_error(tiny, tmp_path):
    (tmp_path / "unmounted").symlink_to(tmp_path / "gone/disk")
    with pytest.raises(WarError, match=r"Cannot write .* choose a writable folder"):
        train(tiny(), tmp_path / "unmounted/run")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_finished_run_without_its_checkpoint_is_left_alone(tiny, unbroken, tmp_path):
    folder = shutil.copytree(unbroken(), tmp_path / "run")
    (folder / "checkpoint.safetensors").unlink()
    before, result = contents(folder), train(tiny(), folder, resume=True)
    assert (result["steps"], result["metrics"]) == (800, read_metrics(unbroken())[-1])
    with pytest.raises(WarError, match=r"no checkpoint\.safetensors to go on from"):
        train(tiny(steps=960), folder, resume=True)
    assert contents(folder) == before


def test_a_project_with_a_config_in_it_is_not_taken_for_a_run(tiny, tmp_path):
    (tmp_path / "config.yaml").write_text(as_yaml(tiny()))
    (tmp_path / "metrics.csv").write_text("mine")
    with pytest.raises(WarError, match="holds no run"):
        train(tmp_path / "config.yaml", tmp_path, resume=True)


def test_a_run_from_a_later_release_is_refused(tiny, unbroken, tmp_path):
    folder = shutil.copytree(unbroken(), tmp_path / "run")
    (folder / "run.json").write_text('{"format": 2}')
    for job in (lambda: train(tiny(), folder, resume=True), lambda: report(folder, tmp_path / "out")):
        with pytest.raises(WarError, match=r"run\.json has format 2, from a later release"):
            job()


@pytest.mark.parametrize("cut", [0, 5])
def test_an_open_tensorboard_follows_a_resumed_run_in_real_time(cut, tiny, tmp_path):
    began, log = time.time(), tmp_path / "tensorboard/events.out.tfevents.war"
    interrupt(tiny(), tmp_path)
    os.truncate(log, log.stat().st_size - cut)
    reader = EventAccumulator(str(log.parent)).Reload()
    train(tiny(), tmp_path, resume=True, quiet=True)
    events = reader.Reload().Scalars("score_vs_random")
    times = [began, *(event.wall_time for event in events), time.time()]
    assert [event.step for event in events] == [*range(80, 801, 80)] and times == sorted(times)


def test_the_log_of_an_earlier_release_goes_on_with_each_step_once(samples, tmp_path):
    folder = shutil.copytree(samples / "stored-34ca081/runs/ppo", tmp_path / "run")
    train(folder / "config.yaml", folder, resume=True, quiet=True)
    assert logged_steps(folder) == [row["steps"] for row in read_metrics(folder)]


def test_a_run_that_starts_afresh_purges_its_log(tiny, tmp_path):
    interrupt(tiny(), tmp_path, 4)
    (tmp_path / "checkpoint.safetensors").unlink()
    interrupt(tiny(), tmp_path, 2)
    assert logged_steps(tmp_path) == [80]


def test_a_run_that_goes_on_elsewhere_brings_its_log_home(tiny, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(Worker, "run", lambda _, job: job.run())
    interrupt(tiny(), tmp_path / "run")
    job = Job(str(tmp_path / "run"), run_folder.stored_config(tmp_path / "run").resolved(), None)
    reply = transfer.carry_out(transfer.outgoing(job), str(tmp_path))
    reply.run["tensorboard/../../stray"] = b""
    transfer.write_back(job, reply)
    assert_same_run(tmp_path / "run", unbroken())
    assert not (tmp_path / "stray").exists()


@pytest.mark.parametrize("when", ["at the start", "later"])
def test_a_log_that_cannot_be_written_is_a_clear_error(when, tiny, unbroken, tmp_path):
    def block_the_log(_=None):
        shutil.rmtree(tmp_path / "tensorboard")
        (tmp_path / "tensorboard").write_text("")

    interrupt(tiny(), tmp_path)
    if when == "at the start":
        block_the_log()
    with pytest.raises(WarError, match=r"Cannot write .*tfevents.* choose a writable folder"):
        train(tiny(), tmp_path, resume=True, quiet=True, callback=block_the_log)
    (tmp_path / "tensorboard").unlink()
    train(tiny(), tmp_path, resume=True, quiet=True)
    assert_same_run(tmp_path, unbroken())


@pytest.mark.parametrize("held", ["metrics.csv", "best.safetensors", "checkpoint.safetensors"])
def test_a_file_that_a_reader_holds_open_does_not_stop_training(held, tiny, unbroken, tmp_path, monkeypatch, capsys):
    replace = Path.replace

    def as_on_windows(partial, target):
        if target.name == held and target.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(partial, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        patch.setattr("war_env._util.files._PAUSES", [0])
        assert train(tiny(), tmp_path, quiet=True)["steps"] == 800
    assert (
        agent_bytes(tmp_path) == agent_bytes(unbroken()) and f"{held}: it is open in another" in capsys.readouterr().err
    )
    train(tiny(), tmp_path, resume=True, quiet=True)
    assert_same_run(tmp_path, unbroken())


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_mount_without_locks_is_named_as_the_cause(code, tiny, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with pytest.raises(WarError, match="file system without locks"):
        train(tiny(), tmp_path)


def test_torch_running_out_of_memory_is_a_clear_error(tiny, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr("war_training.learners.ppo.PpoLearner.advance", lambda _: torch.empty(2**58))
    with pytest.raises(WarError, match=r"out of memory\. Lower ppo\.envs"):
        train(tiny(), tmp_path, quiet=True)


def test_a_reader_that_soon_lets_go_only_delays_a_write(tmp_path, monkeypatch):
    (file := tmp_path / "best").write_text("old")
    replace, refusals = Path.replace, [PermissionError(errno.EACCES, "Access is denied")] * 2

    def as_on_windows(partial, target):
        if refusals:
            raise refusals.pop()
        return replace(partial, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_atomically(file, "new")
    assert file.read_text() == "new" and not refusals


@pytest.mark.filterwarnings("ignore:flock not supported")
def test_without_flock_a_dead_process_blocks_neither_a_run_for_good_nor_the_cache(tiny, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    interrupt(tiny(), run := tmp_path / "run", 9)
    for marker in (run / ".lock", tmp_path / "solved.lock"):
        marker.write_text("12345\nanother-node\n")
    assert cached(tmp_path / "solved.table", 2, lambda: np.ones(2)).tolist() == [1, 1]
    with pytest.raises(WarError, match="killed, remove ") as refusal:
        train(tiny(), run, resume=True, quiet=True)
    Path(str(refusal.value).rpartition("remove ")[2].removesuffix(".")).unlink()
    assert train(tiny(), run, resume=True, quiet=True)["steps"] == 800


def test_a_figure_that_cannot_be_had_leaves_a_note_and_an_empty_cell(tiny, unbroken, tmp_path, monkeypatch, capsys):
    measure, calls = measuring.exact_exploitability, count(1)

    def unreliable(*arguments):
        if error := {7: WarError("It gave two different answers."), 10: MemoryError()}.get(next(calls)):
            raise error
        return measure(*arguments)

    monkeypatch.setattr(measuring, "exact_exploitability", unreliable)
    train(tiny(), tmp_path)
    assert "After 560 steps, exploitability is left empty: It gave two" in capsys.readouterr().err
    figures = {row["steps"]: row["exploitability"] for row in read_metrics(tmp_path) if "exploitability" in row}
    assert len(figures) == 8 and agent_bytes(tmp_path) == agent_bytes(unbroken())
    assert (
        kept_agents(tmp_path)["best.safetensors"]
        == kept_agents(tmp_path)[f"{min(figures, key=figures.get):.0f}.safetensors"]
    )
