import os
import shutil
import socket
import threading
from pathlib import Path

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from war_app.web.server import create_app

DESKTOP = {"viewport": {"width": 1280, "height": 760}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
# Only a failure waits this long.
PATIENCE_MILLISECONDS = 90_000
# Unless a test is about the guard against stray input, its half seconds take no time, nor does the pause before a
# last card. Nothing else calls `animate`.
NO_GUARD = "Element.prototype.animate = () => ({ finished: Promise.resolve() })"
# With a clock that the test sets, the guard keeps that clock's time.
CLOCKED_GUARD = "Element.prototype.animate = (_, time) => ({ finished: new Promise((end) => setTimeout(end, time)) })"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("The page's tests need chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


class Site:
    """The table's server on a thread, which starts at once, and whose date a test can set. It keeps its port."""

    def __init__(self):
        self.port, self.thread = 0, None

    def start(self, *against):
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self.server = uvicorn.Server(uvicorn.Config(create_app(against), log_config=None, lifespan="off", ws="none"))
        self.thread = threading.Thread(target=self.server.run, args=([listener],))
        self.thread.start()

    def stop(self):
        if self.thread:
            self.server.should_exit = True
            self.thread.join()


@pytest.fixture
def site():
    yield (site := Site())
    site.stop()


class Tab:
    """A page at the table, and the errors that its console has shown."""

    def __init__(self, page, url):
        self.page, self.url, self.errors = page, url, []
        page.on("console", lambda line: line.type in ("error", "warning") and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(url) or self.errors.append(f"Fetched {sent.url}"))

    def open(self, game_id=""):
        self.page.goto(f"{self.url}?{game_id}#{game_id}")
        self.page.wait_for_selector("#felt .table, #menu[open] [data-seat], #menu[open] #classic-options:visible")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, name):
        self.button(name).click()

    def centre_of(self, name):
        box = self.button(name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def settle(self):
        """Wait until a game is on the table, with no dialog over it and no move under way."""
        expect(self.page.locator("dialog[open]")).to_have_count(0)
        expect(self.page.locator("#felt")).to_have_attribute("aria-busy", "false")
        expect(self.page.locator("[data-fresh]")).to_have_count(0)

    def bid(self, *cards):
        for card in cards:
            self.press(f"Bid {card}")
            self.settle()

    def stop_the_clock(self):
        self.page.clock.pause_at(self.page.evaluate("Date.now()") / 1000 + 60)

    def notify(self, message):
        self.page.evaluate("async text => (await import('/static/js/notices.js')).notify(text)", message)

    def excuse(self, reason):
        """Forgive the console's report of a request that the test made fail."""
        assert any(reason in error for error in self.errors)
        self.errors[:] = [error for error in self.errors if reason not in error]

    def photograph(self, name):
        """Keep a screenshot, if SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            size = "{width}x{height}".format(**self.page.viewport_size)
            self.page.screenshot(path=Path(folder, f"{size}-{name}.png"))


@pytest.fixture
def visit(browser, site):
    """Opens the table in a new tab, and starts the server if the test hasn't. Any console error fails."""
    tabs = []

    def open_tab(game_id="", phone=False, motion="reduce", clock=False, guard=False):
        if site.thread is None:
            site.start()
        context = browser.new_context(reduced_motion=motion, **(PHONE if phone else DESKTOP))
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        if not guard:
            context.add_init_script(NO_GUARD)
        elif clock:
            context.add_init_script(CLOCKED_GUARD)
        if clock:
            context.clock.install()
        tabs.append(Tab(context.new_page(), site.url))
        tabs[-1].open(game_id)
        return tabs[-1]

    yield open_tab
    errors = [error for tab in tabs for error in tab.errors]
    for tab in tabs:
        tab.page.context.close()
    assert errors == []
