"""The endings of classic War that random deals hardly ever reach, and the Daily across midnight."""

import re
from datetime import UTC, date, datetime
from itertools import count, repeat

import pytest
from playwright.sync_api import expect

from referee import KNOWN
from war_app.play import statistics
from war_app.play.setup import Setup
from war_env import ClassicBatch

pytestmark = pytest.mark.slow


@pytest.fixture
def clock(monkeypatch):
    """The server's time, which the test sets."""

    class Clock(datetime):
        moment = datetime(2026, 12, 25, 23, 59, 59, tzinfo=UTC)

        @classmethod
        def now(cls, zone):
            return cls.moment.astimezone(zone)

    monkeypatch.setattr("war_env.classic.batch.datetime", Clock)
    return Clock


@pytest.mark.parametrize(
    ("piles", "verdict", "story"),
    [
        (
            next(case["piles"] for case in KNOWN["classic_games"] if case["cycle"]),
            "You drawAn earlier position came again",
            None,
        ),
        ([[9, 2], [9, 3]], "You drawNeither side could finish the war.", ""),
        (
            [[9, 2], [9, 3, 4, 5]],
            "You loseThe smaller pile ran out in a war.",
            "A tie. You had too few cards for the war",
        ),
    ],
    ids=["a cycle", "a war that neither can finish", "a side runs out"],
)
def test_a_rare_ending_is_made_plain(visit, saves, monkeypatch, piles, verdict, story):
    class Stacked(ClassicBatch):
        def reset(self, seed=None, options=None, rows=None):
            super().reset(seed, {"piles": piles}, rows)

    monkeypatch.setattr("war_app.play.games.ClassicBatch", Stacked)
    tab = visit(saves.deal(Setup.classic()))
    tab.press("Skip to the end")
    tab.shows(".result", verdict)
    if story is not None:
        tab.shows(".story", story)
        expect(tab.page.locator(".lane.took")).to_have_count(0)


def test_the_daily_ends_at_its_thousandth_battle(visit, saves):
    def battles(day):
        games = ClassicBatch(1, mode="daily")
        games.reset(options={"date": day.isoformat()})
        return games.endings()["battles"][0]

    day = next(day for day in map(date.fromordinal, count(date(2026, 1, 1).toordinal())) if battles(day) == 1000)
    saves.play(game_id := saves.deal(Setup(mode="daily", day=day)), 0, [None] * 999, [])
    tab = visit()
    tab.shows("#stage", "Battle 999 of 1,000")
    tab.press("Flip")
    tab.shows(".result", "After 1,000 battles")
    assert saves.open(game_id).view.ending == "limit"


def test_the_daily_counts_once_for_its_date_and_goes_on_across_midnight(visit, saves, clock):
    yesterday = saves.deal(Setup.classic("daily"))
    tab = visit()
    tab.press("Flip")
    tab.shows("#stage", "Battle 1 of")
    clock.moment = datetime(2026, 12, 26, tzinfo=UTC)
    saves.play(saves.deal(Setup.classic("daily")), 0, repeat(None, 3), [])
    tab.press("Skip to the end")
    tab.press("Skip")
    tab.shows(".result", "Today’s is still to play. Streak: 1 day.")
    assert saves.open(yesterday).setup.day == date(2026, 12, 25)
    tab.press("Play again")
    tab.shows("#stage", "Battle 3 of 1,000")
    tab.shows(".house", "The deal of Dec 26, 2026")
    for is_repeat in (False, True):
        expect(tab.page.get_by_text("this one doesn’t")).to_have_count(int(is_repeat))
        tab.press("Skip to the end")
        if not is_repeat:
            tab.press("Skip")
        tab.shows(".result", "Done today. Streak: 2 days.")
        assert [record.games for record in statistics.records(saves.database)] == [2]
        tab.press("Play again")
        tab.shows("#stage", "The deal")
    tab.press("Menu")
    tab.page.get_by_role("radio", name=re.compile("^Classic.*Flip")).check()
    tab.shows("#daily-state", "Done today. Streak: 2 days.")
    tab.page.keyboard.press("Escape")
    tab.press("Stats")
    expect(tab.page.locator("#past-games span")).to_have_text([f"deal of Dec {day}, 2026" for day in (26, 26, 25)])
    tab.press("Reset statistics")
    tab.press("Reset")
    expect(tab.page.locator(".house")).to_have_text("The deal of Dec 26, 2026")


def test_an_untouched_daily_of_an_earlier_date_gives_way_to_the_menu(visit, saves, clock):
    tab = visit(game_id := saves.deal(Setup.classic("daily")))
    tab.shows(".house", "Dec 25")
    clock.moment = datetime(2026, 12, 28, tzinfo=UTC)
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    for each in (tab, visit(game_id), visit()):
        expect(each.page.locator("#menu")).to_be_visible()
        expect(each.page.locator(".table")).to_have_count(0)
