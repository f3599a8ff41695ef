"""What any editor gets over plain LSP: hints, hover, a code lens, symbols and code actions."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types
from markdown_it import MarkdownIt

from sidecar.lsp.documents import Document
from sidecar.model.memory import Kind, Memory, Source
from sidecar.model.times import utc_now
from sidecar.model.uris import path_of
from sidecar.recall import pages
from tests.helpers import Repo, error, everything_stored

BROKEN = "export const total = (order?: Order) => order.amount;\n"
AGAIN = "const face = '😀', name = user.name;\n"
PRICES = """\f
const face = '😀'; export function roundPrice(cents: number) {
  return Math.round(cents / 5) * 5;
}
"""
SHOWS = {"window": {"showDocument": {"support": True}}}


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def absent(name, place):
    return error(f"'{name}' is possibly 'undefined'.", source="ts", code=18048) | {"range": place}


def teach(editor, repo):
    file = repo.write("order.ts", BROKEN)
    editor.open(file)
    editor.diagnose(file, [absent("order", span(0, 40, 45))])
    editor.save(file, BROKEN.replace("order.", "order?."))
    editor.diagnose(file, [])
    return editor.request("sidecar/lookup", {"kind": "fix"})["memories"][0]["id"]


def actions(editor, file, place, **context):
    params = {
        "textDocument": {"uri": file.as_uri()},
        "range": place,
        "context": {"diagnostics": [], **context},
    }
    return editor.request("textDocument/codeAction", params)


def run(editor, command):
    editor.request("workspace/executeCommand", {name: command[name] for name in ("command", "arguments")})


def lenses(editor, file):
    return [
        lens["command"]
        for lens in editor.request("textDocument/codeLens", {"textDocument": {"uri": file.as_uri()}})
    ]


def test_a_known_error_gets_a_hint_whose_action_shows_the_diff(sidecar, repo):
    file = repo.write("user.ts", AGAIN)
    with sidecar.editor(capabilities=SHOWS) as editor:
        fix = teach(editor, repo)
        editor.open(file)
        editor.diagnose(file, [error("Cannot find name 'x'.", code=2304), absent("user", span(0, 26, 30))])
        [hint] = editor.hints(file)
        assert hint["message"].startswith("Fixed before in order.ts: export const total")
        assert (hint["range"], hint["severity"], hint["data"]) == (span(0, 26, 30), 4, {"id": fix})

        [action] = actions(editor, file, span(0, 27, 27))
        assert action["title"] == "Show the fix from order.ts"
        run(editor, action["command"])
        shown = path_of(editor.receive("window/showDocument")["uri"])
        assert "```diff\n@@ -1,1 +1,1 @@\n-export const total" in shown.read_text()

        # An editor that passes the hint back teaches nothing by it.
        editor.diagnose(file, [hint | {"severity": 1}])
        assert editor.receive("textDocument/publishDiagnostics")["diagnostics"] == []
        editor.diagnose(file, [absent("user", span(0, 26, 30))])
        editor.hints(file)
        sidecar.call("forget", ids=[fix], erase=True)
        assert editor.receive("textDocument/publishDiagnostics")["diagnostics"] == []
        assert not shown.exists()


def test_what_a_tap_reports_is_hinted_in_the_editor_in_its_own_units(sidecar, repo):
    file = repo.write("user.ts", AGAIN)
    in_bytes = {"general": {"positionEncodings": ["utf-8"]}}
    with (
        sidecar.editor() as editor,
        sidecar.editor(capabilities=in_bytes, initializationOptions={"tap": True}) as tap,
    ):
        for one in (editor, tap):
            one.open(file)
        tap.diagnose(file, [absent("user", span(0, 28, 32))])
        teach(tap, repo)
        assert [hint["range"] for hint in editor.hints(file)] == [span(0, 26, 30)]
        # With no way to show a document, the diff comes as a message.
        run(editor, actions(editor, file, span(0, 27, 27))[0]["command"])
        assert "+export const total" in editor.receive("window/showMessage")["message"]


def test_hover_lens_and_symbols_show_each_root_its_own_memories(sidecar, repo, tmp_path):
    other = Repo.init(tmp_path / "other")
    file, twin = repo.write("prices.ts", PRICES), other.write("prices.ts", PRICES)
    outside = tmp_path / "prices.ts"
    outside.write_text(PRICES)
    noted = sidecar.call("record", text="`roundPrice` rounds to five cents, as Swiss law asks", kind="fact")[
        "id"
    ]
    folders = [{"uri": one.path.as_uri(), "name": one.path.name} for one in (other, repo)]
    with sidecar.editor(workspaceFolders=folders, capabilities=SHOWS) as editor:
        for one in (file, twin, outside):
            editor.open(one)
        sidecar.settle()
        hover = editor.hover(file, 1, 36)
        assert ("Swiss law" in hover["contents"]["value"], hover["range"]) == (True, span(1, 35, 45))
        assert [
            editor.hover(*place) for place in ((file, 1, 7), (file, 9, 0), (twin, 1, 36), (outside, 1, 36))
        ] == [None] * 4
        [lens] = lenses(editor, file)
        assert (lens["title"], lenses(editor, twin), lenses(editor, outside)) == ("1 memory", [], [])
        run(editor, lens)
        assert noted in path_of(editor.receive("window/showDocument")["uri"]).read_text()

        [symbol] = editor.request("workspace/symbol", {"query": "swiss law"})
        assert editor.request("workspace/symbol", {"query": "roundPr"}) == [symbol]
        assert noted in path_of(symbol["location"]["uri"]).read_text()
        assert [editor.request("workspace/symbol", {"query": query}) for query in ("", "giraffe")] == [[], []]

        editor.save(file, PRICES.replace("roundPrice", "toCash"))
        sidecar.settle()
        assert "Swiss law" in editor.hover(file, 1, 36)["contents"]["value"]
        editor.save(file, "")
        sidecar.settle()
        assert lenses(editor, file)[0]["title"] == "1 memory, 1 stale"


def test_hover_follows_an_import_and_tells_namesakes_apart(sidecar, repo):
    classes = "class Pool:\n    def release(self): ...\nclass Lock:\n    def release(self): ...\n"
    files = {
        "pool.py": classes,
        "uses.py": "from pool import Pool\nPool().release()\n",
        "other.py": "\nlatch.release()\n",
    }
    pool, uses, other = (repo.write(name, text) for name, text in files.items())
    sidecar.call("record", text="Pool.release must run on the loop's thread")
    with sidecar.editor() as editor:
        for file in (pool, uses, other):
            editor.open(file)
        sidecar.settle()
        hovers = [editor.hover(file, line, 9) for file, line in ((pool, 1), (uses, 1), (pool, 3), (other, 1))]
    assert list(map(bool, hovers)) == [True, True, False, False]


def test_remember_this_keeps_a_selection_and_no_secret(sidecar, repo):
    file = repo.write("prices.ts", PRICES + 'const password = "swordfish";\n')
    with sidecar.editor() as editor:
        editor.open(file)
        assert (
            actions(editor, file, span(2, 2, 3)) == actions(editor, file, span(2, 2, 35), triggerKind=2) == []
        )
        for place in (span(2, 2, 35), span(4, 18, 27)):
            [action] = actions(editor, file, place)
            run(editor, action["command"])
        assert (
            editor.receive("window/showMessage")["message"] == "Remembered: return Math.round(cents / 5) * 5;"
        )
    note = sidecar.memories()[1]
    assert note["text"] == "From `roundPrice` in prices.ts:\n```ts\nreturn Math.round(cents / 5) * 5;\n```"
    assert (note["files"], note["source"]) == (["prices.ts"], "user")
    sidecar.run("stop")
    assert "swordfish" not in everything_stored(sidecar.home)


def test_each_feature_can_be_turned_off(sidecar, repo):
    file = repo.write("prices.ts", PRICES)
    sidecar.call("record", text="`roundPrice` rounds to five cents")

    def shown(editor):
        titles = [action["title"] for action in actions(editor, file, span(2, 2, 35))]
        found = {
            "hints": "Show the fix from order.ts" in titles,
            "hover": editor.hover(file, 1, 36),
            "code_lens": lenses(editor, file),
            "symbols": editor.request("workspace/symbol", {"query": "five cents"}),
            "remember": "Remember this" in titles,
        }
        return {name for name, value in found.items() if value}

    everything = {"hints", "hover", "code_lens", "symbols", "remember"}
    with sidecar.editor() as editor, sidecar.editor(initializationOptions={"hover": False}) as quiet:
        teach(editor, repo)
        for one in (editor, quiet):
            one.open(file)
        editor.diagnose(file, [absent("cents", span(2, 20, 25))])
        quiet.hints(file)
        assert (shown(editor), shown(quiet)) == (everything, everything - {"hover"})
        for name in everything:
            sidecar.configure(f"[editor]\n{name} = false\n")
            assert shown(editor) == everything - {name}


def test_floods_and_odd_files_are_taken_in_stride(sidecar, repo):
    files = [repo.write(f"many/{n}.ts", BROKEN.replace("Order", "Item")) for n in range(1500)]
    repo.git("branch", "mended", repo.commit("Start"))
    repo.commit("Break", dict.fromkeys(files, BROKEN))
    odd = {"binary.ts": b"\0\1", "latin.ts": "é".encode("latin-1"), "huge.ts": b"x\n" * 600_000}
    with sidecar.editor() as editor:
        teach(editor, repo)
        for name, content in odd.items():
            (repo.path / name).write_bytes(content)
            editor.diagnose(repo.path / name, [error("Bad", 10**12)])
            editor.notify("textDocument/didSave", {"textDocument": {"uri": (repo.path / name).as_uri()}})
        untitled = {"uri": "untitled:1", "languageId": "", "version": 0, "text": BROKEN}
        editor.notify("textDocument/didOpen", {"textDocument": untitled})
        editor.diagnose(files[0], [absent(f"a{n}", span(n, 0, 1)) for n in range(10_000)])
        assert len(editor.hints(files[0])) == 20
        for file in files:
            editor.diagnose(file, [error("Cannot find name 'Order'.")])
        editor.request("sidecar/status")
        repo.git("switch", "mended")
        for file in files:
            editor.diagnose(file, [])
        assert editor.request("sidecar/lookup", {"kind": "fix"})["total"] == 1
    assert "Traceback" not in Path(sidecar.home.log).read_text()


TEXT = st.text("ab\n\r\f\u2028é😀", max_size=12)


@given(TEXT, TEXT, TEXT, TEXT, st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_an_edit_lands_where_the_editor_meant(head, middle, tail, typed, encoding):
    def end_of(text):
        *lines, last = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return types.Position(
            len(lines),
            len(last.encode(encoding.replace("16", "16-le").replace("32", "32-le"))) * 8 // int(encoding[4:]),
        )

    head, middle = f"{head}.", f"{middle}."  # No position lies between a carriage return and its line feed.
    document = Document("file:///a", head + middle + tail, encoding)
    place = types.Range(end_of(head), end_of(head + middle))
    assert document.text_in(place) == middle
    document.apply_change(types.TextDocumentContentChangePartial(place, typed))
    assert document.source == head + typed + tail
    assert document.text_in(types.Range(end_of(""), types.Position(99, 0))) == document.source


PIECES = [
    "![a](http://b)",
    "[a]",
    "(b)",
    ": b",
    "<img src=x>",
    "<http://a>",
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "\\",
    " ",
    "    ",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join))
def test_stored_text_never_becomes_a_link_an_image_or_a_tag(text):
    now = utc_now()
    fields = {"kind": Kind.NOTE, "source": Source.AGENT, "time": now, "created": now, "updated": now}
    memory = Memory(id="a", title=" ".join(text.split()), text=text, files=(text,), note=text, **fields)
    for markdown in (pages.page(memory, now), pages.digest([memory, memory], 2, now)):
        html = MarkdownIt().render(markdown)
        assert "<img" not in html and "<a " not in html


@pytest.mark.parametrize("text", ["Use `a_b<T>` and snake_case", "x < y, [0] (first)"])
def test_ordinary_text_is_not_cluttered_with_escapes(text):
    assert pages.as_text(text) == text
