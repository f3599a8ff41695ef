"""What a forwarder must tell a new daemon for its client's session to carry on."""

from typing import Any

from sidecar.client.transport import Message

_OPEN = "textDocument/didOpen"
_CHANGE = "textDocument/didChange"
_SAVE = "textDocument/didSave"
_CLOSE = "textDocument/didClose"
_DIAGNOSTICS = "sidecar/diagnostics"
_KEPT = {"initialized", "notifications/initialized", "workspace/didChangeWorkspaceFolders"}


class Replay:
    """The handshake and, for an editor, each open document: its text as saved and the edits since."""

    def __init__(self) -> None:
        self.initialize: Message | None = None
        self._session: list[Message] = []
        self._documents: dict[str, list[Message]] = {}

    def note(self, message: Message) -> None:
        method = message.get("method")
        if method == "initialize":
            self.initialize = message
        elif method in _KEPT:
            self._session.append(message)
        elif method in (_OPEN, _CHANGE, _SAVE, _CLOSE, _DIAGNOSTICS):
            try:
                self._note_document(method, message)
            except (KeyError, IndexError, TypeError, AttributeError):
                return  # Malformed: the daemon will ignore it too.

    def notifications(self) -> list[Message]:
        return [*self._session, *(message for log in self._documents.values() for message in log)]

    def _note_document(self, method: str, message: Message) -> None:
        params = message["params"]
        uri = params["uri"] if method == _DIAGNOSTICS else params["textDocument"]["uri"]
        if method == _OPEN:
            self._documents[uri] = [message]
            return
        log = self._documents[uri]
        if method == _CLOSE:
            del self._documents[uri]
        elif method == _SAVE:
            if isinstance(params.get("text"), str):
                opened = log[0]["params"]["textDocument"] | {"text": params["text"]}
                diagnostics = [entry for entry in log if entry["method"] == _DIAGNOSTICS]
                log[:] = [log[0] | {"params": {"textDocument": opened}}, *diagnostics[-1:]]
        elif _replaces(message, log[-1]):
            log[-1] = message
        else:
            log.append(message)


def _replaces(message: Message, previous: Message) -> bool:
    if message["method"] != previous["method"]:
        return False
    changes: Any = message["params"].get("contentChanges")
    return changes is None or "range" not in changes[0]
