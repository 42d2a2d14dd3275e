"""One gesture does one thing, and none is dropped."""

import pytest
from playwright.sync_api import expect

from war_app.play.setup import Setup

pytestmark = pytest.mark.slow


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
    for key in ("Enter", "Shift", "Enter", "ArrowRight", "ArrowRight", "Enter", "Enter"):
        keys.press(key)
        tab.settle()
    assert own_bids(saves, next(saves.newest_first()).id) == [2]


def test_a_double_click_does_not_reach_what_appears_under_it(visit, saves, saved_game):
    tab = visit(game_id := saved_game())
    tab.button("Bid 3").dblclick()
    tab.settle()
    # Both clicks are sent from within the page, so that no slow machine can come between them.
    tab.page.evaluate("""() => {
        const click = (node) => node.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
        click(document.querySelector("#open-rules"));
        click(document.querySelector("#rules .close"));
    }""")
    expect(tab.page.locator("#rules")).to_be_visible()
    assert own_bids(saves, game_id) == [3]


@pytest.mark.parametrize(
    ("cards", "typed", "bids"), [(13, "12", [12]), (10, "10", [10]), (10, "13", [1, 3]), (13, "1", [1])]
)
def test_a_number_of_two_digits_is_one_bid(visit, saves, saved_game, cards, typed, bids):
    tab = visit(game_id := saved_game(game="tactic", cards=cards), clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.page.keyboard.type(typed)
    tab.page.clock.run_for(2000)
    tab.shows("#stage", f"Round {len(bids) + 1}")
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


def test_a_key_during_the_reveal_counts(visit, saves, saved_game):
    tab = visit(game_id := saved_game(), motion="no-preference")
    tab.page.keyboard.press("4")
    expect(tab.page.locator("#felt")).to_have_attribute("aria-busy", "true")
    tab.page.keyboard.type("4 2")
    tab.shows("#stage", "Round 3")
    assert own_bids(saves, game_id) == [4, 2]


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
    tab = visit(phone=True)
    routes, spot = held_back(tab, "games"), tab.centre_of("Deal")
    tab.page.touchscreen.tap(*spot)
    expect(tab.page.get_by_text("Waiting for the server")).to_be_visible()
    tab.page.wait_for_timeout(800)
    # The second tap comes from within the page, just as the table appears.
    tab.page.evaluate(
        """([clientX, clientY]) => new MutationObserver((_, observer) => {
        observer.disconnect();
        const tap = new MouseEvent("click", { bubbles: true, detail: 1, clientX, clientY });
        document.querySelector(".hand-card").dispatchEvent(tap);
    }).observe(document.querySelector("#felt"), { childList: true })""",
        spot,
    )
    routes[0].continue_()
    tab.settle()
    tab.bid(5)
    assert own_bids(saves, next(saves.newest_first()).id) == [5]


def test_space_skips_a_reveal_whatever_has_the_focus(visit, saves):
    tab = visit(game_id := saves.deal(Setup.classic("quick", 1)), motion="no-preference", clock=True)
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.press("I take it")
    tab.page.keyboard.press("Space")
    tab.settle()
    assert saves.open(game_id).moves == [0]
