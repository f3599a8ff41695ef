"""Running git: reading only, taking no locks, and never touching the network."""

import os
import subprocess
from collections.abc import Container
from pathlib import Path

from sidecar.model.errors import GitError

_TIMEOUT_S = 120
# A partial clone would fetch missing objects, and a repository's own settings can name programs to run.
_OPTIONS = ("-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "--no-optional-locks", "--no-pager")
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    timeout_s: float = _TIMEOUT_S,
) -> bytes:
    try:
        result = subprocess.run(
            ["git", "-C", folder, *_OPTIONS, *arguments],
            input=stdin,
            capture_output=True,
            timeout=timeout_s,
            env=os.environ | _ENVIRONMENT,
        )
    except FileNotFoundError:
        raise GitError("git is not on the daemon's PATH; install it, then run `sidecar stop`") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git {arguments[0]} failed in {folder}: {error}") from None
    if result.returncode not in ok:
        cause = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git {arguments[0]} failed in {folder}: {cause}")
    return result.stdout
