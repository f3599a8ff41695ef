"""What is erased leaves the page too, and a draft stays with its project."""

from playwright.sync_api import expect

from tests.helpers import Repo, wait_for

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
    viewer.sidecar.settle()
    page, finished = viewer.page, []
    page.on("requestfinished", lambda request: finished.append(request.url))
    viewer.open()
    expect(viewer.titles).to_have_text([SECRET])

    def is_at_rest():
        """The first news has the page fetch the list again, and that would make a removed project anew."""
        page.wait_for_timeout(50)
        asked, answered = (sum("/memories?" in url for url in urls) for urls in (viewer.requested, finished))
        return asked == answered >= 2 and any("/review?" in url for url in finished)

    wait_for(is_at_rest)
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
