"""Finding the commit that holds a fix."""

from datetime import timedelta

from sidecar.capture.checkout import Checkout
from sidecar.capture.edits import plain
from sidecar.capture.git import git
from sidecar.client.redaction import PRIVATE, SECRET
from sidecar.model.memory import Memory
from sidecar.model.text import diff_in

_MAX_COMMITS = 30
_LAG = timedelta(minutes=5)  # An agent can commit before a language server has cleared the error.


def confirming_commit(checkout: Checkout, fix: Memory) -> str | None:
    """The first commit that makes the fix's edit, on this branch or else on any."""
    diff = [line for line in diff_in(fix.text) if SECRET not in line and PRIVATE not in line]
    sign = "+" if _signed(diff, "+") else "-"
    wanted = _signed(diff, sign)
    if checkout.git_folder is None or not wanted or not fix.files:
        return None
    for revisions in ("HEAD", "--branches"):
        log = git(
            checkout.root,
            "log",
            "--format=%x00%H",
            f"--since=@{int((fix.time - _LAG).timestamp())}",
            f"--max-count={_MAX_COMMITS}",
            *(
                "--patch",
                "--root",
                "--unified=0",
                "--no-textconv",
                "--no-ext-diff",
                "--no-color",
                "--no-show-signature",
            ),
            revisions,
            "--",
            f":(literal){fix.files[0]}",
            ok=(0, 128),  # There may be no commit yet.
        )
        for commit in reversed(log.decode(errors="replace").split("\0")[1:]):
            sha, *lines = commit.split("\n")
            # Joined, because a formatter may have wrapped the lines anew before the commit.
            made = "".join(_signed(lines, sign))
            if all(line in made for line in wanted):
                return sha
    return None


def _signed(diff: list[str], sign: str) -> list[str]:
    return [text for line in diff if line.startswith(sign) and (text := plain(line[1:]))]
