"""The page, as the tests drive it."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

_AXE = Axe()


class Viewer:
    def __init__(self, page, sidecar):
        self.page = page
        self.sidecar = sidecar
        self.origin = None
        self.errors = []
        self.requested = []
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.context.on("request", lambda request: self.requested.append(request.url))

        self.stage = page.locator(".stage")
        self.pane = page.get_by_role("complementary", name="Memory")
        self.titles = self.stage.locator(".row:visible .title")
        self.toast = page.locator(".toast")
        self.dialog = page.get_by_role("dialog")

    def address(self):
        return self.sidecar.json("view", "--no-open")["url"]

    def open(self, address=None):
        """Returns once the page is told of changes."""
        address = address or self.address()
        self.origin = address.partition("/#")[0]
        with self.page.expect_response(re.compile("/events")):
            self.page.goto(address)
        return self

    def go(self, title):
        self.page.get_by_role("navigation").get_by_role("link", name=title).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)
        self.wait()

    def read(self, title):
        """Open the memory that the view links to."""
        self.stage.get_by_role("link", name=title).first.click()
        expect(self.pane.locator(".headline")).to_contain_text(title)

    def wait(self):
        expect(self.page.locator("[aria-busy]:visible, .canvas:empty")).to_have_count(0)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def stored(self, memory_id):
        return self.sidecar.call("fetch", ids=[memory_id])["memories"][0]

    def record(self, text, **arguments):
        return self.sidecar.call("record", text=text, **arguments)["id"]

    @contextmanager
    def failing(self, pattern):
        """The browser logs each request that fails. Within the block, such failures are meant."""
        yield
        self.errors[:] = [e for e in self.errors if not re.match(f"Failed to load resource.*({pattern})", e)]

    def serious_findings(self):
        """Axe's, in the light theme and, where that can differ, in the dark."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_AXE.axe_script)
        findings = []
        for theme, only in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
            self.page.emulate_media(color_scheme=theme, reduced_motion="reduce")
            expect(self.page.locator("html")).to_have_attribute("data-theme", theme)
            options = {"resultTypes": ["violations"], "preload": False, **only}
            violations = self.page.evaluate("async (o) => (await axe.run(o)).violations", options)
            findings += [
                (theme, violation["id"], node["html"][:200], node["failureSummary"])
                for violation in violations
                for node in violation["nodes"]
                if node["impact"] in ("serious", "critical")
            ]
        return findings
