"""Whole games in a real browser: by mouse, by keyboard alone, and by touch on a phone."""

import re

import pytest
from playwright.sync_api import expect

from war_app.play import statistics
from war_app.play.setup import Setup

pytestmark = pytest.mark.slow
VERDICT = re.compile("You (win|lose|draw)")
CARDS_LAID = """() => {
    window.seen = [];
    const lane = document.querySelector(".own .lane");
    const note = () => seen.at(-1) === lane.children.length || seen.push(lane.children.length);
    new MutationObserver(() => setTimeout(note)).observe(lane, { childList: true });
}"""


def only_game(saves):
    [save] = saves.newest_first()
    return saves.open(save.id)


def test_tactic_against_the_default_opponent_by_keyboard_alone(visit, saves):
    tab = visit()
    keys = tab.page.keyboard
    for _ in range(7):  # From the game, past the seats, the opponent and the house rules.
        if not tab.button("Deal").evaluate("button => button === document.activeElement"):
            keys.press("Tab")
    keys.press("Enter")
    tab.settle()
    for pressed in (
        "0",
        "5",
        ["ArrowRight", "Enter"],
        ["ArrowLeft", "ArrowLeft", "Space"],
        "5",
        ["1", "Enter"],
        *"2478",
    ):
        for key in pressed:
            keys.press(key)
        tab.settle()
    table = only_game(saves)
    assert [bids[0] for bids in table.moves] == [10, 5, 6, 3, 1, 2, 4, 7, 8, 9]  # The last card plays itself.
    expect(tab.page.get_by_role("heading", name=f"You {table.outcome}")).to_be_focused()
    tab.shows("#announcer", f"You {table.outcome}. Scores: You {table.scores[0]}")
    expect(tab.page.locator("#record li")).to_have_count(10)
    for key, dialog, text in (("r", "#rules", "Equal highest bids cancel"), ("s", "#statistics", "Tactic War")):
        keys.press(key)
        tab.shows(f"{dialog}[open]", text)
        keys.press("Escape")
    keys.press("Tab")
    keys.press("Enter")
    tab.shows("#stage", "Round 1 of 10")


def test_blitz_by_touch_on_a_phone_with_the_coach_and_its_review(visit):
    tab = visit(phone=True, guard=True)
    tab.page.get_by_role("radio", name=re.compile("^Blitz")).tap()
    expect(tab.page.locator("#cards")).to_have_value("6")
    tab.page.get_by_label("Seat 2").select_option("lowest")
    tab.button("Deal").tap()
    tab.button("Coach").tap()
    tab.shows(".chance", "50% expected")
    expect(tab.page.locator(".hand .share")).to_have_text(["17%", "21%", "20%", "23%", "20%", "0%"])
    for card in (1, 3, 4, 5, 6):
        tab.bid(card)
        if card == 1:
            tab.shows(".sum", "carry 1")
            expect(tab.page.locator(".bid.cancelled")).to_have_count(2)
    tab.shows(".result", "You win5 points to 1")
    tab.press("Review")
    expect(tab.page.get_by_role("img", name=re.compile("^Your expected.*: 50%.*100%"))).to_be_visible()
    expect(tab.page.locator("#review tbody tr")).to_have_count(6)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_table_of_eight_ends_with_the_standings(visit, saves):
    tab = visit(phone=True)
    tab.page.get_by_text("House rules").tap()
    tab.page.locator("#cards").select_option("13")
    tab.shows("#missing p:has-text('Perfect') code", re.compile("^war solve [^`]*--cards 13[^`]*$"))
    tab.page.get_by_role("radio", name="8", exact=True).tap()
    tab.page.get_by_label("Seat 8").select_option("highest")
    tab.shows("#missing", "No expert plays")
    tab.page.locator("#cards").select_option("4")
    tab.button("Deal").tap()
    tab.settle()
    tab.press("Coach")
    tab.shows(".advice", "No coach here. This game is too large")
    tab.bid(4, 3, 2)
    table = only_game(saves)
    tab.shows(".result", f"You {table.outcome}")
    assert tab.page.locator(".result").inner_text().count("You win") <= 1
    standings = tab.page.get_by_role("list", name="Standings").locator(".count").all_text_contents()
    assert standings == [f"{score} points" for score in sorted(table.scores, reverse=True)]


