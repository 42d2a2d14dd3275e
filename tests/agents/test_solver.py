import json
import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from PIL import Image

import war_agents
from highs import highs_value
from recursion import game_value
from referee import KNOWN
from war_agents.solvers import cache as table_cache
from war_agents.solvers import costs, nash
from war_env import Spec, WarError

RULES = ("game", "cards", "ties", "objective")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def solve_again(**rules):
    nash._equilibrium.cache_clear()
    return war_agents.solve(**rules)


@pytest.mark.parametrize("case", [case for case in KNOWN["openings"] if case["cards"] < 10])
def test_known_openings(case):
    result = war_agents.solve(**{key: case[key] for key in RULES})
    assert result["value"] == 0
    assert {prize: np.round(mix, 4).tolist() for prize, mix in result["opening"].items()} == case["opening"]


@pytest.mark.parametrize("case", KNOWN["positions"])
def test_known_positions(case):
    position = {key: value for key, value in case.items() if key not in ("value", "source")}
    assert round(war_agents.solve(**position)["value"], 4) == case["value"]


@cache
def cached_highs(matrix):
    return highs_value(matrix) if len(matrix) > 1 else matrix[0][0]


@pytest.mark.parametrize("objective", ["win", "points"])
@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize("game", ["tactic", "blitz"])
def test_equal_to_a_plain_recursion_with_highs(game, ties, objective, empty_cache):
    spec = Spec.of(game, cards=4, ties=ties, objective=objective)
    seen = []

    def judge(matrix, position):
        shift = matrix[0, 0]  # Many matrices differ only by a constant, so this makes the cache useful.
        value = cached_highs(tuple(map(tuple, matrix - shift))) + shift
        seen.append((value, matrix, position))
        return value

    assert game_value(spec, judge) == pytest.approx(0, abs=1e-9)
    for whole_game_is_cached, sample in ((False, seen[::-60]), (True, seen[::-4])):
        if whole_game_is_cached:
            war_agents.solve(**spec.options)
        for value, matrix, (own, other, prize, deck, carry, scores) in sample:
            lead = scores[0] - scores[1]
            result = war_agents.solve(
                hand=own, opponent_hand=other, prize=prize, deck=deck, carry=carry, lead=lead, **spec.options
            )
            already_earned = lead if objective == "points" else 0
            assert result["value"] + already_earned == pytest.approx(value, abs=1e-5)
            assert (np.take(result["mix"], np.array(own) - 1) @ matrix).min() == pytest.approx(value, abs=1e-5)


def test_a_position_that_no_game_reaches_is_still_answered():
    war_agents.solve(cards=4)
    position = {"hand": [1, 4], "opponent_hand": [2, 3], "prize": 3, "deck": [1], "cards": 4}
    assert [war_agents.solve(lead=lead, **position)["value"] for lead in (-3, -2, -1)] == [-1, 0, 1]


def test_the_cache_is_used_and_memory_mapped(empty_cache, monkeypatch):
    first = solve_again(game="blitz")
    monkeypatch.setattr(nash, "solved", lambda layout: pytest.fail("solved again"))
    assert solve_again(game="blitz") == first
    assert isinstance(nash.equilibrium(Spec.of("blitz")).values, np.memmap)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-400],
        lambda data: data[:-9] + b"\x3f" + data[-8:],
        lambda data: data.replace(b'"format": 1', b'"format": 0'),
    ],
)
def test_a_damaged_table_is_noticed_and_rebuilt(empty_cache, damage, capsys):
    first = solve_again(game="blitz")
    (path,) = empty_cache.glob("*.table")
    intact = path.read_bytes()
    path.unlink()
    path.write_bytes(damage(intact))
    assert solve_again(game="blitz") == first
    assert path.read_bytes() == intact and "damaged" in capsys.readouterr().err


def test_an_unwritable_cache_loses_nothing(empty_cache, capsys):
    empty_cache.write_text("a file where the folder should be")
    assert solve_again(game="blitz")["positions"] > 0
    assert "WAR_CACHE_DIR" in capsys.readouterr().err


def test_only_the_newest_counters_are_kept(empty_cache):
    empty_cache.mkdir()
    for age, name in enumerate(["counter-b", "counter-a", "counter-c", "nash"]):
        (empty_cache / f"{name}-blitz.table").touch()
        os.utime(empty_cache / f"{name}-blitz.table", (9 - age, 9 - age))
    table_cache.keep_newest("counter", 2)
    assert sorted(path.name[:9] for path in empty_cache.iterdir()) == ["counter-a", "counter-b", "nash-blit"]


@pytest.mark.slow
def test_two_processes_may_ask_at_once(empty_cache):
    command = [sys.executable, "-m", "war_app", "solve", "--cards", "9", "--json"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    (first, first_notes), (second, second_notes) = (process.communicate(timeout=300) for process in both)
    assert json.loads(first) == json.loads(second)
    assert (first_notes + second_notes).count("Solving") == 1


def test_games_out_of_reach_are_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(costs, "memory", lambda: 1e9 / 0.6)
    with pytest.raises(WarError, match=r"407,787,685 positions, which need 1.6 GB.*Try fewer"):
        war_agents.solve(cards=11)
    with pytest.raises(WarError, match="out of reach"):
        war_agents.evaluate("nash", players=3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--hand 1,4", "needs opponent_hand"),
        ("--hand 1,x", "numbers separated by commas"),
        ("--hand 1,1 --opponent-hand 2,3", "twice"),
        ("--hand 1,5 --opponent-hand 2,3", "from 1 to 4, not 5"),
        ("--hand 1 --opponent-hand 2,3", "same number"),
        ("--hand 1,4 --opponent-hand 2,3 --prize 3", "the 1 prizes still face down"),
        ("--hand 1,4 --opponent-hand 2,3 --prize 3 --deck 3", "given twice"),
        ("--hand 1,4 --opponent-hand 2,3 --prize 3 --deck 1 --lead 7", "from -6 to 6"),
        ("--hand 1,4 --opponent-hand 2,3 --prize 3 --deck 1 --carry 2 --ties discard", "no carry"),
        ("--plot opening.pgn", "Did you mean '.png'"),
    ],
)
def test_bad_positions(cli, flags, message):
    result = cli("solve", "--cards", 4, *flags.split())
    assert result.returncode == 2 and message in result.stderr


def test_the_command_prints_and_draws(cli, tmp_path):
    assert "61.6" in cli("solve", "--cards", 5, "--plot", "opening.png").stdout
    assert Image.open(tmp_path / "opening.png").width > 500
    position = "--cards 4 --hand 1,4 --opponent-hand 2,3 --prize 3 --deck 1 --carry 0 --lead -2 --json"
    assert json.loads(cli("solve", *position.split()).stdout)["mix"] == [0, 0, 0, 1]


def test_a_blunder_is_valued_against_the_answer_that_nash_gives():
    result = war_agents.solve(hand=[4, 7], opponent_hand=[1, 6], prize=6, deck=[1], lead=-2)
    assert [result["bid_values"][card - 1] for card in (4, 7)] == [-1, 1]
