"""Memories follow their code, and know when it is gone."""

import os

import pytest

from sidecar.capture.syntax import Outline
from sidecar.curate import staleness
from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Scope
from sidecar.service.service import open_service
from sidecar.service.surveying import survey
from tests.desk import sitting_at
from tests.helpers import Api, Repo

pytestmark = pytest.mark.anyio

HASHING = '''def hash_password(password, salt):
    """Slow on purpose."""
    if not password:
        raise ValueError('empty password')
    digest = bcrypt.hashpw(password.encode('utf-8'), salt, rounds=12)
    return digest.decode('ascii')
'''
OTHER = "def greet(name):\n    return f'Hello, {name}'\n"
AUTH = f"import bcrypt\n\n\n{HASHING}\n\n{OTHER}"
SAYING = "`hash_password` uses bcrypt with 12 rounds"
REWRITTEN = "def hash_password(password):\n    return HASHER.run(password)\n"


@pytest.fixture
async def noted(api, repo):
    repo.commit("Start", {"src/auth.py": AUTH})
    return await api.record(SAYING, kind="note")


def change(repo, files):
    for name, text in files.items():
        (repo.path / name).unlink() if text is None else repo.write(name, text)


async def standing(api, memory_id):
    await api.settle()
    memory = await api.get(memory_id)
    return memory.state, memory.note


KEPT = {
    "reformatted": {
        "src/auth.py": AUTH.replace("'", '"')
        .replace("    ", "\t")
        .replace("hashpw(", "hashpw(\n")
        .replace("12)", "12,\n)")
    },
    "commented": {
        "src/auth.py": AUTH.replace("Slow on purpose.", "Other words.").replace(
            "    digest =", "    # Why.\n    digest ="
        )
    },
    "renamed": {"src/auth.py": AUTH.replace("hash_password", "derive_key")},
    "locals renamed": {
        "src/auth.py": AUTH.replace("digest", "out")
        .replace("password,", "raw,")
        .replace("password.", "raw.")
        .replace("password:", "raw:")
    },
    "extended": {"src/auth.py": AUTH.replace("    digest =", "    log.info('hashing')\n    digest =")},
    "neighbour removed": {"src/auth.py": AUTH.replace(OTHER, "")},
    "file moved": {"src/auth.py": None, "lib/security.py": AUTH},
    "moved": {"src/auth.py": OTHER, "src/hashing.py": HASHING},
    "moved and renamed": {
        "src/auth.py": OTHER,
        "src/keys.py": HASHING.replace("hash_password", "derive_key"),
    },
    "half-typed above": {"src/auth.py": AUTH.replace("import bcrypt", "import bcrypt\nx = call(")},
}
BROKEN = {
    "hash_password was removed from src/auth.py": {"src/auth.py": OTHER},
    "hash_password in src/auth.py was rewritten": {"src/auth.py": REWRITTEN},
    "hash_password in src/auth.py no longer has bcrypt": {"src/auth.py": AUTH.replace("bcrypt", "argon2")},
    "hash_password in src/auth.py no longer has 12": {"src/auth.py": AUTH.replace("12", "14")},
}


@pytest.mark.parametrize("name", KEPT)
async def test_a_rename_move_or_reformat_keeps_it_active(api, repo, noted, name):
    change(repo, KEPT[name])
    assert await standing(api, noted) == ("active", None)
    repo.commit("Tidy")
    assert await standing(api, noted) == ("active", None)
    assert (await api.get(noted)).grounds.anchors


@pytest.mark.parametrize("reason", BROKEN)
async def test_it_goes_stale_with_the_reason_and_commit_and_heals(api, repo, noted, reason):
    change(repo, BROKEN[reason])
    assert await standing(api, noted) == ("stale", reason)
    sha = repo.commit("Rework hashing")
    repo.commit("Later", {"src/auth.py": (repo.path / "src/auth.py").read_text() + "\nX = 1\n"})
    assert await standing(api, noted) == ("stale", f"{reason}, in commit {sha[:8]} (Rework hashing)")
    repo.write("src/auth.py", AUTH)
    assert await standing(api, noted) == ("active", None)


async def test_a_stale_memory_ranks_lower_and_says_why_everywhere(api, repo, noted):
    rival = await api.record(
        "We chose bcrypt for its rounds, as the audit asked of all our password code", kind="note"
    )
    assert await api.found("hash_password bcrypt rounds") == [noted, rival]
    before = (await api.recall("bcrypt rounds", kind="note")).hits
    sha = repo.commit("Drop it", {"src/auth.py": OTHER})
    hits = (await api.recall("bcrypt rounds", kind="note")).hits
    assert [hit.id for hit in hits] == [rival, noted] != [hit.id for hit in before]
    assert (hits[1].state, sha[:8] in hits[1].note) == ("stale", True)
    assert (
        f"stale: hash_password was removed from src/auth.py, in commit {sha[:8]}"
        in (await api.context()).text
    )
    assert [memory.id for memory in await api.memories(state="stale")] == [noted]
    assert noted not in await api.found("bcrypt", state="active")


