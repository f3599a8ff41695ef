"""The page as a whole: its projects, its keys, and its hold on the daemon."""

import re

from playwright.sync_api import expect

from tests.helpers import Repo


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
