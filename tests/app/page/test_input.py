"""One gesture does one thing, and none is dropped."""

import re

import pytest
from playwright.sync_api import expect

from war_app.play.setup import Setup
from war_env import Spec

pytestmark = pytest.mark.slow
# From within the page, so that no slow machine can delay it.
CLICK_AS_IT_APPEARS = """(selector) => new MutationObserver((_, observer) => {
    if (!document.querySelector(selector)) return;
    observer.disconnect();
    document.querySelector(selector).click();
    window.hasClicked = true;
}).observe(document.querySelector("#felt"), { childList: true, subtree: true })"""


def own_bids(saves, game_id):
    return [bids[0] for bids in saves.open(game_id).moves]


def held_back(tab, path):
    """The requests to `path`, which from now on wait until the test lets each continue."""
    routes = []
    tab.page.route(f"**/{path}", lambda route: routes.append(route))
    return routes


def test_a_tap_outside_a_dialog_only_closes_it(visit, saves, saved_game):
    tab = visit(game_id := saved_game(), phone=True)
    spot = tab.centre_of("Bid 3")
    tab.button("Stats").tap()
    tab.shows("#statistics", "No finished games yet")
    tab.page.touchscreen.tap(*spot)
    tab.settle()
    tab.bid(5)
    assert own_bids(saves, game_id) == [5]


def test_enter_twice_bids_nothing_more(visit, saves, saved_game):
    tab = visit(saved_game(1, 2, 3, 4, 5, 6))
    keys = tab.page.keyboard
    tab.button("Play again").focus()
    keys.press("Enter")
    tab.shows("#stage", "Round 1")
    for key in ("Enter", "Enter", "ArrowRight", "ArrowRight", "Enter", "Enter"):
        keys.press(key)
        tab.settle()
    assert own_bids(saves, next(saves.newest_first()).id) == [2]


def test_a_double_click_does_not_reach_what_appears_under_it(visit, saves, saved_game):
    tab = visit(game_id := saved_game(), guard=True)
    tab.button("Bid 3").dblclick()
    tab.settle()
    # Both clicks are sent from within the page, so that no slow machine can come between them.
    tab.page.evaluate("""async () => {
        document.querySelector("#open-rules").click();
        await null;
        document.querySelector("#rules .close").click();
    }""")
    expect(tab.page.locator("#rules")).to_be_visible()
    assert own_bids(saves, game_id) == [3]


def test_a_tap_just_as_the_result_appears_does_not_play_again(visit, saves, saved_game):
    tab = visit(game_id := saved_game(1, 2, 3, 4), motion="no-preference", guard=True)
    tab.page.evaluate(CLICK_AS_IT_APPEARS, ".result .primary")
    tab.bid(5)
    tab.shows(".result", "You draw")
    assert tab.page.evaluate("window.hasClicked") and [save.id for save in saves.newest_first()] == [game_id]
    tab.press("Play again")
    tab.shows("#stage", "Round 1")


@pytest.mark.parametrize("by_key", [False, True])
def test_the_guard_ends_however_often_a_gesture_is_repeated(visit, saves, by_key):
    tab = visit(guard=True)
    tab.page.get_by_role("radio", name=re.compile("^Classic.*Flip")).check()
    tab.press("Deal")
    spot = tab.centre_of("Flip")
    for _ in range(8):
        tab.page.keyboard.press("Enter") if by_key else tab.page.mouse.click(*spot)
        tab.page.wait_for_timeout(300)
    tab.settle()
    assert saves.open(next(saves.newest_first()).id).turn >= 5


@pytest.mark.parametrize(
    ("cards", "typed", "bids"), [(13, "12", [12]), (10, "10", [10]), (10, "12", []), (13, "1", [1])]
)
def test_a_number_of_two_digits_is_one_bid(visit, saves, saved_game, cards, typed, bids):
    tab = visit(game_id := saved_game(game="tactic", cards=cards), clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.page.keyboard.type(typed)
    tab.page.clock.run_for(2000)
    tab.shows(*(("#stage", "Round 2") if bids else (".story", "There is no 12.")))
    tab.settle()
    assert own_bids(saves, game_id) == bids


def test_quick_clicks_on_flip_each_count_and_the_result_stays(visit, saves):
    game_id = saves.deal(Setup.classic("quick", 1))
    saves.play(game_id, 0, [None] * 93, [])
    tab = visit(motion="no-preference")
    spot = tab.centre_of("Flip")
    tab.page.mouse.click(*spot, click_count=4)
    tab.settle()
    assert saves.open(game_id).turn == 97
    for _ in range(8):
        tab.page.mouse.click(*spot)
        tab.settle()
    for key in ("Enter", "Space", "f"):
        tab.page.keyboard.press(key)
    tab.shows(".result", "After 100 battles")
    assert [save.id for save in saves.newest_first()] == [game_id]


def test_a_bid_during_the_reveal_only_skips_it(visit, saves, saved_game):
    tab = visit(game_id := saved_game(), motion="no-preference", clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    for card, too_soon in (("4", lambda: tab.page.keyboard.press("2")), ("5", lambda: tab.press("Bid 3"))):
        tab.page.keyboard.press(card)
        tab.shows(".story", "Tap to skip")
        too_soon()
        tab.settle()
    assert own_bids(saves, game_id) == [4, 5]


def test_a_slow_reply_shows_the_card_and_the_wait(visit, saved_game):
    tab = visit(saved_game())
    routes = held_back(tab, "moves")
    tab.press("Bid 4")
    expect(tab.button("Bid 4")).to_have_class("hand-card chosen")
    expect(tab.page.get_by_text("Waiting for the server")).to_be_visible()
    routes[0].continue_()
    tab.shows("#stage", "Round 2")
    expect(tab.page.get_by_text("Waiting for the server")).to_be_hidden()


def test_a_tap_aimed_at_a_slow_deal_does_not_reach_the_table(visit, saves):
    tab = visit(phone=True, guard=True)
    tab.page.evaluate(CLICK_AS_IT_APPEARS, ".hand-card")
    tab.button("Deal").tap()
    tab.settle()
    tab.bid(5)
    assert tab.page.evaluate("window.hasClicked") and own_bids(saves, next(saves.newest_first()).id) == [5]


def test_space_stops_autoplay_even_during_a_reveal(visit, saves):
    tab = visit(saves.deal(Setup.classic("quick", 1)), motion="no-preference", clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.button("Autoplay").press("Enter")
    expect(tab.page.locator("#felt")).to_have_attribute("aria-busy", "true")
    tab.page.keyboard.press("Space")
    expect(tab.button("Autoplay")).to_have_attribute("aria-pressed", "false")


def test_a_quicker_pace_counts_at_once(visit, saves):
    setup = Setup(Spec.of("blitz"), ("lowest", "random"), seed=1, watch=True)
    tab = visit(saves.deal(setup), clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.press("Autoplay")
    tab.shows("#stage", "Round 2")
    tab.settle()
    tab.page.get_by_role("slider").press("End")
    tab.page.clock.run_for(100)  # At the first pace, a round takes 4,000.
    tab.shows("#stage", "Round 3")


def test_space_skips_a_reveal_whatever_has_the_focus(visit, saves):
    tab = visit(game_id := saves.deal(Setup.classic("quick", 1)), motion="no-preference", clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.press("I take it")
    tab.page.keyboard.press("Space")
    tab.settle()
    assert saves.open(game_id).moves == [0]
