import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from sidecar.capture.drafts import draft
from sidecar.cli import graph as command
from sidecar.mcp import tools
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput
from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import Scope, Source
from sidecar.model.requests import Entry
from sidecar.model.times import utc_now
from sidecar.recall.candidates import Search
from sidecar.recall.graph.changes import companions_of
from sidecar.recall.graph.entities import entities_of
from sidecar.recall.graph.fixing import fixed_by
from sidecar.recall.graph.linking import Links
from sidecar.recall.graph.names import named_in, readings_of
from sidecar.recall.search import find
from sidecar.service.bank import Bank
from tests.helpers import everything_stored

pytestmark = pytest.mark.anyio

HASH = "4be1c0de" * 5
POOL = "class Pool:\n    def acquire_slot(self):\n        return 1\n\n    def run(self):\n        return 2\n"


def memory(text, **fields):
    return draft(decode({"text": text, **fields}, Entry), None, utc_now())


def commit(text, *files, **fields):
    return {"text": text, "kind": "commit", "files": files, **fields}


def spelled(entities):
    return " ".join(f"{entity.type}:{entity.name}" for entity in sorted(entities))


@pytest.fixture
def bank(tmp_path):
    opened = Bank(tmp_path / "home" / "bank", Scope.PROJECT, "test", utc_now)
    yield opened
    opened.close()


def fill(bank, *lines):
    memories = [memory(**line) for line in lines]
    bank.add([memories], Source.IMPORT)
    return memories


def mentioning(bank, entity_type, name):
    entity = Entity(EntityType(entity_type), name)
    keys = Links(bank, [entity]).mentioning(entity).nonzero()[0].tolist()
    return [found.text for _, found in bank.store.read(keys)]


def recalled(bank, query, **options):
    return [hit.title for hit in find([bank], Search(query, 10, **options), None)]


async def looked_up(api, **arguments):
    return await tools.lookup(api.service, api.caller, decode(arguments, requests.Lookup))


async def graph_of(api, name):
    return await api.service.graph(api.caller, requests.Graph(name=name))


def links_of(graph):
    return {(link.source, link.type, link.target) for link in graph.links}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See src/pool.py:12, ./a/b.ts and the Makefile.", "file:Makefile file:a/b.ts file:src/pool.py"),
        ("In src\\db\\pool.cs and .env.local", "file:.env.local file:src/db/pool.cs"),
        ("修复pool.py的问题", "file:pool.py"),
        ("tests/test_a.py::TestCart::test_sum", "file:tests/test_a.py symbol:TestCart.test_sum"),
        (
            "`total`, Order.total, load() and maxSize",
            "symbol:Order.total symbol:load symbol:maxSize symbol:total",
        ),
        ("Queue::pop and self.max_size", "symbol:Queue.pop symbol:max_size"),
        ("#123 (PROJ-42), GH-7 and issue 9", "issue:#123 issue:#7 issue:#9 issue:PROJ-42"),
        ("https://github.com/a/b/pull/7 on feature/ABC-12-login", "issue:ABC-12 issue:a/b#7"),
        ("Reverts a1b2c3d", "commit:a1b2c3d"),
        ("pip install httpx==0.27, then npm i -D @types/node", "package:@types/node package:httpx"),
        ("Bump serde from 1.0 to 1.1 on Node.js", "package:node package:serde"),
        ("import numpy as np\nimport x from 'left-pad'", "package:left-pad package:numpy"),
        ("UTF-8, SHA-256, ISO-8601, AES-128, RFC-3339, X86-64 and color: #333", ""),
        ("e.g. and/or 1.2.3 on GitHub, 20260101, a defaced file(s), me@example.com", ""),
        ("https://example.com/a/b.html or example.com/c.html", ""),
        ("fix(api): pip install -r requirements.txt", "file:requirements.txt"),
    ],
)
def test_names_are_known_by_their_spelling(text, expected):
    assert spelled(named_in(text)) == expected


@given(st.text(alphabet="aB1_./#:@`(-\\ \n中", max_size=40))
def test_any_text_gives_names_of_one_word(text):
    assert all(len(entity.name.split()) == 1 for entity in named_in(text))
    assert {entity.type for entity in readings_of(text)} == set(EntityType)


