"""Copies of memories' content, to be had by key in microseconds. A query takes milliseconds."""

import threading
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from os import SEEK_END
from pathlib import Path
from tempfile import SpooledTemporaryFile

_BYTES_IN_RAM = 2**20


class Shelf:
    """Only a cache, safe for several threads. What RAM is not to hold goes in a file without a name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._start()

    def put(self, contents: Sequence[tuple[int, bytes]]) -> None:
        with self._lock:
            try:
                end = self._file.seek(0, SEEK_END)
                self._file.write(b"".join(content for _, content in contents))
                self._file.flush()
            except OSError:  # On a full disk the store can still be read, slowly.
                self._clear()
                return
            starts = accumulate((len(content) for _, content in contents), initial=end)
            for (key, content), start in zip(contents, starts, strict=False):
                while key >= len(self._sizes):
                    self._starts.append(0)
                    self._sizes.append(0)
                self._starts[key], self._sizes[key] = start, len(content)

    def get(self, keys: Iterable[int]) -> dict[int, bytes]:
        """Those that are here."""
        found = {}
        with self._lock:
            for key in keys:
                if key < len(self._sizes) and self._sizes[key]:
                    self._file.seek(self._starts[key])
                    found[key] = self._file.read(self._sizes[key])
        return found

    def clear(self) -> None:
        with self._lock:
            self._clear()

    def _clear(self) -> None:
        with suppress(OSError):
            self._file.close()
        self._start()

    def _start(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_RAM, dir=str(self._folder))  # noqa: SIM115
        self._starts, self._sizes = array("q"), array("i")
