import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"viewport": {"width": 1280, "height": 760}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
# Only a failure waits this long.
PATIENCE_MILLISECONDS = 120_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("The page's tests need chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


class Tab:
    """A page at the table, and the errors that its console has shown."""

    def __init__(self, page, url):
        self.page, self.errors = page, []
        page.on("console", lambda line: line.type in ("error", "warning") and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(url) or self.errors.append(f"Fetched {sent.url}"))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def settle(self):
        """Wait until a game is on the table, with no dialog over it and no move under way."""
        expect(self.page.locator("dialog[open]")).to_have_count(0)
        expect(self.page.locator("#felt")).to_have_attribute("aria-busy", "false")

    def bid(self, *cards):
        for card in cards:
            self.button(f"Bid {card}").click()
            self.settle()

    def excuse(self, reason):
        """Forgive the console's report of a request that the test made fail."""
        assert any(reason in error for error in self.errors)
        self.errors[:] = [error for error in self.errors if reason not in error]


@pytest.fixture
def visit(browser, server):
    """Opens the table in a new tab, and starts the server if the test hasn't. Any console error fails."""
    tabs = []

    def open_tab(phone=False, motion="reduce", clock=False):
        if server.process is None:
            server.start()
        context = browser.new_context(reduced_motion=motion, **(PHONE if phone else DESKTOP))
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        if clock:
            context.clock.install()
        tabs.append(Tab(context.new_page(), server.url))
        tabs[-1].page.goto(server.url)
        tabs[-1].page.wait_for_selector("#felt[aria-busy], #menu[open] [data-seat]")
        return tabs[-1]

    yield open_tab
    errors = [error for tab in tabs for error in tab.errors]
    for tab in tabs:
        tab.page.context.close()
    assert errors == []