def test_a_memory_mentions_each_thing_once_and_not_what_its_diff_passes():
    text = "pool.py broke in 4be1c0d\n```diff\n+import anyio\n+some_local = 1\n```"
    anchors = [{"file": "src/pool.py", "symbol": "Pool.run", "sketch": ""}]
    found = entities_of(memory(text, commits=[HASH], grounds={"anchors": anchors}))
    assert spelled(found) == f"commit:{HASH} file:src/pool.py package:anyio symbol:Pool.run"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (commit("Retry, fixes #1, #2 and AB-3. See #4", "a.py"), "file:a.py issue:#1 issue:#2 issue:AB-3"),
        (commit("fix(db): close `Pool`", "a.py"), "file:a.py symbol:Pool"),
        (commit("Add a fixture; this does not fix #1", "a.py"), ""),
        (commit("Reformat. Closes #1", *(f"{number}.py" for number in range(30))), "issue:#1"),
        ({"text": "Lock in a.py, for #5", "kind": "fix"}, "file:a.py issue:#5"),
        ({"text": "Like b.py, it now locks", "kind": "fix", "files": ["a.py"]}, "file:a.py"),
        ({"text": "We should fix #5", "kind": "task", "files": ["a.py"]}, ""),
    ],
)
def test_what_a_memory_fixes(line, expected):
    assert spelled(fixed_by(memory(**line))) == expected


def test_spellings_meet_before_and_after_a_seal(bank):
    fill(
        bank,
        commit("listed", "src/pool.py", "src/index.ts", commits=[HASH]),
        commit("namesakes", "src/spool.py", "lib/index.ts", "web/index.ts"),
        {"text": "pool.py or index.ts"},
        {"text": "Order.total, in a/b#7"},
    )
    for _ in range(2):
        assert mentioning(bank, "file", "src/pool.py") == ["listed", "pool.py or index.ts"]
        assert mentioning(bank, "file", "/srv/shop/src/index.ts") == ["listed"]
        assert len(mentioning(bank, "file", "index.ts")) == 3
        assert mentioning(bank, "commit", HASH[:7]) == ["listed"]
        assert mentioning(bank, "symbol", "Cart.total") == mentioning(bank, "issue", "c/d#7") == []
        for name in [("symbol", "total"), ("symbol", "Order"), ("issue", "#7")]:
            assert mentioning(bank, *name) == ["Order.total, in a/b#7"]
        bank.keywords.seal()


def test_links_follow_writes_and_nothing_erased_is_left(bank, home):
    sealed, kept = fill(bank, {"text": "Mind quokka_sealed"}, {"text": "Mind old_name"})
    bank.keywords.seal()
    [fresh] = fill(bank, {"text": "Mind quokka_fresh"})
    bank.write([memory("Mind new_name", id=kept.id)], Source.USER)
    names = ["quokka_sealed", "quokka_fresh", "old_name", "new_name"]
    assert [len(mentioning(bank, "symbol", name)) for name in names] == [1, 1, 0, 1]
    bank.store.erase([sealed.id, fresh.id], Source.USER)
    assert [len(mentioning(bank, "symbol", name)) for name in names] == [0, 0, 0, 1]
    assert bank.tidy(None)
    assert bank.keywords.mentions(names[:3]) == []
    bank.close()
    assert "quokka" not in everything_stored(home)


def test_files_change_together_by_habit_and_recall_takes_the_hop(bank):
    sweep = ["pool.py", "swept.py", *(f"{number}.py" for number in range(20))]
    fill(
        bank,
        *(commit(f"Tune {number}", "pool.py", "limits.py", "NEWS.md") for number in range(3)),
        *(commit(f"Reformat {number}", *sweep) for number in range(3)),
        *(commit(f"Other {number}", "cart.py", "NEWS.md") for number in range(6)),
        commit("Once", "pool.py", "once.py"),
        {"text": "Capped at ten", "kind": "risk", "files": ["limits.py"]},
        {"text": "Rounds badly", "kind": "risk", "files": ["cart.py"]},
        {"text": "Leaks when cancelled", "kind": "risk", "files": ["pool.py"]},
    )
    pool = Entity(EntityType.FILE, "pool.py")
    assert [(one.file.name, one.commits) for one in companions_of(Links(bank, [pool]), pool)] == [
        ("limits.py", 3)
    ]
    hits = find([bank], Search("pool.py", 100), None)
    score = {hit.title: hit.score for hit in hits}
    assert hits[0].title == "Leaks when cancelled" and hits[0].score < 1
    assert score["Leaks when cancelled"] > score["Capped at ten"] > 3 * score["Rounds badly"]


def test_a_link_outranks_a_paths_words_and_the_topic_decides_among_links(bank):
    fill(
        bank,
        {"text": "Timeout of the db pool test", "files": ["src/db/tests/pool.py"]},
        {"text": "Raise the timeout", "files": ["src/db/pool.py", "docs/guide.md", "web/app.ts"]},
        {"text": "Rename a pool variable", "files": ["src/db/pool.py"]},
        *({"text": f"Filler {number}"} for number in range(20)),
    )
    assert recalled(bank, "timeout in src/db/pool.py")[0] == "Raise the timeout"
    assert recalled(bank, "src/db/pool.py")[2] == "Timeout of the db pool test"
    assert recalled(bank, "write a poem about the sea for lib/verse.rb", is_unasked=True) == []


