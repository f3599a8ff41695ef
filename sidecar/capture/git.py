"""Running git: reading only, taking no locks, and never touching the network."""

import io
import os
import subprocess
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from sidecar.model.errors import GitError

_TIMEOUT_S = 120
_MAX_OUTPUT_BYTES = 256 * 2**20
_CHUNK_BYTES = 2**16
# A partial clone would fetch missing objects, and a repository's own settings can name programs to run.
_OPTIONS = ("-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "--no-optional-locks", "--no-pager")
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


class TooMuchOutput(GitError):
    pass


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    timeout_s: float = _TIMEOUT_S,
    max_bytes: int | None = None,
) -> bytes:
    try:
        with collecting(max_bytes or _MAX_OUTPUT_BYTES) as (pipe, output):
            result = subprocess.run(
                ["git", "-C", folder, *_OPTIONS, *arguments],
                input=stdin,
                stdout=pipe,
                stderr=subprocess.PIPE,
                timeout=timeout_s,
                env=os.environ | _ENVIRONMENT,
            )
    except FileNotFoundError:
        raise GitError("git is not on the daemon's PATH; install it, then run `sidecar stop`") from None
    except TooMuchOutput as error:
        raise TooMuchOutput(f"git {arguments[0]} failed in {folder}: {error}") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git {arguments[0]} failed in {folder}: {error}") from None
    if result.returncode not in ok:
        cause = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git {arguments[0]} failed in {folder}: {cause}")
    return output.getvalue()


@contextmanager
def collecting(limit_bytes: int) -> Iterator[tuple[int, io.BytesIO]]:
    """A pipe for git to write to, and what came through. Past the limit it is closed, which ends git."""
    source, sink = os.pipe()
    output = io.BytesIO()

    def collect() -> None:
        with open(source, "rb", buffering=0) as pipe:
            while output.tell() <= limit_bytes and (chunk := pipe.read(_CHUNK_BYTES)):
                output.write(chunk)

    collector = threading.Thread(target=collect, daemon=True)
    try:
        collector.start()
        yield sink, output
    finally:
        os.close(sink)
    collector.join()
    if output.tell() > limit_bytes:
        raise TooMuchOutput(f"its output is over the limit of {limit_bytes >> 20} MB")
