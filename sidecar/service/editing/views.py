"""Pages on disk, for editors that can show a document only by opening a file."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from sidecar.model.errors import StoreError

_MAX_PAGES = 200


class Views:
    """They are copies, so all are deleted when a memory is erased and when the daemon starts."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "views"

    def write(self, name: str, markdown: str) -> Path:
        path = self._folder / (re.sub(r"[^\w.-]", "_", name)[:100] + ".md")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path.write_text(markdown, "utf-8")
        except OSError as error:
            raise StoreError(f"cannot write {path}: {error.strerror}") from error
        with suppress(OSError):
            for old in sorted(self._folder.iterdir(), key=lambda page: page.stat().st_mtime)[:-_MAX_PAGES]:
                old.unlink()
        return path

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
