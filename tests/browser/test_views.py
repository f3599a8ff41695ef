"""Review, the graph, replay, and the pages that report."""

import re

from playwright.sync_api import expect

from tests.browser.shop import COMMIT, INVOICE, PROMPT, converse, make_stale, put_in_doubt
from tests.talk import ORDER


def test_review_settles_contradictions_and_stale_memories(viewer, repo):
    sidecar = viewer.sidecar
    put_in_doubt(sidecar)
    make_stale(sidecar, repo)
    viewer.open().go("Review")
    waiting = viewer.page.locator("nav .count")
    expect(waiting).to_have_text("2")
    viewer.click("Keep the later")
    expect(waiting).to_have_text("1")
    assert [one["text"] for one in sidecar.memories(state="superseded")] == [
        "Sessions expire after 30 minutes"
    ]
    viewer.click("Still true")
    expect(viewer.stage).to_contain_text("Nothing to review")
    assert sidecar.memories(state="stale") == []

    sidecar.run("mirror", "on")
    file = next((repo.path / ".sidecar/knowledge").glob("facts/*.md"))
    file.write_text(file.read_text() + "<<<<<<< HEAD\nMine\n=======\nTheirs\n>>>>>>> other\n")
    sidecar.settle()
    viewer.page.reload()
    expect(viewer.stage).to_contain_text(re.compile(f"Sync problems.*{file.name}.*merge conflict"))


def test_the_graph_is_walked_by_mouse_and_keys(viewer):
    viewer.record("Discounts apply before tax\nSee #41", files=["src/order.ts"])
    viewer.record("Invoices are numbered without gaps\nAs #41 asks", files=["src/invoice.ts"])
    viewer.open().go("Graph")
    viewer.stage.get_by_role("link", name="src/order.ts").click()
    nodes = viewer.stage.locator(".node text")
    expect(nodes).to_have_text(["src/order.ts", "Discounts apply before tax", "#41"])
    expect(viewer.stage.locator(".canvas .edge")).to_have_count(2)
    viewer.press("j", "j", "j", "Enter")
    expect(viewer.stage.locator(".centre text")).to_have_text("#41")
    viewer.read("Invoices are numbered without gaps")
    viewer.click("Show in the graph")
    expect(viewer.stage.locator(".centre text")).to_have_text("Invoices are numbered without gaps")


def test_a_conversation_is_scrubbed_and_played(viewer, repo):
    repo.write("src/order.ts", ORDER)
    repo.write("src/invoice.ts", INVOICE)
    converse(viewer.sidecar, repo)
    page = viewer.page
    page.clock.install()
    viewer.open().go("Replay")
    viewer.stage.get_by_role("link", name=PROMPT).click()
    expect(page.locator(".moment strong")).to_have_text(
        [
            *("Prompt", "Read", "Bash failed", "Edit", "Bash", "Reply", "Prompt", "Reply"),
            *("Errors", "Saved", "Errors cleared", "Commit"),
        ]
    )
    expect(page.locator(".pause")).to_have_text(["21 min later"])
    assert (
        len(set(page.locator(".strip circle").evaluate_all("(all) => all.map((c) => c.cy.baseVal.value)")))
        == 5
    )

    current, slider = page.locator(".moment[aria-current]"), page.get_by_label("Timeline")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 20)
    page.mouse.down()
    expect(current).to_contain_text("Edit")
    page.mouse.move(box["x"] + box["width"], box["y"] + 20)
    page.mouse.up()
    expect(current).to_contain_text(COMMIT)
    viewer.press("Home", "ArrowRight", "ArrowRight")
    expect(current).to_contain_text("Cannot read properties of undefined")
    expect(slider).to_have_attribute("aria-valuetext", "3 of 12: Bash failed")

    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 30)
    for speed, played_s in (("0.5×", 1), ("4×", 8)):
        viewer.click(speed)
        slider.press("Home")
        viewer.press("Space")
        page.clock.run_for(2000)
        viewer.click("Pause")
        assert round(int(slider.input_value()) / 1000) == played_s
    viewer.click("Play")
    page.clock.run_for(6000)  # The break of 21 minutes has shrunk to seconds.
    expect(current).to_contain_text(COMMIT)
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_the_brief_health_and_trends_say_what_the_daemon_says(viewer):
    sidecar = viewer.sidecar
    viewer.record("Always use pnpm, never npm", kind="preference")
    viewer.stored(viewer.record("The warehouse API allows ten requests a second", kind="fact"))
    sidecar.run("connect", "codex")
    page = viewer.open().page
    with page.expect_response(re.compile("/api/v1/brief")) as answer:
        viewer.go("Brief")
    brief = answer.value.json()
    assert "Always use pnpm" in brief["text"] and page.locator(".brief").text_content() == brief["text"]
    expect(page.locator(".figures dd").first).to_have_text(str(brief["tokens"]))
    with page.expect_request(re.compile("/api/v1/brief")) as asked:
        page.get_by_label("Agent").select_option("codex")
    assert asked.value.post_data_json["agent"] == "codex"

    viewer.go("Trends")
    expect(page.locator(".figures dd")).to_have_text(["2", "2", "1"])
    expect(page.get_by_role("img", name="Memories stored, over 30 days: 2 today")).to_be_visible()

    viewer.go("Health")
    expect(page.locator(".checks")).to_contain_text(re.compile("codex", re.IGNORECASE))
    viewer.click("Pause")
    expect(viewer.stage).to_contain_text("Paused in every project")
    assert sidecar.call("status")["paused"]
    viewer.click("Resume")
    expect(viewer.stage).to_contain_text("Learning from")
