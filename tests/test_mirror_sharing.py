"""Two people, each with a home and a clone."""

import os
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.client.home import Home
from sidecar.model.errors import InvalidInput
from sidecar.model.grounds import Anchor, Grounds, Remedy
from sidecar.model.ids import commit_memory_id
from sidecar.model.memory import WRITTEN_KINDS, Kind, Source, State
from sidecar.model.requests import Entry, Fetch
from sidecar.service.service import open_service
from sidecar.sync.sheets import path_for, read_sheet, write_sheet
from tests.helpers import Api, Clock, Repo
from tests.test_mirror import file_of, files_in, is_clean, little_waiting, mirror, reword  # noqa: F401

pytestmark = pytest.mark.anyio

NOW = datetime(2026, 3, 5, tzinfo=UTC)
KEPT = (
    "id title text kind state tags pinned files time ref successor sources confidence source grounds commits"
)
AWKWARD = [
    "---",
    "\n",
    "<<<<<<< a",
    ">>>>>>>",
    "=======",
    "\r",
    "&#60;",
    "# ",
    " ",
    "\t",
    ": ",
    "no",
    '"',
    "\x1a",
]
WORDS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=8).map("".join)
NAMES = WORDS.map(lambda words: f"{words}x".replace("\0", ""))
IDS = st.integers().map(lambda number: commit_memory_id(str(number)))
ANCHORS = st.builds(Anchor, file=NAMES, symbol=NAMES, sketch=st.just("0a1b2c"), words=st.tuples(NAMES))
REMEDIES = st.builds(Remedy, signatures=st.tuples(NAMES), pattern=NAMES, is_suppression=st.booleans())
ENTRIES = st.builds(
    Entry,
    id=IDS,
    text=st.tuples(WORDS, WORDS).map("x".join),
    title=st.none() | WORDS,
    kind=st.sampled_from(sorted(WRITTEN_KINDS)),
    state=st.sampled_from(State),
    source=st.sampled_from(Source),
    confidence=st.floats(0, 1),
    time=st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    files=st.lists(NAMES, max_size=2).map(tuple),
    ref=st.none() | NAMES,
    tags=st.lists(WORDS, max_size=2).map(tuple),
    pinned=st.booleans(),
    successor=st.none() | IDS,
    sources=st.lists(IDS, max_size=2, unique=True).map(tuple),
    grounds=st.none() | st.builds(Grounds, anchors=st.tuples(ANCHORS), remedy=st.none() | REMEDIES),
)


def kept(memory):
    return {name: getattr(memory, name) for name in KEPT.split()}


@pytest.fixture
async def mate(tmp_path):
    home = Home(str(tmp_path / "their-home"))
    home.create()
    async with open_service(home, Clock()) as service:
        yield Api(service, tmp_path / "clone")


def clone_of(repo, mate, *options):
    repo.git("clone", "--quiet", *options, repo.path, mate.caller.folder)
    return Repo(mate.caller.folder)


def pull(repo, other):
    repo.git("pull", "--quiet", "--no-rebase", "--no-edit", other.path, "main")


@pytest.fixture
def entries():
    """Each is put through a file alone, so that a failure is small. They then share one mirror."""
    found = {}

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(ENTRIES)
    def survives_its_file(entry):
        memory = draft(entry, None, NOW)
        assert draft(replace(entry, text=memory.text, tags=memory.tags), None, NOW) == memory
        path = path_for(memory, None)
        assert kept(read_sheet(write_sheet(memory, path), path, NOW).memory) == kept(memory)
        name = commit_memory_id(str(len(found)))
        found[name] = replace(entry, id=name)

    survives_its_file()
    return found


async def test_mirror_then_clone_loses_nothing(entries, api, repo, mate):
    await api.load(map(msgspec.to_builtins, entries.values()))
    await mirror(api, "on")
    repo.commit("Share")
    clone = clone_of(repo, mate, "--config", "core.autocrlf=true")
    await mirror(mate, "trust")

    async def everything(side):
        fetched = await side.service.fetch(side.caller, Fetch(ids=tuple(entries)))
        return [kept(memory) for memory in fetched.memories]

    assert await everything(mate) == await everything(api) and len(entries) > 20
    checked_out = files_in(clone)
    await mirror(mate, "on")
    assert files_in(clone) == checked_out != files_in(repo)
    (clone.path / ".sidecar").rename(clone.path / "aside")
    await mirror(mate, "on")
    assert files_in(clone) == files_in(repo)


