"""A small agent and a small editor that drive real `sidecar mcp` and `sidecar lsp` processes."""

import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Self

from sidecar.client import framing
from sidecar.client.transport import Message
from sidecar.model.errors import SidecarError

SIDECAR = [sys.executable, "-P", "-m", "sidecar"]


class PeerFailed(SidecarError):
    pass


class _Peer:
    """The forwarder answers every request by a deadline, so reading a reply cannot hang."""

    def __init__(self, channel: str, folder: str | Path, environment: Mapping[str, str]) -> None:
        self._name = f"`sidecar {channel}`"
        self.process = self._spawn([*SIDECAR, channel], folder, environment)
        assert self.process.stdin is not None and self.process.stdout is not None
        self._input = self.process.stdin
        read, self._frame = framing.FRAMINGS[channel]
        self._messages = read(self.process.stdout)
        self._last_id = 0
        self._unasked: list[Message] = []

    def __enter__(self) -> Self:
        try:
            self._shake_hands()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):
            self.process.communicate()

    def notify(self, method: str, params: Any = None) -> None:
        self._send({"method": method, "params": params or {}})

    def request(self, method: str, params: Any = None) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params or {}})
        for message in self._messages:
            if isinstance(message, dict) and message.get("id") == self._last_id and "method" not in message:
                if "error" in message:
                    raise PeerFailed(f"{method}: {message['error']['message']}")
                return message["result"]
            if isinstance(message, dict) and "method" in message:
                self._unasked.append(message)
        raise PeerFailed(f"{self._name} exited before it answered {method}")

    def receive(self, method: str) -> Any:
        """The parameters of the next such message that the other side sends unasked. Waits for ever."""
        earlier, self._unasked = iter(self._unasked), []
        for message in chain(earlier, self._messages):
            if isinstance(message, dict) and message.get("method") == method:
                self._unasked += earlier
                return message["params"]
        raise PeerFailed(f"{self._name} exited before it sent {method}")

    def _spawn(
        self, command: list[str], folder: str | Path, environment: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder, env=environment
        )

    def _shake_hands(self) -> None:
        raise NotImplementedError

    def _send(self, message: Message) -> None:
        self._input.write(self._frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))
        self._input.flush()


class Agent(_Peer):
    def __init__(self, folder: str | Path, environment: Mapping[str, str]) -> None:
        super().__init__("mcp", folder, environment)

    def call(self, tool: str, **arguments: object) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise PeerFailed(f"{tool}: {text}")
        return text

    def _shake_hands(self) -> None:
        client = {"name": "sidecar", "version": "0"}
        self.request(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        )
        self.notify("notifications/initialized")


class Editor(_Peer):
    def __init__(self, folder: str | Path, environment: Mapping[str, str], **initialize: object) -> None:
        super().__init__("lsp", folder, environment)
        self._initialize = initialize
        self._root = Path(folder)
        self._version = 0

    def open(self, file: Path) -> None:
        document = {"uri": file.as_uri(), "languageId": "", "version": 0, "text": file.read_text("utf-8")}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, file: Path, text: str) -> None:
        self._version += 1
        document = {"uri": file.as_uri(), "version": self._version}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def save(self, file: Path, text: str) -> None:
        self.change(file, text)
        file.write_text(text, "utf-8")
        self.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}, "text": text})

    def hints(self, file: Path) -> list[Message]:
        """Wait until the file is given some."""
        while True:
            published = self.receive("textDocument/publishDiagnostics")
            if published["uri"] == file.as_uri() and published["diagnostics"]:
                return list(published["diagnostics"])

    def hover(self, file: Path, line: int, character: int) -> Any:
        position = {"line": line, "character": character}
        return self.request(
            "textDocument/hover", {"textDocument": {"uri": file.as_uri()}, "position": position}
        )

    def diagnose(self, file: Path, diagnostics: list[Message]) -> None:
        self.notify("sidecar/diagnostics", {"uri": file.as_uri(), "diagnostics": diagnostics})

    def _shake_hands(self) -> None:
        usual: Message = {"processId": None, "rootUri": self._root.as_uri(), "capabilities": {}}
        self.request("initialize", usual | self._initialize)
        self.notify("initialized")
