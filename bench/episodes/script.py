"""Reading episodes and their labels, which are model-labelled.

A line that starts with `> ` is a directive, and the lines below it are its body. FILE may be left out of a
step, and is then the last one named.

    > episode NAME CATEGORY [SERVER…]
    > file FILE                 a starting file, committed
    > open FILE                 steps before the first `open` happen before the editor starts
    > type FILE [autosave]      a patch to the buffer; each ¦ in it ends a burst of keystrokes
    > undo FILE                 takes back the last `type`
    > save FILE
    > write FILE                a patch to the disk by another program; the editor reloads an open file
    > close FILE
    > delete FILE
    > git ARGUMENTS
    > restart                   the language servers
    > wait
    > expect FILE[,FILE] FAMILY [suppressed]
                                a fix to keep: its diff holds the `+` and `-` lines, and no `!` line
    > probe FILE KIND FAMILY    a new file with an error: a recurrence, a look-alike or unrelated

After a step marked `hurried`, the next one does not wait for diagnostics. A patch is a diff without line
numbers, with `@@` between hunks; a hunk of `+` lines alone is appended.
"""

import hashlib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

DATA = Path(__file__).with_name("data")
HALVES = ("tuning", "held-out")
LANGUAGES = ("python", "typescript")

_SERVERS = {"python": "pyright", "typescript": "typescript"}
_FILE_VERBS = ("open", "type", "undo", "save", "write", "close", "delete")
_FLAGS = {"autosave", "hurried"}
_TSCONFIG = """\
{
  "compilerOptions": {
    "strict": true,
    "target": "es2022",
    "lib": ["es2022"],
    "module": "preserve",
    "types": []
  }
}
"""


@dataclass(frozen=True)
class Step:
    verb: str
    arguments: tuple[str, ...]
    patch: str = ""
    autosave: bool = False
    hurried: bool = False


@dataclass(frozen=True)
class Fix:
    files: tuple[str, ...]
    """Where the edit was made. A repeated fix may be kept from any of its files."""
    family: str
    suppressed: bool
    holds: tuple[str, ...]
    lacks: tuple[str, ...]


@dataclass(frozen=True)
class Probe:
    file: str
    kind: str
    family: str


@dataclass
class Episode:
    name: str
    category: str
    half: str
    language: str
    servers: list[str]
    files: dict[str, str] = field(default_factory=dict)
    setup: list[Step] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """Of all that its trace depends on, which the labels are no part of."""
        played = (self.servers, self.files, self.setup, self.steps)
        return hashlib.sha256(repr(played).encode()).hexdigest()[:12]


def read_episodes() -> list[Episode]:
    return [
        episode
        for half in HALVES
        for language in LANGUAGES
        for path in sorted((DATA / half).glob(f"{language}-*.txt"))
        for episode in _parse(path.read_text("utf-8"), half, language)
    ]


def _parse(text: str, half: str, language: str) -> Iterator[Episode]:
    for section in re.split(r"^> episode ", text, flags=re.MULTILINE)[1:]:
        heading, *directives = re.split(r"^> ", section, flags=re.MULTILINE)
        name, category, *servers = heading.partition("\n")[0].split()
        episode = Episode(name, category, half, language, servers or [_SERVERS[language]])
        if language == "typescript":
            episode.files["tsconfig.json"] = _TSCONFIG
        file = ""
        for directive in directives:
            line, _, body = directive.partition("\n")
            verb, *words = shlex.split(line)
            if verb in ("file", *_FILE_VERBS):
                file = words.pop(0) if words and words[0] not in _FLAGS else file
                words.insert(0, file)
            _add(episode, verb, words, body.rstrip("\n") + "\n" if body.strip() else "")
        yield episode


def _add(episode: Episode, verb: str, words: list[str], body: str) -> None:
    if verb == "file":
        episode.files[words[0]] = body
    elif verb == "probe":
        episode.files[words[0]] = body
        episode.probes.append(Probe(*words))
        episode.steps.append(Step("open", (words[0],)))
    elif verb == "expect":
        holds = tuple(line for line in body.splitlines() if line[0] in "+-")
        lacks = tuple(line[1:] for line in body.splitlines() if line[0] == "!")
        episode.fixes.append(Fix(tuple(words[0].split(",")), words[1], "suppressed" in words, holds, lacks))
    elif verb in (*_FILE_VERBS, "git", "restart", "wait"):
        arguments = tuple(word for word in words if word not in _FLAGS)
        step = Step(verb, arguments, body, "autosave" in words, "hurried" in words)
        (episode.steps if episode.steps or verb == "open" else episode.setup).append(step)
    else:
        raise ValueError(f"{episode.name}: unknown directive {verb!r}")
