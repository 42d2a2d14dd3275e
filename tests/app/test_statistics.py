"""Results by game, mode and opponents."""

from dataclasses import astuple
from itertools import repeat

import pytest

import war_agents
from war_app.play import statistics
from war_app.play.saves import NoSuchGameError
from war_app.play.setup import Setup
from war_env import Spec


def test_results_are_kept_by_game_mode_and_opponents(saves, saved_game):
    for bids in ([2, 3, 1], [2, 3, 1], [1, 2, 3], [3, 1, 2]):
        saved_game(*bids, cards=3)
    saved_game(1, 3, 2, cards=3, against=("highest",))
    saved_game(1, 2, cards=2, game="tactic", ties="discard")
    saved_game(1)
    assert list(map(astuple, statistics.records(saves.database))) == [
        ("tactic", "2 players, 2 cards, ties discard", ["Lowest"], 1, 0, 1, 0, 0, 0),
        ("blitz", "2 players, 3 cards", ["Highest"], 1, 1, 0, 0, 0, 0),
        ("blitz", "2 players, 3 cards", ["Lowest"], 4, 2, 1, 1, 0, 0),
    ]


def test_the_order_of_the_seats_makes_no_new_record(saves, saved_game):
    saved_game(1, 2, cards=2, against=("lowest", "highest"))
    saved_game(1, 2, cards=2, against=("highest", "lowest"))
    [record] = statistics.records(saves.database)
    assert (record.opponents, record.games) == (["Highest", "Lowest"], 2)


def test_classic_war_counts_its_guesses(saves):
    table = saves.play(saves.deal(Setup.classic("quick", 3)), 0, [0] * 10 + [None] * 90, [])
    [record] = statistics.records(saves.database, table.setup)
    assert (record.game, record.mode, record.games) == ("classic", "quick", 1)
    assert (record.right_guesses, record.guesses) == (table.guesses[0], 10)
    assert statistics.records(saves.database, Setup.classic()) == []


def test_a_reset_forgets_every_finished_game_for_good_and_keeps_the_others(saves, saved_game):
    finished, unfinished = saved_game(1, 2, cards=2), saved_game(1)
    statistics.reset(saves.database)
    with pytest.raises(NoSuchGameError):
        saves.open(finished)
    assert saves.open(unfinished).turn == 1
    assert statistics.records(saves.database) == []


@pytest.mark.parametrize("then", ["discard", "deal again"])
@pytest.mark.parametrize("kind", ["played", "watched", "replay", "watched replay", "daily", "second daily"])
def test_every_finished_game_is_a_past_game_until_a_reset(saves, sql, kind, then):
    def finish(game_id):
        setup = saves.open(game_id).setup
        choices = [1, 2] if setup.spec and not setup.watch else repeat(None)
        saves.play(game_id, 0, choices, [war_agents.load(name) for name in setup.opponents])
        return game_id

    if "daily" in kind:
        setup = Setup.classic("daily")
    elif "watched" in kind:
        setup = Setup(Spec.of(cards=2), ("lowest", "highest"), watch=True)
    else:
        setup = Setup(Spec.of(cards=2), ("lowest",))
    game_id = finish(saves.deal(setup))
    if "replay" in kind:
        game_id = finish(saves.deal_again(game_id, 0))
    elif kind == "second daily":
        game_id = finish(saves.deal(setup))

    if then == "discard":
        saves.discard(game_id)
    else:
        saves.deal(saves.open(game_id).setup)
    [newest], _ = statistics.past_games(saves.database, 0, 1)
    assert (newest.id, newest.outcome) == (game_id, saves.open(game_id).outcome)

    statistics.reset(saves.database)
    with pytest.raises(NoSuchGameError):
        saves.open(game_id)
    assert sql("SELECT * FROM mixes") == []
