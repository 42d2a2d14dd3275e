"""When an agent fails or the user presses Ctrl-C, the matches that were finished are kept."""

import json

import pytest

import war_agents
from war_app.cli.output import Terminated
from war_env import WarError

FLAKY = """import war_agents
batches = []
def reply(prompts):
    batches.append(prompts)
    if len(batches) == {failing_batch}:
        raise {error}
    return [prompt.split()[-1] for prompt in prompts]
agent = war_agents.from_text(reply)
"""
MATCHES = "eval", "flaky.py:agent", "--against", "nash,random", "--cards", 4, "--games", 10, "--record", "g.jsonl"


@pytest.fixture
def fails_at(tmp_path):
    """Writes an agent that raises in that batch of prompts. A match here has six."""

    def write(batch, error="ConnectionError('the host is down')"):
        (tmp_path / "flaky.py").write_text(FLAKY.format(failing_batch=batch, error=error))

    return write


@pytest.mark.parametrize("batch", [7, 11])
def test_a_finished_match_is_shown_and_recorded(batch, fails_at, cli, tmp_path):
    fails_at(batch)
    failure = cli(*MATCHES)
    assert failure.returncode == 2 and "the host is down" in failure.stderr and "flaky.py, line 6" in failure.stderr
    assert "Against nash" in failure.stdout and "random" not in failure.stdout
    assert war_agents.replay(tmp_path / "g.jsonl")["games"] == 10


def test_it_equals_that_match_played_alone(fails_at, cli):
    fails_at(8)
    kept = json.loads(cli(*MATCHES, "--json").stdout)["results"]
    assert kept == war_agents.evaluate("highest", "nash", 10, cards=4)["results"]


def test_with_no_finished_match_an_earlier_record_stays(fails_at, cli, tmp_path):
    war_agents.evaluate("match", "random", 3, record=tmp_path / "g.jsonl")
    fails_at(5)
    assert cli(*MATCHES).stdout == "" and war_agents.replay(tmp_path / "g.jsonl")["games"] == 3


def test_ctrl_c_keeps_it_too(fails_at, tmp_path):
    fails_at(7, "KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt) as stop:
        war_agents.evaluate(f"{tmp_path}/flaky.py:agent", "match,random", 10, cards=4, record=tmp_path / "g.jsonl")
    assert [match["opponent"] for match in stop.value.finished["results"]] == ["match"]
    assert war_agents.replay(tmp_path / "g.jsonl")["games"] == 10


def test_so_does_sigterm(fails_at, cli, monkeypatch):
    monkeypatch.setattr(Terminated, "has_come", True)
    fails_at(7, "__import__('war_app.cli.output').cli.output.Terminated")
    ending = cli(*MATCHES)
    assert ending.returncode == 143 and "Against nash" in ending.stdout


def test_a_tournament_keeps_its_finished_tables(fails_at, cli, tmp_path):
    fails_at(7)
    with pytest.raises(WarError, match="the host is down") as failure:
        war_agents.tournament(["lowest", "match", f"{tmp_path}/flaky.py:agent"], 10, cards=4)
    whole = war_agents.tournament(["lowest", "match", "highest"], 10, cards=4)["scores"]
    assert failure.value.finished["scores"] == [whole[0], [whole[1][0], None, None], [whole[2][0], None, None]]

    fails_at(8)
    shown = cli("tournament", "lowest", "match", "flaky.py:agent", "--games", 10, "--cards", 4)
    assert shown.returncode == 2 and f"{whole[0][2]:.3f}" in shown.stdout and "rating" not in shown.stdout
