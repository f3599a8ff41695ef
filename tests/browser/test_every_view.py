"""What must hold on each view: it is accessible, it fits a narrow panel, and stored text stays text.

With SIDECAR_TESTS_SCREENSHOT set, the first test also saves docs/viewer.png.
"""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import shop
from tests.helpers import Repo

SCREENSHOT = (
    Path(__file__).parents[2] / "docs/viewer.png" if "SIDECAR_TESTS_SCREENSHOT" in os.environ else None
)
VIEWS = [
    "Memories",
    "Tasks",
    "Agents",
    "Cards",
    "Review",
    "Graph",
    "Replay",
    "History",
    "Brief",
    "Trends",
    "Health",
]

MARKUP = "<img src=x onerror=alert(1)>"
HOSTILE = f"{MARKUP}\"'><script>alert(2)</script><style>*{{color:red}}</style>"
LINKS = """
[one](javascript:alert(3)) [two](JaVaScRiPt&#58;alert(4)) <javascript:alert(5)> [three](data:text/html,x)
![picture](https://example.com/tracker.png) <a href="javascript:alert(6)">four</a> <iframe src=/></iframe>
"""
INTRUDERS = """
    body :is(script, style, iframe, img:not([alt=sidecar]), [onerror], [onload]),
    a:not([href^='#/'], [href^='https://example.com/'])
"""


def keep_busy(sidecar, text, file):
    def do(action, **arguments):
        return sidecar.call("coordinate", action=action, name="worker", **{"text": text, **arguments})

    do("add", text=f"Announce it: {text}", needs=[do("add")["task"]["id"]])
    do("claim")
    do("lease", files=[file])
    do("signal")


def tour(viewer, query, file):
    """Stops at every view, and at what opens from each."""
    page = viewer.page
    for title in VIEWS:
        viewer.go(title)
        yield title
        match title:
            case "Memories":
                viewer.read("Fixed in invoice.ts")
                yield "fix"
                viewer.click("Edit")
                yield "editor"
                viewer.click("Cancel")
                viewer.click("Forget")
                yield "forgetting"
                viewer.click("Cancel")
                viewer.click("Close")
                viewer.click("Filter")
                page.get_by_label("Search").fill(query)
                page.locator(".hits summary").first.click()
                yield "search"
            case "Cards":
                page.locator(".card").first.click()
                expect(viewer.pane).to_contain_text("Sources")
                yield "card"
                viewer.click("Close")
            case "Graph":
                page.get_by_label("Centre on").fill(file)
                expect(page.locator(".centre")).to_be_visible()
                yield "drawing"
            case "Replay":
                viewer.stage.get_by_role("link").first.click()
                page.get_by_label("Timeline").click()
                yield "player"


def test_every_view_is_accessible_and_fits_a_narrow_panel(viewer, repo):
    shop.furnish(viewer.sidecar, repo)
    viewer.sidecar.run("connect", "codex")
    keep_busy(
        viewer.sidecar, "Moving to integer cents", "src/billing/a/very/long/path/to/a/file/of/invoices.ts"
    )
    page = viewer.open().page
    for stop in tour(viewer, "rounding cents", "src/order.ts"):
        if stop == "fix" and SCREENSHOT:
            page.mouse.move(0, 0)
            page.screenshot(path=SCREENSHOT, animations="disabled")
        assert viewer.serious_findings() == [], stop
    viewer.press("?")
    assert viewer.serious_findings() == []
    viewer.press("Escape")

    page.set_viewport_size({"width": 360, "height": 640})
    for stop in tour(viewer, "rounding cents", "src/order.ts"):
        too_wide = (
            "(all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className)"
        )
        assert page.locator("html, .bar, .scroller, .deck").evaluate_all(too_wide) == [], stop


def test_every_view_says_so_when_it_is_empty(viewer):
    viewer.open()
    for title in VIEWS[:-1]:
        viewer.go(title)
        expect(viewer.stage.locator(".empty:not([role=alert])")).to_be_visible()
    assert viewer.serious_findings() == []
    viewer.go("Health")
    expect(viewer.stage).to_contain_text("No agent or editor is connected")


def test_hostile_text_stays_text(viewer, tmp_path):
    sidecar, page = viewer.sidecar, viewer.page
    repo = Repo.init(tmp_path / MARKUP)
    sidecar.folder = repo.path
    repo.git("switch", "--create", "<b>onload=alert(7)</b>")
    file = f"src/{MARKUP}.ts"
    repo.commit(HOSTILE, {file: "export {};\n"})
    everywhere = {"files": [file], "tags": ["<script>"], "origin": HOSTILE, "source": "user", "pinned": True}
    kinds = ("decision", "risk", "fix", "task", "preference")
    lines = [
        {"title": f"{HOSTILE} {kind}", "text": f"{kind} {HOSTILE}\n{LINKS}", "kind": kind} for kind in kinds
    ]
    shop.load(sidecar, [line | everywhere | {"ref": line["kind"]} for line in lines])
    shop.put_in_doubt(sidecar, f"{MARKUP} sessions expire")
    shop.make_stale(sidecar, repo, HOSTILE)
    tell = shop.telling(sidecar)
    tell(9, "prompt", text=HOSTILE)
    tell(
        8,
        "after_tool",
        tool=HOSTILE,
        command=HOSTILE,
        output=f"Error: {HOSTILE}",
        failed=True,
        subagent=HOSTILE,
    )
    tell(7, "after_tool", files=[str(repo.path / file)], writes=True)
    tell(6, "stop", text=HOSTILE)
    shop.fix_in_editor(sidecar, repo, HOSTILE, f" // {HOSTILE}")
    keep_busy(sidecar, HOSTILE, file)
    sidecar.settle()
    sidecar.call("consolidate")

    page.on("dialog", lambda dialog: (viewer.errors.append(f"alert {dialog.message}"), dialog.dismiss()))
    viewer.open()
    expect(page.get_by_label("Project")).to_contain_text(MARKUP)
    for stop in tour(viewer, HOSTILE, file):
        if stop not in ("Trends", "Health", "editor"):
            shown = (
                viewer.dialog
                if stop == "forgetting"
                else viewer.pane
                if stop in ("fix", "card")
                else viewer.stage
            )
            expect(shown).to_contain_text("<img src=x")
        expect(page.locator(INTRUDERS)).to_have_count(0)
    viewer.go("Tasks")
    viewer.read(f"{HOSTILE} task")
    expect(viewer.pane.locator(".prose")).to_contain_text("[one](javascript:alert(3))")
    expect(page.locator(INTRUDERS)).to_have_count(0)

    # Were the daemon's tree ever unsafe, the page would still not build it.
    body = [
        {"tag": "script", "children": ["alert(8)"]},
        {"tag": "a", "href": "javascript:x", "children": ["!"]},
    ]
    build = "async (body) => (await import('/static/memory/markdown.js')).markdown(body, []).innerHTML"
    assert page.evaluate(build, body) == "<span>alert(8)</span><span>!</span>"
