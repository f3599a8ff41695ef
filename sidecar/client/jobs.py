"""Which shell commands are a project's own builds, tests and tools, and which only look around."""

import os
import re
import shlex

from sidecar.client.shell import commands_in

_LOOKS_AROUND = frozenset(
    """. : [ [[ ag awk base64 basename bat cat cd chmod chown clear cmp code column cp cut date df diff dir
    dirname du echo egrep env exit export false fd fgrep file find get-childitem get-content gh git grep head
    history hostname id jq kill killall less ln ls lsof man mkdir more mv nl od open pgrep pkill popd printenv
    printf ps pushd pwd read readlink realpath rg rm rmdir sed select-string set sidecar sleep sort source
    stat tail tee test touch tr tree true type uname uniq unset wait wc whereis which whoami xxd yq""".split()  # noqa: SIM905
)
_MAX_CHARS = 2000


def job_of(line: str, folder: str = "", root: str = "") -> str:
    """The line without what only trims its output, or "" if it runs nothing of the project's.

    Two runs are of the same command if their jobs are equal. One run in `folder` is spelled as from `root`.
    """
    if len(line) > _MAX_CHARS or "<<" in line or all(map(_looks_around, commands_in(line))):
        return ""
    job = _from_root(line.strip(), folder, root) if root else line.strip()
    for cut in reversed(list(re.finditer(r"\|\|?|;|&&", job))):
        if not any(job.count(quote, 0, cut.start()) % 2 for quote in "'\""):
            if not all(map(_looks_around, commands_in(job[cut.end() :]))):
                break
            job = job[: cut.start()]
    return re.sub(r"(?: 2> ?(?:&1|/dev/null))+\Z", "", re.sub(r"[ \t]+", " ", job).strip())


def programs_in(line: str) -> str:
    return " ".join(words[0][:40] for words in commands_in(line[:_MAX_CHARS])[:10] if words).replace(
        "\n", " "
    )


def _from_root(line: str, folder: str, root: str) -> str:
    while change := re.match(r"""cd +(?:"([^"$`]+)"|'([^']+)'|([^\s"'$`~;&|]+)) *(?:&&|;) *""", line):
        target, line = os.path.normpath("".join(filter(None, change.groups()))), line[change.end() :]
        # Where a shell outlasts its commands, the agent tells the folder that this one ended in.
        is_there = folder.endswith(os.sep + target) and not os.path.isdir(os.path.join(folder, target))
        folder = folder if is_there else os.path.join(folder, target)
    folder = os.path.realpath(folder)
    place = folder.removeprefix(os.path.join(root, "")).replace(os.sep, "/")
    return line if folder == root else f"cd {shlex.quote(place)} && {line}"


def _looks_around(words: list[str]) -> bool:
    program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe") if words else ":"
    is_own_script = bool(words) and words[0].startswith("./")
    return (program in _LOOKS_AROUND and not is_own_script) or words[-1] in ("--help", "--version")
