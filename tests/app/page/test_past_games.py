"""No game is erased unasked, and every finished one is a past game until the statistics are reset."""

import re

import pytest
from playwright.sync_api import expect

import war_agents
from war_app.play.setup import Setup

pytestmark = pytest.mark.slow


def test_a_watched_game_is_erased_only_after_a_yes_and_once_finished_never(visit):
    tab = visit()
    tab.page.get_by_role("radio", name=re.compile("^Blitz")).check()
    tab.page.get_by_role("radio", name="I watch").check()
    tab.page.get_by_label("Seat 1").select_option("lowest")
    tab.page.get_by_label("Seat 2").select_option("highest")
    tab.press("Watch")
    tab.press("Step")
    tab.shows("#stage", "Round 2")
    tab.press("Menu")
    tab.press("Watch")
    tab.shows("#confirm[open]", "watching Lowest, Highest · round 2 of 6")
    tab.excuse("409")
    tab.press("Continue it")
    tab.settle()

    tab.page.keyboard.type("fffff")
    tab.press("Watch another")
    tab.shows("#stage", "Round 1")
    tab.page.go_back()
    tab.shows(".result", "share the win")
    tab.press("Stats")
    expect(tab.page.locator("#past-games b")).to_have_text(["Watched Blitz War, 3 to 3"])


def test_discarding_leaves_a_daily_and_a_game_finished_since_among_the_past_games(visit, saves, saved_game):
    saves.play(saves.deal(Setup.classic("daily")), 0, [0], [])
    tab = visit(blitz := saved_game(2, cards=3))
    tab.press("Menu")
    expect(tab.page.locator("#save-list li")).to_have_count(2)
    saves.play(blitz, 1, [3, 1], [war_agents.load("lowest")])
    for game, left in (("Blitz", 1), ("Daily", 0)):
        tab.press(re.compile(f"^Discard {game}"))
        tab.press("Discard")
        expect(tab.page.locator("#save-list li")).to_have_count(left)
    tab.page.keyboard.press("Escape")
    tab.press("Stats")
    expect(tab.page.locator("#past-games b")).to_contain_text(["Daily War", "Won Blitz War"])


def test_a_reset_takes_a_past_game_off_the_table_without_an_error(visit, saved_game):
    past = saved_game(2, 3, 1, 5, 6, 4)
    tab = visit(f"{past}/2")
    tab.press("Stats")
    tab.press("Reset statistics")
    tab.press("Reset")
    tab.shows("#statistics", "No finished games yet")
    assert tab.page.locator(".table, .notice").count() == 0
    assert tab.page.request.get(f"{tab.url}api/games/{past}").status == 404


def test_reset_is_in_view_above_many_past_games_and_the_focus_is_never_dropped(visit, saved_game):
    for _ in range(22):
        saved_game(1, 2, 3, 4, 5, 6)
    tab = visit(phone=True)
    tab.page.keyboard.press("Escape")
    tab.press("Stats")
    expect(tab.page.locator("#past-games b")).to_have_count(20)
    expect(tab.button("Reset statistics")).to_be_in_viewport(ratio=1)
    tab.photograph("past-games")

    tab.button("Earlier games").press("Enter")
    expect(tab.page.locator("#past-games button").nth(20)).to_be_focused()
    expect(tab.page.locator("#past-games b")).to_have_count(22)
    tab.page.keyboard.press("Enter")
    tab.shows("#stage", "Round 1 of 6")
    tab.button("Play on").focus()
    for _ in range(5):
        tab.page.keyboard.press("ArrowRight")
    expect(tab.button("Play on")).to_be_disabled()
    tab.notify("Something happened.")
    tab.button("Dismiss").press("Enter")
    expect(tab.button("Play on")).to_be_focused()
