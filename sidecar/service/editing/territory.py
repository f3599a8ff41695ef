"""Which of an editor's files belong to a project, and which of those may be captured."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from sidecar.capture.checkout import Checkout, find_checkout, is_catch_all
from sidecar.capture.drafts import relative_path
from sidecar.capture.ignoring import capturable
from sidecar.capture.sources import last_written, read_committed
from sidecar.model.errors import SidecarError
from sidecar.model.requests import Caller
from sidecar.service.identifying import locate

_MAX_UNSEEN_FILES = 10  # More at once is a checkout or a generator, not a fix.


class Territory:
    """Every call blocks."""

    def __init__(self, caller: Caller) -> None:
        self.folders: list[Path] = []
        """The workspace."""
        self._caller = caller
        self._last_written = lru_cache(maxsize=8)(last_written)
        self._committed = lru_cache(maxsize=_MAX_UNSEEN_FILES)(read_committed)

    def checkout_of(self, path: Path) -> Checkout | None:
        """The repository that holds the file, or the workspace folder if none does."""
        try:
            return self._find(path.resolve())
        except (OSError, RuntimeError):  # RuntimeError: a link that leads back to itself.
            return None

    def capturable(
        self, checkout: Checkout, paths: Iterable[Path], exclude: Sequence[str]
    ) -> dict[Path, str]:
        """Those that are the checkout's and may be captured, each with its name there."""
        inside = [path for path in paths if self.checkout_of(path) == checkout]
        files = {path: relative_path(str(path.resolve()), checkout.root) for path in inside}
        allowed = capturable(checkout, files.values(), exclude)
        return {path: file for path, file in files.items() if file in allowed}

    def written_beside(self, path: Path, since: datetime) -> list[tuple[Path, str, datetime]]:
        """Files of its repository that were written since: each with its committed text, and when."""
        try:
            checkout = self.checkout_of(path)
            if checkout is None or checkout.git_folder is None:
                return []
            latest = self._last_written(checkout)[: _MAX_UNSEEN_FILES + 1]
            times = {file: datetime.fromtimestamp(ns / 1e9, UTC) for ns, file in latest}
            files = [file for file, time in times.items() if time >= since]
            if len(files) > _MAX_UNSEEN_FILES:
                return []
            return [
                (checkout.root / file, self._committed(checkout, "HEAD", file) or "", times[file])
                for file in files
            ]
        except SidecarError:
            return []

    def look_afresh(self) -> None:
        """Until this is called, `written_beside` keeps what it has read."""
        self._last_written.cache_clear()
        self._committed.cache_clear()

    def _find(self, path: Path) -> Checkout | None:
        if self._caller.project:
            pinned = locate(self._caller, None)
            return pinned if pinned and path.is_relative_to(pinned.root) else None
        own = find_checkout(path.parent)
        if is_catch_all(own.root):
            return None
        roots = [find_checkout(folder).root for folder in self.folders]
        inside = [root for root in roots if path.is_relative_to(root)]
        if own.git_folder is not None:
            # An editor with no workspace has opened the file on its own.
            return own if inside or not roots else None
        plain = [root for root in inside if not is_catch_all(root)]
        return Checkout(max(plain, key=lambda root: len(root.parts))) if plain else None
