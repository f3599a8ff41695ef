"""Which files git ignores. Asking starts a process, so its answers are kept while its rules stay the same."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from sidecar.capture.checkout import Checkout
from sidecar.capture.git import git
from sidecar.capture.privacy import is_private
from sidecar.capture.sources import Stamp, stamp_of

_ANSWERS_KEPT = 2000
_TRUSTED_FOR_S = 60  # The user's own git settings, which may name another file of rules, are not watched.
_SETTLED_AFTER_NS = 2 * 10**9  # A file system's times may be this coarse.

_answers: dict[tuple[Checkout, str], tuple[object, bool]] = {}


def capturable(checkout: Checkout, files: Iterable[str], exclude: Sequence[str]) -> set[str]:
    """Those that are neither private nor ignored by git. Raises `GitError` if git cannot tell."""
    allowed = {file for file in files if not is_private(file, exclude)}
    if checkout.git_folder is None or not allowed:
        return allowed
    return allowed - ignored_among(checkout, allowed)


def ignored_among(checkout: Checkout, files: Collection[str]) -> set[str]:
    """Safe for several threads. Raises `GitError` if git cannot tell."""
    if len(files) > _ANSWERS_KEPT // 10:
        return _ask(checkout, files)
    period = time.monotonic() // _TRUSTED_FOR_S
    everywhere = [
        f"{checkout.git_folder}/info/exclude",
        f"{checkout.git_folder}/config",
        f"{checkout.worktree_folder}/index",  # A tracked file is never ignored.
        _users_rules(checkout, period),
    ]
    shared = [stamp_of(path) for path in everywhere]
    stamps = {file: shared + _stamps_above(checkout, file) for file in files}
    known = {file: _answers.get((checkout, file), (None, False)) for file in files}
    unknown = {file for file in files if known[file][0] != (period, stamps[file])}
    ignored = _ask(checkout, unknown) if unknown else set()
    if len(_answers) > _ANSWERS_KEPT:
        _answers.clear()
    for file in unknown:
        if all(stamp[0] < time.time_ns() - _SETTLED_AFTER_NS for stamp in stamps[file] if stamp):
            _answers[checkout, file] = (period, stamps[file]), file in ignored
    return ignored | {file for file in files if file not in unknown and known[file][1]}


def _ask(checkout: Checkout, files: Collection[str]) -> set[str]:
    # The leading `./` keeps a name that starts with a colon from being read as an option of the path.
    paths = b"".join(b"./%b\0" % os.fsencode(file) for file in files)
    ignored = git(checkout.root, "check-ignore", "--stdin", "-z", stdin=paths, ok=(0, 1))
    return {os.fsdecode(path).removeprefix("./") for path in ignored.split(b"\0") if path}


def _stamps_above(checkout: Checkout, file: str) -> list[Stamp | None]:
    return [stamp_of(f"{checkout.root}/{folder}/.gitignore") for folder in PurePosixPath(file).parents]


@lru_cache(maxsize=64)
def _users_rules(checkout: Checkout, period: float) -> str:
    named = git(checkout.root, "config", "--path", "--get", "core.excludesFile", ok=(0, 1)).rstrip(b"\n")
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(checkout.root, os.fsdecode(named) or f"{settings}/git/ignore")
