"""Anchoring a memory to the files and symbols that it names."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec.structs import replace

from sidecar.capture.checkout import Checkout, find_checkout
from sidecar.capture.drafts import checked_grounds
from sidecar.capture.edits import words_of
from sidecar.capture.git import git
from sidecar.capture.ignoring import capturable
from sidecar.capture.privacy import NOT_THE_MIRROR
from sidecar.capture.sources import list_files, read_head, read_source
from sidecar.capture.syntax import LOCAL, Outline, Symbol
from sidecar.curate.shapes import shape_of, sketch_of
from sidecar.model.errors import GitError
from sidecar.model.grounds import MAX_ANCHORS, Anchor, Grounds
from sidecar.model.memory import WRITTEN_KINDS, Memory, Scope

_READ_CHARS = 4000
_MAX_NAMES = 12
_MAX_WORDS = 8
_MAX_FILES_SEARCHED = 12
_SEARCH_TIMEOUT_S = 2.0
_PATH = re.compile(
    r"(?<![\w/.@-])(?:[\w.@-]{1,80}/){0,12}[\w-][\w.-]{0,80}\.[A-Za-z]\w{0,5}\b(?![(/])"
    r"|\b[A-Z][a-z]{2,10}file\b",
    re.ASCII,
)
_WORD = re.compile(r"[A-Za-z_$][\w$]*|\d+", re.ASCII)
_MARKED_AS_CODE = re.compile(
    r"`([^`\n]{1,100})`|([\w$.]{1,100})\(|\b([A-Z]\w{0,60}(?:\.|::|#)[A-Za-z_]\w{2,60})", re.ASCII
)
_CODE_NAME = re.compile(r"[a-z\d][A-Z]|[A-Za-z\d]_[A-Za-z\d]|^_\w|^[A-Z]{2,}[a-z]{2}")
_DEFINES = re.compile(
    rb"\b(?:def|class|function|fn|func|fun|const|let|var|val|type|interface|struct|enum|trait|public|private|static)\b"
    rb"|^\w[^(]*=|\{\s*$"
)
_ENGLISH = words_of(
    "and are but can class const def else false for from function get has import int its let new none not"
    " null return self set str string the then this true type use was when while with"
)


def looks_like_code(word: str) -> bool:
    """Whether it is spelled as no ordinary word is."""
    return bool(_CODE_NAME.search(word))


def outline_of(root: Path, file: str) -> Outline | None:
    """None for what cannot be read as source, and for whatever lies outside the root."""
    path = root / file
    try:
        is_inside = path.resolve().is_relative_to(root)
    except (OSError, ValueError, RuntimeError):
        return None
    text = read_source(path) if is_inside else None
    return None if text is None else Outline.redacted(file, text)


def made_here(checkout: Checkout, grounds: Grounds) -> Grounds:
    head = read_head(checkout)
    return replace(grounds, branch=head.branch, head=head.commit, is_new_branch=head.is_new_branch)


def anchor_to(file: str, symbol: Symbol, words: Iterable[str] = ()) -> Anchor:
    sketch = sketch_of(shape_of(symbol.tokens))
    return Anchor(file=file, symbol=symbol.path, sketch=sketch, words=_held(words, symbol.tokens))


def files_defining(checkout: Checkout, names: Collection[str]) -> list[str]:
    """Those most likely to define one of the names. A search that takes too long finds nothing."""
    patterns = [option for name in names for option in ("-e", name)]
    scope = ["--untracked"] if checkout.git_folder else ["--no-index", "--exclude-standard"]
    options = ["-I", "-w", "-F", "-z", "--no-color", "--no-line-number", "--no-column", *scope]
    try:
        found = git(
            checkout.root,
            "grep",
            *options,
            *patterns,
            *NOT_THE_MIRROR,
            ok=(0, 1),
            timeout_s=_SEARCH_TIMEOUT_S,
        )
    except GitError:
        return []
    lines = (line.partition(b"\0") for line in found.split(b"\n", 20_000))
    files = dict.fromkeys(os.fsdecode(file) for file, _, text in lines if _DEFINES.search(text[:300]))
    return list(files)[:_MAX_FILES_SEARCHED]


class Anchorer:
    """For one write: it keeps what it has read."""

    def __init__(self, checkout: Checkout, exclude: Sequence[str]) -> None:
        self._checkout = checkout
        self._exclude = exclude
        self._allowed: dict[str, bool] = {}
        self._outline = lru_cache(maxsize=64)(lambda file: outline_of(checkout.root, file))
        # An import names the same files again and again, and parsed ones are too large to keep.
        self._paths: dict[str, str | None] = {}
        self._defined: dict[str, tuple[str, ...] | None] = {}
        self._code: dict[tuple[str, str], tuple[Anchor, tuple[str, ...]]] = {}

    def ground(self, memory: Memory) -> Memory:
        """As something said here and now. Without git, the memory is stored all the same."""
        if memory.scope is not Scope.PROJECT or memory.kind not in WRITTEN_KINDS:
            return memory
        grounds = memory.grounds or Grounds()
        with suppress(GitError):
            grounds = made_here(self._checkout, grounds)
            anchors = (
                self._refreshed(grounds.anchors) if grounds.remedy else self._anchors(memory, search=True)
            )
            grounds = replace(grounds, anchors=anchors)
        return replace(memory, grounds=None if grounds == Grounds() else checked_grounds(grounds))

    def ground_fix(self, fix: Memory) -> Memory:
        """For one seen in a shell: in each file, the code that holds the first line that it added there."""
        added = [line[1:].strip() for line in fix.text.split("\n") if line[:1] == "+" and line[1:].strip()]
        anchors = []
        for file in self._readable(fix.files[:MAX_ANCHORS]):
            if outline := self._outline(file):
                lines = [line.strip() for line in outline.text.split("\n")]
                places = (outline.enclosing(lines.index(line)) for line in added if lines.count(line) == 1)
                anchors.append(anchor_to(file, next(filter(None, places), outline.whole)))
        grounds = replace(made_here(self._checkout, fix.grounds or Grounds()), anchors=tuple(anchors))
        return replace(fix, grounds=checked_grounds(grounds))

    def ground_imported(self, memory: Memory) -> Memory:
        """It was said on no branch, and a bulk of them cannot afford a search each."""
        if memory.scope is Scope.PROJECT and memory.kind in WRITTEN_KINDS:
            with suppress(GitError):
                if anchors := self._anchors(memory, search=False):
                    return replace(memory, grounds=checked_grounds(Grounds(anchors=anchors)))
        return memory

    def _refreshed(self, anchors: Sequence[Anchor]) -> tuple[Anchor, ...]:
        """A fix's text names much that it is not about, so it keeps to the code that it changed."""
        outlines = {anchor: outline for anchor in anchors if (outline := self._outline(anchor.file))}
        return tuple(
            anchor_to(anchor.file, outline.find(anchor.symbol)) for anchor, outline in outlines.items()
        )

    def _anchors(self, memory: Memory, *, search: bool) -> tuple[Anchor, ...]:
        text = f"{memory.title}\n{memory.text[:_READ_CHARS]}"
        dotted = " ".join(word for word in text.split() if "." in word or "file" in word)
        paths = list(dict.fromkeys(_PATH.findall(dotted)))[:MAX_ANCHORS]
        self._paths |= {path: self._resolve(path) for path in paths if path not in self._paths}
        resolved = {path: file for path in paths if (file := self._paths[path])}
        files = self._readable([*memory.files[:MAX_ANCHORS], *resolved.values()])
        if not (files or search):
            return ()
        prose = _PATH.sub(lambda match: " " if match[0] in resolved else match[0], text) if resolved else text
        words = dict.fromkeys(_WORD.findall(prose))
        marked = set(_WORD.findall(" ".join(map(" ".join, _MARKED_AS_CODE.findall(prose)))))
        names = [word for word in words if len(word) > 2 and (word in marked or looks_like_code(word))]
        names = [name for name in names if name not in _ENGLISH and not name.isdigit()][:_MAX_NAMES]

        found = self._symbols(files, names, words) or self._symbols(files, set(words) - _ENGLISH, words)
        elsewhere = set(names) - {_name(symbol) for _, symbol in found}
        if search and elsewhere:
            others = self._symbols(
                self._readable(files_defining(self._checkout, elsewhere)), elsewhere, words
            )
            # A name that several files define could mean any of them.
            found += [(f, s) for f, s in others if len({g for g, t in others if _name(t) == _name(s)}) == 1]

        # Symbols are left out of the words, since each is followed through renames on its own.
        defined = {
            _name(s) for file in {*files, *(file for file, _ in found)} for s in self._symbols_in(file) or ()
        }
        telling = {word for word in words if word.isdigit() or len(word) > 2} - _ENGLISH - defined - {LOCAL}
        # In `Pool.acquire` the class only says whose method it is.
        on_its_own = set(_WORD.findall(re.sub(r"\b\w{1,60}(?:\.|::|#)(?=\w)", " ", prose)))
        owners = {symbol.rpartition(".")[0] for _, symbol in found} - on_its_own
        anchors = [self._anchor(file, symbol, telling) for file, symbol in found if symbol not in owners]
        exact = {word for word in telling if word in names or (word.isdigit() and len(word) > 1)}
        anchored = {anchor.file for anchor in anchors}
        anchors += [self._anchor(file, "", exact) for file in files if file not in anchored]
        return tuple(dict.fromkeys(anchors))[:MAX_ANCHORS]

    def _symbols(
        self, files: Iterable[str], names: Collection[str], words: Collection[str]
    ) -> list[tuple[str, str]]:
        """Each one's file and path. Of methods that share a name, those whose class is named too."""
        named = {
            (file, symbol): sum(part in words for part in symbol.split("."))
            for file in files
            for symbol in self._symbols_in(file) or ()
            if (name := _name(symbol)) in names and len(name) > 2
        }
        best: dict[str, int] = {}
        for (_, symbol), fit in named.items():
            best[_name(symbol)] = max(fit, best.get(_name(symbol), 0))
        # Overloads, and namesakes that nothing tells apart, give one each file.
        first = {
            (file, _name(s)): (file, s) for (file, s), fit in reversed(named.items()) if fit == best[_name(s)]
        }
        return list(reversed(first.values()))

    def _anchor(self, file: str, path: str, words: set[str]) -> Anchor:
        if (file, path) not in self._code:
            symbol = (self._outline(file) or Outline(file, "")).find(path)
            self._code[file, path] = anchor_to(file, symbol), tuple(map(sys.intern, set(symbol.tokens)))
        anchor, tokens = self._code[file, path]
        return replace(anchor, words=_held(words, tokens))

    def _symbols_in(self, file: str) -> tuple[str, ...] | None:
        """Their paths. None unless it is a source file here."""
        if file not in self._defined:
            outline = self._outline(file) if self._is_own(file) else None
            self._defined[file] = tuple(symbol.path for symbol in outline.symbols) if outline else None
        return self._defined[file]

    def _resolve(self, path: str) -> str | None:
        path = path.removeprefix("./")
        if os.path.isfile(self._checkout.root / path):
            return path
        matches = [
            file for file in self._by_name.get(path.rpartition("/")[2], []) if file.endswith(f"/{path}")
        ]
        return matches[0] if len(matches) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for file in list_files(self._checkout):
            by_name.setdefault(file.rpartition("/")[2], []).append(file)
        return by_name

    def _readable(self, files: Iterable[str]) -> list[str]:
        """Those that are source files here, and neither private nor ignored."""
        present = [file for file in dict.fromkeys(files) if self._symbols_in(file) is not None]
        if unknown := [file for file in present if file not in self._allowed]:
            allowed = capturable(self._checkout, unknown, self._exclude)
            self._allowed |= {file: file in allowed for file in unknown}
        return [file for file in present if self._allowed[file]]

    def _is_own(self, file: str) -> bool:
        """Git has nothing to say of a path through a link or into a submodule."""
        path = self._checkout.root / file
        if (
            os.path.isabs(file)
            or not file.isprintable()
            or not os.path.isfile(path)
            or path.resolve() != path
        ):
            return False
        return find_checkout(path.parent).git_folder == self._checkout.git_folder


def _name(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def _held(words: Iterable[str], tokens: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words).intersection(tokens)))[:_MAX_WORDS]
