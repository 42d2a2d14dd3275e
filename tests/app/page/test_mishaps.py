"""The page through reloads, restarts, second tabs, damage and odd names."""

import re

import pytest
from playwright.sync_api import expect

from war_app.play import statistics
from war_app.play.database import database_path
from war_app.play.setup import Setup
from war_env import Spec

pytestmark = pytest.mark.slow


def test_a_game_continues_after_a_reload_and_after_a_restart(visit, site, saved_game):
    saved_game(game="tactic", cards=4)
    tab = visit()
    tab.bid(2)
    table = tab.page.locator("main").inner_text()
    tab.page.reload()
    expect(tab.page.locator("main")).to_have_text(table, use_inner_text=True)
    site.stop()
    tab.bid(3)
    tab.shows("#notices", "The server isn’t answering")
    tab.excuse("net::ERR_")
    site.start()
    expect(visit().page.locator("main")).to_have_text(table, use_inner_text=True)
    tab.bid(3, 4)
    tab.shows(".result", "You win")
    expect(tab.page.locator(".notice")).to_have_count(0)


def test_a_second_tab_catches_up_instead_of_playing_again(visit, saves, saved_game):
    game_id = saved_game(2, cards=3)
    first, second = visit(), visit()
    first.bid(3)
    second.bid(1)
    second.shows("#notices", "The game has moved on")
    second.shows(".result", "You win")
    second.excuse("409")
    assert saves.open(game_id).moves == [[2, 1], [3, 2], [1, 3]]
    assert [record.games for record in statistics.records(saves.database)] == [1]


def test_a_move_whose_reply_is_lost_is_shown_as_played(visit, saves, saved_game):
    tab = visit(game_id := saved_game())
    tab.page.route("**/moves", lambda route: (route.fetch(), route.abort()), times=1)
    tab.bid(3)
    tab.shows("#stage", "Round 2")
    expect(tab.page.locator(".notice")).to_have_count(0)
    tab.page.route("**/moves", lambda route: route.abort(), times=1)
    tab.bid(4)
    tab.shows("#notices", "That move didn’t reach the server")
    tab.excuse("net::ERR_")
    assert saves.open(game_id).moves == [[3, 1]]


def test_autoplay_waits_for_a_solve_without_a_notice(visit, saves, monkeypatch):
    progress = [0.5]
    monkeypatch.setattr("war_app.web.room.Room.solving", lambda *_: progress[0])
    tab = visit(saves.deal(Setup(Spec.of("blitz"), ("lowest", "random"), seed=1, watch=True)))
    expect(tab.button("Autoplay")).to_be_disabled()
    progress[0] = None
    tab.press("Autoplay")
    tab.shows("#stage", "Round 2")
    expect(tab.page.locator(".notice")).to_have_count(0)


def test_the_menu_continues_and_discards_unfinished_games(visit, saves, saved_game):
    blitz = saved_game(2)
    saves.play(saves.deal(Setup.classic("quick", 1)), 0, [None], [])
    tab = visit()
    tab.shows("#title", "Quick War")
    tab.button("Menu").click()
    tab.page.get_by_role("button", name="Discard Quick War").click()
    tab.press("Discard")
    expect(tab.page.locator("#save-list li")).to_have_count(1)
    tab.press(re.compile("^Continue Blitz War"))
    tab.shows("#stage", "Round 2 of 6")
    assert [save.id for save in saves.newest_first()] == [blitz]


def test_a_damaged_database_is_told_and_the_player_starts_afresh(visit):
    database_path().write_bytes(b"scribble" * 1000)
    tab = visit()
    tab.shows("#menu #notices", "set aside")
    tab.button("Deal").click()
    tab.bid(1)
    tab.shows("#stage", "Round 2 of 10")


def test_names_are_shown_as_text_and_a_missing_agent_file_is_told(visit, site, agent_script):
    script = agent_script.rename(agent_script.with_name("<img src=x onerror=alert(1)>.py"))
    site.start(f"{script}:bid")
    tab = visit()
    tab.shows("#about-opponent", script.name)
    tab.button("Deal").click()
    tab.bid(2, 1)
    for part in (".seats .name", ".story", "#record"):
        tab.shows(part, script.name)
    expect(tab.page.locator("img[src=x]")).to_have_count(0)
    site.stop()
    script.unlink()
    site.start()
    tab = visit()
    tab.shows("#notices", f"{script.name}, has gone")
    expect(tab.page.get_by_role("button", name="Continue Tactic War")).to_be_disabled()
    expect(tab.page.locator("img[src=x]")).to_have_count(0)


def test_a_notice_goes_when_it_is_no_longer_true_and_damage_is_told_in_stats(visit, site, saved_game):
    tab = visit(saved_game())
    site.stop()
    tab.bid(1)
    tab.shows("#notices", "isn’t answering")
    tab.excuse("net::ERR_")
    site.start()
    tab.press("Stats")
    tab.shows("#statistics", "No finished games yet")
    expect(tab.page.locator(".notice")).to_have_count(0)
    tab.press("Close")
    database_path().write_bytes(b"scribble" * 1000)
    tab.press("Stats")
    tab.shows("#statistics #notices", "is damaged")
