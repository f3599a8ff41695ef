"""Deciding which project a checkout is. Paths, root commits and remotes are only hints."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.git import git
from sidecar.model.errors import GitError
from sidecar.store.projects import Clone, Hints

_HOSTED = re.compile(
    r"(?:(?:https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d*)?/"
    r"|(?:[^/@]+@)?(?P<scp_host>[^/:]{2,}):(?!//))(?P<path>[^?#]+)"
)
_log = logging.getLogger(__name__)


def unchanged_project(checkout: Checkout, known: Mapping[str, Hints]) -> str | None:
    """The project of a clone that is where it was and as it was. Starts no process."""
    here, now = str(checkout.clone), (checkout.stamp(), checkout.config_ns())
    for name, hints in known.items():
        clone = hints.get(here)
        if clone and (clone.stamp, clone.config_ns) == now:
            return name
    return None


def observe(checkout: Checkout, root: str | None) -> Clone:
    """What the checkout says of itself. Pass a known root commit: finding it walks the whole history."""
    clone = Clone(stamp=checkout.stamp(), config_ns=checkout.config_ns(), root=root)
    if checkout.git_folder is None:
        return clone
    try:
        # First parents only: a history merged in as a subtree belongs to another project.
        walk = ("rev-list", "--ignore-missing", "--first-parent", "--max-parents=0", "HEAD", "--")
        root = root or git(checkout.root, *walk).decode().strip() or None
        return replace(clone, root=root, remote=_main_remote(checkout.root))
    except GitError as error:
        _log.warning("%s", error)
        return clone


def earlier_place(checkout: Checkout, known: Mapping[str, Hints]) -> tuple[str, str] | None:
    """The project and path under which this very clone was seen, here or before a move."""
    here, stamp = str(checkout.clone), checkout.stamp()
    for name, hints in known.items():
        for path, clone in hints.items():
            if stamp and clone.stamp == stamp and (path == here or not os.path.exists(path)):
                return name, path
    return None


def has_left(path: str, seen: Clone, hints: Hints) -> bool:
    """Whether a clone was given a repository of its own, as one made from a template is.

    The project stays with its oldest clone. A change of host or owner alone is more often an SSH
    alias or a move than a parting, and a wrong parting would hide the clone's memories.
    """
    present = [other for other in hints if other == path or os.path.exists(other)]
    others = {_name(hints[other].remote) for other in present if other != path} - {None}
    changed = seen.remote not in (None, hints[path].remote)
    return changed and path != present[0] and bool(others) and _name(seen.remote) not in others


def recognise(here: str, seen: Clone, known: Mapping[str, Hints]) -> str | None:
    """The project of a clone that has not been seen before."""
    # Of several with the same history, the one that was here before.
    for name, hints in sorted(known.items(), key=lambda item: here not in item[1]):
        remotes = {clone.remote for clone in hints.values() if clone.remote}
        if seen.remote and remotes:
            if seen.remote in remotes:  # Equal roots under another remote are a fork or a template.
                return name
        elif seen.root and any(clone.root == seen.root for clone in hints.values()):
            return name
    for name, hints in known.items():
        # A plain folder that became a repository, or the reverse.
        if here in hints and not (hints[here].root and seen.config_ns):
            return name
    return None


def normalise_remote(url: str) -> str | None:
    """`host/owner/name` in any protocol and without credentials, or None for a local path."""
    match = _HOSTED.match(url.strip())
    if match is None:
        return None
    path = match["path"].strip("/").removesuffix(".git")
    return f"{match['host'] or match['scp_host']}/{path}".lower()


def _name(remote: str | None) -> str | None:
    return remote and remote.rsplit("/", 1)[-1]


def _main_remote(root: Path) -> str | None:
    """Only one counts: two projects made from a template may both keep it as a second remote."""
    listing = git(root, "config", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1)).decode(errors="replace")
    urls = dict(line.partition(" ")[::2] for line in listing.splitlines())
    return normalise_remote(urls.get("remote.origin.url") or next(iter(urls.values()), ""))
