"""Deciding which project a checkout is. Paths, root commits and remotes are only hints."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from sidecar.capture.checkout import Checkout
from sidecar.capture.git import git
from sidecar.model.errors import GitError
from sidecar.store.projects import Hints

_HOSTED = re.compile(
    r"(?:(?:https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d*)?/"
    r"|(?:[^/@]+@)?(?P<scp_host>[^/:]{2,}):(?!//))(?P<path>[^?#]+)"
)
_log = logging.getLogger(__name__)


def observe(checkout: Checkout) -> Hints:
    """What the checkout says of itself."""
    folders = {str(checkout.clone): checkout.stamp()}
    if checkout.git_folder is None:
        return Hints(folders=folders)
    try:
        # First parents only: a history merged in as a subtree belongs to another project.
        roots = git(
            checkout.root, "rev-list", "--ignore-missing", "--first-parent", "--max-parents=0", "HEAD", "--"
        )
        remote = _main_remote(checkout.root)
    except GitError as error:
        _log.warning("%s", error)
        return Hints(folders=folders)
    return Hints(
        folders=folders,
        roots=frozenset(roots.decode().split()),
        remotes=frozenset([remote] if remote else []),
    )


def recognise_clone(checkout: Checkout, known: Mapping[str, Hints]) -> str | None:
    """The project of a clone seen before in this very place. Starts no process."""
    clone, stamp = str(checkout.clone), checkout.stamp()
    return next((name for name, hints in known.items() if hints.folders.get(clone) == stamp), None)


def recognise(checkout: Checkout, seen: Hints, known: Mapping[str, Hints]) -> str | None:
    """The project of a clone that is new, was moved, or was made again."""
    clone, stamp = str(checkout.clone), checkout.stamp()
    for name, hints in known.items():
        if stamp and any(old == stamp and not Path(path).exists() for path, old in hints.folders.items()):
            return name
    # Of several with the same history, the one that was here before.
    for name, hints in sorted(known.items(), key=lambda item: clone not in item[1].folders):
        if seen.remotes and hints.remotes:
            if seen.remotes & hints.remotes:  # Equal roots under another remote are a fork or a template.
                return name
        elif seen.roots & hints.roots:
            return name
    for name, hints in known.items():
        # A plain folder that became a repository, or the reverse.
        if clone in hints.folders and not (hints.roots and checkout.git_folder):
            return name
    return None


def merge(hints: Hints, seen: Hints) -> Hints:
    moved = {stamp for stamp in seen.folders.values() if stamp}
    folders = {
        path: stamp for path, stamp in hints.folders.items() if stamp not in moved or Path(path).exists()
    }
    return Hints(
        folders=folders | seen.folders, roots=hints.roots | seen.roots, remotes=hints.remotes | seen.remotes
    )


def normalise_remote(url: str) -> str | None:
    """`host/owner/name` in any protocol and without credentials, or None for a local path."""
    match = _HOSTED.match(url.strip())
    if match is None:
        return None
    path = match["path"].strip("/").removesuffix(".git")
    return f"{match['host'] or match['scp_host']}/{path}".lower()


def _main_remote(root: Path) -> str | None:
    """Only one counts: two projects made from a template may both keep it as a second remote."""
    listing = git(root, "config", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1)).decode(errors="replace")
    urls = dict(line.partition(" ")[::2] for line in listing.splitlines())
    return normalise_remote(urls.get("remote.origin.url") or next(iter(urls.values()), ""))
