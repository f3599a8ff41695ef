"""Whether a shell line runs something that the user forbade.

A ban is the words of a command, and covers every command that has those words and more. Its program
may be `*` for any, or `=name` for that very spelling alone. `!word` spares commands that have the word.
"""

from __future__ import annotations

from sidecar.client.shell import parse, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MAX_CHARS = 30_000  # Of a line, so that a hook has time to read it whatever it holds.
_RUNNERS = (
    "npx,pnpx,bunx,uvx,npm exec,pnpm exec,pnpm dlx,yarn dlx,yarn exec,uv run,poetry run,pipenv run,pdm run,"
    "pipx run,bundle exec,python -m,py -m"
)
# Options whose value is not a subcommand, nor an option itself.
_TAKE_VALUES = {
    "aws": "--profile --region",
    "docker": "--context -H --host",
    "docker compose": "-f --file -p --project-name --profile --env-file",
    "docker-compose": "-f --file -p --project-name --profile --env-file",
    "git": "-C -c --git-dir --work-tree",
    "git commit": "-m --message -F --file",
    "git log": "--grep -S -G",
    "git push": "-o --push-option",
    "helm": "-n --namespace --kube-context",
    "kubectl": "-n --namespace --context --kubeconfig",
    "make": "-C -f",
    "npm": "--prefix -w --workspace",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
}
_SYNONYMS = {
    "bun": "i=install --global=-g",
    "chmod": "--recursive=-R 0777=777",
    "docker compose": "--volumes=-v",
    "docker-compose": "--volumes=-v",
    "git add": "-f=--force --all=-A",
    "git commit": "-n=--no-verify --all=-a",
    "git push": "-f=--force -d=--delete -n=--dry-run",
    "git checkout": "-f=--force",
    "git clean": "-f=--force -n=--dry-run",
    "git rebase": "--interactive=-i",
    "npm": "i=install add=install t=test rm=uninstall remove=uninstall run-script=run --global=-g",
    "pip": "--upgrade=-U",
    "pnpm": "i=install --global=-g",
    "rm": "--force=-f -R=-r --recursive=-r",
    "sed": "--in-place=-i",
}
_LONG_OPTIONS_HAVE_ONE_DASH = ("find", "go", "java", "terraform", "tofu", "xcodebuild")
_TAKE_FILES = ("rm", "chmod", "chown", "make")
# A ban on an option alone leaves these be: they take it as text or, for `rm -f`, as a matter of course.
_EXEMPT = ("rm", "echo", "printf", "grep", "egrep", "rg", "ag", "ack", "sed", "awk", "man")
_CHANGE_NOTHING = ("--help", "-help", "--version", "-version", "--dry-run", "--abort")
_ONLY_LOOK = ("git stash list", "git stash show", "git tag -l", "git tag --list")
_MANAGERS = ("pnpm", "yarn", "bun", "corepack", "uv", "poetry", "pipx", "pdm")


def breaks(line: str, bans: Sequence[Sequence[str]]) -> bool:
    if len(line) > _MAX_CHARS:
        line = line[:_MAX_CHARS].rpartition(" ")[0]
    lowered = line.lower()
    named = [ban for ban in bans if ban and program_name(ban[0].lstrip("=*")) in lowered]
    return bool(named) and any(
        covers(ban, ["sudo", *command.words] if "sudo" in command.wrappers else command.words)
        for command in parse(line)
        if command.words
        for ban in named
    )


def covers(ban: Sequence[str], words: Sequence[str]) -> bool:
    """Whether the ban forbids this simple command."""
    if not ban or not words:
        return False
    if words[0] == "sudo" and words[1:]:
        ban, words = ban[1:] if ban[0] == "sudo" else ban, words[1:]
        if not ban:
            return True
    if ban[0].startswith("="):
        return words[0] == ban[0][1:] and _has_arguments(program_name(words[0]), ban[1:], words[1:])
    # These run a project's own programs by their bare names.
    bare = [words[1:]] if words[0] in ("pnpm", "yarn", "bun") and words[1:] and ban[1:] else []
    for form in (words, without_runner(words), *bare):
        name = program_name(form[0])
        if name == "docker-compose" and ban[0] == "docker":
            name, form = "docker", ["docker", "compose", *form[1:]]
        is_named = program_name(ban[0]) in (name, _unversioned(name))
        if (is_named or (ban[0] == "*" and name not in _EXEMPT)) and _has_arguments(
            _unversioned(name), ban[1:], form[1:]
        ):
            return True
    return False