def test_a_whole_game_of_classic_war_with_guesses_and_autoplay(visit, saves, monkeypatch):
    monkeypatch.setattr("war_app.play.saves.checked_seed", lambda _: 1)
    tab = visit()
    tab.page.get_by_role("radio", name=re.compile("^Classic.*Flip")).check()
    tab.page.get_by_role("radio", name=re.compile("^Quick")).check()
    tab.button("Deal").click()
    for flip in ("I take it", "Flip", "Rival takes it"):
        tab.press(flip)
        tab.settle()
    table = only_game(saves)
    assert table.moves == [0, None, 1]
    tab.shows(".tally", f"{table.guesses[0]} of 2 right")
    tab.shows(".plate.seat-0", f"{table.scores[0]} cards")
    expect(tab.page.locator("#record li")).to_have_count(3)
    tab.page.get_by_role("slider").press("End")
    tab.press("Autoplay")
    tab.shows(".controls", "Autoplay makes no guesses")
    expect(tab.page.locator("#record li")).to_have_count(12)
    tab.press("Skip to the end")
    tab.press("Skip")
    tab.shows(".result", VERDICT)
    table = only_game(saves)
    tab.shows(".result", f"You {table.outcome}{table.view.explain_ending()}")
    expect(tab.page.get_by_role("img", name=re.compile("^The piles"))).to_be_visible()
    assert len(tab.page.locator(".piles polyline").get_attribute("points").split()) == table.turn + 1
    tab.button("Stats").click()
    tab.shows("#statistics", f"{table.guesses[0]} of 2 guesses right")
    tab.button("Reset statistics").click()
    tab.press("Reset")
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
        tab = visit(game_id, motion=motion)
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
    expect(tab.page.locator(".bid")).to_have_class(["bid seat-0 cancelled", "bid seat-1 took", "bid seat-2 cancelled"])


def test_a_tap_skips_the_reveal(visit, saved_game):
    tab = visit(saved_game(), motion="no-preference", clock=True)
    tab.stop_the_clock()
    tab.press("Bid 6")
    tab.shows(".story", "Tap to skip")
    tab.page.locator(".story").click()
    tab.shows("#stage", "Round 2 of 6")


def test_a_past_game_is_stepped_through_and_played_on_without_counting(visit, saves, saved_game):
    past = saved_game(1, 4, 2, 3, game="tactic", cards=4, against=("highest",))
    tab = visit(saved_game(game="tactic", cards=4, against=("highest",)))  # This deal replaces its save.
    tab.press("Stats")
    tab.press(re.compile("^Open: .* Tactic War"))
    tab.press("Next round")
    tab.shows("#stage", "Round 2 of 4")
    tab.shows(".seats", "Holds 1, 2, 3.")
    tab.shows(".costs", re.compile(r"bid cost [\d.]+%|No bid here cost anything"))
    expect(tab.page.locator(".hand .chosen .share")).to_have_text(re.compile(r"\d+%"))
    tab.press("Play on")
    tab.shows(".house", "a replay, which doesn’t count")
    tab.bid(2, 3)
    tab.press("Same deal")
    tab.shows("#stage", "Round 1 of 4")
    _, replay, _ = (saves.open(save.id) for save in saves.newest_first())
    assert [bids[0] for bids in replay.moves] == [1, 2, 3, 4]
    assert [each.prize for each in replay.view.rounds] == [each.prize for each in saves.open(past).view.rounds]
    assert [record.games for record in statistics.records(saves.database)] == [1]


