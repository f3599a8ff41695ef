"""The one kind of object in a remote: some records, compressed and encrypted. It is never changed.

    "SCAR" | format (1 byte) | nonce (12) | AES-256-GCM of zlib of MessagePack

Its space, that space's kind, its name and its first five bytes are authenticated with it.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from sidecar.model.pedigree import Int64
from sidecar.sync.spaces.invites import Space

MAX_BYTES = 64 * 2**20
"""Encrypted or unpacked. One that is written here has at most a tenth of it."""
_MAX_RECORDS = 20_000
_MAX_RECORD_BYTES = 8 * 2**20
FORMAT = 1
PROJECT_LANE, USER_LANE, EVENT_LANE = "p", "u", "e"
_MAGIC = b"SCAR"
_HEAD_BYTES = len(_MAGIC) + 1
_NONCE_BYTES = 12
_NAME = re.compile(r"(?P<lane>[a-z])-(?P<number>[0-9]{10})-(?P<stream>[0-9a-f]{12})-[0-9a-f]{8}")
_T = TypeVar("_T")


class Unreadable(Exception):
    """Its message completes "the object …"."""


class TooNew(Unreadable):
    def __init__(self) -> None:
        super().__init__("was written by a newer sidecar; upgrade to read it")


class Name(Struct, frozen=True):
    lane: str
    stream: str
    number: int


class Record(Struct, frozen=True, array_like=True, gc=False):
    """The whole of one item's state, so that it can be read without any other."""

    item: str
    digest: Int64
    """Negative if it has no words."""
    body: Raw


class Peer(Struct, frozen=True, array_like=True):
    name: str
    time: Annotated[datetime, Meta(tz=True)]
    position: Int64
    """How far along its audit log it had sent."""


class Bundle(Struct, frozen=True):
    peers: Annotated[dict[str, Peer], Meta(max_length=_MAX_RECORDS)]
    """By stream, the last that its writer had heard of each, itself included."""
    records: Annotated[list[Record], Meta(max_length=_MAX_RECORDS)]


def new_stream() -> str:
    return os.urandom(6).hex()


def new_name(name: Name) -> str:
    """Its random end keeps even two copies of one device from writing the same object."""
    return f"{name.lane}-{name.number:010}-{name.stream}-{os.urandom(4).hex()}"


def read_name(name: str) -> Name | None:
    """None for whatever else is in the folder."""
    match = _NAME.fullmatch(name)
    return match and Name(match["lane"], match["stream"], int(match["number"]))


def encrypt(space: Space, name: str, bundle: Bundle) -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    head, nonce = _MAGIC + bytes([FORMAT]), os.urandom(_NONCE_BYTES)
    packed = zlib.compress(msgspec.msgpack.encode(bundle), level=3)
    return head + nonce + AESGCM(space.key).encrypt(nonce, packed, _context(space, name, head))


def decrypt(space: Space, name: str, encrypted: bytes) -> Bundle:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    head, nonce = encrypted[:_HEAD_BYTES], encrypted[_HEAD_BYTES : _HEAD_BYTES + _NONCE_BYTES]
    if head.startswith(_MAGIC) and head[len(_MAGIC) :] > bytes([FORMAT]):
        raise TooNew
    try:
        packed = AESGCM(space.key).decrypt(nonce, encrypted[len(head + nonce) :], _context(space, name, head))
    except (InvalidTag, ValueError):
        raise Unreadable("is half copied, cut short, altered, or encrypted with another key") from None
    try:
        return msgspec.msgpack.decode(zlib.decompressobj().decompress(packed, MAX_BYTES), type=Bundle)
    except (zlib.error, msgspec.DecodeError, UnicodeError, RecursionError):
        limit = f"{MAX_BYTES >> 20} MB or {_MAX_RECORDS:,} records"
        raise Unreadable(f"has the right key, but is malformed or over the limit of {limit}") from None


def read_each(records: Iterable[Record], read: Callable[[Record], _T]) -> tuple[list[_T], Unreadable | None]:
    """What comes of those that can be read, and what is wrong with the first that cannot."""
    found, problem = [], None
    for record in records:
        try:
            found.append(read(record))
        except Unreadable as error:
            problem = problem or error
    return found, problem


def read_body(record: Record, into: type[_T]) -> _T:
    """It was encrypted with the key, so what does not fit is taken to be a field or a word that is new."""
    if len(record.body) > _MAX_RECORD_BYTES:
        raise Unreadable(f"has a record that is over the limit of {_MAX_RECORD_BYTES >> 20} MB")
    try:
        return msgspec.msgpack.decode(record.body, type=into)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise TooNew from None


def _context(space: Space, name: str, head: bytes) -> bytes:
    # These bytes must never change.
    return head + f"{space.kind}/{space.id}/{name}".encode()
