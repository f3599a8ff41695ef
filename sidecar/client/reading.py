"""Reading a file that may be of any size, or have no end."""

import errno
import os

MAX_SMALL_FILE_BYTES = 2**20


def read_at_most(path: str | os.PathLike[str], limit_bytes: int = MAX_SMALL_FILE_BYTES) -> bytes:
    """Raises `OSError` past the limit. A pipe or a device tells no size, so it is read up to there."""
    with open(path, "rb") as file:
        if (size_bytes := os.fstat(file.fileno()).st_size) <= limit_bytes:
            content = file.read(size_bytes + 1)  # As much memory is set aside as is asked for.
            if len(content) > size_bytes:
                content += file.read(limit_bytes - size_bytes)
            if len(content) <= limit_bytes:
                return content
    raise OSError(errno.EFBIG, f"it is over the limit of {limit_bytes >> 20} MB", os.fspath(path))