async def test_a_move_in_two_steps_heals_and_the_file_filter_follows(api, repo, noted):
    repo.write("src/auth.py", OTHER)
    assert (await standing(api, noted))[0] == "stale"
    repo.write("src/hashing.py", HASHING)
    assert await standing(api, noted) == ("active", None)
    assert [memory.id for memory in await api.memories(file="src/hashing.py")] == [noted]


async def test_a_look_alike_that_was_always_there_is_no_move(api, repo):
    repo.commit("Start", {"a.py": HASHING, "b.py": HASHING.replace("hash_password", "hash_token")})
    noted = await api.record(SAYING)
    repo.write("a.py", "")
    assert (await standing(api, noted))[0] == "stale"


async def test_a_copy_that_outlives_the_original_is_no_rename(api, repo, noted):
    repo.commit("Copy", {"src/tokens.py": HASHING.replace("hash_password", "hash_token")})
    repo.commit("Drop it", {"src/auth.py": OTHER})
    assert (await standing(api, noted))[0] == "stale"


@pytest.mark.parametrize(
    ("file", "before", "after", "state"),
    [
        ("a.py", "MAX_TRIES = 3", "MAX_TRIES: int = 3", "active"),
        ("a.py", "MAX_TRIES = 3", "ATTEMPTS = 3", "active"),
        ("a.py", "MAX_TRIES = 3", "MAX_TRIES = 5", "stale"),
        (
            "a.py",
            "def MAX_TRIES(a):\n  return sum(a)",
            "def MAX_TRIES(a: list) -> int:\n  return sum(a)",
            "active",
        ),
        ("a.py", "def MAX_TRIES(a):\n  return sum(a)", "def MAX_TRIES(a):\n  return Policy().limit", "stale"),
        (
            "a.ts",
            "function MAX_TRIES(a) { return a * 2 + 1 }",
            "export const MAX_TRIES = (a: number) => a * 2 + 1",
            "active",
        ),
    ],
)
async def test_small_symbols(api, repo, file, before, after, state):
    repo.commit("Start", {file: before})
    noted = await api.record("MAX_TRIES is what the gateway allows")
    repo.write(file, after)
    assert (await standing(api, noted))[0] == state


@pytest.mark.parametrize(
    ("file", "source", "saying", "symbol"),
    [
        (
            "a.py",
            "class Pool:\n  def acquire(s): ...\nclass Lock:\n  def acquire(s): ...",
            "Lock.acquire blocks",
            "Lock.acquire",
        ),
        ("a.rs", "impl Cache {\n  fn evict() {}\n}", "Cache::evict drops everything", "Cache.evict"),
        ("a.rb", "class User\n  def activate\n  end\nend", "User#activate skips validation", "User.activate"),
        ("Makefile", "all:\n\techo", "The Makefile needs GNU make", ""),
    ],
)
async def test_code_is_named_as_people_name_it(api, repo, file, source, saying, symbol):
    repo.write(file, source)
    anchors = (await api.get(await api.record(saying))).grounds.anchors
    assert [(anchor.file, anchor.symbol) for anchor in anchors] == [(file, symbol)]


async def test_a_number_in_a_file_is_watched(api, repo):
    compose = "services:\n  db:\n    image: postgres\n    restart: always\n    ports: [5433]\n"
    repo.write("compose.yml", compose)
    noted = await api.record("Postgres is on 5433, see compose.yml")
    repo.write("compose.yml", compose.replace("5433", "6000"))
    assert await standing(api, noted) == ("stale", "compose.yml no longer has 5433")


async def test_the_commit_named_is_the_one_that_did_what_the_reason_says(api, repo, noted):
    repo.commit("Rewrite", {"src/auth.py": REWRITTEN})
    sha = repo.commit("Remove", {"src/auth.py": OTHER})
    assert (await standing(api, noted))[
        1
    ] == f"hash_password was removed from src/auth.py, in commit {sha[:8]} (Remove)"


async def test_a_move_is_not_blamed_for_a_later_removal(api, repo, noted):
    repo.git("mv", "src/auth.py", "src/keys.py")
    repo.commit("Move")
    sha = repo.commit("Remove", {"src/keys.py": OTHER})
    assert (await standing(api, noted))[
        1
    ] == f"hash_password was removed from src/keys.py, in commit {sha[:8]} (Remove)"


