"""A store's files, and replacing one so that a crash leaves the old or the new, never half of either."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sidecar.client.system import flush, flush_folder, replace
from sidecar.model.errors import StoreError

STORE, KEYWORDS, VECTORS = "memory.duckdb", "keywords.duckdb", "vectors.duckdb"


def write_atomically(path: Path, content: bytes) -> None:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft_of(path).write_bytes(content)
    swap_in(path)


def draft_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.draft")


def swap_in(path: Path) -> None:
    """Put a finished draft in the file's place."""
    with writing_to(path):
        flush_file(draft_of(path))
        replace(draft_of(path), path)
        flush_folder(str(path.parent))


def flush_file(path: Path) -> None:
    with path.open("r+b") as file:
        flush(file.fileno())


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from error
