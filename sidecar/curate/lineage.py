"""How commits and branches stand to what is checked out: reverted, copied, or not merged."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.capture.git import git
from sidecar.capture.sources import read_head
from sidecar.model.grounds import Grounds

_MAX_COMMITS = 3000
_MAX_SQUASHES_COMPARED = 200
_TRUNKS = frozenset({"main", "master", "trunk"})
_FORMAT = "--format=%x01%H%x02%P%x02%S%x02%ae %at%x02%ct%x02%B%x02"
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_SQUASHED = re.compile(r"^commit ([0-9a-f]{40,64})$", re.MULTILINE)
_FILE_CHANGE = re.compile(r"^:\d+ \d+ \w+ (\w+) \w+\t(.*)$", re.MULTILINE)


class _Commit(Struct, frozen=True):
    sha: str
    parents: list[str]
    branch: str
    authorship: str
    committed: int
    message: str
    files: dict[str, str]
    """What each changed file became."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def identity(self) -> tuple[str, str]:
        """What a rebase or a cherry-pick keeps."""
        return self.authorship, self.subject


class Lineage(Struct, frozen=True, kw_only=True):
    branch: str | None = None
    reverted: dict[str, str] = {}
    """Each reverted commit, with the one that reverted it."""
    copied: dict[str, str] = {}
    """Each commit that is a rebased, picked or squashed twin of another, with that other."""
    unmerged: dict[str, str] = {}
    """Each commit that HEAD lacks, with a branch that has it."""
    forks: dict[str, set[str]] = {}
    """For each branch that has such commits, the commits that these follow."""
    absent: frozenset[str] = frozenset()
    """Commits that HEAD lacks, whether or not a branch still has them."""

    def unmerged_branch(self, grounds: Grounds) -> str | None:
        """The branch that a memory was made on, if its work is not here."""
        branch, head = grounds.branch, grounds.head or ""
        if branch is not None and branch == self.branch:
            return None
        if branch in self.forks:
            # What is said on a new branch before its first commit belongs to that branch.
            is_early = grounds.is_new_branch and head in self.forks[branch] and branch not in _TRUNKS
            is_absent = head in self.unmerged or (head in self.absent and head not in self.copied)
            return branch if is_early or is_absent else None
        return self.unmerged.get(head)


def read_lineage(checkout: Checkout, origins: Collection[str]) -> Lineage:
    """`origins` are commits that memories were made on."""
    checked_out = read_head(checkout)
    branch, head = checked_out.branch, checked_out.commit
    if head is None:
        return Lineage(branch=branch)
    here = _log(checkout, _MAX_COMMITS, head)
    away = _log(checkout, _MAX_COMMITS, "--raw", "--branches", f"^{head}")
    copied = _copies(checkout, head, here, away) if away else {}
    forks: dict[str, set[str]] = defaultdict(set)
    for commit in away:
        if commit.sha not in copied:
            forks[commit.branch].update(commit.parents)
    asked = "\n".join([*origins, f"^{head}"]).encode()
    absent = git(checkout.root, "rev-list", "--ignore-missing", "--stdin", stdin=asked) if origins else b""
    return Lineage(
        branch=branch,
        reverted=_reverts(here),
        copied=copied,
        unmerged={commit.sha: commit.branch for commit in away if commit.sha not in copied},
        forks=dict(forks),
        absent=frozenset(absent.decode().split()),
    )


def _log(checkout: Checkout, limit: int, *revisions: str) -> list[_Commit]:
    """Children before their parents."""
    options = ["--source", "--date-order", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color"]
    log = git(
        checkout.root, "log", _FORMAT, "--encoding=UTF-8", f"--max-count={limit}", *options, *revisions, "--"
    )
    commits = []
    for entry in log.decode(errors="replace").split("\x01")[1:]:
        match entry.split("\x02"):
            case [sha, parents, source, authorship, committed, message, raw] if committed.isdigit():
                files = {file: blob for blob, file in _FILE_CHANGE.findall(raw)}
                branch = source.removeprefix("refs/heads/")
                commits.append(
                    _Commit(sha, parents.split(), branch, authorship, int(committed), message, files)
                )
    return commits


def _reverts(history: Sequence[_Commit]) -> dict[str, str]:
    reverted: dict[str, str] = {}
    for position, commit in enumerate(history):
        named = _REVERTS.findall(commit.message)
        if commit.sha in reverted or not (named or commit.subject.startswith('Revert "')):
            continue  # A revert that was itself reverted undoes nothing.
        earlier = history[position + 1 :]
        targets = [other.sha for other in earlier if other.sha.startswith(tuple(named))]
        # After a rebase the hash in the message is out of date, but the subject is not.
        by_subject = [
            other.sha for other in earlier if commit.subject.startswith(f'Revert "{other.subject}"')
        ]
        for sha in targets or by_subject[:1] or named:
            reverted[sha] = commit.sha
    return reverted


def _copies(
    checkout: Checkout, head: str, here: Sequence[_Commit], away: Sequence[_Commit]
) -> dict[str, str]:
    first_seen: dict[tuple[str, str], _Commit] = {}
    by_branch: dict[str, list[_Commit]] = defaultdict(list)
    copied = {}
    for commit in [*here, *away]:
        first_seen.setdefault(commit.identity, commit)
    for commit in reversed(away):
        by_branch[commit.branch].append(commit)
        twin = first_seen[commit.identity]
        if twin.branch != commit.branch:
            copied[commit.sha] = twin.sha
    squashed = {sha: commit.sha for commit in here for sha in _SQUASHED.findall(commit.message)}
    copied |= {commit.sha: squashed[commit.sha] for commit in away if commit.sha in squashed}
    recent = _log(checkout, _MAX_SQUASHES_COMPARED, "--raw", head)
    for commits in by_branch.values():
        copied |= _squashed(commits, recent)
    return copied


def _squashed(branch: Sequence[_Commit], candidates: Sequence[_Commit]) -> dict[str, str]:
    """The branch's first commits, if one commit leaves the same files as they do or lists their subjects."""
    candidates = [commit for commit in candidates if commit.committed >= branch[0].committed]
    files: dict[str, str] = {}
    listing = candidates
    found = {}
    for count, commit in enumerate(branch, start=1):
        if len(commit.parents) > 1:
            continue
        files |= commit.files
        listing = [other for other in listing if f"\n* {commit.subject}\n" in other.message]
        same = [other for other in candidates if files and other.files == files]
        if squash := next(iter(same or (listing if count > 1 else [])), None):
            found = {earlier.sha: squash.sha for earlier in branch[:count]}
    return found
