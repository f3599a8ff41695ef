import os
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import click

from bench import machine
from bench.encoding import load_encoder
from bench.peers.cache import Cache
from bench.peers.data import read_data
from bench.peers.measuring import Figures, measure
from bench.peers.peers import PEERS
from bench.peers.servers import Server, loaded_peer, loaded_sidecar
from bench.peers.tables import OURS, comparison
from bench.sets import DEFAULT_FOLDER, Query
from sidecar import __version__
from sidecar.cli.measuring.stopwatch import Latency, Stopwatch
from sidecar.cli.peer import PeerFailed

_SYSTEMS = (OURS, *PEERS)
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "sidecar-peers")


@click.command(context_settings={"show_default": True})
@click.option("--system", "names", multiple=True, type=click.Choice(_SYSTEMS), default=_SYSTEMS)
@click.option("--size", "sizes", multiple=True, type=int, default=(500, 4713), help="Memories in the store.")
@click.option("--queries", type=click.IntRange(1), default=300)
@click.option("--records", type=click.IntRange(1), default=30)
@click.option("--starts", type=click.IntRange(1), default=3)
@click.option("--cache", "folder", type=Path, default=_CACHE, help="For the peers and their loaded stores.")
@click.option("--python", default=sys.executable, show_default=False, help="The one to install peers with.")
@click.option(
    "--fill",
    type=click.Choice(["first", "only", "never"]),
    default="first",
    help="When to load the stores that are not in the cache. With `never`, those are not measured.",
)
@click.option("--data", "sets", type=Path, default=DEFAULT_FOLDER, help="The folder that holds `coding`.")
def main(
    names: tuple[str, ...],
    sizes: tuple[int, ...],
    queries: int,
    records: int,
    starts: int,
    folder: Path,
    python: str,
    fill: str,
    sets: Path,
) -> None:
    """Measure sidecar and its peers, one at a time, on pytest's commits. Needs Linux or macOS."""
    data, cache = read_data(sets), Cache(folder, python)
    stores = {size: data.stored(size) for size in sizes}
    peers = {name: PEERS[name] for name in names if name != OURS}
    for size, items in stores.items():
        for peer in peers.values():
            if fill != "never" and not cache.is_filled(peer, items):
                print(f"Loading {size:,} memories into {peer.package}, once", file=sys.stderr)
                cache.fill(peer, items)
    if fill == "only":
        return

    asked, to_record = data.queries[:queries], data.to_record[:records]
    failed = []

    def figures_of(name: str, loading: AbstractContextManager[Server]) -> Figures | None:
        started = time.monotonic()
        with loading as server:
            try:
                figures = measure(server, asked, to_record, starts)
            except (PeerFailed, BrokenPipeError) as error:
                print(f"{name}: {error}\n{server.log.read_text(errors='replace')[-1000:]}", file=sys.stderr)
                failed.append(name)
                return None
        print(f"Measured {name} in {time.monotonic() - started:.0f} s", file=sys.stderr)
        return figures

    versions = dict.fromkeys(peer.requirements[0] for peer in peers.values())
    print(f"{machine.describe()}.\n{', '.join([f'sidecar {__version__}', *versions])}.")
    print(f"{len(asked)} queries, {len(to_record)} records and {starts} starts each.", flush=True)
    for size, items in stores.items():
        systems: dict[str, Figures | None] = dict.fromkeys(names)
        if OURS in names:
            alone = _embedding_alone(asked)
            systems[OURS] = figures_of(OURS, loaded_sidecar(items))
        for name, peer in peers.items():
            if cache.is_filled(peer, items):
                systems[name] = figures_of(name, loaded_peer(cache, peer, items))
        print(f"\n{comparison(size, systems)}", flush=True)
        if ours := systems.get(OURS):
            p50, p95 = ours.recall_p50_ms / alone.p50, ours.recall_p95_ms / alone.p95
            print(f"\nEmbedding a query alone takes {alone.p50} / {alone.p95} ms, as p50 / p95.", end=" ")
            print(f"sidecar's recall takes {p50:.1f}× / {p95:.1f}× that.")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


def _embedding_alone(queries: Sequence[Query]) -> Latency:
    encoder, watch = load_encoder(), Stopwatch()
    for query in queries:
        with watch.timing("embed"):
            encoder.encode(query.query)
    return watch.latencies()["embed"]


if __name__ == "__main__":
    main()
