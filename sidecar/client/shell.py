"""What a shell line would run. It is read in one pass, and whatever is left open closes at the end."""

from __future__ import annotations

import re

_SUBSTITUTED = "$(…)"
_MAX_NESTING = 4  # Of `bash -c`, each level of which is read again.

_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"}
_HEADINGS = {"for", "select", "case"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
# Each with those of its options that take a value.
_WRAPPERS = {
    "builtin": "",
    "command": "",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "nohup": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "time": "-f -o --format --output",
    "timeout": "-k -s --kill-after --signal",
    "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs",
}
# These prepare for a line's main command, or feed it.
_INCIDENTAL = (
    "cd pushd export unset set source . echo printf cat yes true exit pwd clear sleep mkdir rm touch"
)


class Command:
    def __init__(self, words: list[str], *, is_substituted: bool) -> None:
        self.words = words
        self.is_substituted = is_substituted
        self.keywords: list[str] = []
        self.wrappers: list[str] = []
        self.operator = ""
        """What follows it."""


def commands_in(line: str) -> list[list[str]]:
    """The words of each simple command, from its program on, in the order that they would start."""
    return [command.words for command in parse(line) if command.words]


def hides_status(line: str) -> bool:
    """Whether the line's exit code may not be that of its main command."""
    commands = parse(line)
    outer = [command for command in commands if not command.is_substituted]
    last = max((at for at, command in enumerate(outer) if command.words), default=0)
    has_begun = stops_on_error = pipes_fail = False
    for at, command in enumerate(outer):
        if {"!", "if", "while", "until", "for"}.intersection(command.keywords):
            return True
        if command.words[:1] == ["set"]:
            stops_on_error |= any(word == "errexit" or _has_letter(word, "e") for word in command.words)
            pipes_fail |= "pipefail" in command.words
        has_begun = has_begun or _is_main(command)
        following = outer[at + 1].words if at < last else []
        if has_begun and (
            command.operator == "&"
            or (command.operator == "|" and not pipes_fail)
            or (command.operator == "||" and following not in (["exit"], ["exit", "1"], ["exit", "$?"]))
            or (command.operator == ";" and at < last and not stops_on_error and following != ["exit", "$?"])
        ):
            return True
    return not has_begun and any(map(_is_main, commands))


def parse(line: str, nesting: int = 0) -> list[Command]:
    """Some have no words: an assignment, a keyword, or the end of a subshell."""
    commands = []
    for command in _Scanner(line).scan():
        _unwrap(command)
        script = _script_of(command.words) if nesting < _MAX_NESTING else ""
        inner = parse(script, nesting + 1) if script else []
        for each in inner:
            each.wrappers += command.wrappers
            each.is_substituted |= command.is_substituted
        if inner:
            command.words = []
        commands += [*inner, command]
    return commands


def program_name(word: str) -> str:
    """`npm`, for `/usr/bin/npm` and for `NPM.CMD`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name


def _is_main(command: Command) -> bool:
    return bool(command.words) and command.words[0] not in _INCIDENTAL.split()


def _has_letter(word: str, letter: str) -> bool:
    return word[:1] == "-" and word[1:].isalpha() and letter in word


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _unwrap(command: Command) -> None:
    words, at = command.words, 0
    while at < len(words):
        word, name = words[at], program_name(words[at])
        if word in _KEYWORDS or word in _HEADINGS:
            command.keywords.append(word)
            at = len(words) if word in _HEADINGS else at + 1
        elif word == "function":
            at += 2
        elif _is_assignment(word):
            at += 1
        elif name in _WRAPPERS and (start := _wrapped_from(words, at, name)) < len(words):
            if name not in command.wrappers:
                command.wrappers.append(name)
            at = start
        else:
            break
    command.words = words[at:]


def _wrapped_from(words: list[str], at: int, wrapper: str) -> int:
    at += 1
    while at < len(words) and words[at].startswith("-"):
        if wrapper in ("command", "sudo") and words[at] in ("-v", "-V", "-l"):  # It only looks it up.
            return len(words)
        at += 2 if words[at] in _WRAPPERS[wrapper].split() else 1
    return at + 1 if wrapper == "timeout" else at


def _script_of(words: list[str]) -> str:
    name = program_name(words[0]) if words else ""
    if name == "eval":
        return " ".join(words[1:])
    if name in _SHELLS:
        has_script = False
        for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
            if not word.startswith("-") and not _has_letter(before, "o"):
                return word if has_script else ""
            has_script = has_script or _has_letter(word, "c")
    if name in ("cmd", "powershell", "pwsh"):
        for at, word in enumerate(words):
            if word.lower() in ("/c", "-c", "-command"):
                return " ".join(words[at + 1 :])
    return ""


class _Level:
    """The whole line, a subshell or a substitution, with the command being read in it."""

    def __init__(self, opener: str, *, is_substituted: bool) -> None:
        self.opener = opener
        self.is_substituted = is_substituted
        self.words: list[str] = []
        self.pieces: list[str] = []
        self.redirection = ""
        self.in_quotes = False
        self.in_test = False
        self.in_case_pattern = False


class _Scanner:
    def __init__(self, line: str) -> None:
        self._line = line.replace("\r\n", "\n")
        self._at = 0
        self._level = _Level("", is_substituted=False)
        self._outer: list[_Level] = []
        self._here_documents: list[str] = []
        self._commands: list[Command] = []

    def scan(self) -> list[Command]:
        bare = re.compile(r"""[^ \t\n'"`$\\;&|()<>]+|[ \t]+|&&|\|[|&]?|;;|&>>?|<<[<-]?|[<>][>&|(]?|.|\n""")
        quoted = re.compile(r'[^"`$\\]+|.')
        while match := (quoted if self._level.in_quotes else bare).match(self._line, self._at):
            self._at = match.end()
            self._take(match[0])
        while self._outer:
            self._close()
        self._end_command("")
        return self._commands

    def _take(self, token: str) -> None:
        level = self._level
        if token == '"':
            level.in_quotes = not level.in_quotes
            level.pieces.append("")
        elif token == "\\":
            self._escape()
        elif token == "$":
            self._expand()
        elif token == level.opener == "`":
            self._close()
        elif token == "`":
            self._open(token)
        elif level.in_quotes:
            level.pieces.append(token)
        elif token == "'":
            level.pieces.append(self._read_past("'"))
        elif token[0] in " \t":
            self._end_word()
        elif token[0] == "#" and not level.pieces:
            self._at -= len(token)
            self._read_past("\n")
            self._operate("\n")
        elif token[0] in ";&|()<>\n":
            self._operate(token)
        else:
            level.pieces.append(token)

    def _operate(self, operator: str) -> None:
        level = self._level
        is_redirection = operator[-1] != "(" and ("<" in operator or ">" in operator)
        if is_redirection and "".join(level.pieces).isdigit():
            level.pieces = []
        if operator == "(" and (level.pieces or self._line.startswith(("(", ")"), self._at)):
            # An array, a glob, arithmetic, or the brackets after the name of a function.
            if self._skip_brackets() == "()":
                level.words, level.pieces = [], []
            return
        self._end_word()
        if level.in_test and operator != "\n":
            return
        if level.in_case_pattern:
            level.in_case_pattern = operator != ")"
        elif is_redirection:
            level.redirection = operator
        elif operator[-1] == "(":
            self._open(operator)
        elif operator == ")" and self._outer:
            self._close()
        else:
            self._end_command({"\n": ";", ";;": ";", ")": ";", "|&": "|"}.get(operator, operator))
            level.in_case_pattern = operator == ";;"
        if operator == "\n":
            self._skip_here_documents()

    def _escape(self) -> None:
        level, char = self._level, self._line[self._at : self._at + 1]
        self._at += 1
        # Before a letter within a word, it is more likely to be from a Windows path.
        stays = char not in '"`$\\' if level.in_quotes else char.isalnum() and bool(level.pieces)
        if char != "\n":
            level.pieces.append("\\" + char if stays else char)

    def _expand(self) -> None:
        level, following = self._level, self._line[self._at : self._at + 2]
        if following == "((":
            self._at += 1
            level.pieces.append("$" + self._skip_brackets())
        elif following[:1] == "(":
            self._at += 1
            self._open("$(")
        elif following[:1] == "{":
            level.pieces.append("$" + self._read_past("}") + "}")
        elif following[:1] == "'" and not level.in_quotes:
            self._at += 1
            text = self._read_past("'")
            while (len(text) - len(text.rstrip("\\"))) % 2:
                level.pieces.append(text[:-1] + "'")
                text = self._read_past("'")
            level.pieces.append(text)
        else:
            level.pieces.append("$")

    def _read_past(self, closer: str) -> str:
        start, end = self._at, self._line.find(closer, self._at)
        end = len(self._line) if end < 0 else end
        self._at = end + 1
        return self._line[start:end]

    def _skip_brackets(self) -> str:
        start, depth = self._at - 1, 1
        while depth and self._at < len(self._line):
            depth += self._read_past(")").count("(") - 1
        return self._line[start : self._at]

    def _skip_here_documents(self) -> None:
        for delimiter in self._here_documents:
            while self._at < len(self._line) and self._read_past("\n").lstrip("\t") != delimiter:
                pass
        self._here_documents = []

    def _open(self, opener: str) -> None:
        self._outer.append(self._level)
        self._level = _Level(opener, is_substituted=self._level.is_substituted or opener != "(")

    def _close(self) -> None:
        self._end_command("")
        closed, self._level = self._level, self._outer.pop()
        if closed.opener != "(":
            self._level.pieces.append(_SUBSTITUTED)

    def _end_word(self) -> None:
        level = self._level
        if not level.pieces:
            return
        word, level.pieces = "".join(level.pieces), []
        if level.redirection in ("<<", "<<-"):
            self._here_documents.append(word)
        elif level.in_case_pattern:
            level.in_case_pattern = word != "esac"
        elif word == "in" and level.words[-2:-1] == ["case"] and _KEYWORDS.issuperset(level.words[-3:-2]):
            level.words, level.in_case_pattern = [], True
        elif not level.redirection:
            if word == "]]" or (word == "[[" and _KEYWORDS.issuperset(level.words[-1:])):
                level.in_test = word == "[["
            level.words.append(word)
        level.redirection = ""

    def _end_command(self, operator: str) -> None:
        self._end_word()
        level = self._level
        # A blank line, or a line break after `&&`, ends nothing.
        if level.words or (operator and self._commands and not self._commands[-1].operator):
            command = Command(level.words, is_substituted=level.is_substituted)
            command.operator = operator
            self._commands.append(command)
        level.words, level.redirection, level.in_test = [], "", False
