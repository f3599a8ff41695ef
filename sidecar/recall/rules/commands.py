"""The commands that a stretch of prose opens with."""

import re
from collections.abc import Sequence
from enum import IntEnum

from sidecar.client.shell import parse, program_name
from sidecar.recall.rules.programs import KNOWN, LANGUAGES, WORDS

Words = tuple[str, ...]


class Evidence(IntEnum):
    """How surely the words before say that a command follows."""

    NONE = 0
    USED = 1
    CONTRASTED = 2
    RUN = 3


_QUOTED = re.compile(
    r"`([^`\n]{1,200})`|[\"“「]([^\"“”「」\n]{1,200})[\"”」]|(?<!\w)['‘]([^'‘’\n]{1,200})['’](?!\w)"
)
_DIGIT = re.compile(r"[*\ufeff]*\d")  # Emphasis is taken out later.
_PROSE = frozenset(
    """a about after again against all also always an and any anymore anything anywhere are as at because
    before being but by can cannot command commands directly do does during either even ever everywhere except
    first flag for from globally going has have here if in inside instead into is it its locally manually may
    must my myself never no nor not now of on only option or our outside over please rather should since so
    that the then there this though through to today too under unless until via was when whenever where
    which while will with within without yet you your yourself exclusively automatically alone
    often freely ban rule""".split()  # noqa: SIM905
)
_ARGUMENT = re.compile(r"[\w./~*=:@+$-]+", re.ASCII)
_SCRIPT = re.compile(r"\.{0,2}/[\w./-]+|[\w./-]+\.(?:sh|py|ps1|bat)", re.ASCII)
_OPTION = re.compile(r"--?[A-Za-z]")
_BRANCH = r"(?:origin[/ ])?(?:§\d+|main|master|trunk|develop|dev|staging|prod|production|release|upstream)"
_PUSH = re.compile(
    r"(?:git )?(?:direct(?:ly)? )?(?P<force>force[ -]?)?push(?:es|ing)?(?: --force| -f)?(?: code"
    r"| changes| commits| anything)?"
    r"(?: directly| straight)?(?(force)(?: (?:to|on|onto))?| (?:to|on|onto|into))"
    rf" (?:the )?(?P<branches>{_BRANCH}(?:(?: or | and |/){_BRANCH})*)(?: branch(?:es)?)?"
    r"(?: directly)?(?= |$)",
    re.IGNORECASE,
)
# What git does is often said without naming it. Anything that follows must be prose: not "commit secrets".
_IDIOMS = [
    (re.compile(rf"(?:{pattern})(?= |$)", re.IGNORECASE), words)
    for pattern, words in (
        (r"(?:git )?force[ -]?push(?:es|ing)?", ("git", "push", "--force")),
        (r"hard[ -]resets?", ("git", "reset", "--hard")),
        (r"amend(?:ing)?(?: commits| a commit)?", ("git", "commit", "--amend")),
        (r"(?:skip|bypass)(?:p?ing)? (?:the )?(?:git |(?:pre-)?commit )hooks?", ("*", "--no-verify")),
        (r"push(?:ing)?(?: code| changes| anything| to (?:the )?remote)?", ("git", "push")),
        (r"commit(?:ting)?(?: code| changes| anything)?|(?:create|make) commits", ("git", "commit")),
        (r"rebas(?:e|ing)", ("git", "rebase")),
        (r"stash(?:ing)?", ("git", "stash")),
        (r"reset(?= --hard)", ("git", "reset")),
    )
]


def set_quotes_aside(text: str) -> tuple[str, list[str]]:
    """The text with `§0` for its first quotation, and so on, so that their punctuation ends no clause."""
    quotes: list[str] = []

    def number(match: re.Match[str]) -> str:
        quotes.append(match[match.lastindex or 0].strip())
        # In "`python`3", the digit must not become part of the number.
        return f" §{len(quotes) - 1}{' ' if _DIGIT.match(match.string, match.end()) else ''}"

    return _QUOTED.sub(number, text.replace("§", " ")), quotes


def commands_in(text: str, quotes: Sequence[str], evidence: Evidence) -> tuple[list[Words], str]:
    """A list such as "npm or `yarn add`", and the rest of the text. An option alone has the program `*`."""
    found: list[Words] = []
    rest = ahead = text
    while True:
        ahead = re.sub(r"(?i)^(?:(?:the|a|an|any|either|bare|plain|raw) )+", "", ahead)
        commands, after = _item(ahead, quotes, evidence, found[-1] if found else ())
        if not commands:
            return found, rest
        found += commands
        rest = re.sub(r"(?i)^(?:commands?|flags?|options?|cli)(?: |$)", "", after)
        if not (conjunction := re.match(r"(?i)(?:or|nor|and|/) (?:(?:use|run) )?", rest)):
            return found, rest
        ahead = rest[conjunction.end() :]


