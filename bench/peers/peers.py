"""How each peer is installed, started and spoken to."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from bench.peers.data import content_of
from bench.sets import Item

DEPTH = 10

Call = tuple[str, dict[str, object]]


class Dialect(Struct, frozen=True, kw_only=True):
    recall: Callable[[str], Call]
    record: Callable[[Item], Call]
    hit: str
    """Matches each hit's name in a recall's reply."""
    recorded: str
    """Matches the reply to a record that was stored. Some failures come back as plain text."""
    is_approximate: bool = False
    """Its index of vectors can miss a memory that is unlike all the others."""

    def names_in(self, reply: str) -> list[str]:
        return list(dict.fromkeys(re.findall(self.hit, reply, re.MULTILINE)))


class Peer(Struct, frozen=True, kw_only=True):
    package: str
    requirements: tuple[str, ...]
    command: tuple[str, ...]
    settings: dict[str, str]
    model_folder: str
    """Under its home, where it looks before it downloads."""
    loader: str
    dialect: Dialect


SIDECAR_DIALECT = Dialect(
    recall=lambda query: ("memory_recall", {"query": query, "limit": DEPTH}),
    record=lambda item: ("memory_record", {"text": item.text, "files": item.files}),
    hit=r"^- (\w+) ",
    recorded=r"\w",
)

_MEMORY_SERVICE = Peer(
    package="mcp-memory-service",
    # With tokenizers 1.0, every record fails; in mempalace too.
    requirements=("mcp-memory-service[sqlite]==12.4.0", "tokenizers<1"),
    command=("memory", "server"),
    settings={
        "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_MEMORY_ALLOW_HASH_EMBEDDINGS": "0",
        "MCP_MDNS_ENABLED": "false",
        "MCP_SEMANTIC_DEDUP_ENABLED": "false",  # It would refuse commits that are merely alike.
    },
    model_folder=".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx",
    loader="mcp_memory_service.py",
    dialect=Dialect(
        recall=lambda query: ("memory_search", {"query": query, "limit": DEPTH}),
        record=lambda item: ("memory_store", {"content": content_of(item)}),
        hit=r"Hash: ([0-9a-f]{64})",
        recorded=r"hash: [0-9a-f]{64}",
    ),
)

PEERS = {
    "mcp-memory-service": _MEMORY_SERVICE,
    # Not its default, but it recalls better so.
    "mcp-memory-service-hybrid": replace(
        _MEMORY_SERVICE,
        dialect=replace(
            _MEMORY_SERVICE.dialect,
            recall=lambda query: ("memory_search", {"query": query, "limit": DEPTH, "mode": "hybrid"}),
        ),
    ),
    "mempalace": Peer(
        package="mempalace",
        requirements=("mempalace==3.11.0", "tokenizers<1"),
        command=("mempalace-mcp",),
        settings={"ANONYMIZED_TELEMETRY": "False"},
        model_folder=".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx",
        loader="mempalace.py",
        dialect=Dialect(
            recall=lambda query: ("mempalace_search", {"query": query, "limit": DEPTH}),
            record=lambda item: (
                "mempalace_add_drawer",
                {"wing": "project", "room": "commits", "content": content_of(item)},
            ),
            hit=r'"drawer_id": "(\w+?)(?:_chunk_\d+)?"',
            recorded=r'"success": true',
            is_approximate=True,
        ),
    ),
    "basic-memory": Peer(
        package="basic-memory",
        requirements=("basic-memory==0.24.1",),
        command=("basic-memory", "mcp"),
        settings={
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_NO_PROMOS": "1",  # Turns analytics off.
            "BASIC_MEMORY_FORCE_LOCAL": "true",
            "BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "true",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_CACHE_DIR": "{home}/models",
            # Its floor of 0.55 suits its default model, and would drop most of MiniLM's right hits.
            "BASIC_MEMORY_SEMANTIC_MIN_SIMILARITY": "0",
        },
        model_folder=f"models/models--Qdrant--all-MiniLM-L6-v2-onnx/snapshots/{'0' * 40}",
        loader="basic_memory.py",
        dialect=Dialect(
            recall=lambda query: ("search_notes", {"query": query, "page_size": DEPTH}),
            record=lambda item: (
                "write_note",
                {"title": item.title, "content": content_of(item), "directory": item.id.replace(":", "-")},
            ),
            hit=r"permalink: \S*?(commits/\d+)",
            recorded=r"permalink: ",
        ),
    ),
}
