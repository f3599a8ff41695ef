"""What an editor's saves and diagnostics leave behind."""

from datetime import timedelta
from pathlib import Path

import anyio
import pytest

from sidecar.model.events import Diagnostic
from sidecar.model.times import utc_now
from sidecar.service.editing.notices import Closed, Diagnosed, Edited, Opened, Saved
from sidecar.service.service import open_service
from tests.helpers import PATIENCE_S, Api, everything_stored
from tests.test_redaction import KEY_BLOCK, TAIL

pytestmark = pytest.mark.anyio

TEXTS = {
    "good": "a\nb\nc\n",
    "broken": "a\nb()\nc\n",
    "fixed": "a\nb?.()\nc\n",
    "commented": "a\nb()\nc\n// later\n",
    "unrelated": "a\nb()\nc\nd = 1\n",
    "failed": "a\nbb()\nc\n",
    "completed": "a\nbeta()\nc\n",
    "imported": "import { b } from 'x'\na\nb()\nc\n",
}
ERRORS = {
    "error": [Diagnostic(message="b is possibly undefined", source="ts", code="1", line=1)],
    "other": [Diagnostic(message="bb is possibly undefined", source="ts", code="1", line=1)],
    "syntax": [Diagnostic(message="'(' was not closed", source="ts", code="2", line=1)],
    "named": [Diagnostic(message="Cannot find name 'b'", source="ts", code="3", line=1)],
    "clear": [],
}


async def play(api, path, script, texts=TEXTS, errors=ERRORS):
    """Runs steps such as "open good, type broken, error, save", and returns the project's fixes."""
    buffer = None
    async with api.service.editors.session(api.caller) as editor:
        editor.territory.folders = [Path(api.caller.folder)]
        for step in script.split(", "):
            verb, _, name = step.partition(" ")
            buffer = texts.get(name, buffer)
            if verb in ("open", "save", "write"):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(buffer)
            if verb == "wait":
                api.service.now.advance(400)
            elif verb == "delete":
                path.unlink()
            elif verb == "type":
                editor.tell(Edited(path, buffer))
            elif verb in errors:
                editor.tell(Diagnosed(path, errors[verb]))
            elif verb != "write":
                editor.tell(
                    {"open": Opened(path, buffer), "save": Saved(path, None), "close": Closed(path)}[verb]
                )
            await editor.flush()
    return await api.memories(kind="fix")


@pytest.mark.parametrize(
    "script",
    [
        "open good, save broken, error, save fixed, clear",
        "open broken, error, type fixed, clear, save",
        "open broken, error, type fixed, error, save, error, clear",
        "open good, type broken, error, type fixed, clear, save",
        "open broken, error, clear, error, save fixed, clear",
        "open broken, error, clear, save fixed",
        "open broken, error, write fixed, clear",
        "open broken, error, write fixed, type fixed, clear",
        "open broken, error, type fixed, clear, write",
        "write broken, error, write fixed, clear",
        "open broken, error, save fixed, clear, type broken, error, close",
        "open broken, error, save fixed, clear, type broken, error, type fixed, clear, save",
        "open broken, error, save fixed, clear, wait, wait, save broken, error",
        "open broken, error, save failed, other, save fixed, clear",
        "write broken, error, save fixed, clear",
        "write broken, error, open broken, save fixed, clear",
        "save broken, error, save fixed, clear",
        "open good, type broken, error, save unrelated, error, save fixed, clear",
        "open broken, error, save fixed, wait, clear",
        "open broken, error, save fixed, clear, error, clear",
        "open broken, error, save unrelated, syntax, save fixed, clear",
        "open broken, error, save fixed, clear, save broken, error, save fixed, clear",
    ],
)
async def test_an_error_that_a_save_clears_is_one_fix(api, repo, script):
    [fix] = await play(api, repo.path / "src/a.ts", script)
    assert fix.title == "Fixed in a.ts: b is possibly undefined (ts 1)"
    assert "```diff\n@@ -1,3 +1,3 @@\n a\n-b()\n+b?.()\n c\n" in fix.text
    assert (fix.files, fix.source) == (("src/a.ts",), "editor")


@pytest.mark.parametrize(
    "script",
    [
        "open broken, error, save fixed, error",
        "open broken, error, clear",
        "open broken, error, clear, wait, save fixed",
        "open broken, error, save unrelated, clear",
        "open good, save broken, syntax, save fixed, clear",
        "open good, save broken, error, save good, clear",
        "open broken, error, save fixed, clear, save broken, error",
        "open broken, error, save fixed, clear, type broken, error, save",
        "open broken, error, delete, clear",
        "open broken, error, type fixed, clear",
        "open broken, error, type fixed, clear, type broken, error, save",
        "open broken, error, type fixed, clear, close, open fixed, save",
        "open broken, error, save fixed, close, clear",
        "open broken, error, save fixed, other",
        "open good, type broken, error, type good, clear, save",
        "open good, type broken, syntax, type fixed, clear, save",
        "open good, type broken, error, type completed, clear, save",
        "open broken, error, save commented, clear",
        "open broken, error, save unrelated, wait, clear",
        "open broken, error, save unrelated, error, wait, clear",
        "open broken, error, save unrelated, clear, error",
        "open broken, error, type unrelated, clear, save, wait, error",
        "open broken, error, save unrelated, syntax",
    ],
)
async def test_these_are_no_fix(api, repo, script):
    assert await play(api, repo.path / "a.ts", script) == []
    assert await api.memories(state="archived") == []


