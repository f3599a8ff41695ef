import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.viewer import Viewer
from tests.editors.support import require
from tests.helpers import PATIENCE_S

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """Not for the session: while Playwright's loop runs, no async test can."""
    require(CHROMIUM, "Chromium")
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=[loopback_only], env=environment) as made,
    ):
        yield made


@pytest.fixture
def viewer(browser, sidecar, request, tmp_path):
    """Fails the test if the page logged an error, or asked anything of another origin."""
    if "model" not in request.fixturenames:
        sidecar.configure("[model]\nenabled = false\n")
    with browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-GB") as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        made = Viewer(context.new_page(), sidecar)
        yield made
        made.page.screenshot(path=tmp_path / "last.png")  # It explains most failures.
    assert made.errors == []
    assert {url for url in made.requested if not url.startswith(f"{made.origin}/")} == set()
