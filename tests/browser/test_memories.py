"""Finding memories, and correcting them."""

import pytest
from playwright.sync_api import expect

from tests.browser.shop import RELEASING, fix_in_editor, load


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
    expect(best.get_by_role("rowheader", name="Meaning")).to_be_visible()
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
