"""Sweeps and training send a player of text no prompts that their user didn't ask for."""

import pytest

import war_training

MUTE = """import pathlib, war_agents
def reply(prompts):
    with pathlib.Path(__file__).with_name("sent").open("a") as file:
        file.write("." * len(prompts))
    return [""] * len(prompts)
agent = war_agents.from_text(reply)
"""


@pytest.fixture
def mute(tmp_path):
    (tmp_path / "mute.py").write_text(MUTE)
    (tmp_path / "sent").touch()
    return f"{tmp_path}/mute.py:agent"


@pytest.mark.slow
def test_a_sweeps_measure_needs_its_games_and_counts_invalid_replies(mute, tmp_path):
    sweep = {"base": "blitz", "set": {"steps": 1, "game.cards": 3, "ppo.envs": 4}, "measure": {"against": [mute]}}
    (run,) = war_training.sweep(sweep, tmp_path / "out")["runs"]
    assert "measure.games" in run["error"] and (tmp_path / "sent").read_text() == ""

    sweep["measure"]["games"] = 10
    (run,) = war_training.sweep(sweep, tmp_path / "out")["runs"]
    assert run["invalid_replies"] == 20


def test_training_asks_only_for_its_steps_and_counts_invalid_replies(mute, tmp_path):
    config = {"steps": 32, "game": {"cards": 8}, "opponents": [mute], "ppo": {"envs": 2}, "network": {"layers": [2]}}
    metrics = war_training.train(config, tmp_path / "run", quiet=True)["metrics"]
    assert len((tmp_path / "sent").read_text()) == 2 * 28  # Each of 4 games has 7 choices, and each is asked twice.
    assert metrics["invalid_replies"] == 28
