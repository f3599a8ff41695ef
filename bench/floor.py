"""What a prompt is given unasked: the right commit for a project's own query, and nothing for another's."""

import os
import time
from statistics import fmean

import click

from bench.sets import DEFAULT_FOLDER, read_set
from sidecar.cli.sandbox import Sandbox, open_sandbox

_QUERIES = 150


@click.command()
def main() -> None:
    items, queries = read_set(DEFAULT_FOLDER / "coding")
    print(
        f"{'scope':24}{'own: right one given':>22}{'of those recall puts first':>28}{'others: nothing':>18}"
    )
    for scope in dict.fromkeys(query.scope for query in queries):
        with open_sandbox() as sandbox:
            sandbox.load(item.as_import_line() | {"kind": "commit"} for item in items if item.scope == scope)
            sandbox.settle()
            sandbox.client.call("pause")  # Or the queries would be learned from, and match one another.
            given, firsts = [], []
            for query in [query for query in queries if query.scope == scope][:_QUERIES]:
                request = {"query": query.query, "limit": 1, "project": str(sandbox.project)}
                right = [
                    hit["id"]
                    for hit in sandbox.client.call("recall", request)["hits"]
                    if hit["ref"] in query.relevant
                ]
                given.append(bool(right) and right[0] in _told(sandbox, query.query))
                firsts += given[-1:] if right else []
            others = [query.query for query in queries if query.scope != scope]
            silent = [not _told(sandbox, query) for query in others[:: len(others) // _QUERIES]]
            print(f"{scope:24}{fmean(given):22.3f}{fmean(firsts):28.3f}{fmean(silent):18.3f}", flush=True)


def _told(sandbox: Sandbox, prompt: str) -> str:
    name = os.urandom(8).hex()
    step = {"type": "prompt", "id": name, "session": name, "text": prompt, "hears": True}
    times = {"time": time.time(), "deadline": time.time() + 60, "folder": str(sandbox.project)}
    return str(sandbox.client.call("hook", {"step": step | times})["context"])


if __name__ == "__main__":
    main()
