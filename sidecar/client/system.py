"""Everything that differs between operating systems."""

from __future__ import annotations

import os
import signal
import socket
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import NoReturn

HAS_UNIX_SOCKETS = sys.platform != "win32"
# macOS allows 104 bytes and Linux 108, the terminator included.
MAX_SOCKET_PATH_BYTES = 100


class FileLock:
    """An exclusive lock that the kernel releases when its holder dies, however it dies."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, timeout_s: float) -> bool:
        deadline = time.monotonic() + timeout_s
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return False
            time.sleep(0.01)
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def wait_until_free(self, timeout_s: float) -> bool:
        free = self.acquire(timeout_s)
        self.release()
        return free


if sys.platform == "win32":
    import msvcrt

    # DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
    DETACHED_PROCESS_FLAGS = 0x008 | 0x200
    TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        return True

    def unix_socket() -> socket.socket:
        raise OSError("there are no Unix sockets here")

    def is_private(folder: str) -> bool:
        """Folders in a user's profile inherit its access list."""
        return True

    def detach() -> int:
        """The creation flags have already detached this process."""
        return os.open(os.devnull, os.O_WRONLY)

    def in_background(work: Callable[[], object]) -> bool:
        """There is no fork."""
        return False

    @contextmanager
    def lending_terminal() -> Iterator[tuple[int, int] | None]:
        """There is none to be had, so a command writes to pipes."""
        yield None

    def take_terminal() -> None:
        raise OSError("there are no terminals to take here")

    def shell() -> str | None:
        return None

    def kill(pid: int) -> None:
        os.kill(pid, signal.SIGTERM)

    def is_listed(pid: int) -> bool:
        """A process that has let go of its files is gone."""
        return False

    def flush_folder(folder: str) -> None:
        """NTFS journals a rename, and a folder cannot be opened to flush it."""

    def set_blocking(*descriptors: int) -> None:
        """Pipes always block here."""

    def pass_signal(process: Popen[bytes], number: int) -> None:
        process.terminate()

    def exit_as(code: int) -> NoReturn:
        """Exit codes are unsigned, and `_exit` takes a signed number."""
        os._exit(code - 2**32 if code >= 2**31 else code)

else:
    import fcntl

    DETACHED_PROCESS_FLAGS = 0
    TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def unix_socket() -> socket.socket:
        return socket.socket(socket.AF_UNIX)

    def is_private(folder: str) -> bool:
        """Whether the folder is this user's and nobody else may enter it."""
        status = os.lstat(folder)
        return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077

    def detach() -> int:
        """Carry on in an orphaned child, out of reach of hosts that kill their server's process tree.

        Returns a descriptor. The parent exits 0 once a byte is written to it, and 1 if the child
        dies first, which is how the client that spawned it learns of a failed start.
        """
        reader, writer = os.pipe()
        if os.fork():
            os.close(writer)
            os._exit(0 if os.read(reader, 1) else 1)
        os.close(reader)
        return writer

    def in_background(work: Callable[[], object]) -> bool:
        """Do it in a child, which shares the locks held now but not the streams that a host waits on."""
        if not os.fork():
            try:
                os.setsid()
                for stream in range(3):
                    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
                work()
            finally:
                os._exit(0)
        return True

    @contextmanager
    def lending_terminal() -> Iterator[tuple[int, int] | None]:
        """The outer and inner ends of a terminal like this one, which meanwhile alters no byte.

        None unless this process has a terminal to itself, on all three streams.
        """
        import termios
        import tty

        try:
            is_ours = all(map(os.isatty, range(3))) and os.tcgetpgrp(0) == os.getpgrp()
        except OSError:
            is_ours = False
        if not is_ours:
            yield None
            return
        outer, inner = os.openpty()
        modes = termios.tcgetattr(0)
        termios.tcsetattr(inner, termios.TCSANOW, modes)

        def resize(*_: object) -> None:
            with suppress(termios.error):
                termios.tcsetwinsize(outer, termios.tcgetwinsize(0))

        resize()
        signal.signal(signal.SIGWINCH, resize)
        tty.setraw(0, termios.TCSADRAIN)
        try:
            yield outer, inner
        finally:
            with suppress(termios.error):
                termios.tcsetattr(0, termios.TCSADRAIN, modes)

    def take_terminal() -> None:
        """A `preexec_fn`: the child's standard input becomes the terminal that sends it signals."""
        os.login_tty(0)

    def shell() -> str | None:
        return os.environ.get("SHELL")

    def kill(pid: int) -> None:
        os.kill(pid, signal.SIGKILL)

    def is_listed(pid: int) -> bool:
        """Whether the process table still has the pid, which it does briefly after an exit."""
        try:
            os.kill(pid, 0)
        except OSError:
            return False
        return True

    def flush_folder(folder: str) -> None:
        """Make a rename in the folder survive a power cut."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def set_blocking(*descriptors: int) -> None:
        for descriptor in descriptors:
            os.set_blocking(descriptor, True)

    def pass_signal(process: Popen[bytes], number: int) -> None:
        process.send_signal(number)

    def exit_as(code: int) -> NoReturn:
        """End at once as a child did: with its code or, if that is negative, by its signal."""
        if code < 0:
            with suppress(OSError):  # SIGKILL has no handler to reset.
                signal.signal(-code, signal.SIG_DFL)
            os.kill(os.getpid(), -code)
        os._exit(code if code >= 0 else 128 - code)


def die_with_parent() -> Callable[[], object] | None:
    """A `preexec_fn` for a child that must not outlive this process, even if that is killed.

    Only Linux has one. Elsewhere the child is left to notice that its input has ended.
    """
    ask = None
    if sys.platform == "linux":
        import ctypes
        from functools import partial

        set_death_signal = 1  # PR_SET_PDEATHSIG
        ask = partial(ctypes.CDLL(None).prctl, set_death_signal, signal.SIGKILL.value)
    return ask


def send_without_waiting(stream: socket.socket, data: bytes) -> int:
    """How many bytes went, which may be none. Only Linux can be relied on not to block."""
    sent = 0
    if sys.platform == "linux":
        with suppress(OSError):
            sent = stream.send(data, socket.MSG_DONTWAIT)
    return sent


def return_free_memory() -> None:
    """Hand freed pages back to the system. Of the usual allocators only glibc's must be asked."""
    import gc

    gc.collect()
    if sys.platform == "linux":
        import ctypes

        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        if trim is not None:
            trim(0)