def _item(text: str, quotes: Sequence[str], evidence: Evidence, previous: Words) -> tuple[list[Words], str]:
    if push := _PUSH.match(text):
        force = ("--force",) if push["force"] or re.search(" -", push[0]) else ()
        names = re.split("(?i) or | and |/", re.sub("(?i)origin[/ ]", "", push["branches"]))
        branches = [quotes[int(name[1:])] if name[0] == "§" else name.lower() for name in names]
        pushes = [("git", "push", branch.removeprefix("origin/"), *force) for branch in branches]
        return pushes, text[push.end() :].strip()
    first, _, after = text.partition(" ")
    if "/" in first and KNOWN.issuperset(programs := first.lower().split("/")):
        return [(program,) for program in programs], after
    words, rest = _idiom(text) or _command(text, quotes, evidence, previous)
    if not words:
        return [], text
    if joined := re.match(r"(?i)(?:with|using|to|on|for|in|when) (?:the )?", rest):
        # "`git push` with --force", and "--force with `git push`".
        ahead = rest[joined.end() :]
        other, after = _idiom(ahead) or _command(ahead, quotes, Evidence.NONE, ())
        if other and words[0] == "*" != other[0]:
            words, rest = (*other, *words[1:]), after
        elif other[:1] == ("*",) and joined[0].lower().startswith(("with", "using")):
            words, rest = (*words, *other[1:]), after
    return [words], rest


def _idiom(text: str) -> tuple[Words, str] | None:
    for pattern, words in _IDIOMS:
        if match := pattern.match(text):
            options = re.match(r"(?: --?[A-Za-z][\w-]*)*", text[match.end() :])
            assert options
            return (*words, *options[0].split()), text[match.end() + options.end() :].strip()
    return None


def _command(text: str, quotes: Sequence[str], evidence: Evidence, previous: Words) -> tuple[Words, str]:
    tokens = text.split()
    is_quoted = bool(tokens and re.fullmatch(r"§\d+", tokens[0]))
    if is_quoted:
        words, count = _quoted(quotes[int(tokens[0][1:])]), 1
    else:
        count = next((at for at, token in enumerate(tokens) if not _is_argument(token)), len(tokens))
        words = tuple(token.lower() if token.isalpha() else token for token in tokens[:count])
    rest = " ".join(tokens[count:])
    if not words:
        return (), text
    if _OPTION.match(words[0]):
        # In "git add -A or --all", the second is for the same command.
        return (*([word for word in previous if not _OPTION.match(word)] or ["*"]), *words), rest
    name = program_name(words[0])
    has_option = any(map(_OPTION.match, words))
    if name in KNOWN or (is_quoted and words[1:] and name in WORDS | LANGUAGES):
        is_command = True
    elif name in WORDS:
        is_command = evidence >= Evidence.USED or has_option
    elif name in LANGUAGES:
        is_used = evidence is Evidence.USED and len(words) > 1
        is_command = evidence > Evidence.USED or is_used or has_option or is_quoted or words[0] != name
    elif _SCRIPT.fullmatch(words[0]):
        is_command = evidence is Evidence.RUN or words[0].startswith("./")
    elif is_quoted:
        is_command = bool(_ARGUMENT.fullmatch(words[0])) and (evidence is Evidence.RUN or has_option)
    else:
        is_command = evidence is Evidence.RUN and has_option
    if not is_command and len(previous) > 1 and len(words) == 1 and previous[-1].isalpha():
        return (*previous[:-1], *words), rest  # "terraform apply or destroy"
    return (words, rest) if is_command else ((), text)


def _is_argument(token: str) -> bool:
    return bool(_ARGUMENT.fullmatch(token)) and token.lower() not in _PROSE


def _quoted(code: str) -> Words:
    """Nothing if its words are not the whole of it, as with a pipeline or a `<placeholder>`."""
    line = re.sub(r"^\$ |(?:(?<=install )|(?<=add ))<[\w -]+>|(?<= )(?:\.\.\.|…)", "", code)
    commands = [command for command in parse(line) if command.words]
    if len(commands) != 1 or re.search(r"^\w+=|[<>]", line):
        return ()
    return (*[name for name in commands[0].wrappers if name == "sudo"], *commands[0].words)
