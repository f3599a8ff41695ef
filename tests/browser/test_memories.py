"""Finding memories, and correcting them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.shop import RELEASING, fix_in_editor, load
from tests.helpers import Repo


def test_search_is_filtered_and_says_why(model, viewer):
    viewer.record("Prices are kept as integer cents", kind="decision", files=["src/order.ts"], tags=["money"])
    viewer.record("Prices from the supplier's feed can be negative", kind="risk", files=["src/feed.ts"])
    viewer.record("Deploys go out on Tuesdays", kind="fact")
    viewer.sidecar.settle()
    page = viewer.open().page
    page.get_by_label("Search").fill("price in cents")
    best = page.locator(".hits > li").first
    expect(best.locator("mark")).to_have_text(["Prices", "cents"])
    best.locator("summary").click()
    expect(best.get_by_role("rowheader", name="Close in meaning")).to_be_visible()
    *points, score = (float(text.replace("−", "-")) for text in best.locator(".points").all_inner_texts())
    assert len(points) > 2 and sum(points) == pytest.approx(score, abs=0.03)

    viewer.click("Filter")
    page.get_by_label("Kind").select_option("risk")
    expect(viewer.titles).to_have_text(["Prices from the supplier's feed can be negative"])
    page.reload()
    expect(viewer.titles).to_have_text(["Prices from the supplier's feed can be negative"])
    page.get_by_label("Search").fill("")
    for label, value, found in [
        ("Tag", "money", ["Prices are kept as integer cents"]),
        ("File", "feed.ts", ["Prices from the supplier's feed can be negative"]),
        ("Until", "2020-01-01", []),
    ]:
        viewer.click("Clear filters")
        expect(viewer.titles).to_have_count(3)
        page.get_by_label(label, exact=True).fill(value)
        expect(viewer.titles).to_have_text(found)
    expect(viewer.stage).to_contain_text("Nothing matches")


def test_a_memorys_page_has_its_markdown_or_its_diff(viewer, repo):
    viewer.record(RELEASING)
    viewer.record("Call `flush` first. It empties the buffer.")
    fix_in_editor(viewer.sidecar, repo, "'order.discount' is possibly 'undefined'.")
    viewer.open().read("How a release goes out")
    prose = viewer.pane.locator(".prose")
    expect(prose.locator("strong")).to_have_text("never on a Friday")
    expect(prose.get_by_role("link")).to_have_attribute("href", "https://example.com/releases")
    expect(prose.get_by_role("cell")).to_have_text(["Canary", "5%"])
    viewer.read("Call flush first")
    expect(prose).to_have_text("It empties the buffer.")
    viewer.read("Fixed in")
    expect(prose.locator(".removed")).to_contain_text("order.cents - order.discount;")
    expect(prose.locator(".added")).to_contain_text("(order.discount ?? 0)")


def test_a_memory_is_added_and_edited_and_a_conflict_loses_nothing(viewer):
    viewer.open().click("Add a memory")
    text = viewer.pane.get_by_label("Text")
    with viewer.failing("400"):
        viewer.click("Save")
        expect(viewer.pane.get_by_role("alert")).to_contain_text("empty")
    text.fill("The cache holds a page for a minute")
    viewer.pane.get_by_label("Tags").fill("cache, speed")
    viewer.press("Control+Enter")
    expect(viewer.titles).to_have_text(["The cache holds a page for a minute"])
    [memory] = viewer.sidecar.memories()
    assert (memory["tags"], memory["source"]) == (["cache", "speed"], "user")

    viewer.click("Edit")
    text.fill("The cache holds a page for an hour")
    viewer.sidecar.call("update", id=memory["id"], text="The cache holds a page for a day", tags=["theirs"])
    expect(viewer.titles).to_have_text(["The cache holds a page for a day"])
    with viewer.failing("409"):
        viewer.click("Save")
        expect(viewer.pane.get_by_label("Their version")).to_contain_text("for a day")
    expect(text).to_have_value("The cache holds a page for an hour")
    assert viewer.stored(memory["id"])["text"] == "The cache holds a page for a day"
    assert viewer.serious_findings() == []

    viewer.click("Save mine")
    expect(viewer.pane.locator(".headline")).to_have_text("The cache holds a page for an hour")
    expect(viewer.pane.locator(".versions")).to_contain_text("The cache holds a page for a day")
    assert viewer.stored(memory["id"])["tags"] == ["theirs"]


def test_pin_archive_undo_and_forget(viewer):
    memory = viewer.record("Staging has its own database")
    viewer.open().read("Staging has its own database")
    viewer.click("Pin")
    expect(viewer.stage.get_by_role("img", name="Pinned")).to_be_visible()
    viewer.click("Archive")
    expect(viewer.toast).to_contain_text("Archived")
    expect(viewer.titles).to_have_count(0)
    viewer.click("Undo", within=viewer.toast)
    expect(viewer.titles).to_have_count(1)
    assert viewer.stored(memory)["pinned"]

    viewer.go("History")
    changes = viewer.stage.locator(".changes > li")
    expect(changes).to_have_count(4)
    viewer.click("Undo", within=changes.nth(2))
    expect(changes).to_have_count(5)
    assert not viewer.stored(memory)["pinned"]

    viewer.read("Staging has its own database")
    viewer.click("Forget")
    viewer.click("Cancel")
    expect(viewer.dialog).to_have_count(0)
    assert len(viewer.sidecar.memories()) == 1
    viewer.click("Forget")
    viewer.click("Forget", within=viewer.dialog)
    expect(viewer.toast).to_contain_text("Forgotten. Earlier exports")
    expect(changes.first).to_contain_text("An erased")
    expect(viewer.page.locator("body")).not_to_contain_text("Staging")
    assert viewer.sidecar.memories() == viewer.sidecar.memories(state="archived") == []


def test_the_feed_is_live_and_keeps_its_place_in_a_long_list(viewer):
    lines = [{"text": f"Item {n}", "ref": str(n), "time": 1_700_000_000 - n} for n in range(1000)]
    load(viewer.sidecar, lines)
    viewer.open().record("The first to arrive")
    expect(viewer.titles.first).to_have_text("The first to arrive")

    hide = """(value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    with viewer.page.expect_event("requestfailed", lambda request: "/events" in request.url):
        viewer.page.evaluate(hide, True)
    viewer.record("Made while nobody looked")
    viewer.page.evaluate(hide, False)
    expect(viewer.titles.first).to_have_text("Made while nobody looked")

    scroller = viewer.stage.locator(".feed .scroller")
    scroller.evaluate("(element) => element.scrollTo(0, element.scrollHeight)")
    expect(viewer.titles.last).to_have_text("Item 999")
    assert viewer.stage.locator(".row").count() < 40
    scroller.evaluate("(element) => element.scrollTo(0, element.scrollHeight / 2)")
    row = viewer.stage.get_by_text("Item 505", exact=True)
    before = row.bounding_box()
    load(viewer.sidecar, [{"text": f"Late {n}", "ref": f"late {n}"} for n in range(250)])
    expect(viewer.page.get_by_role("button", name="250 new")).to_be_visible()
    assert row.bounding_box() == before
    viewer.click("250 new")
    expect(viewer.titles.first).to_contain_text("Late")
    expect(viewer.page.get_by_role("button", name="250 new")).to_have_count(0)


def test_projects_are_switched_and_a_link_cannot_name_an_unknown_one(viewer, tmp_path):
    blog, stranger = Repo.init(tmp_path / "blog"), Repo.init(tmp_path / "stranger")
    stranger.commit("Not to be read")
    viewer.record("Of the shop")
    viewer.record("Of the blog", project=str(blog.path))
    viewer.record("Of every project", scope="user")
    page = viewer.open(viewer.sidecar.call("view")["url_for_once"]).page
    expect(viewer.titles).to_have_text(["Of every project", "Of the shop"])
    assert "token" not in page.url
    page.get_by_label("Project").select_option(label="blog")
    expect(viewer.titles).to_have_text(["Of every project", "Of the blog"])
    page.reload()
    viewer.record("Posts are drafts at first", project=str(blog.path))
    expect(viewer.titles).to_have_text(["Posts are drafts at first", "Of every project", "Of the blog"])
    page.get_by_label("Project").select_option(label="User scope")
    expect(viewer.titles).to_have_text(["Of every project"])

    page.goto(f"{viewer.origin}/#/memories?project={stranger.path}")
    expect(viewer.stage).to_contain_text("Sidecar knows no project there")
    assert not any("/api/" in url and "stranger" in url for url in viewer.requested)

    # An address given out in no project, pasted into a frame that is denied storage.
    page.evaluate("Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied') } }); 0")
    page.goto(viewer.sidecar.json("view", "--no-open", folder=tmp_path / "user")["url"])
    expect(viewer.titles).to_have_text(["Of every project"])
    for title in ("Tasks", "Cards", "Review", "History", "Health"):
        viewer.go(title)
        expect(viewer.stage.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Project").select_option(label="shop")
    viewer.go("Memories")
    expect(viewer.titles).to_have_text(["Of every project", "Of the shop"])


def test_the_keyboard_reaches_everything(viewer):
    task = viewer.record("Renew the certificate", kind="task")
    older, _ = viewer.record("Logs are kept for a week"), viewer.record("Backups run at midnight")
    page = viewer.open().page
    headline = viewer.pane.locator(".headline")
    viewer.press("j", "Enter")
    expect(headline).to_have_text("Backups run at midnight")
    viewer.press("j")
    expect(headline).to_have_text("Logs are kept for a week")
    viewer.press("p")
    expect(viewer.toast).to_contain_text("Pinned")
    viewer.press("u")
    expect(viewer.toast).to_contain_text("Undone")
    assert not viewer.stored(older)["pinned"]
    viewer.press("e")
    expect(viewer.pane.get_by_label("Text")).to_be_focused()
    viewer.press("Escape")
    expect(headline).to_be_visible()
    viewer.press("Escape")
    expect(viewer.stage.get_by_role("link", name="Logs are kept")).to_be_focused()

    viewer.press("g", "t")
    expect(viewer.titles).to_have_text(["Renew the certificate"])
    viewer.press("j", "x")
    expect(viewer.stage).to_contain_text("No open tasks")
    assert viewer.stored(task)["state"] == "closed"

    viewer.press("/")
    expect(page.get_by_label("Search")).to_be_focused()
    page.keyboard.type("night backups")  # Its n, g and t are not shortcuts here.
    expect(page.locator(".hits .title")).to_have_text(["Backups run at midnight"])
    viewer.press("Escape", "j", "w")
    expect(page.get_by_role("rowheader", name="Score")).to_be_visible()
    viewer.press("t", "?")
    expect(viewer.dialog).to_contain_text("Play or pause")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_draft_outlasts_the_daemon_and_its_token(viewer, free_tcp_port):
    sidecar, page = viewer.sidecar, viewer.page
    sidecar.configure(f"[model]\nenabled = false\n[web]\nport = {free_tcp_port}\n")
    memory = viewer.record("The queue has two workers")
    page.goto(viewer.address().partition("#")[0])
    expect(page.locator("main")).to_contain_text("This page is not signed in")
    viewer.open().read("The queue has two workers")
    viewer.click("Edit")
    viewer.pane.get_by_label("Text").fill("The queue has six workers")
    banner = page.locator(".banner")
    with viewer.failing("ERR_|401"):
        sidecar.client.close()
        sidecar.kill()
        expect(banner).to_contain_text("Sidecar is not running")
        viewer.address()
        expect(banner).to_be_empty()

        sidecar.run("view", "--close")
        address = viewer.address()
        expect(banner).to_contain_text("not signed in")
        page.goto(address)
        expect(banner).to_be_empty()
    expect(page).to_have_url(re.compile(f"memory={memory}"))
    viewer.click("Save")
    expect(viewer.titles).to_have_text(["The queue has six workers"])
