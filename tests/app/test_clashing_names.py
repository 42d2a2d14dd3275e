"""A user's run that has a built-in agent's name stays that run: in saves, at the table and in suggested commands."""

import io
import shlex

import pytest

from war_agents.loading.names import parse
from war_app.play.names import seat_names


@pytest.mark.parametrize("name", ["adaptive", "expert"])
def test_a_run_and_the_built_in_agent_of_its_name_keep_apart(name, run_folder, cli, saves, connect, monkeypatch):
    folder = run_folder.rename(run_folder.parents[1] / name)
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    assert cli("play", "--against", f"./{name}").returncode == 0
    [save] = saves.newest_first()
    assert save.setup.opponents == (str(folder),)

    monkeypatch.chdir(folder)
    game = connect().get(f"/api/games/{save.id}").json()
    assert game["names"] == ["You", f"./{name}"]
    assert f"wasn't started with ./{name}." in game["obstacle"]
    assert connect(str(folder)).get(f"/api/games/{save.id}").json()["opponents"] == ["own-1"]


@pytest.mark.parametrize("name", ["adaptive", "expert"])
def test_a_save_against_a_built_in_agent_goes_on_beside_a_run_of_its_name(name, saved_game, cli, tmp_path, monkeypatch):
    saved_game(1, against=(name,))
    (tmp_path / name).mkdir()
    (tmp_path / name / "agent.safetensors").write_text("Loading this would fail.")
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n"))
    printed = cli("play").stdout
    assert "Continuing your saved game" in printed and name.title() in printed


def test_no_file_sits_down_under_a_built_in_name():
    sources = ["two-up", "/a/two-up", "counter:/a/nash/agent.safetensors", "/a/expert.safetensors", "/a/adaptive:1"]
    assert seat_names(sources) == ["two-up", "./two-up", "counter:./nash", "expert.safetensors", "./adaptive:1"]
    assert seat_names(["/a/adaptive", "/b/adaptive"]) == ["a/adaptive", "b/adaptive"]


@pytest.mark.parametrize("out", ["adaptive", "./expert", "Nash", "my run"])
def test_the_commands_that_training_suggests_name_its_run(out, cli, tmp_path):
    (tmp_path / "tiny.yaml").write_text("{steps: 1, game: {cards: 2}, network: {layers: [2]}, ppo: {envs: 2}}")
    _, suggestions = cli("train", "tiny.yaml", "--out", out).stdout.split("Next:\n")
    paths = [parse(shlex.split(line)[-1]).path for line in suggestions.splitlines()]
    assert len(paths) == 3 and all(path and path.samefile(tmp_path / out) for path in paths)
