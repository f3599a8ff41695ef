"""What is erased leaves the page too, and a draft stays with its project."""

from playwright.sync_api import expect

from tests.helpers import Repo

SECRET = "The launch code is zebra nine"


def test_erased_words_leave_the_hidden_list_and_a_draft(viewer):
    memory_id = viewer.record(SECRET)
    page = viewer.open().page
    expect(viewer.titles).to_have_count(1)
    page.get_by_label("Search").fill("launch")
    page.locator(".hits > li a").first.click()
    viewer.click("Edit")
    expect(viewer.pane.get_by_label("Text")).to_have_value(SECRET)
    with viewer.failing("404"):
        viewer.sidecar.call("forget", ids=[memory_id], erase=True)
        expect(viewer.pane).to_contain_text("No such memory")
        expect(page.locator(".hits > li")).to_have_count(0)
    assert "zebra" not in page.evaluate("document.body.textContent")


def test_a_removed_project_leaves_the_page_and_stays_removed(viewer, repo):
    repo.commit(SECRET)
    page = viewer.open().page
    expect(viewer.titles).to_have_text([SECRET])
    # A request still under way would make the project anew. The count of the queue is the last of a refresh.
    viewer.record("Always use npm", kind="preference")
    with viewer.sidecar.agent() as agent:
        agent.call("memory_record", text="Never use npm", kind="preference")
    expect(page.locator("nav .count")).to_have_text("1")
    viewer.sidecar.settle()
    viewer.sidecar.call("remove_project", other=str(repo.path))
    expect(page.get_by_text("This project was removed")).to_be_visible()
    assert viewer.sidecar.json("projects", folder="/")["projects"] == []


def test_a_new_memorys_draft_stays_with_its_project(viewer, tmp_path):
    viewer.record("Of the blog", project=str(Repo.init(tmp_path / "blog").path))
    page = viewer.open().page
    viewer.click("New")
    viewer.pane.get_by_label("Text").fill("Of the shop alone")
    for project, draft in (("blog", ""), ("shop", "Of the shop alone")):
        page.get_by_label("Project").select_option(label=project)
        expect(viewer.pane).to_be_hidden()
        viewer.click("New")
        expect(viewer.pane.get_by_label("Text")).to_have_value(draft)