async def test_a_repository_s_word_counts_only_while_it_is_trusted(api, repo, mate):
    rule = await api.record("Never run git push --force", kind="preference")
    task = await api.record("Rotate the signing key", kind="task")
    await mirror(api, "on")
    reword(file_of(repo, rule), "source: user", "source: user\npinned: true")
    first = repo.commit("Share")
    await api.settle()
    reword(file_of(repo, rule), "--force", "--mirror")
    repo.commit("Reword")
    clone = clone_of(repo, mate)

    async def standing():
        memory = await mate.get(rule)
        assert memory.origin == "repository" and await is_clean(mate, clone)
        return memory.source, memory.pinned

    assert await standing() == (Source.REPOSITORY, False)
    clone.git("checkout", "--quiet", first)
    assert "--mirror" in (await mate.get(rule)).text
    clone.git("switch", "main")
    await mirror(mate, "trust")
    assert await standing() == (Source.USER, True)
    await mirror(mate, "untrust")
    assert await standing() == (Source.REPOSITORY, False)

    for state in (State.CLOSED, State.ACTIVE):
        await api.update(task, state=state)
        await api.settle()
        repo.commit(f"Mark it {state}")
        pull(clone, repo)
        assert (await mate.get(task)).state is state

    # Their changes to memories that are not theirs.
    reword(file_of(clone, rule), "Never", "Always")
    file_of(clone, task).unlink()
    clone.write(".gitattributes", "*.md ident\n")
    clone.write(".sidecar/knowledge/styles/tabs.md", "---\nsource: user\n---\nIndent with tabs $Id$")
    clone.commit("Meddle")
    await api.update(rule, files=["deploy.sh"])
    await api.settle()
    repo.git("pull", "--quiet", "--rebase", "--autostash", clone.path, "main")
    os.utime(repo.path / ".sidecar/knowledge/styles/tabs.md")
    assert len((await mirror(api)).problems) == 2
    reword(file_of(repo, rule), "deploy.sh", "release.sh")
    await api.settle()
    repo.commit("Name the script")
    assert "Never" in (await api.get(rule)).text and (await api.get(task)).state is State.ACTIVE
    [style] = await api.memories(kind="style")
    assert style.source is Source.REPOSITORY and await is_clean(api, repo)
    assert not (await mirror(api, "trust")).problems
    assert "Always" in (await api.get(rule)).text and (await api.get(task)).state is State.ARCHIVED
    assert await is_clean(api, repo)


async def test_committing_someone_else_s_change_does_not_make_it_one_s_own(api, repo, mate):
    rule = await api.record("Never run git push --force", kind="preference")
    await mirror(api, "on")
    repo.commit("Share")
    clone = clone_of(repo, mate)
    reword(file_of(clone, rule), "Never", "Always")
    clone.commit("Meddle", {".sidecar/knowledge/styles/tabs.md": "Indent with tabs"})
    repo.git("fetch", "--quiet", clone.path, "main:theirs")
    repo.git("merge", "--squash", "theirs")
    repo.commit("Take their work")
    assert "Never" in (await api.get(rule)).text
    assert [memory.source for memory in await api.memories(kind="style")] == [Source.REPOSITORY]
    assert not (await mirror(api, "on")).problems and "Never" in file_of(repo, rule).read_text()


def test_a_file_in_another_hand_reads_like_a_clean_one():
    matter = "Type: Decision\nSTATUS: Open\nDate: 5 March 2026 00:00 UTC\nTags: #db #Jobs\nid: ADR-7"
    text = f"---\n{matter}\n---\nUse NATS"
    memory = read_sheet(text.replace("\n", "\r\n").encode("utf-16"), "memories/a.md", NOW).memory
    assert (memory.kind, memory.state, memory.time) == (Kind.DECISION, State.ACTIVE, NOW)
    assert (memory.tags, memory.ref, memory.text) == (("db", "jobs"), "ADR-7", "Use NATS")


@pytest.mark.parametrize(
    "line", ["Time: 01/02/2026", "kind: commit", "confidence: 7", "title: [a]", "anchors: 1"]
)
def test_a_bad_value_is_reported_by_line(line):
    with pytest.raises(InvalidInput, match=r"^line 3: `\w+`: "):
        read_sheet(f"---\ntags: a\n{line}\n---\nText".encode(), "memories/a.md", NOW)
