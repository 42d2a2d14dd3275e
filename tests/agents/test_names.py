"""A name means one agent, wherever it is given."""

import io
import json
import ntpath
import shutil
from pathlib import Path

import pytest

import war_agents
from war_agents.loading.names import parse
from war_agents.networks.expert import WEIGHTS
from war_app.play.saves import Saves
from war_env import WarError
from war_training import load_config


@pytest.fixture
def run_called(tmp_path, monkeypatch):
    """Makes a run for two-player Blitz in the current folder."""
    monkeypatch.chdir(tmp_path)

    def make(name):
        (tmp_path / name).mkdir()
        shutil.copy(WEIGHTS / "blitz-2p-6-carry.safetensors", tmp_path / name / "agent.safetensors")
        return tmp_path / name

    return make


@pytest.mark.parametrize("name", ["Expert", "a:b", "counter:x"])
def test_a_run_with_a_misleading_name_is_that_run_everywhere(name, run_called, cli, monkeypatch):
    folder = run_called(name)
    assert war_agents.load(name).spec.game == "blitz"
    assert load_config({"steps": 1, "game": "blitz", "opponents": {name: 1}}).opponents == {str(folder): 1}
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    assert cli("play", "--against", name).returncode == 0
    assert next(Saves(pytest.fail).newest_first()).setup.opponents == (str(folder),)


def test_a_built_in_name_works_in_any_case_and_in_lower_case_always(run_called, cli):
    run_called("expert")
    assert war_agents.load("Match") is war_agents.load("match") is war_agents.load("counter:MATCH").target
    assert load_config({"steps": 1, "opponents": ["Match", "expert"]}).opponents == {"match": 1, "expert": 1}
    names = ("expert", "./expert")
    games = [json.loads(cli("eval", name, "--games", 2, "--against", "Lowest", "--json").stdout) for name in names]
    assert [result["rules"]["game"] for result in games] == ["tactic", "blitz"]


@pytest.mark.parametrize("name", ["match", "nash", "adaptive", "two-up", "population"])
def test_a_built_in_name_means_ours_and_a_dot_and_slash_the_file(name, run_called, capsys):
    folder = run_called(name)
    assert parse(name).kind == "built-in" and f"write ./{name}" in capsys.readouterr().err
    assert war_agents.load(f"./{name}").spec.game == "blitz"
    assert load_config({"steps": 1, "game": "blitz", "opponents": [f"./{name}"]}).opponents == {str(folder): 1}


@pytest.mark.parametrize(
    ("name", "kind", "attribute"),
    [("D:agent.safetensors", "trained", ""), ("C:first", "trained", ""), (r"C:\mine.py:top", "script", "top")],
)
def test_a_windows_drive_is_no_module(name, kind, attribute, monkeypatch):
    monkeypatch.setattr("os.path.splitdrive", ntpath.splitdrive)
    assert (parse(name).kind, parse(name).attribute) == (kind, attribute)


@pytest.mark.parametrize(
    ("file", "advice"),
    [
        ("mine.py", "write mine.py:NAME"),
        ("model.zip", "write sb3:model.zip"),
        ("run.yaml", "war train run.yaml"),
        ("net.pt", "a function of your own"),
    ],
)
def test_a_sound_file_of_another_kind_is_not_called_damaged(file, advice, cli, tmp_path):
    (tmp_path / file).write_text("steps = 1")
    refusal = cli("eval", file).stderr
    assert advice in refusal and "damaged" not in refusal


def test_a_checkpoint_is_not_called_damaged():
    with pytest.raises(WarError, match="a run's checkpoint, not its agent"):
        war_agents.load(Path(__file__).parents[1] / "samples/runs-v1/ppo/checkpoint.safetensors")


def test_a_far_fetched_name_gets_no_hint():
    with pytest.raises(WarError, match=r"Unknown agent 'alphazero'\. Choose from"):
        war_agents.load("alphazero")


@pytest.mark.parametrize(("name", "limit"), [("counter:" * 17 + "match", "16 times"), ("x" * 4097, "4,096 characters")])
def test_a_name_past_a_limit_is_refused(name, limit):
    with pytest.raises(WarError, match=limit):
        war_agents.load(name)
