"""Saved games: continuing them, playing each move once, and setting impossible ones aside."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import war_agents
from war_app.play import statistics
from war_app.play.saves import NoSuchGameError, Saves, StaleMoveError
from war_app.play.setup import Setup
from war_env import WarError

LOWEST = [war_agents.load("lowest")]


def test_a_game_goes_on_in_another_process(saves, saved_game):
    game_id = saved_game(4, 2, game="tactic", against=("random",), seed=None)
    later = Saves(pytest.fail)
    assert [save.id for save in later.newest_first()] == [game_id]
    assert later.open(game_id).view == saves.open(game_id).view
    later.play(game_id, 2, [9], LOWEST)
    assert saves.open(game_id).turn == 3


def test_a_move_for_another_turn_is_not_played(saves, saved_game):
    game_id = saved_game(4)
    for turn in (0, 2):
        with pytest.raises(StaleMoveError):
            saves.play(game_id, turn, [5], LOWEST)
    assert saves.open(game_id).moves == [[4, 1]]


@pytest.mark.parametrize(("bid", "fate"), [(2, "played otherwise"), (6, "played already")])
def test_a_move_that_is_overtaken_while_the_opponent_thinks_is_not_played(saves, saved_game, bid, fate):
    game_id = saved_game()

    def overtaken(positions):
        Saves(pytest.fail).play(game_id, 0, [6], LOWEST)
        return LOWEST[0](positions)

    with pytest.raises(StaleMoveError, match=fate):
        saves.play(game_id, 0, [bid], [overtaken])
    assert saves.open(game_id).moves == [[6, 1]]


def test_of_many_racing_last_moves_one_is_played_and_counted(saves, saved_game):
    game_id = saved_game(2, 3, cards=3)
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(Saves(pytest.fail).play, game_id, 2, [1], LOWEST) for _ in range(6)]
    assert [type(each.exception()) for each in tries if each.exception()] == [StaleMoveError] * 5
    assert [record.games for record in statistics.records(saves.database)] == [1]


def test_a_last_move_and_its_result_are_saved_together_or_not_at_all(saves, saved_game, sql):
    game_id = saved_game(2, 3, cards=3)
    sql("CREATE TRIGGER full BEFORE INSERT ON results BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    with pytest.raises(WarError, match="disk is full"):
        saves.play(game_id, 2, [1], LOWEST)
    assert saves.open(game_id).turn == 2
    sql("DROP TRIGGER full")
    assert saves.play(game_id, 2, [1], LOWEST).outcome == "win"


def test_a_deal_replaces_only_the_begun_game_of_its_own_setup(saves, saved_game):
    other, untouched = saved_game(1, against=("match",)), saved_game()
    assert saved_game(3) == untouched
    fresh = saved_game()
    assert [save.id for save in saves.newest_first()] == [fresh, other]
    with pytest.raises(NoSuchGameError):
        saves.open(untouched)


def test_only_the_newest_finished_games_are_kept_but_all_count(saves, saved_game, monkeypatch):
    monkeypatch.setattr("war_app.play.saves._FINISHED_KEPT", 2)
    unfinished = saved_game(1)
    finished = [saved_game(1, 2, cards=2, seed=seed) for seed in range(4)]
    assert [save.id for save in saves.newest_first()] == [*finished[:0:-1], unfinished]
    assert [record.games for record in statistics.records(saves.database)] == [4]


def setup_with(**fields):
    rules = {"game": "tactic", "players": 2, "cards": 10, "ties": "carry", "objective": "win"}
    return json.dumps({"rules": rules, "opponents": ["lowest"], "date": None, "seed": 1} | fields)


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("moves", "[[4,1],[4,2]]", "The 4 is spent"),
        ("moves", "[[4,1],[5,1]]", "The 1 is spent"),
        ("moves", "[[4,1],[11,2]]", "no card 11"),
        ("moves", "[[4,1],[5.0,2]]", "no card 5.0"),
        ("moves", "[[4,1],[5,2,3]]", "each of 2 seats"),
        ("moves", json.dumps([[card, card] for card in (*range(1, 11), 1)]), "game is over"),
        ("moves", "[[4,1],[1,2]]", "don't lead to its scores"),
        ("moves", "[[4,1],[5,", "can't be read"),
        ("moves", b"\xff\x00", "can't be read"),
        pytest.param("moves", "[" * 100_000, "can't be read", id="nested"),
        ("moves", "{}", "not a list"),
        ("standing", "[55,0]", "don't lead to its scores"),
        ("finished", 1, "don't lead to its scores"),
        ("seed", "2", "don't lead to its scores"),
        ("seed", "-1", "seed must be"),
        ("seed", "soon", "can't be read"),
        ("setup", "", "rules can't be read"),
        ("setup", "[]", "rules can't be read"),
        ("setup", setup_with(rules={"game": "poker"}), "Unknown game"),
        ("setup", setup_with(rules={"game": "tactic", "cards": 99}), "cards must be"),
        ("setup", setup_with(opponents=[]), "takes 1 named opponents"),
        ("setup", setup_with(date="2026-12-25"), "has a date"),
    ],
)
def test_an_impossible_save_is_set_aside_whole(saves, saved_game, sql, notices, column, value, reason):
    sound, game_id = saved_game(1), saved_game(4, 5, game="tactic")
    sql(f"UPDATE saves SET {column} = ? WHERE id = ?", value, game_id)
    [damaged] = sql("SELECT * FROM saves WHERE id = ?", game_id)
    with pytest.raises(NoSuchGameError):
        saves.open(game_id)
    [(*kept, why)] = sql("SELECT * FROM set_aside")
    assert tuple(kept) == damaged
    assert reason in why
    assert len(notices) == 1 and reason in notices[0] and "set aside" in notices[0]
    assert saves.open(sound).turn == 1
    assert saves.open(saved_game(game="tactic")).turn == 0


def test_an_impossible_guess_is_set_aside(saves, sql, notices):
    game_id = saves.deal(Setup.classic(seed=1))
    saves.play(game_id, 0, [0], [])
    sql("UPDATE saves SET moves = '[2]'")
    with pytest.raises(NoSuchGameError):
        saves.open(game_id)
    assert "The seat guessed" in notices[0]


def test_listing_sets_aside_a_save_whose_rules_are_unreadable(saves, saved_game, sql, notices):
    sound, damaged = saved_game(1), saved_game(1, seed=2)
    sql("UPDATE saves SET setup = 'x' WHERE id = ?", damaged)
    assert [save.id for save in saves.newest_first()] == [sound]
    assert sql("SELECT id FROM set_aside") == [(damaged,)]
    assert len(notices) == 1


@pytest.mark.parametrize("damage", ["seed = 'x'", "id = NULL", "moves = '[[9,9]]'"])
def test_dealing_over_a_damaged_save_sets_it_aside(saves, saved_game, sql, notices, damage):
    saved_game()
    sql(f"UPDATE saves SET {damage}")
    assert saves.open(saved_game()).turn == 0
    assert len(sql("SELECT * FROM set_aside")) == len(notices) == 1