def test_watching_agents_step_by_step_and_at_a_pace(visit, saves):
    tab = visit()
    tab.page.get_by_role("radio", name=re.compile("^Blitz")).check()
    tab.page.get_by_role("radio", name="I watch").check()
    tab.page.get_by_label("Seat 1").select_option("lowest")
    tab.press("Watch")
    expect(tab.page.locator(".seat-0 .mix")).to_have_text(["100", "", "", "", "", ""])
    expect(tab.page.locator(".seat-1 .mix:not(:empty)")).to_have_count(5)
    tab.press("Step")
    expect(tab.page.locator(".seat-0 .mix")).to_have_text(["", "100", "", "", "", ""])
    tab.page.get_by_role("slider").press("End")
    tab.press("Autoplay")
    tab.shows(".result h2", re.compile("(Lowest|Expert) wins|share the win"))
    assert statistics.records(saves.database) == []
    tab.press("Step through")
    tab.press("Next round")
    tab.shows("#stage", "Round 2 of 6")
    tab.shows(".seats li.seat-0", "Holds 2 at 100%, 3 at 0%, 4 at 0%, 5 at 0%, 6 at 0%.")
    expect(tab.page.locator(".seat-0 .mix")).to_have_text(["", "100", "", "", "", ""])


def test_adaptive_says_what_it_has_noticed_and_can_be_made_to_forget(visit, site, saved_game):
    for seed in range(3):
        saved_game(6, 5, 4, 3, 2, 1, against=("adaptive",), seed=seed)
    tab = visit(saved_game(6, 5, 4, 3, against=("adaptive",), seed=None))
    expect(tab.button("Bid 2")).to_be_enabled()
    tab.bid(2)
    tab.shows(".result", "Adaptive's note on you after 4 games: bids the highest card in hand")
    tab.press("Stats")
    tab.shows("#statistics", "Blitz War · 2 players · against Adaptive")
    tab.press("Make them forget")
    tab.press("Forget")
    expect(tab.button("Make them forget")).to_have_count(0)
    tab.shows("#statistics", "Past games")
    expect(tab.page.locator(".result .note")).to_have_count(0)


def test_expert_takes_a_seat_in_the_hidden_game(visit, saves):
    tab = visit()
    tab.page.get_by_text("House rules").click()
    for field in (("#cards", "13"), ("#ties", "discard"), ("#hidden-bids", "true"), ("#prize-order", "descending")):
        tab.page.locator(field[0]).select_option(field[1])
        tab.shows("#house-summary", field[1].replace("true", "hidden"))
    expect(tab.page.get_by_label("Seat 2")).to_have_value("expert")
    tab.press("Deal")
    tab.press("Coach")
    tab.shows(".advice", "Expert’s suggestion")
    tab.bid(*range(1, 13))
    tab.shows(".result", VERDICT)
    assert only_game(saves).setup.opponents == ("expert",)


def test_hidden_bids_are_not_sent_to_the_page_before_the_end(visit):
    tab, answers = visit(), []
    tab.page.on("response", lambda answer: "/games" in answer.url and answers.append(answer))
    tab.page.get_by_text("House rules").click()
    for field, value in (("#cards", "4"), ("#hidden-bids", "true"), ("#prize-order", "descending")):
        tab.page.locator(field).select_option(value)
    tab.shows("#house-summary", "4 cards, descending prizes, hidden bids")
    tab.press("Deal")
    tab.bid(1, 2)
    expect(tab.page.locator(".bid.seat-1 .card")).to_have_class(re.compile("down"))
    tab.shows(".seats", "Holds 2 hidden cards")
    tab.bid(3)
    *during, last = (answer.json() for answer in answers)
    assert len(during) == 4 and not any(any(game["hands"][1]) for game in during)
    assert not any(played["bids"][1] for game in during for played in game["rounds"])
    assert [played["bids"][1] for played in last["rounds"]] == [4, 3, 2, 1]


def test_a_past_game_with_hidden_bids_has_the_coachs_costs(visit, saved_game):
    past = saved_game(1, 2, 3, game="tactic", cards=3, hidden_bids=True)
    tab = visit(f"{past}/1")
    tab.shows("body", "how often Perfect bids a card")
    tab.shows(".costs", re.compile("^Your bid cost .* That is against the coach’s mixes.$"))
    visit(f"{past}/3").shows("body", "The last card is no choice.")
