"""The menu erases nothing and changes nothing in silence, and the table says what its rules and figures are."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from war_agents.networks.expert import WEIGHTS
from war_app.play.setup import Setup
from war_env import Spec

pytestmark = pytest.mark.slow


def dealt(tab, saves):
    tab.press("Deal")
    tab.settle()
    return next(saves.newest_first()).setup


def test_nothing_is_erased_without_a_yes(visit, saves, saved_game):
    game_id = saved_game(4, game="tactic", against=("expert",), seed=None)
    tab = visit(phone=True)
    for answer in ("Close", "Continue it", "Erase it and deal"):
        assert [save.id for save in saves.newest_first()] == [game_id]
        tab.page.keyboard.press("m")
        for part in ("#menu summary:visible", "#save-list button"):  # A trial tap fails if anything covers it.
            tab.page.locator(part).last.tap(trial=True)
        tab.press("Deal")
        tab.shows("#confirm[open]", "round 2 of 10")
        tab.page.locator("#confirm").get_by_role("button", name=answer).click()
        # An answer closes the menu too, but only after the question.
        expect(tab.page.locator("dialog[open]")).to_have_count(1 if answer == "Close" else 0)
        expect(tab.page.locator("#confirm")).to_be_hidden()
    tab.shows("#stage", "Round 1 of 10")
    tab.excuse("409")


def test_a_half_played_game_is_listed_and_continued_behind_many_untouched_deals(visit, saves, saved_game):
    saved_game(2)
    for seed in range(22):
        saves.deal(Setup.classic("quick", seed))
    tab = visit()
    tab.shows("#stage", "Round 2 of 6")
    tab.press("Menu")
    expect(tab.page.locator("#save-list li")).to_have_text([re.compile("^Blitz War")])


def test_a_swap_is_explained_and_keeps_the_focus(visit, site, saves, run_folder):
    site.start(str(run_folder))
    tab = visit()
    expect(seat := tab.page.get_by_label("Seat 2")).to_have_value("own-1")
    tab.page.get_by_text("House rules").click()
    tab.page.locator("#cards").select_option("8")
    tab.shows("#changed", re.compile("first plays only Blitz War.*Seated instead: Medium"))
    tab.page.get_by_role("radio", name="4", exact=True).check()
    expect(tab.page.locator("[data-seat]")).to_have_count(3)
    seat.focus()
    seat.select_option("own-1")
    tab.shows("#changed", "The table now has first’s rules")
    expect(seat).to_be_focused()
    expect(tab.page.get_by_role("radio", name="2", exact=True)).to_be_checked()
    assert dealt(tab, saves) == Setup(Spec.of("blitz"), (str(run_folder),))


def test_after_a_failed_request_deal_gives_what_is_shown(visit, saves):
    tab = visit()
    tab.page.route("**/opponents?*", lambda route: route.abort())
    tab.page.get_by_role("radio", name="4", exact=True).click()
    tab.shows("#notices", "isn’t answering")
    expect(tab.page.get_by_role("radio", name="2", exact=True)).to_be_checked()
    assert dealt(tab, saves) == Setup(Spec.of(), ("expert",))
    tab.excuse("net::ERR_")


def test_the_rules_in_force_show_and_are_remembered_with_the_coach(visit):
    tab = visit()
    tab.page.get_by_text("House rules").click()
    tab.page.locator("#cards").select_option("7")
    tab.page.locator("#ties").select_option("discard")
    tab.shows("#house-summary", "7 cards, ties discard")
    tab.press("Deal")
    tab.press("Coach")
    tab.page.reload()
    tab.shows(".house", "7 cards · ties discard the prize")
    expect(tab.page.locator(".sum")).to_have_text(re.compile(r"^Prize \d$"))
    expect(tab.button("Coach")).to_have_attribute("aria-pressed", "true")
    tab.press("Rules")
    tab.shows("#rules-tactic", re.compile("cards 1 to 7.*discards the prize"))
    tab.press("Close")
    tab.press("Menu")
    expect(tab.page.locator("#cards")).to_have_value("7")


def test_the_coach_says_what_each_number_is_on_a_phone(visit, saved_game):
    tab = visit(saved_game(game="tactic", cards=2, prize_order="descending"), phone=True)
    tab.button("Coach").tap()
    for text in ("50% expected against a perfect rival", "how often Perfect bids a card", "its cost; a win is 100%"):
        expect(tab.page.locator(".advice").get_by_text(text)).to_be_in_viewport(ratio=1)
    expect(tab.page.locator(".hand .cost")).to_have_text(["−50", ""])
    expect(tab.page.locator(".hand .cost").first).to_be_visible()


@pytest.mark.parametrize(("game", "text"), [("blitz", "33% share of the win"), ("tactic", "Expert’s suggestion")])
def test_the_coach_at_three_seats(visit, saved_game, game, text):
    tab = visit(saved_game(game=game, against=("lowest", "random"), cards=4 if game == "blitz" else 10))
    tab.press("Coach")
    tab.shows(".advice", text)
    assert sum(int(share[:-1]) for share in tab.page.locator(".hand .share").all_text_contents()) in range(97, 104)


def test_seats_are_told_apart_on_a_phone(visit, site, saved_game, run_folder):
    run = run_folder.rename(run_folder.with_name("tactic-20261225-143012"))
    site.start(str(run))
    tab = visit(saved_game(against=(str(run),)), phone=True)
    endings = tab.page.get_by_text("143012", exact=True)
    expect(endings).to_have_count(2)  # at its seat, and under its bid
    for ending in endings.all():
        expect(ending).to_be_in_viewport(ratio=0.99)
    tab.open(saved_game(against=("stake",) * 7))
    expect(tab.page.locator(".seats .name")).to_have_text([f"Medium {number}" for number in range(1, 8)])
    tab.open(saved_game(3, 2, 1, against=("lowest", "highest"), cards=3))
    tab.shows(".result", "You loseLowest wins.")


def test_runs_are_told_apart_by_the_part_that_differs(visit, site, saved_game, run_folder):
    files = [str(run_folder / f"tactic-{method}-long-seed-0.safetensors") for method in ("ppo", "dqn")]
    for file in files:
        shutil.copyfile(WEIGHTS / "blitz-3p-6-carry.safetensors", file)
    site.start(*files)
    tab = visit(saved_game(1, against=tuple(files)), phone=True)
    expect(tab.page.locator(".slots .name")).to_have_text(["You", "tactic-ppo-long-seed-0", "tactic-dqn-long-seed-0"])
    expect(tab.page.locator(".slots .kept")).to_have_text(["c-ppo-", "c-dqn-"])
    tab.press("Log")
    expect(tab.page.locator("#log .named .name")).to_have_text(["You", re.compile("ppo"), re.compile("dqn")])
    tab.photograph("log")


def test_long_names_are_told_apart_in_the_menu(visit, site, run_folder):
    files = [str(run_folder / f"blitz-experiment-{method}-seed-0.safetensors") for method in ("ppo", "dqn")]
    for file in files:
        shutil.copyfile(WEIGHTS / "blitz-3p-6-carry.safetensors", file)
    site.start(*files)
    tab = visit(phone=True)
    for width, height in ((360, 640), (667, 331), (1280, 760)):
        tab.page.set_viewport_size({"width": width, "height": height})
        for seat, method in (("Seat 2", "ppo"), ("Seat 3", "dqn")):
            choice = tab.page.get_by_label(seat)
            choice.scroll_into_view_if_needed()
            part, box = choice.locator("xpath=..").locator(".kept"), choice.bounding_box()
            expect(part).to_contain_text(method)
            shown = part.bounding_box()
            assert box["x"] < shown["x"] and shown["x"] + shown["width"] < box["x"] + box["width"]
        tab.photograph("long-names")


def test_an_agent_that_is_new_to_the_server_is_pointed_out_and_seated(visit, site, agent_script):
    tab = visit()
    tab.page.get_by_label("Seat 2").select_option("lowest")
    tab.press("Deal")
    tab.bid(1)
    site.stop()
    site.start(f"{agent_script}:bid")
    tab.page.reload()
    tab.shows("#notices", "The menu now offers mine.py:bid")
    tab.press("Menu")
    expect(tab.page.get_by_label("Seat 2")).to_have_value("own-1")
    expect(tab.page.locator(".notice")).to_have_count(0)


def test_a_pick_comes_back_when_it_can_sit_down_again(visit):
    tab = visit()
    (seat := tab.page.get_by_label("Seat 2")).select_option("nash")
    for players, seated, told in (("3", "expert", "Seated instead: Expert"), ("2", "nash", re.compile("^$"))):
        tab.page.get_by_role("radio", name=players, exact=True).check()
        expect(seat).to_have_value(seated)
        tab.shows("#changed", told)


def test_the_coach_says_when_a_game_is_lost_and_marks_what_it_never_bids(visit, saved_game):
    tab = visit(saved_game(4, game="tactic", cards=4, prize_order="ascending"))
    tab.press("Coach")
    tab.shows(".advice", "Lost against a perfect rival")
    expect(tab.page.locator(".hand .share:not(:empty)")).to_have_count(0)
    tab.bid(1, 2)
    tab.press("Review")
    tab.shows(".lesson", re.compile("never bids as you did in round 1.*fixed habit.*already decided in rounds 2 and 3"))
    expect(tab.page.locator("#review mark")).to_have_text(["4*"])
    expect(tab.page.locator("#review")).not_to_contain_text("points")
    tab.photograph("review-marks")


def test_opponents_that_play_alike_are_not_suggested_and_are_pointed_out(visit):
    tab = visit()
    tab.page.get_by_role("radio", name=re.compile("^Blitz")).check()
    tab.page.get_by_role("radio", name="8", exact=True).check()
    expect(tab.page.locator("[data-seat]")).to_have_count(7)
    expect(tab.page.locator("#about-opponent")).not_to_contain_text("alike")
    tab.page.get_by_label("Seat 8").select_option("lowest")
    tab.shows("#about-opponent", "Match and Lowest play alike under these rules")
