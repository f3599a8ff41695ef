"""What the formats share: a file's text beside its value, and a check on every edit."""

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from sidecar.model.errors import InvalidInput

Keys = tuple[str | int, ...]
_BOM = "\ufeff"
_DELETED = object()


class BadFile(InvalidInput):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}")


class Document(ABC):
    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        if b"\0" in content:
            raise BadFile(path, 1, "this is not UTF-8 text")
        text = content.decode(errors="surrogateescape")
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
        # Edits may count on a last line end. It is taken off again.
        self._padding = self._newline if text and not text.endswith("\n") else ""
        if text.endswith("\r"):
            self._padding = "\r\n"
        self._load(text.removeprefix(_BOM) + self._padding)
        if not isinstance(self.value, dict):
            raise BadFile(path, 1, "expected settings by name at the top level")

    @property
    def content(self) -> bytes:
        text = re.sub(r"\r?\n\Z", "", self.text) if self._padding else self.text
        return (self._bom + text).encode(errors="surrogateescape")

    def get(self, keys: Keys) -> Any:
        return _at(self.value, keys)

    def has(self, keys: Keys) -> bool:
        parent = self.get(keys[:-1])
        return keys[-1] in parent if isinstance(parent, dict) else self.get(keys) is not None

    def put(self, keys: Keys, value: object) -> None:
        """Makes the containers that are missing. The index after a list's last appends to it."""
        for depth, key in enumerate(keys[1:], start=1):
            wanted = list if isinstance(key, int) else dict
            if self._is_set(keys[:depth]) and not isinstance(self.get(keys[:depth]), wanted):
                what = "a list" if wanted is list else "settings by name"
                raise self._refusal(keys[:depth], f"expected {what} under {_dotted(keys[:depth])}")
        if self.get(keys) != value:
            self._accept(self._with(keys, value), keys, value)

    def delete(self, keys: Keys) -> None:
        self._accept(self._without(keys), keys, _DELETED)

    def restore(self, keys: Keys, earlier: Self, earlier_keys: Keys) -> None:
        """Put back a value as an earlier version spelled it or, where that no longer fits, afresh."""
        value = earlier.get(earlier_keys)
        try:
            self._accept(self._with_source(keys, earlier, earlier_keys), keys, value)
        except BadFile:
            self.put(keys, value)

    @abstractmethod
    def is_blank(self, keys: Keys) -> bool:
        """Whether this is a container with nothing in it, not even a comment."""

    @abstractmethod
    def spell(self, value: dict[str, Any]) -> str:
        """As a file of this format."""

    @abstractmethod
    def _parse(self) -> Any: ...

    @abstractmethod
    def _offset(self, keys: Keys) -> int: ...

    @abstractmethod
    def _with(self, keys: Keys, value: object) -> str: ...

    @abstractmethod
    def _without(self, keys: Keys) -> str: ...

    @abstractmethod
    def _with_source(self, keys: Keys, earlier: Self, earlier_keys: Keys) -> str: ...

    def _is_set(self, keys: Keys) -> bool:
        return self.has(keys)

    def _load(self, text: str) -> None:
        self.text = text
        try:
            self.value = self._parse()
        except RecursionError:
            raise BadFile(self.path, 1, "this is nested too deeply") from None

    def _accept(self, text: str, keys: Keys, value: object) -> None:
        """Take the new text only if it holds the one change that was meant."""
        old_text, rest = self.text, _apart_from(self.value, keys)
        try:
            self._load(text)
            if value is _DELETED:
                if _apart_from(self.value, keys, is_gone=True) == rest:
                    return
            elif self.get(keys) == value and _apart_from(self.value, keys) == rest:
                return
        except BadFile:
            pass
        self._load(old_text)
        raise self._refusal(keys, f"cannot change {_dotted(keys)} without changing something else")

    def _refusal(self, keys: Keys, problem: str) -> BadFile:
        while keys and not self.has(keys):
            keys = keys[:-1]
        return self._problem_at(self._offset(keys) if keys else 0, problem)

    def _problem_at(self, offset: int, problem: str) -> BadFile:
        last = len(self.text.rstrip())
        return BadFile(self.path, self.text.count("\n", 0, min(offset, last)) + 1, problem)

    def _splice(self, start: int, end: int, new: str = "") -> str:
        return self.text[:start] + re.sub(r"\r?\n", self._newline, new) + self.text[end:]


def nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _apart_from(value: Any, keys: Keys, *, is_gone: bool = False) -> Any:
    """All but what the keys lead to, and but the containers that this leaves empty."""
    if not keys:
        return value if is_gone else None
    if not isinstance(value, dict | list):
        return value
    if is_gone and len(keys) == 1:
        return value or None
    inner = _apart_from(_at(value, keys[:1]), keys[1:], is_gone=is_gone)
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {key: inner if key == keys[0] else item for key, item in pairs if key != keys[0] or inner}
    return (kept if isinstance(value, dict) else list(kept.values())) or None


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