def without_runner(words: Sequence[str]) -> Sequence[str]:
    """`jest`, for `npx jest`."""
    name = _unversioned(program_name(words[0]))
    if name in ("sh", "bash", "python", "node") and words[1:] and "." in words[1] and words[1][0] != "-":
        return words[1:]
    for runner in (name, " ".join([name, *words[1:2]])):
        if runner in _RUNNERS.split(","):
            rest = words[runner.count(" ") + 1 :]
            rest = rest[1:] if rest and rest[0] in ("-y", "--yes", "--") else rest
            return [rest[0].partition("@")[0] or rest[0], *rest[1:]] if rest else words
    return words


def _unversioned(name: str) -> str:
    stem = name.rstrip("0123456789.")
    return stem if stem in ("pip", "python") else name


def _has_arguments(program: str, banned: Sequence[str], given: Sequence[str]) -> bool:
    operands, options = _read(program, given)
    banned_operands, banned_options = _read(program, [word for word in banned if word[:1] != "!"])
    spared_operands, spared_options = _read(program, [word[1:] for word in banned if word[:1] == "!"])
    if not banned_options <= options or spared_options & options or set(spared_operands) & set(operands):
        return False
    if _is_harmless(program, given, operands, options - banned_options):
        return False
    if program in ("pnpm", "yarn", "bun"):
        operands, banned_operands = _without_run(operands), _without_run(banned_operands)
    if program in _TAKE_FILES or (program == "git" and operands[:1] == banned_operands[:1]):
        return set(banned_operands) <= set(operands)
    return operands[: len(banned_operands)] == banned_operands


def _without_run(operands: list[str]) -> list[str]:
    return operands[1:] if operands[:1] == ["run"] and operands[1:] else operands


def _is_harmless(program: str, given: Sequence[str], operands: list[str], options: set[str]) -> bool:
    installs_a_manager = (
        operands[:1] == ["install"]
        and len(operands) == 2
        and operands[1].partition("@")[0].partition("=")[0] in _MANAGERS
    )
    return (
        not options.isdisjoint(_CHANGE_NOTHING)
        or list(given) in (["-v"], ["-V"], ["version"])
        or (list(given[-1:]) == ["-h"] and len(given) <= 2)
        or operands[:1] == ["help"]
        or " ".join([program, *given[:2]]) in _ONLY_LOOK
        or installs_a_manager
    )


def _read(program: str, arguments: Sequence[str]) -> tuple[list[str], set[str]]:
    """The operands and the options, each in one of its spellings."""
    operands: list[str] = []
    options: set[str] = set()
    context, synonyms = program, _synonyms(program)
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word in _TAKE_VALUES.get(context, "").split():
            options.update((word, f"{word}={next(words, '')}"))
        elif word.startswith("--") or (word.startswith("-") and program in _LONG_OPTIONS_HAVE_ONE_DASH):
            word = "-" + word.lstrip("-") if program in _LONG_OPTIONS_HAVE_ONE_DASH else word
            options.update(synonyms.get(each, each) for each in (word, word.partition("=")[0]))
        elif word.startswith("-") and word != "-":
            spelled = [f"-{letter}" for letter in word[1:]] if word[1:].isalpha() else [word[:2], word]
            options.update(synonyms.get(each, each) for each in spelled)
            if context == "git commit" and word.endswith("m"):
                next(words, "")
        elif context == "git push":
            options.update(["--force"] if word.startswith("+") else [])
            operands.append(word.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/"))
        elif program != "cargo" or not word.startswith("+"):
            word = word.removeprefix("./").rstrip("/") or word[:1]
            operands.append(word if operands and program != "chmod" else synonyms.get(word, word))
            if len(operands) == 1:
                context = f"{program} {operands[0]}"
                synonyms |= _synonyms(context)
    return operands, options


def _synonyms(context: str) -> dict[str, str]:
    pairs = _SYNONYMS.get(context, "").split()
    return {pair.partition("=")[0]: pair.partition("=")[2] for pair in pairs}
