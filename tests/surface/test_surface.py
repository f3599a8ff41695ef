"""What people's scripts, settings and programs rely on is never removed, renamed or narrowed."""

import copy
from typing import Annotated, Literal

import click
import msgspec
import pytest

from sidecar import sdk
from sidecar.cli.app import app
from tests.surface import parts, typescript
from tests.surface.terms import breaks, extend, of_schema, read


def test_every_promise_is_kept():
    assert breaks(read(), parts.surface()) == {}


def test_the_snapshot_has_all_that_was_added():
    promised = read()
    assert [name for name, terms in parts.surface().items() if promised.get(name) != terms] == [], (
        "run `./dev docs`"
    )


def option(command, flag):
    return next(parameter for parameter in command.params if flag in parameter.opts)


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        (lambda command: command.params.remove(option(command, "--json")), ["--json"]),
        (lambda command: setattr(option(command, "--lines"), "opts", ["--count", "-n"]), ["--lines"]),
        (lambda command: setattr(option(command, "--lines"), "type", click.IntRange(1)), ["--lines", "-n"]),
        (lambda command: setattr(option(command, "--json"), "is_flag", False), ["--json"]),
        (lambda command: setattr(option(command, "--lines"), "required", True), [""]),
        (lambda command: command.params.append(click.Argument(["file"])), [""]),
        (lambda command: command.params.append(click.Option(["--since"])), []),
        (lambda command: setattr(option(command, "--lines"), "type", click.STRING), []),
    ],
)
def test_a_change_to_a_command_is_caught_unless_it_adds(change, broken):
    command = copy.copy(app.commands["logs"])
    command.params = list(map(copy.copy, command.params))
    change(command)
    promised = {name: terms for name, terms in read().items() if name.startswith("sidecar logs")}
    found = breaks(promised, dict(parts.commands(command, "sidecar logs")))
    assert sorted(found) == [f"sidecar logs {flag}".strip() for flag in broken]


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (Literal["a"], Literal["a", "b"]),
        (Literal["a"], str),
        (str, str | None),
        (int, float),
        (Annotated[int, msgspec.Meta(le=5)], Annotated[int, msgspec.Meta(le=6)]),
        (list[Annotated[str, msgspec.Meta(max_length=5)]] | None, list[str] | None),
        (msgspec.defstruct("A", [("x", int)]), msgspec.defstruct("A", [("x", int, 0)])),
        (msgspec.defstruct("A", []), msgspec.defstruct("A", [("x", int, 0)])),
    ],
)
def test_an_argument_may_widen_and_not_narrow(narrow, wide):
    narrow, wide = (dict(of_schema("it", msgspec.json.schema(kind))) for kind in (narrow, wide))
    assert not breaks(narrow, wide) and breaks(wide, narrow)


def test_a_change_to_either_sdk_is_caught(monkeypatch, tmp_path):
    def fetch(self, *, ids: str): ...

    monkeypatch.setattr(sdk.Client, "fetch", fetch)
    (tmp_path / "src").mkdir()
    for path in typescript.PACKAGE.glob("src/**/*.ts"):
        text = path.read_text("utf-8").replace("context(task?:", "context(task:")
        (tmp_path / "src" / path.name).write_text(text.replace("export { flush }", "export {}"), "utf-8")
    monkeypatch.setattr(typescript, "PACKAGE", tmp_path)
    promised = {name: terms for name, terms in read().items() if name.startswith(("python", "typescript"))}
    found = breaks(promised, dict([*parts.python(), *typescript.parts()]))
    assert list(found) == ["python Client.fetch ids", "typescript Client.context", "typescript flush"]


def test_writing_the_snapshot_only_adds(tmp_path):
    path = tmp_path / "snapshot.txt"
    extend({"gone": {}, "narrower": {"maximum": 5}, "wider": {"maximum": 5}}, path)
    broken = extend({"narrower": {"maximum": 4}, "wider": {"maximum": 6}, "new": {}}, path)
    assert list(broken) == ["gone", "narrower"]
    assert read(path) == {"gone": {}, "narrower": {"maximum": 5}, "wider": {"maximum": 6}, "new": {}}