async def test_a_class_that_is_spoken_of_is_anchored_beside_its_method(api, repo):
    source = "class RateLimiter:\n    window = 60\n    def reset(self):\n        self.calls.clear()\n"
    repo.write("a.py", source)
    noted = await api.record("RateLimiter counts over 60 seconds; call reset() in tests")
    repo.write("a.py", source.replace("60", "5"))
    assert await standing(api, noted) == ("stale", "RateLimiter in a.py no longer has 60")


async def test_a_secret_leaves_no_mark_on_an_anchor(api, repo):
    sketches = set()
    for secret in ("483920", "112233"):
        repo.write("settings.py", f'DB_PASSWORD = "{secret}"')
        sketches.add(
            (await api.get(await api.record("`DB_PASSWORD` changes monthly"))).grounds.anchors[0].sketch
        )
    assert len(sketches) == 1


async def test_a_reason_follows_an_amend_and_drops_an_erased_subject(api, repo, noted):
    repo.commit("Drop it", {"src/auth.py": OTHER})
    await api.settle()
    repo.git("commit", "--amend", "-m", "Codename heron")
    sha = repo.git("rev-parse", "HEAD")
    assert (await standing(api, noted))[1].endswith(f"{sha[:8]} (Codename heron)")
    await api.forget((await api.memories(commit=sha))[0].id, erase=True)
    assert (await standing(api, noted))[1].endswith(sha[:8])


async def test_odd_paths_do_not_cost_a_memory_its_other_anchors(api, repo):
    repo.commit("Start", {"src/auth.py": AUTH})
    Repo.init(repo.path / "vendor").commit("Theirs", {"u.py": OTHER})
    repo.commit("Vendor it")
    (repo.path / "link").symlink_to("src")
    repo.write(os.fsdecode(b"caf\xe9.py"), "def make_coffee(): ...")
    noted = await api.get(await api.record(f"{SAYING}, as `make_coffee`, vendor/u.py and link/auth.py know"))
    assert [anchor.file for anchor in noted.grounds.anchors] == ["src/auth.py"]
    with pytest.raises(InvalidInput, match="anchors"):
        await api.load([{"text": "a", "grounds": {"anchors": [{"file": "a\0", "sketch": ""}]}}])


async def test_a_memory_about_a_file_follows_the_file(api, repo):
    repo.commit("Start", {"src/auth.py": AUTH})
    listed = await api.record("Nothing here may log", files=["src/auth.py"])
    named = await api.record("Keep auth.py free of imports from the web layer")
    repo.git("mv", "src/auth.py", "src/login.py")
    repo.commit("Rename")
    assert [await standing(api, one) for one in (listed, named)] == [("active", None)] * 2
    repo.git("rm", "src/login.py")
    sha = repo.commit("Use the gateway")
    reason = f"src/login.py was deleted, in commit {sha[:8]} (Use the gateway)"
    assert [await standing(api, one) for one in (listed, named)] == [("stale", reason)] * 2


async def test_vouching_for_a_stale_memory_anchors_it_anew(api, repo, noted):
    repo.write("src/auth.py", REWRITTEN)
    await api.update(noted, state="active")
    assert await standing(api, noted) == ("active", None)
    repo.write("src/auth.py", OTHER)
    assert (await standing(api, noted))[0] == "stale"


async def test_what_changed_while_the_daemon_was_down_is_found(home, repo):
    repo.commit("Start", {"src/auth.py": AUTH})
    async with open_service(home) as service:
        noted, other = [
            await Api(service, repo.path).record(text) for text in (SAYING, "`greet` is for tests")
        ]
    change(repo, {"src/auth.py": None, "lib/keys.py": HASHING.replace("hash_password", "derive_key")})
    repo.commit("Move", {f"many/{n}.py": f"N = {n}" for n in range(25)})
    repo.commit("More", {f"more/{n}.py": f"N = {n}" for n in range(60)})
    async with open_service(home) as service:
        api = Api(service, repo.path)
        assert [(await standing(api, one))[0] for one in (noted, other)] == ["active", "stale"]


async def test_files_that_never_existed_and_private_ones_anchor_nothing(api, repo):
    repo.commit("Start", {".gitignore": "out/\n", "out/a.py": AUTH, ".env": "A=1", "b.bin": "\0"})
    files = ["gone.py", "out/a.py", ".env", "b.bin", "../outside.py"]
    (repo.path.parent / "outside.py").write_text(AUTH)
    await api.load([{"text": SAYING, "files": files, "kind": "note"}])
    await api.record("Only login calls `hash_password`", files=files, kind="note")
    found = await api.memories(kind="note")
    assert [(one.state, (one.grounds and one.grounds.anchors) or ()) for one in found] == [("active", ())] * 2


async def test_an_export_carries_the_anchors_and_not_the_verdict(api, repo, noted, tmp_path):
    repo.commit("Drop it", {"src/auth.py": OTHER})
    page = await api.service.export(api.caller, requests.Export(scope=Scope.PROJECT))
    [exported] = [memory for memory in page.memories if memory.id == noted]
    assert (exported.state, exported.note, exported.grounds.anchors[0].symbol) == (
        "active",
        None,
        "hash_password",
    )