async def test_an_edit_elsewhere_counts_if_it_names_the_error(api, repo):
    assert len(await play(api, repo.path / "a.ts", "open broken, named, save imported, wait, clear")) == 1


@pytest.mark.parametrize(
    "message",
    [
        "expected `i32`, found `&str`",
        "Expected '===' and instead saw '=='.",
        "Cannot find 'syntax-highlighter'",
    ],
)
async def test_another_ordinary_error_does_not_hold_a_fix_back(api, repo, message):
    other = Diagnostic(message=message, code="no-restricted-syntax", line=2)
    errors = {"error": [*ERRORS["error"], other], "clear": [other]}
    assert len(await play(api, repo.path / "a.ts", STORY, TEXTS, errors)) == 1


@pytest.mark.parametrize(
    ("broken", "fixed", "message"),
    [
        ('x = (1\n  * "2")', "x = (1\n  * 2)", "bad operand"),
        ("a\n# a long comment", "a\n# short", "line too long"),
        ("package a\nfmt.Println()", 'import "fmt"\npackage a\nfmt.Println()', "undefined: fmt"),
    ],
)
async def test_fixes_that_a_slow_checker_confirms(api, repo, broken, fixed, message):
    errors = ERRORS | {"error": [Diagnostic(message=message, line=1)]}
    script = "open broken, error, save fixed, error, wait, clear"
    assert len(await play(api, repo.path / "a", script, {"broken": broken, "fixed": fixed}, errors)) == 1


STORY = "open broken, error, save fixed, clear"


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        "config/.env.local",
        "PROD.ENV",
        "id_rsa",
        "dist/a.js",
        "a.log",
        ".git/hooks/x",
        "../outside.ts",
    ],
)
async def test_private_ignored_and_outside_files_are_never_captured(api, repo, name):
    repo.write(".gitignore", "dist/\n*.log\n")
    assert await play(api, repo.path / name, STORY) == []
    assert (await api.status()).project.events == 0


async def test_a_link_to_a_private_file_is_not_captured(api, repo):
    (repo.path / "settings.ts").symlink_to(repo.write(".env", ""))
    assert await play(api, repo.path / "settings.ts", STORY) == []


@pytest.mark.parametrize("padding", ["\0", "x" * 1_000_001], ids=["binary", "huge"])
async def test_binary_and_huge_files_are_skipped(api, repo, padding):
    assert (
        await play(api, repo.path / "a.ts", STORY, {name: text + padding for name, text in TEXTS.items()})
        == []
    )


async def test_a_large_edit_keeps_the_hunk_nearest_the_error(api, repo):
    lines = [f"line {n}" for n in range(6000)]
    edited = [f"{line}!" if n % 10 == 0 else line for n, line in enumerate(lines)]
    texts = {"broken": "\n".join(lines), "fixed": "\n".join(edited)}
    errors = ERRORS | {"error": [Diagnostic(message=f"bad {n}", line=5000) for n in range(40)]}
    [fix] = await play(api, repo.path / "a.ts", STORY, texts, errors)
    assert "-line 5000\n+line 5000!" in fix.text
    assert "and 35 more errors" in fix.text
    assert fix.text.count("\n") < 100


async def test_no_secret_in_a_file_or_an_error_reaches_disk(home, repo):
    # The key's first line is far above the hunk, so the hunk alone would not show that it is a key.
    key = KEY_BLOCK.replace(TAIL, "\n".join([TAIL] * 9))
    texts = {name: f"{key}\n{text}" for name, text in TEXTS.items()}
    texts = {name: f'{text}password = "swordfish"' for name, text in texts.items()}
    errors = ERRORS | {"error": [Diagnostic(message=f"'ghp_{TAIL}' and 'swordfish' are no numbers", line=22)]}
    async with open_service(home) as service:
        [fix] = await play(Api(service, repo.path), repo.path / "a.ts", STORY, texts, errors)
    assert "+b?.()" in fix.text
    stored = everything_stored(home)
    assert (TAIL in stored, "swordfish" in stored) == (False, False)


async def test_erasing_a_fix_takes_its_events_and_blocks_it(home, repo):
    async with open_service(home) as service:
        api = Api(service, repo.path)
        [fix] = await play(api, repo.path / "a.ts", STORY)
        assert (await api.status()).project.events == len(fix.events) + 1 == 3
        await api.forget(fix.id, erase=True)
        assert (await api.settle()).project.events == 0
    assert "possibly undefined" not in everything_stored(home)
    async with open_service(home) as service:
        assert await play(Api(service, repo.path), repo.path / "a.ts", STORY) == []


async def test_events_expire_and_the_fix_stays(home, repo):
    async with open_service(home) as service:
        await play(Api(service, repo.path), repo.path / "a.ts", STORY)
    async with open_service(home, now=lambda: utc_now() + timedelta(days=15)) as service:
        api = Api(service, repo.path)
        with anyio.fail_after(PATIENCE_S):
            while (await api.status()).project.events:
                await anyio.sleep(0.05)
        assert len(await api.memories(kind="fix")) == 1
