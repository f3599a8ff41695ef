"""Reading a pack from a folder or a repository, and writing one. No daemon is needed."""

import os

import pytest

from sidecar.model.errors import GitError, InvalidInput
from sidecar.model.memory import Kind, Source
from sidecar.model.times import utc_now
from sidecar.sync.packs import contents, repositories
from sidecar.sync.packs.sources import read_pack
from sidecar.sync.sheets import read_sheet
from tests.helpers import Repo

MANIFEST = {"sidecar-pack.toml": 'name = "billing"\n'}
RETRIES = "Cards are charged at most three times."


def write_pack(folder, files):
    for name, content in (MANIFEST | files).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder)


def said(pack):
    return sorted((entry.kind, entry.text) for entry in pack.entries.values())


def test_a_pack_is_easy_to_write_by_hand(tmp_path):
    files = {
        "plain.md": "At the top.",
        "risks/retries.md": f"# Retries\n\n{RETRIES}",
        "knowledge/decisions/cents.MD": "---\nsource: our wiki\n---\nPrices are cents.",
        "old.md": "---\nstate: archived\n---\nWithdrawn.",
        "README.md": "About it.",
        "LICENSE.md": "MIT",
        ".github/template.md": "Hidden.",
        "logo.png": b"\x89PNG\0",
    }
    assert said(read_pack(write_pack(tmp_path / "pack", files))) == [
        (Kind.DECISION, "Prices are cents."),
        (Kind.NOTE, "At the top."),
        (Kind.RISK, RETRIES),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_read_like_clean_ones(tmp_path, encoding):
    files = {
        "sidecar-pack.toml": 'Format = "1"\nName = "Billing"\nDescription = "Café"\n',
        "a.md": f"---\nTags: money\nfiles: src\\pay.py\n---\n{RETRIES}\n",
    }
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    pack = read_pack(write_pack(tmp_path / "pack", saved))
    [entry] = pack.entries.values()
    assert (pack.name, pack.description) == ("billing", "Café")
    assert (entry.text, entry.tags, entry.files) == (RETRIES, ("money",), ("src/pay.py",))


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"sidecar-pack.toml": "format = 2\n[pack]\nid = 1"}, "format 2.*upgrade sidecar"),
        ({"sidecar-pack.toml": "name: billing"}, "sidecar-pack.toml: not valid TOML.*line 1"),
        ({"sidecar-pack.toml": "format = 1"}, "needs a `name`"),
        ({"sidecar-pack.toml": 'name = "x, from the user"'}, "cannot name a pack"),
        ({}, "has no memories"),
        *(
            ({"a.md": f"---\nfiles: '{path}'\n---\nText"}, "a.md: `files` has .* within the project")
            for path in ("../x", "a/../../x", "/etc/passwd", "~/.ssh/id", "C:\\x", "..\\x", "\\\\host\\x")
        ),
        ({"a.md": b"text\0\1\2 and more"}, "a.md: is binary"),
        ({"a.md": b"caf\xe9 noir"}, "a.md: line 1: not valid UTF-8"),
        ({"a.md": ""}, "a.md: line 1: the text is empty"),
        ({"a.md": "---\nkind: commit\n---\nText"}, "a.md: line 2: `kind`"),
        ({"a.md": "x" * (2**20 + 1)}, "a.md: is over the limit of 1 MB"),
        (
            {"a.md": "---\nid: x\n---\nOne", "b.md": "---\nid: x\n---\nTwo"},
            "b.md: has the same id or name as a",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_pack_is_refused_by_name(tmp_path, files, problem):
    with pytest.raises(InvalidInput, match=problem):
        read_pack(write_pack(tmp_path / "pack", files))


@pytest.mark.parametrize(
    ("name", "count", "size_bytes", "limit"),
    [
        ("{}.md", 1001, 1, "1,000 memories"),
        ("{}.md", 11, 2**20, "10 MB"),
        ("{}.png", 10_001, 1, "10,000 files"),
    ],
)
def test_limits_hold_before_anything_is_read(name, count, size_bytes, limit):
    items = [contents.Item(name.format(number), size_bytes) for number in range(count)]
    contents.paths_to_read(items[1:])
    with pytest.raises(InvalidInput, match=limit):
        contents.paths_to_read(items)


def test_names_that_differ_only_in_case_are_refused():
    with pytest.raises(InvalidInput, match="same id or name"):
        contents.entries_of({"a.md": b"One", "A.md": b"Two"})


@pytest.mark.parametrize("link", ["b.md", "more"])
@pytest.mark.parametrize("ref", [None, "HEAD"])
def test_a_link_is_never_followed(tmp_path, repo, link, ref):
    write_pack(tmp_path / "private", {"b.md": "A private note."})
    write_pack(repo.path, {"a.md": RETRIES})
    (repo.path / link).symlink_to(tmp_path / "private" / link.replace("more", ""))
    repo.commit("Link")
    with pytest.raises(InvalidInput, match=f"{link}: is a link"):
        read_pack(str(repo.path), ref)


def test_a_commit_cannot_lead_out_of_the_pack(repo):
    write_pack(repo.path, {"a.md": RETRIES})
    first = repo.commit("One")
    for row, problem in (
        (f"040000 tree {repo.git('rev-parse', 'HEAD^{tree}')}\t..", "leaves the pack's folder"),
        (f"160000 commit {first}\tvendor", "vendor: is a submodule"),
    ):
        tree = repo.git("mktree", stdin=f"{repo.git('ls-tree', first)}\n{row}\n".encode())
        repo.git("branch", "--force", "odd", repo.git("commit-tree", tree, "-m", "Odd"))
        with pytest.raises(InvalidInput, match=problem):
            read_pack(repo.path.as_uri(), "odd")
    with pytest.raises(InvalidInput, match="--subfolder must be a path within"):
        read_pack(str(repo.path), subfolder="../other")


def test_a_repository_is_read_at_a_ref_and_in_a_subfolder(repo):
    write_pack(repo.path / "packs" / "a b", {"a.md": "First."})
    first = repo.commit("One", {"docs/other.md": "Not of the pack."})
    repo.git("tag", "--annotate", "v1", "--message", "v1")
    second = repo.commit("Two", {"packs/a b/a.md": "Second."})
    repo.write("packs/a b/a.md", "Uncommitted.")
    for ref, commit, text in ((None, second, "Second."), ("v1", first, "First."), (first, first, "First.")):
        pack = read_pack(repo.path.as_uri(), ref, "./packs/a b/")
        assert (pack.commit, said(pack)) == (commit, [(Kind.NOTE, text)])
    with pytest.raises(InvalidInput, match=r"no sidecar-pack\.toml.*--subfolder"):
        read_pack(repo.path.as_uri())
    with pytest.raises(GitError, match=r"cannot fetch.*v9"):
        read_pack(repo.path.as_uri(), "v9")


def test_fetching_runs_nothing_and_leaves_the_repository_at_hand_alone(tmp_path, repo, monkeypatch):
    write_pack(repo.path, {"a.md": RETRIES, ".gitattributes": "*.md filter=loud"})
    repo.commit("One")
    mine, ran = Repo.init(tmp_path / "mine"), tmp_path / "ran"
    for hook in ("reference-transaction", "post-checkout"):
        mine.write(f"hooks/{hook}", f"#!/bin/sh\ntouch {ran}\n").chmod(0o755)
    settings = f'[core]\nhooksPath = {mine.path}/hooks\n[filter "loud"]\nsmudge = touch {ran}\n'
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(mine.write("config", settings)))
    monkeypatch.setenv("GIT_DIR", str(mine.path / ".git"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(mine.path / ".git" / "objects"))
    before = set(mine.path.rglob("*"))
    assert said(read_pack(repo.path.as_uri())) == [(Kind.NOTE, RETRIES)]
    assert not ran.exists()
    assert set(mine.path.rglob("*")) == before


def test_neither_a_url_nor_a_ref_can_be_a_command(tmp_path, repo):
    ran = tmp_path / "ran"
    for source, ref in (
        (f"ext::touch {ran}", None),
        (f"ext://touch {ran}", None),
        (f"--upload-pack=touch {ran}", "HEAD"),
        (repo.path.as_uri(), f"--upload-pack=touch {ran}"),
    ):
        with pytest.raises(InvalidInput):
            read_pack(source, ref)
    assert not ran.exists()


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://ann:hunter2@example.com/a.git/", "https://example.com/a.git"),
        ("https://hunter2@example.com:8443/a?token=hunter2", "https://example.com:8443/a"),
        ("ssh://git:hunter2@example.com/a", "ssh://git@example.com/a"),
        ("git@example.com:team/a.git", "git@example.com:team/a.git"),
    ],
)
def test_a_url_is_kept_without_its_credentials(url, kept):
    assert repositories.is_url(url)
    assert repositories.without_credentials(url) == kept


def test_credentials_are_in_no_result_and_no_error(repo):
    write_pack(repo.path, {"a.md": RETRIES})
    repo.commit("One")
    assert read_pack(f"file://ann:hunter2@{repo.path}").location.source == repo.path.as_uri()
    for source in (f"file://hunter2@{repo.path}/gone?key=hunter2", f"ann:hunter2@{os.devnull}"):
        with pytest.raises((GitError, InvalidInput)) as raised:
            read_pack(source)
        assert "hunter2" not in str(raised.value)
    with pytest.raises(InvalidInput, match="write / as %2F"):
        repositories.without_credentials("https://hun/ter2@example.com/a")


def test_a_file_in_the_mirror_cannot_pass_for_a_packs():
    sheet = read_sheet(b"---\nsource: pack\n---\nText", "memories/a.md", utc_now())
    assert sheet.memory.source is Source.IMPORT
