"""At every size of screen, all that matters is in view, and nothing covers a control.

With SCREENSHOTS set to a folder, each layout is also photographed there.
"""

import re
from datetime import date
from itertools import repeat
from pathlib import Path

import pytest
from playwright.sync_api import expect

import war_agents
from war_app.play.opponents import default_opponents
from war_app.play.setup import Setup
from war_env import Spec

pytestmark = pytest.mark.slow
TIGHTEST = [(320, 568), (568, 320), (750, 340)]
SIZES = [*TIGHTEST, (390, 720), (844, 340), (1440, 900)]
IN_VIEW = Path(__file__).with_name("in_view.js").read_text()
LINES_AND_OVERFLOWS = """(nodes) => nodes.map((node) => [
    Math.round(node.clientHeight / parseFloat(getComputedStyle(node).lineHeight)),
    node.scrollWidth - node.clientWidth,
])"""
HANDS = "#felt .pips, .hands-hint"
PLAYING = [".amount b", ".sum", ".to-come", ".count", ".plate .name", HANDS, ".hand-card", ".story", ".bid"]
ENDED = [".result h2", ".result button", ".count", ".plate .name", ".story"]


def check(tab, name, parts, sizes=SIZES):
    faults = {}
    for width, height in sizes:
        tab.page.set_viewport_size({"width": width, "height": height})
        faults[width, height] = tab.page.evaluate(IN_VIEW, parts)
        tab.photograph(name)
    assert not any(faults.values()), str(faults)


@pytest.mark.parametrize("cards", [10, 13])
@pytest.mark.parametrize("players", [2, 4, 8])
def test_a_bidding_game(visit, saves, saved_game, players, cards):
    against = (
        ("stake",) * 7 if (players, cards) == (8, 10) else default_opponents(Spec.of(players=players, cards=cards))
    )
    order = "descending" if cards == 10 else "shuffled"  # The coach then has an answer at once.
    game_id = saved_game(4, 7, against=against, game="tactic", cards=cards, prize_order=order)
    tab = visit(game_id, phone=True)
    expect(tab.page.locator(".count")).to_have_count(players)
    check(tab, f"{players}-seats-{cards}", PLAYING)
    tab.press("Coach")
    tab.shows(".advice", re.compile("how often|No coach here"))
    check(
        tab,
        f"{players}-seats-{cards}-coach",
        [*PLAYING, ".advice p"],
        SIZES if (players, cards) == (2, 10) else TIGHTEST,
    )
    saves.play(game_id, 2, sorted(saves.open(game_id).view.hands[0]), list(map(war_agents.load, against)))
    tab.page.reload()
    expect(tab.page.locator(".count")).to_have_count(players)
    check(tab, f"{players}-seats-{cards}-end", ENDED)
    if cards == 10:
        tab.press("Step through")
        tab.shows(".advice", re.compile("how often|No coach here"))
        check(tab, f"{players}-seats-study", [*PLAYING, ".near button", ".advice p"], TIGHTEST)


@pytest.mark.parametrize("players", [2, 8])
def test_watching(visit, saves, players):
    agents = ("expert", "random") if players == 2 else ("random", "stake") * 4
    tab = visit(saves.deal(Setup(Spec.of(players=players, cards=10 + 3 * (players > 2)), agents, seed=1, watch=True)))
    tab.press("Step")
    tab.shows("#stage", "Round 2")
    check(tab, f"watch-{players}", [".amount b", ".count", HANDS, ".controls button"])


def test_stepping_through_a_watched_game(visit, saves):
    agents = ("random", "stake") * 4
    game_id = saves.deal(Setup(Spec.of(players=8), agents, seed=1, watch=True))
    game = saves.play(game_id, 0, repeat(None), list(map(war_agents.load, agents)))
    tab = visit(f"{game_id}/2")
    tab.shows(".controls", "Under each card")
    check(tab, "watch-study", [".amount b", ".count", HANDS, ".story", ".controls button"], [(360, 640), (667, 331)])
    tab.press("Stats")
    tab.shows("#past-games b", f"Watched Tactic War, {'-'.join(map(str, game.scores))}")


def test_notices_leave_a_full_table_in_view(visit, saved_game):
    tab = visit(saved_game(4, against=("lowest",) * 7, game="tactic", cards=13), phone=True)
    tab.press("Coach")
    tab.notify("A saved game is damaged, and has been set aside. " * 6)
    tab.notify("The server isn’t answering. Your game is saved: start “war serve” again, and play on.")
    for size in ((667, 331), (320, 568)):
        check(tab, "notices", PLAYING, [size])
        expect(tab.page.get_by_text("isn’t answering")).to_be_in_viewport(ratio=1)


