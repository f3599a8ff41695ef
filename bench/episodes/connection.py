"""An editor's end of one language server process, be it pyright or `sidecar lsp`."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sidecar.cli.peer import PeerFailed
from sidecar.client import framing
from sidecar.client.transport import Message

_REPLY_TIMEOUT_S = 120
_CAPABILITIES = {
    "textDocument": {"publishDiagnostics": {"dataSupport": True}, "synchronization": {"didSave": True}},
    "workspace": {"configuration": True, "didChangeWatchedFiles": {"dynamicRegistration": True}},
}


class Connection:
    """`on_diagnostics` is called on the reading thread. Whoever makes a connection closes it."""

    def __init__(
        self,
        command: Sequence[str],
        root: Path,
        environment: Mapping[str, str],
        on_diagnostics: Callable[[str, list[Message]], None],
        *,
        options: Message | None = None,
        settings: Message | None = None,
    ) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=root,
            env=environment,
        )
        self._on_diagnostics = on_diagnostics
        self._settings = settings or {}
        self._replies: queue.Queue[Message] = queue.Queue()
        self._sending = threading.Lock()
        self._last_id = 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.request(
            "initialize",
            {
                "processId": None,
                "rootUri": root.as_uri(),
                "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}],
                "capabilities": _CAPABILITIES,
                "initializationOptions": options or {},
            },
        )
        self.notify("initialized", {})

    def notify(self, method: str, params: Message) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: Message) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        reply = self._replies.get(timeout=_REPLY_TIMEOUT_S)
        if "error" in reply:
            raise PeerFailed(f"{method}: {reply['error']['message']}")
        return reply.get("result")

    def close(self) -> None:
        assert self.process.stdin is not None
        with self._sending, suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._reader.join()

    def _read(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as output:
            for message in framing.read_frames(output):
                if isinstance(message, dict):
                    self._handle(message)
        self._replies.put({"error": {"message": "the server exited"}})

    def _handle(self, message: Message) -> None:
        method = message.get("method")
        if method is None:
            self._replies.put(message)
        elif method == "textDocument/publishDiagnostics":
            self._on_diagnostics(message["params"]["uri"], message["params"]["diagnostics"])
        elif "id" in message:
            result = None
            if method == "workspace/configuration":
                result = [self._settings.get(item.get("section"), {}) for item in message["params"]["items"]]
            with suppress(OSError, ValueError):  # The connection is closing.
                self._send({"id": message["id"], "result": result})

    def _send(self, message: Message) -> None:
        assert self.process.stdin is not None
        with self._sending:
            self.process.stdin.write(framing.as_frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))
            self.process.stdin.flush()
