"""A conversation with a model, in no provider's format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Body = Mapping[str, Any]


@dataclass(frozen=True)
class Prompt:
    text: str


@dataclass(frozen=True)
class Said:
    """By the model."""

    text: str


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    arguments: object = None


@dataclass(frozen=True)
class Result:
    id: str
    output: str
    failed: bool | None = None


Entry = Prompt | Said | Call | Result


@dataclass(frozen=True)
class History:
    """What a request says has happened."""

    entries: Sequence[Entry]
    follows: str = ""
    """The id under which the provider keeps what came before the entries."""
    is_thread: bool = False
    """Whether that id lasts for the whole conversation, and is not one reply's."""


@dataclass
class Reply:
    """As much of it as has come."""

    parts: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    id: str = ""
    is_in_call: bool = False
    """Whether the arguments now streaming are the last call's, and not for a tool that the provider runs."""
    is_whole: bool = False

    @property
    def text(self) -> str:
        return "".join(self.parts)


class Api(Protocol):
    """A module in `apis`."""

    def history(self, body: Body) -> History: ...

    def briefed(self, body: Body, brief: str) -> Body:
        """A copy, with the brief after the program's own instructions."""

    def read(self, answer: object, reply: Reply) -> None:
        """An answer that was not streamed."""

    def follow(self, event: object, reply: Reply) -> None:
        """The next event of a stream."""
