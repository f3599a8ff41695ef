"""Runs in the peer's environment: stores the texts on standard input, and names them in `names.json`."""

import asyncio
import json
import sys
from pathlib import Path

from mcp_memory_service.config import SQLITE_VEC_PATH
from mcp_memory_service.models.memory import Memory
from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage
from mcp_memory_service.utils.hashing import generate_content_hash

_BATCH = 16


async def load(texts):
    storage = SqliteVecMemoryStorage(SQLITE_VEC_PATH)
    await storage.initialize()
    storage.embedding_model._tokenizer.no_padding()  # The vectors are the same, and come sooner.
    memories = {
        memory.content_hash: memory
        for memory in (Memory(text, generate_content_hash(text)) for text in sorted(texts, key=len))
    }
    waiting = list(memories.values())
    for start in range(0, len(waiting), _BATCH):
        for is_stored, message in await storage.store_batch(waiting[start : start + _BATCH]):
            assert is_stored, message
    await storage.close()


texts = json.load(sys.stdin)
asyncio.run(load(texts))
Path("names.json").write_text(json.dumps([generate_content_hash(text) for text in texts]))
