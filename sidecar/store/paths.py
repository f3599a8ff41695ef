"""The paths that memories name, held in RAM: a hook asks about each file that an agent reads."""

import threading
from collections import defaultdict
from itertools import combinations

import numpy as np

from sidecar.store.catalog import Mask
from sidecar.store.contents import Contents


class NamedPaths:
    """Safe for several threads. A key is read when it is first asked about, since its content is final."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._lock = threading.Lock()
        self._is_read = np.zeros(0, np.bool_)
        self._keys: defaultdict[str, list[int]] = defaultdict(list)

    def covering(self, file: str, among: Mask) -> Mask:
        """The keys that name the file or a folder of it, from the root or from part of the way down."""
        parts = file.split("/")
        paths = ("/".join(parts[start:end]) for start, end in combinations(range(len(parts) + 1), 2))
        with self._lock:
            self._read(among)
            keys = [key for path in paths for key in self._keys.get(path, ())]
        return among & np.isin(np.arange(len(among)), keys)

    def _read(self, among: Mask) -> None:
        self._is_read = np.pad(self._is_read, (0, max(0, len(among) - len(self._is_read))))
        unread = np.flatnonzero(among & ~self._is_read[: len(among)])
        for key, path in self._contents.paths(unread.tolist()):
            self._keys[path].append(key)
        self._is_read[unread] = True
