"""`file:` URIs, in which editors and agents name their files."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from sidecar.client import system


def path_of(uri: str) -> Path | None:
    """None for anything but a local file, such as an untitled buffer."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
        return None
    path = Path(system.path_in_uri(unquote(parts.path, errors="surrogateescape")))
    return path if path.is_absolute() and "\0" not in str(path) else None