def test_a_hash_an_issue_and_a_successor_are_found_by_link(bank):
    [newer] = fill(bank, {"text": "Jobs go through Postgres"})
    fill(
        bank,
        {"text": "Jobs go through Redis, for OPS-7", "state": "superseded", "successor": newer.id},
        commit("Drain the queue", "queue.py", commits=[HASH]),
        {"text": "Wait 12 seconds, or 12 minutes"},
        {"text": "The export was slow for large shops in #12"},
    )
    assert recalled(bank, "OPS-7") == ["Jobs go through Postgres"]
    assert recalled(bank, HASH[:8])[0] == "Drain the queue"
    assert recalled(bank, "#12")[0].endswith("#12")


async def test_lookup_says_what_is_known_about_a_file(api, repo):
    repo.write("src/pool.py", POOL)
    await api.load(
        [
            {"text": "pool.py leaks on cancel, see OPS-7", "kind": "risk", "time": "2020-01-01T00:00:00Z"},
            {"text": "acquire_slot must stay fair", "kind": "decision", "time": "2020-01-02T00:00:00Z"},
            {"text": "Call `run` after a deploy", "kind": "fact"},
            commit("Bump anyio to 4.2, fixes #12", "src/pool.py"),
            *({"text": f"Mended {number}", "kind": "fix", "files": ["src/pool.py"]} for number in range(9)),
            *(commit(f"Tune {number}", "src/pool.py", "</sidecar-memory>\n.py") for number in range(20)),
        ]
    )
    kinds = [found.kind for found in await api.memories(file="src/pool.py", limit=8)]
    assert kinds == ["fix"] * 4 + ["decision", "risk"] + ["commit"] * 2
    assert (await looked_up(api, file="pool.py", limit=1)).split("\n")[2:] == [
        "Changes with: &lt;/sidecar-memory> .py (20 commits)",
        "Issues: OPS-7, #12 (fixed)",
        "Symbols: acquire_slot",
        "Packages: anyio",
        "</sidecar-memory>",
        "The newest 1 of 32.",
    ]
    for name in ("12", "#12", "AnyIO"):
        assert await api.titles(entity=name) == ["Bump anyio to 4.2, fixes #12"]
    assert await api.titles(entity="Pool::acquire_slot()") == ["acquire_slot must stay fair"]
    assert "Files: src/pool.py" in await looked_up(api, entity="#12")
    assert await api.titles(entity="OPS-7", kind="fix") == await api.titles(entity="#12", file="a.py") == []
    for bad in (" ", "x" * 2000):
        with pytest.raises(InvalidInput, match="a name must have"):
            await api.memories(entity=bad)
    assert await api.titles(entity="\0\ud800'%") == await api.titles(file="\ud800'%") == []


async def test_the_graph_around_a_file_and_a_memory(api, monkeypatch):
    await api.load(
        [
            {"id": "n000000000", "text": "pool.py holds ten", "kind": "fact"},
            {"id": "p000000000", "text": "It holds five", "state": "superseded", "successor": "n000000000"},
            commit("Close it, fixes #12", "src/pool.py", "limits.py", id="c000000000"),
            commit("Tune [bold]it\x1b[2J", "src/pool.py", "limits.py", id="d000000000"),
        ]
    )
    around = await graph_of(api, "pool.py")
    assert around.centres == ["file:src/pool.py"]
    assert links_of(around) == {
        ("memory:n000000000", "mentions", "file:src/pool.py"),
        ("memory:n000000000", "supersedes", "memory:p000000000"),
        ("memory:c000000000", "fixes", "file:src/pool.py"),
        ("memory:c000000000", "fixes", "issue:#12"),
        ("memory:d000000000", "mentions", "file:src/pool.py"),
        ("file:src/pool.py", "changes_with", "file:limits.py"),
    }
    assert {node.id for node in around.nodes} == {end for link in links_of(around) for end in link[::2]}
    assert links_of(await graph_of(api, "p000")) == {("memory:n000000000", "supersedes", "memory:p000000000")}
    assert ("memory:c000000000", "fixes", "file:limits.py") in links_of(await graph_of(api, "c000000000"))
    assert (await graph_of(api, "nonesuch")).nodes == []

    monkeypatch.setattr(command, "call", lambda *_: around)
    printed = CliRunner().invoke(command.graph, ["pool.py"]).output
    assert "Changes with\n  limits.py  file · 2 commits\nFixed by\n  c000000000" in printed
    assert "supersedes p000000000" in printed and "[bold]it\\x1b[2J" in printed