def test_hands_that_cannot_be_read_at_their_seats_open_on_a_tap(visit, saved_game):
    tab = visit(saved_game(4, against=("lowest",) * 7, game="tactic", cards=13), phone=True)
    tab.page.set_viewport_size({"width": 568, "height": 320})
    expect(tab.page.get_by_text("Tap a seat to see the cards")).to_be_visible()
    tab.page.locator(".seats .seat-3 .plate").tap()
    tab.shows("#hands[open] li.seat-3", "Holds 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13.")
    check(tab, "hands", ["#hands h2"], TIGHTEST[:2])


def test_hidden_bids_and_a_long_name(visit, site, saves, agent_script):
    script = agent_script.rename(agent_script.with_name("tactic-20261225-143012.py"))
    site.start(f"{script}:bid")
    setup = Setup(Spec.of(players=3, hidden_bids=True, ties="discard"), (f"{script}:bid", "random"), seed=1)
    tab = visit(saves.deal(setup))
    tab.bid(6)
    check(tab, "hidden", [*PLAYING, ".house"], TIGHTEST)


def test_classic_war(visit, saves):
    game_id = saves.deal(Setup(mode="daily", day=date(2026, 12, 25)))
    war = saves.deal(Setup.classic("quick", 2))
    saves.play(war, 0, [0, 1], [])
    tab = visit(war)
    check(tab, "classic", [".count", ".plate .name", ".pile", ".lane", ".story", ".controls button"])
    expect(tab.page.locator(".down .front").first).not_to_have_css("transform", "none")  # or Firefox would show it
    saves.play(game_id, 0, repeat(0), [])
    tab.open(game_id)
    check(tab, "classic-end", [*ENDED, ".piles svg"])


def test_the_dialogs(visit, saves, saved_game):
    saved_game(2, game="tactic")
    tab = visit(saved_game(2, 3, 1, 5, 6, 4, against=("adaptive",)), phone=True)
    for opener, dialog in (("Review", "review"), ("Stats", "statistics"), ("Menu", "menu")):
        tab.press(opener)
        tab.page.wait_for_selector(f"#{dialog} :is(tbody tr, [data-seat])")
        check(tab, dialog, [f"#{dialog} h2"], TIGHTEST)
        tab.page.keyboard.press("Escape")


def test_the_reviews_totals_and_columns_fit_a_narrow_phone(visit, saved_game):
    tab = visit(saved_game(2, 3, 1, 5, 6, 4), phone=True)
    tab.press("Review")
    totals = tab.page.locator(".figures dd")
    expect(totals).to_have_count(3)
    # The 6 in round 5 cost half a win, and luck gave that back, so the line there is at the top of the chart.
    bars = tab.page.locator(".chart .cost")
    expect(bars).to_have_count(6)
    heights = bars.evaluate_all("bars => bars.map(bar => bar.getBBox().height)")
    assert [height > 50 for height in heights] == [False, False, False, False, True, False]

    totals.first.evaluate("total => total.textContent = '−188.8%'")  # Costs can add up to more than a win.
    for width in (360, 320):
        tab.page.set_viewport_size({"width": width, "height": 640})
        tab.photograph("totals")
        assert totals.evaluate_all(LINES_AND_OVERFLOWS) == [[1, 0]] * 3
        assert tab.page.locator("#review .scrolls").evaluate("table => table.scrollWidth - table.clientWidth") == 0


def test_every_mode_is_in_view_on_a_low_screen(visit):
    tab = visit(phone=True)
    tab.page.get_by_role("radio", name=re.compile("^Classic.*Flip")).tap()
    expect(tab.page.locator(".modes")).to_be_visible()
    check(tab, "menu-classic", [".modes label", "#deal"], [(844, 340), (568, 320), (320, 568)])


def test_the_chart_keeps_its_height_when_the_phone_turns(visit, saved_game):
    tab = visit(saved_game(2, 3, 1, 5, 6, 4), phone=True)
    tab.press("Review")
    before = (chart := tab.page.locator(".chart svg")).bounding_box()
    check(tab, "review-turned", ["#review h2"], [(844, 340)])
    after, text = chart.bounding_box(), chart.locator("text").first.bounding_box()
    assert after["height"] == before["height"] and after["width"] > 1.5 * before["width"] and text["height"] < 18
