"""What a forwarder must tell a new daemon for its client's session to carry on."""

from contextlib import suppress

from sidecar.client.transport import Message

_OPEN = "textDocument/didOpen"
_CHANGE = "textDocument/didChange"
_SAVE = "textDocument/didSave"
_CLOSE = "textDocument/didClose"
_DIAGNOSTICS = "sidecar/diagnostics"
_KEPT = {"initialized", "notifications/initialized", "workspace/didChangeWorkspaceFolders"}
_MAX_EDITS = 10_000
_MAX_UNOPENED_FILES = 100


class Replay:
    """The handshake and, for an editor, its open documents and the diagnostics of other files."""

    def __init__(self) -> None:
        self.initialize: Message | None = None
        self._session: list[Message] = []
        self._documents: dict[str, _Document] = {}
        self._unopened: dict[str, Message] = {}

    def note(self, message: Message) -> None:
        method = message.get("method")
        if method == "initialize":
            self.initialize = message
        elif method in _KEPT:
            self._session.append(message)
        elif method in (_OPEN, _CHANGE, _SAVE, _CLOSE, _DIAGNOSTICS):
            with suppress(KeyError, IndexError, TypeError):  # Malformed: the daemon will ignore it too.
                self._note_file(method, message)

    def notifications(self) -> list[Message]:
        documents = (message for document in self._documents.values() for message in document.messages())
        return [*self._session, *documents, *self._unopened.values()]

    def _note_file(self, method: str, message: Message) -> None:
        params = message["params"]
        uri = params["uri"] if method == _DIAGNOSTICS else params["textDocument"]["uri"]
        if method == _OPEN:
            self._documents[uri] = _Document(message, self._unopened.pop(uri, None))
        elif method == _CLOSE:
            del self._documents[uri]
        elif method == _CHANGE:
            self._documents[uri].change(message)
        elif method == _SAVE:
            self._documents[uri].save(params["text"])
        elif uri in self._documents:
            self._documents[uri].diagnose(message)
        else:
            self._unopened.pop(uri, None)
            if params["diagnostics"]:
                self._unopened[uri] = message
            if len(self._unopened) > _MAX_UNOPENED_FILES:
                del self._unopened[next(iter(self._unopened))]


class _Document:
    """The saved text and its diagnostics, then the edits since, with the latest diagnostics among them."""

    def __init__(self, opened: Message, diagnostics: Message | None) -> None:
        self._opened = opened
        self._as_saved = [diagnostics] if diagnostics else []
        self._diagnosed_edits: list[Message] = []
        self._latest: list[Message] = []
        self._newer_edits: list[Message] = []
        self._is_lost = False
        """There were too many edits to keep, so the text is unknown until it is next sent whole."""

    def messages(self) -> list[Message]:
        if self._is_lost:
            return []
        return [self._opened, *self._as_saved, *self._diagnosed_edits, *self._latest, *self._newer_edits]

    def change(self, message: Message) -> None:
        if _is_whole(message):
            self._newer_edits, self._is_lost = [message], False
        elif self._is_lost or len(self._diagnosed_edits) + len(self._newer_edits) >= _MAX_EDITS:
            self._diagnosed_edits, self._latest, self._newer_edits, self._is_lost = [], [], [], True
        else:
            self._newer_edits.append(message)

    def diagnose(self, message: Message) -> None:
        if self._newer_edits and _is_whole(self._newer_edits[0]):
            self._diagnosed_edits = []
        self._diagnosed_edits += self._newer_edits
        self._newer_edits = []
        if self._diagnosed_edits:
            self._latest = [message]
        elif not self._is_lost:
            self._as_saved = [message]

    def save(self, text: object) -> None:
        if isinstance(text, str):
            document = self._opened["params"]["textDocument"] | {"text": text}
            self._opened = self._opened | {"params": {"textDocument": document}}
            self._as_saved = self._latest or self._as_saved
            self._diagnosed_edits, self._latest, self._newer_edits, self._is_lost = [], [], [], False


def _is_whole(change: Message) -> bool:
    return "range" not in change["params"]["contentChanges"][0]
