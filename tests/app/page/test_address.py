"""The address holds the place: reloading, going back and pasting an address all lead there."""

import re

import pytest
from playwright.sync_api import expect

from war_app.play.setup import Setup
from war_env import Spec

pytestmark = pytest.mark.slow


def test_a_round_of_a_past_game_survives_a_reload_and_back_leaves_it(visit, saved_game):
    tab = visit(game_id := saved_game(2, 3, 1, 5, 6, 4))
    tab.press(re.compile("^Round 3 "))
    tab.shows("#stage", "Round 3 of 6")
    tab.press(re.compile("^Round 5 "))
    tab.shows("#stage", "Round 5 of 6")
    assert tab.page.url.endswith(f"#{game_id}/5")
    tab.page.reload()
    tab.shows("#stage", "Round 5 of 6")
    tab.page.go_back()
    tab.shows(".result", "You")
    tab.page.go_forward()
    tab.shows("#stage", "Round 5 of 6")


def test_a_pasted_address_is_followed(visit, saved_game):
    past, unfinished = saved_game(1, 2, 3, game="tactic", cards=3), saved_game(2)
    tab = visit(unfinished)
    for address, stage in ((f"{past}/2", "Round 2 of 3"), (f"{unfinished}/1", "Round 2 of 6"), (f"{past}/9", "3 of 3")):
        tab.page.evaluate("hash => location.hash = hash", address)
        tab.shows("#stage", stage)
    tab.page.evaluate("location.hash = 'f00d'")
    tab.shows("#menu #notices", "no longer saved")
    tab.excuse("404")
    tab.page.go_back()
    tab.shows("#stage", "Round 3 of 3")
    tab.settle()


def test_a_half_watched_game_is_in_the_menu(visit, saves):
    tab = visit(saves.deal(Setup(Spec.of("blitz"), ("lowest", "random"), seed=1, watch=True)))
    tab.press("Step")
    tab.shows("#stage", "Round 2")
    tab = visit()
    expect(tab.page.locator("#save-list li")).to_contain_text(["watching Lowest, Easy · round 2 of 6"])
    tab.press(re.compile("^Continue Blitz War"))
    tab.shows("#stage", "Round 2 of 6")
