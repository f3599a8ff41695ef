"""Everything that differs between operating systems. No other module may ask which one this is."""

from __future__ import annotations

import io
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

PLATFORM: str = sys.platform
"""For the table of where other tools keep their settings."""
HAS_UNIX_SOCKETS = sys.platform != "win32"
LOOP_HEARS_SIGNALS = sys.platform != "win32"
# macOS allows 104 bytes and Linux 108, the terminator included.
MAX_SOCKET_PATH_BYTES = 100
# For the socket of a long home. Not $TMPDIR, which can be as long.
SHORT_FOLDER = "/tmp"
PYTHON = (sys.executable, "-Xutf8", "-P")
"""In any locale. With -P, a `sidecar` folder in the working directory does not shadow the package."""
_OPEN_FILES = 4096
_BUSY_FOR_S = 1.0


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

    # CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP. With no console at all, each git would open a window.
    DETACHED_PROCESS_FLAGS = 0x0800_0000 | 0x200
    PLAIN_READ_FLAGS = os.O_RDONLY | os.O_BINARY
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

    def run_again(arguments: list[bytes]) -> None:
        """`exec` would leave the caller waiting for nothing, and names are Unicode here as it is."""

    def print_as_the_terminal_reads() -> None:
        """A console takes Unicode. What reads a pipe expects UTF-8, and not the code page."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")

    def allow_more_files() -> None:
        """There is no such limit."""

    def is_same_stream(one: int, other: int) -> bool:
        """All pipes and consoles have the inode 0."""
        return bool(os.fstat(one).st_ino) and os.path.sameopenfile(one, other)

    def is_link(status: os.stat_result) -> bool:
        return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT

    def copy_owner(status: os.stat_result, path: str) -> None:
        """A new file inherits its folder's access list."""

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

    def may_be_running(pid: int) -> bool:
        """There is no quick way to tell."""
        return True

    def flush(descriptor: int) -> None:
        os.fsync(descriptor)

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
    PLAIN_READ_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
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

    def run_again(arguments: list[bytes]) -> None:
        """Put a new Python in this one's place, with the same streams."""
        os.execv(sys.executable, [os.fsencode(sys.executable), *arguments])

    def print_as_the_terminal_reads() -> None:
        """Python's UTF-8 mode is right for pipes and files, but a terminal keeps to its locale."""
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if sys.flags.utf8_mode and isinstance(stream, io.TextIOWrapper) and stream.isatty():
                import codecs
                import locale

                with suppress(LookupError):
                    if (encoding := codecs.lookup(locale.getencoding()).name) != "ascii":
                        stream.reconfigure(encoding=encoding, errors="replace")

    def allow_more_files() -> None:
        """macOS starts a process with 256, which a few dozen projects and clients would use up."""
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(OSError, ValueError):
                wanted = _OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES)
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

    def is_same_stream(one: int, other: int) -> bool:
        return os.path.sameopenfile(one, other)

    def is_link(status: os.stat_result) -> bool:
        return stat.S_ISLNK(status.st_mode)

    def copy_owner(status: os.stat_result, path: str) -> None:
        with suppress(PermissionError):
            os.chown(path, status.st_uid, status.st_gid)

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

    def may_be_running(pid: int) -> bool:
        return is_listed(pid)

    def flush(descriptor: int) -> None:
        """Make what was written survive a power cut. On macOS, `fsync` leaves it in the drive's cache."""
        if sys.platform == "darwin":
            with suppress(OSError):  # Network file systems cannot.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)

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


def replace(draft: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Windows refuses while anyone has either file open, as a hook or a virus scanner does for a moment."""
    deadline = time.monotonic() + (_BUSY_FOR_S if PLATFORM == "win32" else 0)
    while True:
        try:
            return os.replace(draft, path)
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)


def own_arguments() -> list[bytes]:
    """Python's options, then the program's. libc decoded them, and Python cannot always undo its Big5."""
    with suppress(OSError), open("/proc/self/cmdline", "rb") as file:
        if len(arguments := file.read().split(b"\0")[:-1]) == len(sys.orig_argv):
            return arguments[1:]
    return list(map(os.fsencode, sys.orig_argv[1:]))


def folded(path: str) -> str:
    """The same for any two spellings that this system's usual disks take for one name."""
    if PLATFORM != "darwin":
        return os.path.normcase(path)
    import unicodedata

    return unicodedata.normalize("NFD", path).casefold()


def path_in_uri(path: str) -> str:
    """From the path of a `file:` URI, unquoted. On Windows that has a slash before the drive."""
    return path[1:] if PLATFORM == "win32" and path[:1] == "/" and path[2:3] == ":" else path


def shell_line(words: list[str]) -> str:
    import shlex

    if PLATFORM != "win32":
        return shlex.join(words)
    # Agents there use cmd or Git Bash, and both read this.
    words = [word.replace("\\", "/") for word in words]
    return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)


def command_in(line: str) -> str | list[str]:
    """For `subprocess`, with no shell. On Windows each program splits its own line."""
    import shlex

    return line if PLATFORM == "win32" else shlex.split(line)


def has_screen() -> bool:
    return PLATFORM in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def start_times_count_from_boot() -> bool:
    """Then a process's start time moves with the boot's when the clock is set."""
    return PLATFORM == "linux"


def peak_resident_bytes(pid: int) -> int | None:
    """Only Linux tells."""
    with suppress(OSError), open(f"/proc/{pid}/status", "rb") as status:
        return next((int(line.split()[1]) * 1024 for line in status if line.startswith(b"VmHWM:")), None)
    return None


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


def return_free_memory(*, collect: bool = True) -> None:
    """Hand freed pages back to the system. Of the usual allocators only glibc's must be asked.

    To `collect` garbage first stops every thread, for up to a tenth of a second.
    """
    if collect:
        import gc

        gc.collect()
    if sys.platform == "linux":
        import ctypes

        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        if trim is not None:
            trim(0)
