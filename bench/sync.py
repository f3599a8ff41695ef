"""How soon a new device has a large space, and what an idle sync costs. It needs SeaweedFS's `weed`."""

import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import psutil

from bench import machine
from bench.markdown import table
from bench.seaweed import BUCKET, Seaweed, serving
from sidecar.cli.measuring.workload import Workload
from sidecar.cli.sandbox import Sandbox, open_sandbox
from sidecar.sync.spaces.credentials import find_access

_PATIENCE_S = 3600
_STRANGERS = 2500


@click.command(context_settings={"show_default": True})
@click.option("--memories", type=click.IntRange(1000), default=50_000)
@click.option("--edits", type=click.IntRange(10), default=1000, help="Each is synced by itself.")
def main(memories: int, edits: int) -> None:
    """Measure sync on made-up memories, in throwaway homes, against a real S3 server on loopback."""
    if not shutil.which("weed"):
        raise click.ClickException("this needs `weed` on the path; conda-forge has it as seaweedfs")
    with ExitStack() as held:
        server = held.enter_context(serving(Path(held.enter_context(tempfile.TemporaryDirectory()))))
        first, new = held.enter_context(open_sandbox()), held.enter_context(open_sandbox())
        _configure(first, "[model]\nenabled = false\n")
        _configure(new, "")  # It embeds while it takes them in, as it would for anyone.
        print(f"Importing {memories:,} memories", file=sys.stderr)
        workload = Workload()
        first.load(workload.memory() for _ in range(memories))
        first.settle()

        access = find_access(server.environment, "", "", "")
        key = {name: getattr(access, name) for name in ("endpoint", "key_id", "secret")}
        started = time.perf_counter()
        made = _call(first, "sync_init", url=f"s3://{BUCKET}", access=key)
        init_s = time.perf_counter() - started
        idle = list(_idle_as_history_grows(first, server, edits))
        first.stop()

        requests, started = server.requests(), time.perf_counter()
        [joined] = _call(new, "sync_join", invite=made["invite"], access=key)["spaces"]
        wanted = [str(number) for number in range(1000, memories + 1, memories // 20)]
        found = [_call(new, "recall", query=f"Case {ref}", limit=5)["hits"] for ref in wanted]
        join_s, requests = time.perf_counter() - started, server.requests() - requests
        status = new.status()
        is_whole = all(ref in {hit["ref"] for hit in hits} for ref, hits in zip(wanted, found, strict=True))
        if not is_whole or status.memories != memories:
            raise click.ClickException("the new device does not have every memory")
        resident_mb = psutil.Process(status.pid).memory_info().rss / 1e6
        new.stop()

        for number in range(_STRANGERS):
            server.objects.put(f"{made['space']['id']}/a{number}", b"")
        idle.append(_idle(first, server, f"The same, among {_STRANGERS:,} other objects"))

    print(f"{machine.describe()}. {memories:,} memories; the model was {status.model.state}.\n")
    rows = [
        ["`sync init`, which sends them all, s", f"{init_s:.1f}"],
        ["A new device, from no daemon to finding them by keyword, s", f"{join_s:.1f}"],
        ["Its requests", _spelled(requests)],
        ["Its daemon afterwards, MB", f"{resident_mb:.0f}"],
        ["In the remote, MB", f"{joined['bytes'] / 1e6:.1f}"],
    ]
    print(table(["First sync", ""], rows))
    print("\n" + table(["An idle `sync now`, after", "Objects", "Requests", "ms"], idle))


def _configure(sandbox: Sandbox, settings: str) -> None:
    sandbox.home.create()
    Path(sandbox.home.settings).write_text(
        f"{settings}[sync]\ninterval_seconds = 0\n[curate]\nautomatic = false\n"
    )


def _call(sandbox: Sandbox, method: str, **arguments: object) -> Any:
    return sandbox.client.call(method, {"project": str(sandbox.project), **arguments}, timeout_s=_PATIENCE_S)


def _idle_as_history_grows(sandbox: Sandbox, server: Seaweed, edits: int) -> Iterator[list[str]]:
    yield _idle(sandbox, server, "The first sync")
    ids = [memory["id"] for memory in _call(sandbox, "lookup", limit=edits // 2)["memories"]]
    print(f"Syncing {edits:,} edits, one at a time", file=sys.stderr)
    for number in range(1, edits + 1):
        _call(sandbox, "update", id=ids[number % len(ids)], tags=[f"edit-{number}"])
        _call(sandbox, "sync_now")
        if number in (edits // 10, edits):
            yield _idle(sandbox, server, f"{number:,} more, of one edit each")


def _idle(sandbox: Sandbox, server: Seaweed, name: str) -> list[str]:
    sandbox.settle()
    _call(sandbox, "sync_now")
    requests, started = server.requests(), time.perf_counter()
    [space] = _call(sandbox, "sync_now")["spaces"]
    taken_ms = (time.perf_counter() - started) * 1000
    if space["error"] or space["sent"] or space["received"]:
        raise click.ClickException(f"the sync was not idle: {space}")
    return [name, f"{space['objects']:,}", _spelled(server.requests() - requests), f"{taken_ms:.0f}"]


def _spelled(requests: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in sorted(requests.items()))


if __name__ == "__main__":
    main()
