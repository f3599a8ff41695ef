"""Reading the peers' replies, and the arithmetic of the comparison. No peer is installed."""

import json

import pytest
from msgspec.structs import fields

from bench.peers.data import PROBE, Data
from bench.peers.measuring import Figures, rank_of
from bench.peers.peers import PEERS
from bench.peers.tables import comparison
from bench.sets import Item, Query

A, B = "a" * 64, "b" * 64
DRAWERS = [{"drawer_id": name} for name in ("drawer_a_chunk_000001", "drawer_b", "drawer_a_chunk_000000")]


@pytest.mark.parametrize(
    ("peer", "reply", "names"),
    [
        ("mcp-memory-service", f"1. Fix\n   Hash: {A}\n2. Add\n   Hash: {B}\n", [A, B]),
        ("mempalace", json.dumps({"results": DRAWERS}, indent=2), ["drawer_a", "drawer_b"]),
        (
            "basic-memory",
            "- permalink: commits/7\n- permalink: commits/7/note/x\n- permalink: main/commits/70",
            ["commits/7", "commits/70"],
        ),
        ("basic-memory", "No results", []),
    ],
)
def test_each_memory_in_a_reply_is_one_hit(peer, reply, names):
    assert PEERS[peer].dialect.names_in(reply) == names
    assert rank_of(names, set(names[1:])) == (2 if names else None)


def test_a_small_store_holds_every_target():
    items = [Item(str(number), "pytest", "text", "") for number in range(50)]
    data = Data(items, [Query("pytest", "query", frozenset({"7", "41"}), "close")], [])
    *stored, probe = data.stored(5)
    assert (len(stored), probe) == (5, PROBE)
    assert {"7", "41"} <= {item.id for item in stored}
    with pytest.raises(SystemExit, match="from 2"):
        data.stored(1)


def test_each_row_is_against_the_peer_that_is_best_in_it():
    def figures(**given):
        return Figures(**{field.name: 1 for field in fields(Figures)} | {"warm_start_ms": None} | given)

    rows = comparison(
        500,
        {
            "sidecar": figures(recall_p50_ms=10, warm_start_ms=50, start_ms=2000, hit5=0.9),
            "quick": figures(recall_p50_ms=40, start_ms=3000, hit5=0.7),
            "good": figures(recall_p50_ms=90, start_ms=1000, hit5=0.85),
            "absent": None,
        },
    ).splitlines()
    assert "| Recall p50, ms | 10.0 | 40.0 | 90.0 | – | 4.0× |" in rows
    assert "| Spawn to `initialize`, daemon running, ms | 50 | 3,000 | 1,000 | – | 20.0× |" in rows
    assert "| Spawn to `initialize`, nothing running, ms | 2,000 | 3,000 | 1,000 | – | 0.5× |" in rows
    assert "| hit@5 | 0.900 | 0.700 | 0.850 | – | +0.050 |" in rows
