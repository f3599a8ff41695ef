"""What the tests of real editors share: one error, its fix, and the same error in another file."""

import os
import shutil
import sys
from pathlib import Path

import pytest

CLIENTS = Path(__file__).resolve().parents[2] / "editor-clients"
EDITORS_ARE_NEEDED = "SIDECAR_TESTS_NEED_EDITORS" in os.environ

# What comes before each error is 2, 3 and 6 units long in UTF-32, UTF-16 and UTF-8.
BROKEN = 'print("é😀", json.dumps({}))\n'
RECURRENCE = 'LIMIT = 3\nprint("é😀", os.getcwd())\n'
FIX_TITLE = "Fixed in report.py: Undefined name `json` (Ruff F821)"
HINT = "Fixed before in report.py"


def require(is_met, what):
    if not is_met:
        (pytest.fail if EDITORS_ARE_NEEDED else pytest.skip)(f"{what} is missing")


def require_program(name):
    require(shutil.which(name), name)


def write_sources(repo):
    repo.write("report.py", BROKEN)
    repo.write("données 1/paths.py", RECURRENCE)


def environment(sidecar):
    """With this install's `sidecar` and `ruff` first on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return sidecar.environment | {"PATH": path, "LC_ALL": "C.UTF-8"}
