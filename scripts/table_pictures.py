"""Photograph the browser's table for the docs: python scripts/table_pictures.py. It needs chromium."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import repeat
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import war_agents
from war_app.play.opponents import default_opponents
from war_app.play.saves import Saves
from war_app.play.setup import Setup
from war_env import Spec

IMAGES = Path(__file__).parents[1] / "docs/images"
DESKTOP = {"width": 1280, "height": 740}
LOW_DESKTOP = {"width": 1280, "height": 620}
PHONE = {"width": 375, "height": 667}
GAP = 16  # pixels between two phones


def played(setup, moves):
    """The id of a saved game after these moves."""
    saves = Saves(print)
    game_id = saves.deal(setup)
    opponents = [war_agents.load(name) for name in setup.opponents]
    saves.play(game_id, 0, moves, opponents)
    return game_id


def photograph(browser, address, viewport, coach=False):
    """The table at this address, once it is still."""
    page = browser.new_page(viewport=viewport, device_scale_factor=1.25, reduced_motion="reduce")
    page.goto(address)
    page.wait_for_selector("#felt .table")
    page.wait_for_timeout(1000)
    if coach:
        page.keyboard.press("c")
        page.locator(".advice .key").first.wait_for(timeout=600_000)  # The game may have to be solved.
    return Image.open(io.BytesIO(page.screenshot()))


def side_by_side(pictures):
    """One picture of several that are equal in size."""
    width, height = pictures[0].size
    row = Image.new("RGB", (len(pictures) * (width + GAP) - GAP, height), "white")
    for place, picture in enumerate(pictures):
        row.paste(picture, (place * (width + GAP), 0))
    return row


def take_all(browser, url):
    """Write the three pictures."""
    eight = Spec.of(players=8)
    duel = played(Setup(Spec.of(), ("expert",), seed=5), [9, 1, 8, 3])
    crowd = played(Setup(eight, default_opponents(eight), seed=1), [5, 9, 2])
    daily = played(Setup.classic("daily"), repeat(1))
    watched = played(Setup(Spec.of(), ("expert", "adaptive"), seed=1, watch=True), [None] * 3)

    photograph(browser, f"{url}#{duel}", DESKTOP, coach=True).save(IMAGES / "table.png")
    photograph(browser, f"{url}#{watched}", LOW_DESKTOP).save(IMAGES / "table-watch.png")
    phones = [
        photograph(browser, f"{url}#{duel}", PHONE, coach=True),
        photograph(browser, f"{url}#{crowd}", PHONE),
        photograph(browser, f"{url}#{daily}", PHONE),
    ]
    side_by_side(phones).save(IMAGES / "table-phone.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        os.environ["WAR_DATA_DIR"] = data
        command = [sys.executable, "-m", "war_app", "serve", "--port", "0", "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+/", server.stdout.readline())[0]
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                take_all(browser, url)
            finally:
                server.terminate()
