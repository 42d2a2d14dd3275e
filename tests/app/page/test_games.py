"""Whole games in a real browser: by mouse, by keyboard alone, and by touch on a phone."""

import re

import pytest
from playwright.sync_api import expect

from war_app.table.setup import Setup

pytestmark = pytest.mark.slow
VERDICT = re.compile("You (win|lose|draw)")
ALL_IN_SIGHT = """selector => [...document.querySelectorAll(selector)].every(node => {
    const box = node.getBoundingClientRect();
    return box.left >= 0 && box.right <= 375 && box.width >= 44 && box.height >= 44;
})"""
CARDS_LAID = """() => {
    window.seen = [];
    const lane = document.querySelector(".lane");
    const note = () => seen.at(-1) === lane.children.length || seen.push(lane.children.length);
    new MutationObserver(() => setTimeout(note)).observe(lane, { childList: true });
}"""


def only_game(saves):
    [save] = saves.newest_first()
    return saves.open(save.id)


def test_tactic_against_the_default_opponent_by_keyboard_alone(visit, saves):
    tab = visit()
    keys = tab.page.keyboard
    for _ in range(5):  # From the game, past the seats, the opponent and the house rules.
        if not tab.button("Deal").evaluate("button => button === document.activeElement"):
            keys.press("Tab")
    keys.press("Enter")
    tab.settle()
    expect(tab.button("Bid 1")).to_be_focused()
    for pressed in (["0"], ["5"], ["ArrowRight", "Enter"], ["ArrowLeft", "ArrowLeft", "Space"], ["5"], *"134678"):
        for key in pressed:
            keys.press(key)
        tab.settle()
    table = only_game(saves)
    assert [bids[0] for bids in table.moves] == [10, 5, 2, 9, 1, 3, 4, 6, 7, 8]
    expect(tab.page.get_by_role("heading", name=f"You {table.outcome}")).to_be_focused()
    tab.shows("#announcer", f"You {table.outcome}. Scores: You {table.standing[0]}")
    expect(tab.page.locator("#record li")).to_have_count(10)
    for key, dialog, text in (("r", "#rules", "Equal highest bids cancel"), ("s", "#statistics", "Tactic War")):
        keys.press(key)
        tab.shows(f"{dialog}[open]", text)
        keys.press("Escape")
    keys.press("Tab")
    keys.press("Enter")
    tab.shows("#stage", "Round 1 of 10")


def test_blitz_by_touch_on_a_phone_with_the_coach_and_its_review(visit):
    tab = visit(phone=True)
    tab.page.get_by_role("radio", name=re.compile("^Blitz")).tap()
    expect(tab.page.locator("#cards")).to_have_value("6")
    tab.page.get_by_label("Seat 2").select_option("lowest")
    tab.button("Deal").tap()
    tab.button("Coach").tap()
    tab.shows(".chance", "50% to win")
    expect(tab.page.locator(".share")).to_have_text(["17%", "21%", "20%", "23%", "20%", "0%"])
    assert tab.page.evaluate(ALL_IN_SIGHT, ".hand-card, .coach-toggle, nav button")
    for card in (1, 3, 4, 5, 6, 2):
        tab.button(f"Bid {card}").tap()
        tab.settle()
        if card == 1:
            tab.shows(".sum", "carry 1")
            expect(tab.page.locator(".bid.cancelled")).to_have_count(2)
    tab.shows(".result", "You win5 points to 1")
    tab.button("Review").tap()
    expect(tab.page.get_by_role("img", name=re.compile("^Your chance.*: 50%.*100%"))).to_be_visible()
    expect(tab.page.locator("#review tbody tr")).to_have_count(6)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 375


