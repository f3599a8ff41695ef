"""What a prompt is given unasked: the right memory for a project's own query, and nothing for another's."""

import os
import time
from collections.abc import Sequence

from bench.sets import Query
from sidecar.cli.sandbox import Sandbox

_STRANGERS = 150


def told(sandbox: Sandbox, prompt: str) -> str:
    """As the first prompt of a conversation. Capture must be paused, or prompts would match one another."""
    name = os.urandom(8).hex()
    step = {"type": "prompt", "id": name, "session": name, "text": prompt, "hears": True}
    times = {"time": time.time(), "deadline": time.time() + 60, "folder": str(sandbox.project)}
    return str(sandbox.client.call("hook", {"step": step | times})["context"])


def strangers_to(scope: str, queries: Sequence[Query]) -> list[Query]:
    """Evenly from the set's other scopes."""
    others = [query for query in queries if query.scope != scope]
    return others[:: max(1, len(others) // _STRANGERS)]
