"""Starting and stopping the daemon.

Two locks order it. Clients take the start lock, so only one of them spawns. The daemon holds
its own lock for life, and only that lock, never a pid, says whether a daemon is alive.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sidecar import __version__
from sidecar.client import install, system
from sidecar.client.home import Home
from sidecar.client.transport import (
    HELLO_TIMEOUT_S,
    PROTOCOL,
    Connection,
    DaemonUnavailable,
    dial,
    read_address,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

_START_TIMEOUT_S = 30.0
_RETRY_AFTER_S = 10.0
_STOP_TIMEOUT_S = 8.0
# Read once, as a process starts. NumPy needs no thread pool here, and the allocators of glibc and
# DuckDB would otherwise each keep a heap for every worker thread, and keep what it frees.
_LEAN_LIBRARIES = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(12 * 2**20),
    "DUCKDB_JE_MALLOC_CONF": "narenas:1,dirty_decay_ms:1000,muzzy_decay_ms:0",
}
_started_at: dict[str, float] = {}


def connect(home: Home, channel: str, *, timeout_s: float = HELLO_TIMEOUT_S) -> Connection:
    """Reach the daemon, starting it if none runs and replacing it if it is older than this client."""
    connection = _dial(home, channel, take_older=False, timeout_s=min(timeout_s, HELLO_TIMEOUT_S))
    if connection is not None:
        return connection
    with _start_lock(home):
        return _start(home, channel)


def reconnect(home: Home, channel: str) -> Connection:
    """For a client that has had a daemon. An editor that is left open must not bring back an erased home."""
    if not os.path.exists(home.daemon_lock) and not os.path.exists(home.device):
        raise DaemonUnavailable(f"the data in {home.path} was erased; to start afresh, run `sidecar setup`")
    return connect(home, channel)


def start_unwaited(home: Home) -> None:
    """For a hook: as `connect` does, but after it has returned."""
    home.create()
    lock = system.FileLock(home.start_lock)
    if not _has_just_failed(home) and lock.acquire(0):  # Or else another client is starting or stopping it.
        is_seen_to = system.in_background(lambda: _start(home, "probe"))
        lock.release()
        if not is_seen_to:
            start_from_library(home)


def start_from_library(home: Home) -> None:
    """As `start_unwaited`, but by a new process, which runs the files that are installed now.

    A program that only imports sidecar must not be forked.
    """
    import subprocess
    import threading

    now = time.monotonic()
    # A bundled program's `executable` is that program, and no Python.
    if hasattr(sys, "frozen") or now < _started_at.get(home.path, -_RETRY_AFTER_S) + _RETRY_AFTER_S:
        return
    _started_at[home.path] = now
    starter = subprocess.Popen(
        [*system.PYTHON, "-m", __name__, home.path],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=system.DETACHED_PROCESS_FLAGS,
    )
    threading.Thread(target=starter.wait, daemon=True).start()


def stop(home: Home) -> bool:
    """Return once the daemon has exited, saying whether one was running."""
    if not os.path.exists(home.start_lock) and not os.path.exists(home.daemon_lock):
        return False
    with stopped(home) as was_running:
        return was_running


@contextmanager
def stopped(home: Home) -> Iterator[bool]:
    """No client starts the daemon within the block. Gives whether one was running."""
    with _start_lock(home):
        yield _stop(home)


def _has_just_failed(home: Home) -> bool:
    try:
        failure = os.stat(home.crash_log)
    except OSError:
        return False
    return failure.st_size > 0 and abs(time.time() - failure.st_mtime) < _RETRY_AFTER_S


def _start(home: Home, channel: str) -> Connection:
    """Under the start lock."""
    deadline = time.monotonic() + _START_TIMEOUT_S
    spawned = False
    # What this client spawns is the best to be had, even if the install was downgraded under it.
    while (connection := _dial(home, channel, take_older=spawned)) is None:
        if time.monotonic() > deadline:
            raise DaemonUnavailable("the daemon is running but does not listen; run `sidecar stop`")
        if system.FileLock(home.daemon_lock).wait_until_free(0.05):
            _spawn(home)
            spawned = True
        elif (older := dial(home, "probe")) is not None:
            older.close()
            if install.should_replace(older.daemon):
                _stop(home)
    return connection


def _dial(
    home: Home, channel: str, *, take_older: bool, timeout_s: float = HELLO_TIMEOUT_S
) -> Connection | None:
    connection = dial(home, channel, timeout_s=timeout_s)
    if connection is None:
        return None
    if not take_older and install.should_replace(connection.daemon):
        connection.close()
        return None
    if connection.daemon["protocol"] != PROTOCOL:
        connection.close()
        raise DaemonUnavailable(
            f"the running daemon is sidecar {connection.daemon['version']}, which this client "
            f"({__version__}) cannot talk to; upgrade this install"
        )
    return connection


@contextmanager
def _start_lock(home: Home) -> Iterator[None]:
    lock = system.FileLock(home.start_lock)
    try:
        home.create()
        if not lock.acquire(_START_TIMEOUT_S):
            raise DaemonUnavailable("another client has been starting the daemon for too long")
        yield
    except OSError as error:
        raise DaemonUnavailable(f"cannot use the sidecar home {home.path}: {error.strerror}") from None
    finally:
        lock.release()


def _spawn(home: Home) -> None:
    """Return once a new daemon has published its address."""
    import subprocess

    if install.installed_at() is None:
        raise DaemonUnavailable("the sidecar that this program started has been removed; restart the program")
    previous = read_address(home)
    launcher = _launch(home)
    deadline = time.monotonic() + _START_TIMEOUT_S
    while read_address(home) in (previous, None) and launcher.poll() is None:
        if time.monotonic() > deadline:
            raise DaemonUnavailable(f"the daemon did not start in time; see {home.crash_log}")
        time.sleep(0.005)
    # Where the launcher is the daemon itself, it does not exit.
    with suppress(subprocess.TimeoutExpired):
        if launcher.wait(0.2):
            raise DaemonUnavailable(f"the daemon failed to start: {_last_line(home.crash_log)}")


def _launch(home: Home) -> "Popen[bytes]":
    import subprocess

    with open(home.crash_log, "wb") as crash_log:
        return subprocess.Popen(
            [*system.PYTHON, "-m", "sidecar.daemon", home.path],
            stdin=subprocess.DEVNULL,
            stdout=crash_log,
            stderr=crash_log,
            cwd=os.path.abspath(os.sep),
            env=_daemon_environment(),
            start_new_session=True,
            creationflags=system.DETACHED_PROCESS_FLAGS,
        )


def _daemon_environment() -> dict[str, str]:
    # The daemon serves every project, so it must not inherit one. Git sets GIT_DIR in its hooks.
    # Each space has its own credentials, to which the S3 library would add any that it found here.
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != "SIDECAR_PROJECT"
        and (not name.startswith(("GIT_", "AWS_")) or name.startswith("GIT_CONFIG_"))
    }
    model = environment.get("SIDECAR_MODEL")
    if model and os.path.isdir(model):
        environment["SIDECAR_MODEL"] = os.path.abspath(model)
    return environment | _LEAN_LIBRARIES


def _stop(home: Home) -> bool:
    lock = system.FileLock(home.daemon_lock)
    if lock.wait_until_free(0):
        return False
    with suppress(DaemonUnavailable):
        if (connection := dial(home, "stop", timeout_s=2.0)) is not None:
            connection.close()
    exited = lock.wait_until_free(_STOP_TIMEOUT_S)
    # Read only now: by this time whoever holds the lock has written its pid.
    with suppress(OSError, ValueError), open(home.pid, encoding="ascii") as file:
        pid = int(file.read())
        if not exited:
            system.kill(pid)  # Safe: every acknowledged write is already on disk.
        deadline = time.monotonic() + 2.0
        while system.is_listed(pid) and time.monotonic() < deadline:
            time.sleep(0.005)
    if not lock.wait_until_free(_STOP_TIMEOUT_S):
        raise DaemonUnavailable(f"the daemon will not exit; its pid is in {home.pid}")
    return True


def _last_line(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        lines = file.read().strip().splitlines()
    return f"{lines[-1]} (see {path})" if lines else "it was killed"


if __name__ == "__main__":
    if not _has_just_failed(Home(sys.argv[1])):
        connect(Home(sys.argv[1]), "probe").close()
