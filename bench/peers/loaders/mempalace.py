"""Runs in the peer's environment: stores the texts on standard input, and names them in `names.json`."""

import json
import sys
from pathlib import Path

from mempalace.config import MempalaceConfig
from mempalace.embedding import get_embedding_function
from mempalace.ids import make_drawer_id_from_content
from mempalace.mcp_server import _get_collection, tool_add_drawer

_PLACE = ("project", "commits")
_BATCH = 32

texts = json.load(sys.stdin)
names = {text: make_drawer_id_from_content(*_PLACE, text) for text in texts}
chunk_size = MempalaceConfig().chunk_size
first, *short = (text for text in names if len(text) <= chunk_size)

# Its own tool cuts up the long texts, and shows what it would write beside each short one.
for text in [first, *(text for text in names if len(text) > chunk_size)]:
    result = tool_add_drawer(*_PLACE, text)
    assert result["success"], result
    names[text] = result["drawer_id"]
collection = _get_collection()
(metadata,) = collection.get(ids=[names[first]], include=["metadatas"])["metadatas"]

# With less padding, the vectors are the same and come sooner.
tokenizer = get_embedding_function().tokenizer
tokenizer.no_padding()
tokens = {text: len(tokenizer.encode(text).ids) for text in short}
short.sort(key=tokens.get)
for start in range(0, len(short), _BATCH):
    batch = short[start : start + _BATCH]
    tokenizer.enable_padding(length=tokens[batch[-1]])
    collection.upsert(ids=[names[text] for text in batch], documents=batch, metadatas=[metadata] * len(batch))
Path("names.json").write_text(json.dumps([names[text] for text in texts]))
