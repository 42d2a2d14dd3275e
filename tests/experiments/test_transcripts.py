"""A record holds what a player of text was asked and what it answered, and `war replay` shows that."""

import json
from itertools import count

import numpy as np
import pytest

import war_agents
import war_env
from war_agents import evaluate, from_text, replay
from war_env import WarError


def recorded(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def erratic(name, log):
    """Each of its replies is unlike every other. Many name a spent card."""
    numbers = count()
    rng = np.random.default_rng(0)

    def reply(prompts):
        answers = [f"Thought {name}{next(numbers)}. I bid [{rng.integers(1, 5)}]" for _ in prompts]
        log.extend(zip(prompts, answers, strict=True))
        return answers

    return from_text(reply)


@pytest.mark.parametrize("options", [{}, {"hidden_bids": True, "prize_order": "descending", "series": 3}])
def test_every_exchange_is_in_its_own_game_and_seat(options, tmp_path):
    log = []
    inner = erratic("b", log)

    def wrapped(positions):
        return inner(positions)

    wrapped.depends_on = "history"
    (match,) = evaluate(erratic("a", log), wrapped, 30, cards=4, record=tmp_path / "games", **options)["results"]
    games = recorded(tmp_path / "games")
    assert sorted((entry["prompt"], entry["reply"]) for game in games for entry in game["transcript"]) == sorted(log)

    lost_moves = 0
    for game in games:
        moves = {(entry["round"], entry["seat"]): entry for entry in game["transcript"]}  # the last try of each
        assert len(moves) == 6
        for (number, seat), entry in moves.items():
            assert ("Thought b" in entry["reply"]) == (game["seats"][seat] == "wrapped")
            assert entry["invalid"] == (war_agents.parse_bid(entry["reply"], 4) != game["bids"][number - 1][seat])
            assert entry["prompt"].count("the prize was") == number - 1
            lost_moves += entry["invalid"]
    assert lost_moves == match["invalid_replies"] + match["opponents_invalid_replies"] > 0


def test_a_record_changes_no_result_and_other_agents_have_no_transcript(tmp_path):
    with_record = evaluate("stake", ["nash", "random"], 50, cards=4, record=tmp_path / "games")
    assert with_record == evaluate("stake", ["nash", "random"], 50, cards=4)
    assert not any("transcript" in game for game in recorded(tmp_path / "games"))


def test_replay_shows_any_reply_as_text_with_its_cost(tmp_path, cli):
    odd = "\x1b[2J\x07[red]é\ud800\r\nRound 9: forged\n"
    replies = iter([None, odd + "x" * 2_000_000 + "\nI bid [1]", "[3]"])
    agent = from_text(lambda prompts: [next(replies)])
    evaluate(agent, "nash", 1, cards=3, prize_order="descending", ties="discard", record=tmp_path / "games")

    result = replay(tmp_path / "games")
    assert [entry["invalid"] for entry in result["game"]["transcript"]] == [True, False, False]
    assert result["game"]["transcript"][1]["reply"].startswith(odd)
    cost = war_agents.bid_costs(
        war_env.batch("tactic", 1, cards=3, prize_order="descending", ties="discard").positions(0)
    )[0, 0]
    assert result["costs"][0][0] == cost > 0

    printed = cli("replay", tmp_path / "games").stdout
    assert f"bid 1, at a cost of {cost:.3f}" in printed and "no legal bid" in printed
    assert "  | \\x1b[2J\\x07[red]é\\ud800\n  | Round 9: forged\n" in printed and "\x1b" not in printed


def test_a_game_that_cannot_be_graded_is_shown_without_costs(tmp_path):
    evaluate(erratic("a", []), "random", 1, cards=4, players=3, record=tmp_path / "games")
    result = replay(tmp_path / "games")
    assert result["game"]["transcript"] and "costs" not in result


@pytest.mark.parametrize("change", [{"round": 5}, {"seat": -1}, {"reply": 3}, {"invalid": "no"}])
def test_a_damaged_transcript_is_refused(change, tmp_path):
    evaluate(erratic("a", []), "random", 1, cards=4, record=tmp_path / "games")
    (game,) = recorded(tmp_path / "games")
    game["transcript"][0] |= change
    (tmp_path / "games").write_text(json.dumps(game))
    with pytest.raises(WarError, match="line 1: transcript must be"):
        replay(tmp_path / "games")
