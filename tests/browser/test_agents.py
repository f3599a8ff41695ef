"""The view of agents, leases, signals and the task board."""

from playwright.sync_api import expect


def test_a_person_watches_agents_and_steers_them_by_keys(viewer):
    page = viewer.open().page
    viewer.press("g", "a")
    expect(viewer.stage).to_contain_text("No agent is at work here")
    waiting, ready, claimed = (
        page.get_by_role("group", name=name).get_by_role("link") for name in ("Waiting", "Ready", "Claimed")
    )
    viewer.press("+")
    page.keyboard.type("Design the schema\n")
    expect(ready).to_have_text(["Design the schema"])
    page.get_by_label("Needs").select_option(label="Design the schema")
    page.get_by_label("New task").fill("Write the migration")
    viewer.click("Add")
    expect(waiting).to_have_text(["Write the migration"])

    with viewer.sidecar.agent() as agent:
        page.get_by_label("Signal").fill("Half typed")
        agent.call("memory_coordinate", action="lease", files=["src/db"], text="New tables", name="builder")
        agent.call("memory_coordinate", action="lease", minutes=24 * 60, name="builder")
        agent.call("memory_coordinate", action="claim", name="builder")
        expect(claimed).to_have_text(["Design the schema"])
        expect(viewer.stage).to_contain_text("src/dbbuilderNew tables")
        expect(viewer.stage).to_contain_text("tomorrow")
        expect(page.get_by_label("Signal")).to_be_focused()
        page.get_by_label("To", exact=True).select_option("builder")
        page.get_by_label("Signal").press("Enter")
        expect(viewer.stage).to_contain_text("From you to builder · not heard yet")
        assert "Half typed" in agent.call("memory_lookup")
        expect(viewer.stage).to_contain_text("From you to builder · heard by")

        viewer.press("Escape", "j", "x")
        expect(page.get_by_role("button", name="Release src/db")).to_have_count(0)
        assert "I released your lease on src/db" in agent.call("memory_lookup")
    expect(ready).to_have_text(["Design the schema"])
    expect(page.get_by_label("To", exact=True)).to_have_value("builder")
    viewer.click("Mark as done: Design the schema")
    expect(ready).to_have_text(["Write the migration"])
    viewer.read("Write the migration")
    expect(viewer.pane).to_contain_text("NeedsDesign the schema")
