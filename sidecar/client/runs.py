"""Which shell commands are a project's own builds, tests and tools, and which only look around."""

import re

from sidecar.client.shell import commands_in

_LOOKS_AROUND = frozenset(
    """. : [ [[ ag awk base64 basename bat cat cd chmod chown clear cmp code column cp cut date df diff dir
    dirname du echo egrep env exit export false fd fgrep file find get-childitem get-content gh git grep head
    history hostname id jq kill killall less ln ls lsof man mkdir more mv nl od open pgrep pkill popd printenv
    printf ps pushd pwd read readlink realpath rg rm rmdir sed select-string set sidecar sleep sort source
    stat tail tee test touch tr tree true type uname uniq unset wait wc whereis which whoami xxd yq""".split()  # noqa: SIM905
)
_MAX_CHARS = 2000


def job_of(line: str, folder: str = "") -> str:
    """The line without what only trims its output, or "" if it runs nothing of the project's.

    Two runs are of the same command if their jobs are equal. `folder` is where the agent works.
    """
    if len(line) > _MAX_CHARS or all(map(_looks_around, commands_in(line))):
        return ""
    job = line.strip()
    if folder:
        job = re.sub(rf"""\Acd +(["']?){re.escape(folder)}(?:[/\\](\S*?))?\1 *(?:&&|;) *""", _from_there, job)
    for cut in reversed(list(re.finditer(r"\|\|?|;|&&", job))):
        is_quoted = any(job.count(quote, 0, cut.start()) % 2 for quote in "'\"")
        if not is_quoted and all(map(_looks_around, commands_in(job[cut.end() :]))):
            job = job[: cut.start()]
    return re.sub(r"[ \t]+", " ", re.sub(r"(?: +2> ?(?:&1|/dev/null))+ *\Z", "", job)).strip()


def _looks_around(words: list[str]) -> bool:
    program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe") if words else ":"
    is_own_script = bool(words) and words[0].startswith("./")
    return (program in _LOOKS_AROUND and not is_own_script) or words[-1] in ("--help", "--version")


def _from_there(change: re.Match[str]) -> str:
    return f"cd {change[2]} && " if change[2] else ""
