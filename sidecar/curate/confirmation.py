"""Finding the commit that holds a fix."""

import os
from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.edits import plain
from sidecar.capture.git import git
from sidecar.capture.sources import commits_to, read_committed
from sidecar.client.redaction import PRIVATE, SECRET
from sidecar.model.errors import GitError
from sidecar.model.memory import Memory
from sidecar.model.text import diff_in

_CONFIDENCE = 0.9
_MAX_COMMITS = 30
_LAG = timedelta(minutes=5)  # An agent can commit before a language server has cleared the error.
_PATCHES = ("--patch", "--root", "--unified=0", "--no-textconv", "--no-ext-diff", "--no-color")


def confirmed(fix: Memory, sha: str) -> Memory:
    return replace(
        fix,
        commits=(sha,),
        confidence=fix.confidence if fix.is_suppression else max(fix.confidence, _CONFIDENCE),
    )


def commit_holding(checkout: Checkout, file: str, text: str) -> str | None:
    """For a fix just seen: the commit that gave the file this text, if there is one already."""
    return (
        next(iter(commits_to(checkout, file, 1)), None)
        if read_committed(checkout, "HEAD", file) == text
        else None
    )


def confirming_commit(checkout: Checkout, fix: Memory) -> str | None:
    """The first commit since the fix that makes its edit, on this branch or else on any."""
    diff = [line for line in diff_in(fix.text) if SECRET not in line and PRIVATE not in line]
    sign = "+" if _signed(diff, "+") else "-"
    wanted = _signed(diff, sign)
    if checkout.git_folder is None or not wanted or not fix.files:
        return None
    since = f"--since=@{int((fix.time - _LAG).timestamp())}"
    # What was committed before may have made the same edit somewhere else in the file.
    earlier = [f"^{fix.grounds.head}"] if fix.grounds and fix.grounds.head else []
    options = [
        "--format=%x00%H",
        "--no-show-signature",
        "--ignore-missing",
        f"--max-count={_MAX_COMMITS}",
        since,
    ]
    for tips in ("HEAD", "--branches"):
        log = git(
            checkout.root,
            "log",
            *options,
            *_PATCHES,
            tips,
            *earlier,
            "--",
            f":(literal){fix.files[0]}",
            ok=(0, 128),
        )
        for commit in reversed(log.decode(errors="replace").split("\0")[1:]):
            sha, *lines = commit.split("\n")
            # Joined, because a formatter may have wrapped the lines anew before the commit.
            made = "".join(_signed(lines, sign))
            if all(line in made for line in wanted):
                return sha
    return None


def searched_tips(checkout: Checkout) -> list[str]:
    """The commits from which `confirming_commit` looks back."""
    listed = git(
        checkout.root, "rev-list", "--no-walk", "--ignore-missing", "HEAD", "--branches", ok=(0, 128)
    )
    return listed.decode().split()


def changed_between(
    checkout: Checkout, old: Sequence[str], new: Sequence[str], files: Sequence[str]
) -> set[str]:
    """Those of the files that a commit changes which the new tips have and the old lack."""
    options = ["--format=", "--name-only", "-z", "--no-renames", "--no-show-signature", "--ignore-missing"]
    paths = [f":(literal){file}" for file in files]
    tips = "\n".join([*new, *(f"^{tip}" for tip in old)]).encode()
    try:
        log = git(
            checkout.root, "log", *options, "--root", "--full-history", "--stdin", "--", *paths, stdin=tips
        )
    except GitError:  # One path outside the repository is enough.
        return set(files)
    return set(map(os.fsdecode, log.split(b"\0"))).intersection(files)


def _signed(diff: list[str], sign: str) -> list[str]:
    return [text for line in diff if line.startswith(sign) and (text := plain(line[1:]))]
