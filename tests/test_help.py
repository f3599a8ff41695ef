"""The examples in help, and completion in real shells."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from sidecar.cli.app import app
from tests.connecting import run, write
from tests.editors.support import require_program


def every_command(command=app, words=("sidecar",)):
    yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, (*words, name))


def parse(line):
    """As far as click goes before it runs a command. Returns those that the line names, outermost first."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="|<>")
    lexer.whitespace_split = True
    words = list(lexer)
    words = words[words.index("sidecar") + 1 :]
    words = words[: next((at for at, word in enumerate(words) if word in ("|", "<", ">", ">>")), None)]
    context = app.make_context("sidecar", words)
    named = [app]
    while isinstance(named[-1], click.Group) and (words := [*context._protected_args, *context.args]):
        name, command, words = named[-1].resolve_command(context, words)
        context = command.make_context(name, words, parent=context)
        named.append(command)
    return named


def test_every_command_has_examples_that_parse(monkeypatch):
    for kind in (click.Path, click.File):  # The files that they name need not exist.
        monkeypatch.setattr(kind, "convert", lambda self, value, *_: value)
    for name, command in every_command():
        examples = [line.strip() for line in command.help.partition("\b")[2].strip().splitlines()]
        assert examples, f"{name} has no examples"
        for example in examples:
            assert command in parse(example), example


def test_every_summary_is_whole_and_on_one_line_at_80_columns():
    """Click leaves the last two free."""
    for name, group in every_command():
        shown = CliRunner().invoke(app, [*name.split()[1:], "--help"], terminal_width=78).stdout
        for inner, command in getattr(group, "commands", {}).items():
            summary = re.escape(command.get_short_help_str(1000))
            assert re.search(rf"^  {inner} +{summary}$", shown, re.MULTILINE), inner


@pytest.mark.parametrize(
    "line", ["sidecar recal x", "sidecar list --newest", "sidecar pack add", "sidecar stop x"]
)
def test_a_wrong_example_would_not_parse(line):
    with pytest.raises(click.UsageError):
        parse(line)


# Each prints what its shell offers for the line in $LINE. Zsh's builtins work only in its line editor.
SCRIPTS = {
    "bash": """
        source ~/.local/share/bash-completion/completions/sidecar
        read -ra COMP_WORDS <<< "$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        "$(complete -p sidecar | sed 's/.*-F \\([^ ]*\\).*/\\1/')" sidecar; printf '%s\\n' "${COMPREPLY[@]}"
    """,
    "zsh": """
        fpath+=~/.zfunc; autoload -U compinit; compinit -u -D
        compadd() { print -l ${(P)@[-1]} }; _describe() { print -l ${${(P)3}%%:*} }
        words=(${=LINE}); CURRENT=$#words; $_comps[sidecar]
    """,
    "fish": 'complete --do-complete "$LINE" | cut -f 1',
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_shell_completes_without_the_daemon(shell, tmp_path, monkeypatch):
    require_program(shell)
    write(tmp_path / "bin/sidecar", f'#!/bin/sh\nexec "{sys.executable}" -P -m sidecar "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    run("completion", shell, "--save")
    monkeypatch.setenv("SIDECAR_HOME", str(tmp_path / "unused"))
    for line, offered in {"sidecar unp": ["unpin"], "sidecar list --kind dec": ["decision"]}.items():
        done = subprocess.run(
            [shell, "-c", SCRIPTS[shell]], env=os.environ | {"LINE": line}, capture_output=True
        )
        assert done.stdout.decode().split() == offered, done.stderr
    assert not (tmp_path / "unused").exists()


COMPLETE_ALL = """
import sys
from click.shell_completion import BashComplete
from sidecar.cli.app import app

def offered(words, start):
    return [item.value for item in BashComplete(app, {}, "sidecar", "").get_completions(words, start)]

def visit(words, command):
    assert "--help" in offered(words, "--")
    offered(words, "")
    for parameter in command.params:
        offered([*words, parameter.opts[0]], "")
    for name, inner in getattr(command, "commands", {}).items():
        visit([*words, name], inner)

assert "recall" in offered([], "") and "sidecar.cli.memories" not in sys.modules
assert offered(["connect"], "cod") == ["codex"] and offered(["nonesuch"], "x") == []
visit([], app)
print(*sys.modules)
"""


def test_no_completion_touches_the_home_or_loads_what_is_slow():
    loaded = subprocess.check_output([sys.executable, "-c", COMPLETE_ALL], text=True).split()
    assert "sidecar.cli.uninstall" in loaded
    assert not {"duckdb", "numpy", "onnxruntime", "mcp", "pygls"}.intersection(loaded)
    assert not Path(os.environ["SIDECAR_HOME"]).exists()
