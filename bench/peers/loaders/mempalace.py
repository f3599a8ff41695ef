"""Runs in the peer's environment: stores the texts on standard input, and names them in `names.json`."""

import json
import sys
from pathlib import Path

from mempalace.config import MempalaceConfig
from mempalace.embedding import get_embedding_function
from mempalace.mcp_server import tool_add_drawer

texts = json.load(sys.stdin)
tokenizer = get_embedding_function().tokenizer
padded_length = tokenizer.padding["length"]
names = []
for text in texts:
    # Unpadded, the vector is the same and comes sooner. A long text's chunks must be of one length.
    tokenizer.enable_padding(length=padded_length if len(text) > MempalaceConfig().chunk_size else None)
    result = tool_add_drawer("project", "commits", text)
    assert result["success"], result
    names.append(result["drawer_id"])
Path("names.json").write_text(json.dumps(names))
