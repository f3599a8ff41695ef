"""Fetching a pack with the user's own git. Nothing is checked out, so no filter or submodule comes to run."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sidecar.capture.git import collecting
from sidecar.client.redaction import redact
from sidecar.model.errors import GitError, InvalidInput
from sidecar.sync.folder import LINK
from sidecar.sync.packs.contents import MANIFEST, Item, paths_to_read

_TIMEOUT_S = 300
_WATCH_EVERY_S = 0.1
_MAX_FETCHED_BYTES = 500 * 2**20
_MAX_OUTPUT_BYTES = 16 * 2**20  # Above all that a pack may hold, and the listing of it.
_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_URL = re.compile(
    r"(?P<protocol>[A-Za-z][\w+.-]*)://(?:(?P<user>[^/]*)@)?(?P<place>[^?#]*)(?P<query>.*)", re.DOTALL
)
_SCP = re.compile(r"(?:\w[\w.+-]*@)?\w[\w.-]+:(?!:)[^@]+")
_PLACE = re.compile(r"/.*|(?:\w[\w.-]*|\[[\w:.]+\])(?::\d*)?(?:/[^@\n]*)?")
_REF = re.compile(r"\w[\w./@+-]*")
_SHORT_HASH = re.compile(r"[0-9a-fA-F]{4,39}")
# Git sets these for its hooks, and they would send the fetch into the user's own repository.
_OF_ANOTHER_REPOSITORY = frozenset(
    f"GIT_{name}" for name in ("DIR", "WORK_TREE", "COMMON_DIR", "OBJECT_DIRECTORY", "QUARANTINE_PATH")
)
_PROBLEMS = {b"120000": LINK, b"160000": "is a submodule, and those are not fetched"}


def is_url(source: str) -> bool:
    return bool(_URL.fullmatch(source) or _SCP.fullmatch(source))


def without_credentials(url: str) -> str:
    """Over SSH the user's name is part of the address. Elsewhere it is often a token."""
    if (parts := _URL.fullmatch(url)) is None:
        return url
    protocol = parts["protocol"].lower()
    if protocol not in _PROTOCOLS:
        raise InvalidInput(f"a pack is not fetched over {protocol}; use one of: {', '.join(_PROTOCOLS)}")
    if not _PLACE.fullmatch(parts["place"]):
        raise InvalidInput("the URL has no valid host; in a password, write / as %2F")
    if parts["query"].startswith("#"):
        raise InvalidInput("the URL has a `#`; name a branch with --ref, and a folder with --subfolder")
    user = f"{parts['user'].partition(':')[0]}@" if protocol == "ssh" and parts["user"] else ""
    return f"{protocol}://{user}{parts['place'].rstrip('/')}"


def fetch(url: str, ref: str | None, subfolder: str | None) -> tuple[dict[str, bytes], str]:
    """The pack's files, which are none if it has no manifest, and their commit."""
    if ref is not None and not _REF.fullmatch(ref):
        raise InvalidInput("--ref must be a branch, a tag or the whole hash of a commit", "ref")
    with tempfile.TemporaryDirectory(prefix="sidecar-pack-", ignore_cleanup_errors=True) as clone:
        try:
            _git(clone, "init", "--quiet", "--bare", "--template=")
            options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
            _git(clone, "fetch", *options, "--", url, ref or "HEAD")
            commit = _git(clone, "rev-parse", "--verify", "FETCH_HEAD^{commit}").decode().strip()
            return _files_in(clone, commit, f"{subfolder}/" if subfolder else ""), commit
        except GitError as error:
            problem = f"cannot fetch {without_credentials(url)}: {_cleared(str(error), url)}"
            if _SHORT_HASH.fullmatch(ref or ""):
                problem += ". If that is a commit, give its whole hash: git fetches by no shorter one"
            raise GitError(problem) from None


def _files_in(clone: str, commit: str, prefix: str) -> dict[str, bytes]:
    listing = _git(clone, "ls-tree", "-r", "-l", "-z", commit, "--", *([prefix] if prefix else []))
    listed = list(_items_in(listing, prefix))
    blobs = {item.path: blob for item, blob in listed}
    if MANIFEST not in blobs:
        return {}
    paths = paths_to_read(item for item, _ in listed)
    batch = _git(clone, "cat-file", "--batch=%(objectsize)", stdin=b"".join(blobs[p] + b"\n" for p in paths))
    files, position = {}, 0
    for path in paths:
        start = batch.index(b"\n", position) + 1
        end = start + int(batch[position:start])
        files[path], position = batch[start:end], end + 1
    return files


def _items_in(listing: bytes, prefix: str) -> Iterator[tuple[Item, bytes]]:
    for line in filter(None, listing.split(b"\0")):
        about, _, name = line.partition(b"\t")
        mode, _, blob, size = about.split()
        path = name.decode(errors="replace").removeprefix(prefix)
        yield Item(path, int(size) if size.isdigit() else 0, _PROBLEMS.get(mode, "")), blob


def _git(clone: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Unlike the daemon's, it may use the network, and ask for a password on the terminal."""
    environment = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    options = [f"--git-dir={clone}", "--literal-pathspecs", "-c", f"core.hooksPath={os.devnull}"]
    options += ["-c", "fetch.unpackLimit=1"]  # One file, whose size is quick to watch.
    try:
        with (
            collecting(_MAX_OUTPUT_BYTES) as (pipe, output),
            subprocess.Popen(
                ["git", *options, *arguments],
                stdin=subprocess.PIPE,
                stdout=pipe,
                stderr=subprocess.PIPE,
                env=environment | {"GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS)},
            ) as process,
        ):
            errors = _await(process, stdin, Path(clone))
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    if process.returncode:
        lines = errors.decode(errors="replace").strip().partition("\n\n")[0].splitlines()
        raise GitError("; ".join(line.removeprefix("fatal: ").strip() for line in lines[:3]))
    return output.getvalue()


def _await(process: subprocess.Popen[bytes], stdin: bytes, clone: Path) -> bytes:
    """Its standard error. Git has no limit of its own on what it fetches, so the clone is watched."""
    deadline, errors = time.monotonic() + _TIMEOUT_S, None
    wait_s = _TIMEOUT_S if stdin else _WATCH_EVERY_S  # A second wait would not go on writing to it.
    try:
        while errors is None:
            with suppress(subprocess.TimeoutExpired):
                _, errors = process.communicate(stdin or None, timeout=wait_s)
            if _size_of(clone) > _MAX_FETCHED_BYTES:
                raise GitError(f"its commit is over the limit of {_MAX_FETCHED_BYTES >> 20} MB")
            if errors is None and time.monotonic() > deadline:
                raise GitError(f"git did not finish in {_TIMEOUT_S // 60} minutes")
    finally:
        if process.poll() is None:
            _end(process.pid)
    return errors


def _size_of(clone: Path) -> int:
    size_bytes = 0
    for path in clone.glob("objects/*/*"):
        with suppress(OSError):
            size_bytes += path.stat().st_size
    return size_bytes


def _end(pid: int) -> None:
    """With its helpers, which would go on fetching."""
    import psutil

    with suppress(psutil.Error):
        git = psutil.Process(pid)
        for process in [git, *git.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def _cleared(message: str, url: str) -> str:
    """Git hides a password in some of its messages, and a user's name in fewer."""
    if parts := _URL.fullmatch(url):
        message = message.replace(parts["query"], "")
    return redact(re.sub(r"(?<=://)[^/\s]*@", "", message))
