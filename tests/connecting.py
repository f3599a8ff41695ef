"""What the tests of `connect`, `setup` and `uninstall` share: a user's folder, and commands run in it."""

import os
import sys

import pytest
from click.testing import CliRunner

from sidecar.cli.app import app


@pytest.fixture(autouse=True)
def user(isolated, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # Hundreds of files are written.
    return tmp_path / "user"


def run(*arguments, code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def move_install(monkeypatch, folder):
    program = write(folder / "sidecar", "#!/bin/sh\n")
    program.chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(program)])
    return str(program)
