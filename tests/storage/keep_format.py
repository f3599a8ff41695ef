"""Keep a home of the format that a checkout writes, for every later sidecar to open.

python -m tests.storage.keep_format [CHECKOUT]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import duckdb

from tests.helpers import Repo

FORMATS = Path(__file__).with_name("formats")
EXPORT = "export.jsonl"
FORGOTTEN = "The staging database is reached through the zebra tunnel"


def main(checkout: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, repo = Path(scratch, "home"), Repo.init(Path(scratch, "shop"))
        os.environ |= {"SIDECAR_HOME": str(home), "HOME": scratch, "PYTHONPATH": str(checkout)}
        os.environ |= {"HF_HUB_OFFLINE": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        repo.git("config", "user.name", "test")
        repo.git("config", "user.email", "test@localhost")

        def sidecar(*arguments):
            command = [sys.executable, "-m", "sidecar", *arguments]
            return subprocess.run(command, cwd=repo.path, check=True, stdout=subprocess.PIPE).stdout

        try:
            _live_a_little(repo, sidecar)
            export = sidecar("export")
        finally:
            sidecar("stop")
        stores = {"user": home / "user/memory.duckdb", "project": next(home.glob("projects/*/memory.duckdb"))}
        with duckdb.connect(stores["project"], read_only=True) as store:
            [(number,)] = store.execute("SELECT value FROM marks WHERE name = 'format'").fetchall()
        with ZipFile(FORMATS / f"{number}.zip", "x", ZIP_DEFLATED) as kept:
            kept.writestr(EXPORT, export)
            for scope, path in stores.items():
                kept.write(path, f"{scope}.duckdb")


def _live_a_little(repo, sidecar):
    def record(text, *options):
        return json.loads(sidecar("record", text, *options, "--json"))["id"]

    repo.commit("Round each line of an invoice, not the total", {"pay.py": "def charge():\n    return 1\n"})
    prices = record("Prices are integer cents in charge()", "--kind", "decision", "--file", "pay.py")
    record("构建失败时先清理缓存 🧹", "--kind", "note", "--title", "Café")
    record("Answer in short sentences", "--kind", "preference", "--scope", "user")
    sidecar("edit", record("Deploys go out on Monday"), "--text", "Deploys go out on Tuesday")
    sidecar("forget", record(FORGOTTEN), "--yes")
    if b" pin " in sidecar("--help"):
        sidecar("pin", prices)
        sidecar("tag", prices, "money", "billing")
        sidecar("forget", record("The old queue ran on cron"), "--archive", "--yes")
        first = json.loads(sidecar("tasks", "add", "Write the refund form", "--json"))["task"]["id"]
        sidecar("tasks", "add", "Test the refund form", "--needs", first)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else ".").resolve())