@pytest.mark.parametrize("kind", ["no commit", "no git", "shallow"])
async def test_it_works_without_a_history(api, repo, tmp_path, kind):
    folder = Repo(tmp_path / "elsewhere")
    if kind == "shallow":
        repo.commit("One"), repo.commit("Two", {"auth.py": AUTH})
        repo.git("clone", "--depth=1", repo.path.as_uri(), folder.path)
    elif kind == "no commit":
        Repo.init(folder.path)
    folder.write("auth.py", AUTH)
    api = api.at(folder.path)
    noted = await api.record(SAYING)
    change(folder, {"auth.py": None, "keys.py": AUTH})
    assert await standing(api, noted) == ("active", None)
    folder.write("keys.py", OTHER)
    assert await standing(api, noted) == ("stale", "hash_password was removed from keys.py")
    assert (await api.status()).problems == []


@pytest.mark.parametrize(
    ("file", "source", "symbols"),
    [
        ("a.py", "N = 1\nclass A:\n    @cache\n    def b(self):\n        x = 1\n", "N A A.b"),
        (
            "a.ts",
            "export const f = () => { const x = 1 }\nclass A { b() {} }\ninterface I { x: 1 }\ntype T = 1",
            "f A A.b I T",
        ),
        ("a.jsx", "export default function App() { return <p/> }", "App"),
        ("a.go", "package a\nconst N = 1\ntype A struct{}\nfunc (a A) B() {}\n", "N A B"),
        ("a.rs", "struct A { x: u8 }\nimpl A { fn b() {} }\nconst N: u8 = 1;", "A A A.b N"),
        ("A.java", "class A { int n = 1; void b() { int x = 1; } }", "A A.n A.b"),
        ("a.cs", "namespace S { class A { void B() {} } }", "A A.B"),
        ("a.c", "#define N 1\nstatic int *f(int x) { return 0; }", "N f"),
        ("a.rb", "module M\n  def ok?\n    1\n  end\nend\n", "M M.ok?"),
        ("a.php", "<?php class A { function b() {} }", "A A.b"),
        ("a.swift", "struct A {\n    public func b() {\n    }\n}\n", "A b"),
        ("a.md", "class notes are here", ""),
    ],
)
def test_symbols_are_found_in_many_languages(file, source, symbols):
    assert [symbol.path for symbol in Outline(file, source).symbols] == symbols.split()


async def test_later_saves_do_not_seek_missing_code_everywhere_again(api, repo, noted, monkeypatch):
    change(repo, {"src/auth.py": OTHER})
    gone = await standing(api, noted)
    assert gone[0] == "stale"
    with monkeypatch.context() as patched:
        patched.setattr(staleness, "files_defining", None)
        change(repo, {"src/auth.py": f"{OTHER}\nx = 1\n"})
        assert await standing(api, noted) == gone
        change(repo, {"src/auth.py": f"{OTHER}\n{HASHING.replace('hash_password', 'derive_key')}"})
        assert (await standing(api, noted))[0] == "active"
        assert (await api.status()).problems == []


async def test_missing_code_is_sought_in_a_saved_file_without_listing_the_tree(api, repo, noted, monkeypatch):
    change(repo, {"src/auth.py": OTHER, ".gitignore": "built.py\n"})
    assert (await standing(api, noted))[0] == "stale"
    monkeypatch.setattr(survey, "_SEARCH_EVERY_S", float("inf"))
    monkeypatch.setattr(staleness, "last_written", None)
    async with sitting_at(api) as desk:
        await desk.save("built.py", HASHING)
        assert await api.states(noted) == ["stale"]
        await desk.save("src/hashing.py", HASHING)
        assert await api.states(noted) == ["active"]


async def test_history_that_never_had_the_code_is_read_once(api, repo, monkeypatch):
    commits = [
        repo.commit(f"Step {number}", {"src/auth.py": f"{OTHER}x = {number}\n"}) for number in range(3)
    ]
    repo.write("src/auth.py", AUTH)
    noted = await api.record(SAYING)
    repo.write("src/auth.py", OTHER)
    gone = await standing(api, noted)
    assert gone == ("stale", "hash_password was removed from src/auth.py")
    repo.commit("Tidy")
    assert await standing(api, noted) == gone
    read, read_committed = [], staleness.read_committed
    monkeypatch.setattr(
        staleness, "read_committed", lambda *asked: read.append(asked[1]) or read_committed(*asked)
    )
    repo.commit("Elsewhere", {"README": "Hello"})
    assert await standing(api, noted) == gone
    assert set(read).isdisjoint(commits)
