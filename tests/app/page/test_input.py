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
    tab.stop_the_clock()
    tab.page.keyboard.type(typed)
    tab.page.clock.run_for(2000)
    tab.shows(*(("#stage", "Round 2") if bids else (".story", "There is no 12.")))
    tab.settle()
    assert own_bids(saves, game_id) == bids


def test_a_number_whose_first_digit_came_too_soon_bids_nothing(visit, saves, saved_game):
    tab = visit(game_id := saved_game(game="tactic", cards=13), clock=True, guard=True)
    keys, clock = tab.page.keyboard, tab.page.clock
    tab.stop_the_clock()
    keys.press("5")
    tab.shows("#stage", "Round 2")
    clock.run_for(350)
    keys.press("1")
    clock.run_for(200)
    tab.settle()
    keys.press("2")
    clock.run_for(1000)

    keys.press("m")  # A 1 is also lost on a dialog that is about to close.
    keys.type("1")
    tab.page.evaluate("document.querySelector('#menu').close()")
    keys.type("3")
    clock.run_for(1000)
    keys.type("11")
    tab.shows("#stage", "Round 3")
    assert own_bids(saves, game_id) == [5, 11]


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_a_double_tap_on_a_guess_is_one_guess(visit, saves, motion):
    tab = visit(game_id := saves.deal(Setup.classic("quick", 1)), motion=motion, clock=True, guard=True)
    tab.stop_the_clock()
    spot = tab.centre_of("I take it")
    for guess in (lambda: tab.page.mouse.click(*spot), lambda: tab.page.keyboard.press("n")):
        with tab.page.expect_response("**/moves"):
            guess()
        tab.page.clock.run_for(200)
        guess()
        tab.page.clock.run_for(300)
        tab.settle()
    assert saves.open(game_id).moves == [0, 1]


def test_a_daily_is_not_skipped_without_a_yes(visit, saves):
    tab = visit(game_id := saves.deal(Setup.classic("daily")))
    tab.page.keyboard.press("e")
    expect(tab.page.locator("#confirm[open], .result")).to_contain_text("Only your first go at a Daily counts")
    tab.photograph("skip-daily")
    tab.press("Play on")
    tab.settle()
    assert saves.open(game_id).turn == 0


def test_a_tap_on_a_seat_skips_a_reveal_and_open_hands_keep_up(visit, saved_game):
    game_id = saved_game(*range(1, 10), against=("lowest",) * 7, game="tactic", cards=13)
    tab = visit(game_id, phone=True, motion="no-preference", clock=True)
    tab.page.set_viewport_size({"width": 568, "height": 320})
    expect(tab.page.get_by_text("Tap a seat to see the cards")).to_be_visible()
    tab.stop_the_clock()
    tab.press("Bid 13")
    tab.shows(".story", "Tap to skip")
    tab.page.locator(".seats .seat-3 .plate").tap()
    assert not tab.page.locator("#hands").is_visible()
    tab.shows("#stage", "Round 11")

    tab.press("Bid 12")
    tab.shows(".story", "Tap to skip")
    tab.page.keyboard.press("h")
    tab.shows("#hands[open] li.seat-3", "Holds 11, 12, 13.")
    tab.page.clock.resume()
    tab.shows("#hands[open] li.seat-3", "Holds 12, 13.")

    tab.page.keyboard.press("Escape")
    tab.settle()
    tab.stop_the_clock()
    tab.press("Bid 11")
    tab.shows(".story", "Tap to skip")
    tab.page.keyboard.press("h")
    expect(tab.page.locator("#hands")).to_be_visible()
    tab.page.clock.resume()
    expect(tab.page.locator(".result h2")).to_be_focused()


def test_with_reduced_motion_the_round_before_the_last_card_stays_to_be_read(visit, saves, saved_game):
    tab = visit(game_id := saved_game(2, 3, 4, 5), clock=True, guard=True)
    tab.stop_the_clock()
    spot = tab.centre_of("Bid 6")
    tab.page.mouse.click(*spot)
    tab.shows(".story", "You took 1 with the 6")
    tab.page.mouse.click(*spot)  # Nor does a double click skip it.
    for _ in range(2):
        tab.page.clock.run_for(500)
    expect(tab.page.locator("#stage")).to_have_text("Round 6 of 6")
    assert saves.open(game_id).turn == 5
    tab.page.clock.resume()
    tab.shows(".result", "You win")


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
    tab.stop_the_clock()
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
    tab.stop_the_clock()
    tab.button("Autoplay").press("Enter")
    expect(tab.page.locator("#felt")).to_have_attribute("aria-busy", "true")
    tab.page.keyboard.press("Space")
    expect(tab.button("Autoplay")).to_have_attribute("aria-pressed", "false")


def test_a_quicker_pace_counts_at_once(visit, saves):
    setup = Setup(Spec.of("blitz"), ("lowest", "random"), seed=1, watch=True)
    tab = visit(saves.deal(setup), clock=True)
    tab.stop_the_clock()
    tab.press("Autoplay")
    tab.shows("#stage", "Round 2")
    tab.settle()
    tab.page.get_by_role("slider").press("End")
    tab.page.clock.run_for(100)  # At the first pace, a round takes 4,000.
    tab.shows("#stage", "Round 3")


def test_space_skips_a_reveal_whatever_has_the_focus(visit, saves):
    tab = visit(game_id := saves.deal(Setup.classic("quick", 1)), motion="no-preference", clock=True)
    tab.stop_the_clock()
    tab.press("I take it")
    tab.page.keyboard.press("Space")
    tab.settle()
    assert saves.open(game_id).moves == [0]