def test_eight_seats_and_thirteen_cards_fit_a_phone(visit, saves):
    tab = visit(phone=True)
    tab.page.get_by_role("radio", name="8", exact=True).tap()
    tab.page.get_by_label("Seat 8").select_option("random")
    tab.shows("#about-opponent", "No expert is bundled")
    tab.page.get_by_text("House rules").tap()
    tab.page.locator("#cards").select_option("13")
    tab.button("Deal").tap()
    tab.settle()
    expect(tab.page.locator(".opponent")).to_have_count(7)
    expect(tab.button("Coach")).to_be_hidden()
    for card in range(13, 0, -1):
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 375
        tab.button(f"Bid {card}").tap()
        tab.settle()
    tab.shows(".result", VERDICT)
    table = only_game(saves)
    assert table.setup.opponents[-1] == "random"
    scores = tab.page.locator(".count").all_text_contents()
    assert scores == [f"{score} points" for score in (*table.standing[1:], table.standing[0])]


def test_a_whole_game_of_classic_war_with_guesses_and_autoplay(visit, saves):
    tab = visit()
    tab.page.get_by_role("radio", name=re.compile("^Classic.*Flip")).check()
    tab.page.get_by_role("radio", name=re.compile("^Quick")).check()
    tab.button("Deal").click()
    for guess in ("You", "No guess", "Rival"):
        tab.page.get_by_role("radio", name=guess, exact=True).check()
        tab.button("Flip").click()
        tab.settle()
    table = only_game(saves)
    assert table.moves == [0, None, 1]
    tab.shows(".tally", f"{table.guesses[0]} of 2 right")
    tab.shows(".plate.seat-0", f"{table.standing[0]} cards")
    expect(tab.page.locator("#record li")).to_have_count(3)
    tab.page.get_by_role("slider").press("End")
    tab.button("Autoplay").click()
    tab.shows(".result", VERDICT)
    table = only_game(saves)
    tab.shows(".result", f"You {table.outcome}{table.view.explain_ending()}")
    tab.button("Stats").click()
    tab.shows("#statistics", f"{table.guesses[0]} of 2 guesses right")
    tab.button("Reset statistics").click()
    tab.button("Reset").click()
    tab.shows("#statistics", "No finished games yet")


def test_opening_the_menu_stops_autoplay(visit, saves):
    saves.deal(Setup.classic("classic", 1))
    tab = visit(clock=True)
    tab.button("Autoplay").click()
    expect(tab.page.locator("#record li").nth(1)).to_be_visible()
    tab.button("Menu").click()
    expect(tab.page.locator(".auto button")).to_have_attribute("aria-pressed", "false")
    expect(tab.page.locator("#felt")).to_have_attribute("aria-busy", "false")
    battles = only_game(saves).turn
    tab.page.clock.run_for(60_000)
    tab.page.keyboard.press("Escape")
    tab.page.clock.run_for(60_000)
    tab.settle()
    assert only_game(saves).turn == battles


def test_a_war_is_laid_card_by_card_unless_motion_is_reduced(visit, saves):
    for motion, counts in (("no-preference", [1, 2, 3]), ("reduce", [3])):
        game_id = saves.deal(Setup.classic("quick", 2))
        saves.play(game_id, 0, [None], [])  # The second battle of this deal is a war.
        tab = visit(motion=motion)
        tab.page.evaluate(CARDS_LAID)
        tab.button("Flip").click()
        tab.shows("#announcer", "3 against 3, war, 7 against K. Rival took the battle after a war.")
        assert tab.page.evaluate("new Promise(resolve => setTimeout(() => resolve(seen)))") == counts
    assert tab.page.evaluate("document.getAnimations().length") == 0


def test_the_bids_are_laid_face_down_and_turn_over_together(visit, saved_game):
    saved_game(against=("lowest", "highest"))
    tab = visit(motion="no-preference")
    tab.page.evaluate("""() => {
        window.seen = [];
        const bids = document.querySelector(".bids");
        const note = () => seen.push(bids.querySelectorAll(".card.down").length);
        new MutationObserver(note).observe(bids, { childList: true, subtree: true, attributes: true });
    }""")
    tab.bid(6)
    seen = tab.page.evaluate("seen")
    assert seen[0] == 3 and set(seen[1:]) == {0}
    tab.shows("#announcer", "You bid 6, Lowest bid 1, Highest bid 6. The 6s cancelled. Lowest took 1")
    expect(tab.page.locator(".bid")).to_have_class(["bid cancelled", "bid took", "bid cancelled"])
