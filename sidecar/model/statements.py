"""What extraction finds in a prompt or a closing message."""

from msgspec import Struct

from sidecar.model.memory import Kind, Scope


class Statement(Struct, frozen=True, kw_only=True):
    text: str
    """In the speaker's own words, with its reason, and able to stand alone."""
    kind: Kind
    confidence: float
    """That it is worth keeping. 1 if the user asked for it to be remembered."""
    scope: Scope = Scope.PROJECT
