"""What ties a memory to the code: where it was made, what it speaks of, and what it fixes."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_ANCHORS = 8

_Name = Annotated[str, Meta(max_length=1000, pattern=r"^[^\0]*\Z")]
_Names = Annotated[tuple[_Name, ...], Meta(max_length=100)]


class Anchor(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A file, or a symbol in it, as it was when the memory was made."""

    file: _Name
    symbol: _Name = ""
    """With the names around it, as in `Order.total`."""
    sketch: Annotated[str, Meta(pattern=r"^(?:[0-9a-f]{6}){0,64}\Z")]
    """A sample of the code's shape, which holds none of its text."""
    words: _Names = ()
    """Names and numbers that both the memory and this code hold."""

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]


class Remedy(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a fix is for, and what it does, with the particular names left out."""

    signatures: _Names
    pattern: _Name
    """Equal for two fixes that make the same kind of edit."""
    is_suppression: bool = False
    repeats: Annotated[int, Meta(ge=0)] = 0


class Grounds(Struct, frozen=True, kw_only=True, omit_defaults=True):
    branch: _Name | None = None
    head: Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")] | None = None
    """The commit that was checked out."""
    is_new_branch: bool = False
    """Whether the branch had no commit of its own yet."""
    anchors: Annotated[tuple[Anchor, ...], Meta(max_length=MAX_ANCHORS)] = ()
    remedy: Remedy | None = None
