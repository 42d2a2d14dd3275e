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
DESKTOP, LOW, PHONE, GAP = (1280, 740), (1280, 620), (375, 667), 16


def played(setup, moves):
    """The id of a saved game after these moves."""
    saves = Saves(print)
    saves.play(game_id := saves.deal(setup), 0, moves, list(map(war_agents.load, setup.opponents)))
    return game_id


def photograph(browser, address, size, coach=False):
    """The table at this address, once it is still."""
    viewport = dict(zip(("width", "height"), size, strict=True))
    page = browser.new_page(viewport=viewport, device_scale_factor=1.25, reduced_motion="reduce")
    page.goto(address)
    page.wait_for_selector("#felt .table")
    page.wait_for_timeout(1000)
    if coach:
        page.keyboard.press("c")
        page.locator(".advice .key").first.wait_for(timeout=600_000)  # The game may have to be solved.
    return Image.open(io.BytesIO(page.screenshot()))


def take_all(browser, url):
    """Write the three pictures."""
    eight = Spec.of(players=8)
    duel, crowd, daily, watched = (
        f"{url}#{played(*game)}"
        for game in (
            (Setup(Spec.of(), ("expert",), seed=5), [9, 1, 8, 3]),
            (Setup(eight, default_opponents(eight), seed=1), [5, 9, 2]),
            (Setup.classic("daily", None), repeat(1)),
            (Setup(Spec.of(), ("expert", "adaptive"), seed=1, watch=True), [None] * 3),
        )
    )
    photograph(browser, duel, DESKTOP, coach=True).save(IMAGES / "table.png")
    photograph(browser, watched, LOW).save(IMAGES / "table-watch.png")
    phones = [photograph(browser, address, PHONE, coach=address == duel) for address in (duel, crowd, daily)]
    row = Image.new("RGB", (len(phones) * (phones[0].width + GAP) - GAP, phones[0].height), "white")
    for place, phone in enumerate(phones):
        row.paste(phone, (place * (phone.width + GAP), 0))
    row.save(IMAGES / "table-phone.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        os.environ["WAR_DATA_DIR"] = data
        command = [sys.executable, "-m", "war_app", "serve", "--port", "0", "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+/", server.stdout.readline())[0]
                take_all(playwright.chromium.launch(executable_path=shutil.which("chromium")), url)
            finally:
                server.terminate()
