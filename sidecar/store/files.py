"""Replacing files so that a crash leaves the old one or the new one, never half of either."""

from pathlib import Path

from sidecar.client.system import flush, flush_folder, replace
from sidecar.model.errors import StoreError


def write_atomically(path: Path, content: bytes) -> None:
    draft = draft_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from error
    swap_in(path)


def draft_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.draft")


def swap_in(path: Path) -> None:
    """Put a finished draft in the file's place."""
    try:
        with draft_of(path).open("r+b") as draft:
            flush(draft.fileno())
        replace(draft_of(path), path)
        flush_folder(str(path.parent))
    except OSError as error:
        raise StoreError(f"cannot replace {path}: {error.strerror}") from error
