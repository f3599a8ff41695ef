"""Finding anchored code again in a working tree, or saying what became of it."""

import math
import os
from array import array
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache, cached_property, lru_cache, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.edits import words_of
from sidecar.capture.git import git
from sidecar.capture.sources import Stamp, commits_to, last_written, read_committed, stamp_of
from sidecar.capture.syntax import Outline, Symbol
from sidecar.curate.anchors import files_defining, outline_of
from sidecar.curate.shapes import Shape, is_distinctive, shape_of, share_kept
from sidecar.model.grounds import Anchor

# How much of the code must be left. Files change more than functions do while still being about the same.
_SAME_SYMBOL = 0.5
_SAME_FILE = 0.25
_SAME_UNDER_ANOTHER_NAME = 0.7
_MAX_CANDIDATES = 30
_MAX_HOPS = 3
_MAX_COMMITS_BLAMED = 30


class _Fate(Enum):
    KEPT = auto()
    REMOVED = auto()
    REWRITTEN = auto()


class Finding(Struct, frozen=True):
    file: str
    symbol: str
    """Where the code is now or, if it is gone, where it last was."""
    problem: str | None = None
    commit: str | None = None
    """The one that caused the problem, if it has been committed."""
    absent_until: str | None = None
    """The file's latest commit, if neither that nor an earlier one has the code."""


class _Gist(Struct, frozen=True):
    """What is kept of a file between passes. Stale anchors gather, and each is sought in the same files."""

    names: frozenset[str]
    shape: "array[int]"
    """Of all its symbols together."""

    def may_hold(self, anchor: Anchor) -> bool:
        needed = _SAME_SYMBOL if anchor.name in self.names else _SAME_UNDER_ANOTHER_NAME
        return share_kept(anchor.sketch, self.shape) >= needed


@lru_cache(maxsize=512)
def _gist_of(root: Path, file: str, stamp: Stamp | None) -> _Gist:
    symbols = outline.symbols if (outline := outline_of(root, file)) else []
    shape = {run for symbol in symbols for run in shape_of(symbol.tokens)}
    return _Gist(frozenset(symbol.name for symbol in symbols), array("I", shape))


class Inspector:
    """For one pass over a working tree: it keeps what it has read."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._outline = lru_cache(maxsize=64)(partial(outline_of, checkout.root))
        self._committed = lru_cache(maxsize=64)(partial(_committed_outline, checkout))
        self._gist = cache(lambda file: _gist_of(checkout.root, file, stamp_of(checkout.root / file)))
        self._history = lru_cache(maxsize=64)(partial(commits_to, checkout, limit=_MAX_COMMITS_BLAMED))
        self._shape: Callable[[Symbol], Shape] = lru_cache(maxsize=4096)(lambda one: shape_of(one.tokens))

    def inspect(
        self, anchor: Anchor, origin: str | None, last: Finding | None, hops: int = _MAX_HOPS
    ) -> Finding:
        """`origin` is the commit that was checked out when it was anchored."""
        fates = self._fates(anchor, last)
        place = next((place for place, fate in fates.items() if fate is _Fate.KEPT), None)
        if place is None:
            place = self._search_tree(anchor, origin, self._candidates(anchor, [file for file, _ in fates]))
        if place is not None:
            return self._checked(anchor, *place)
        found = self.blamed(anchor, _missing(fates))
        # That commit may only have moved it, and a later one taken it away.
        if found.commit and hops:
            then = partial(self._committed, found.commit)
            if place := self._search(anchor, origin, self._files_of(found.commit), then):
                return self.inspect(anchor, origin, Finding(*place), hops - 1)
        return found

    def is_still_missing(self, anchor: Anchor, last: Finding) -> bool:
        """From its own places, and in the same way. Much quicker than `inspect`."""
        fates = self._fates(anchor, last)
        return _Fate.KEPT not in fates.values() and _missing(fates) == replace(
            last, commit=None, absent_until=None
        )

    def written_since(self, time_ns: int) -> list[str]:
        return [file for time, file in self._written[:_MAX_CANDIDATES] if time >= time_ns]

    def look_for(self, anchor: Anchor, origin: str | None, files: Iterable[str]) -> Finding | None:
        """Missing code. A move is often two saves."""
        place = self._search_tree(anchor, origin, files)
        return self._checked(anchor, *place) if place else None

    def blamed(self, anchor: Anchor, finding: Finding) -> Finding:
        """With the first of the latest run of commits in which the code is broken as it is now."""

        def condition(outline: Outline | None) -> tuple[_Fate, list[str]]:
            fate, symbol = _fate(anchor, outline, finding.symbol)
            return fate, _lost_words(anchor, outline, symbol) if outline and symbol else []

        now, culprit, is_in_run = condition(self._outline(finding.file)), None, True
        history = self._history(finding.file)
        for sha in takewhile(lambda sha: sha != finding.absent_until, history):
            then = condition(self._committed(sha, finding.file))
            if then == (_Fate.KEPT, []):
                return replace(finding, commit=culprit, absent_until=None)
            is_in_run = is_in_run and then == now
            culprit = sha if is_in_run else culprit
        # The anchored code was never committed, so no commit took it away.
        return replace(finding, commit=None, absent_until=next(iter(history), None))

    def _fates(self, anchor: Anchor, last: Finding | None) -> dict[tuple[str, str], _Fate]:
        places = [(anchor.file, anchor.symbol), *([(last.file, last.symbol)] if last else [])]
        return {place: self._fate_now(anchor, *place) for place in dict.fromkeys(places)}

    def _fate_now(self, anchor: Anchor, file: str, symbol: str) -> _Fate:
        outline = self._outline(file)
        if outline is None and os.path.lexists(self._checkout.root / file):
            return _Fate.KEPT  # It has become too large to read, or is in another encoding.
        return _fate(anchor, outline, symbol)[0]

    def _checked(self, anchor: Anchor, file: str, path: str) -> Finding:
        outline = self._outline(file)
        symbol = _fate(anchor, outline, path)[1]
        if outline and symbol and (lost := _lost_words(anchor, outline, symbol)):
            where = f"{path} in {file}" if path else file
            return self.blamed(anchor, Finding(file, path, f"{where} no longer has {', '.join(lost)}"))
        return Finding(file, path)

    def _candidates(self, anchor: Anchor, files: list[str]) -> Iterable[str]:
        yield from files
        name = PurePosixPath(anchor.file).name
        if anchor.symbol:
            yield from files_defining(self._checkout, [anchor.name])
        yield from [file for _, file in self._written if PurePosixPath(file).name == name][:_MAX_CANDIDATES]
        yield from (file for _, file in self._written[:_MAX_CANDIDATES])
        # The commit that moved it has both the old place and the new.
        for sha in self._history(anchor.file)[:3]:
            yield from self._files_of(sha)

    def _files_of(self, commit: str) -> list[str]:
        listed = git(self._checkout.root, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit)
        return list(map(os.fsdecode, listed.split(b"\0")[:-1][:_MAX_CANDIDATES]))

    def _search(
        self, anchor: Anchor, origin: str | None, files: Iterable[str], read: Callable[[str], Outline | None]
    ) -> tuple[str, str] | None:
        seen = set()
        for file in files:
            outline = None if file in seen else read(file)
            seen.add(file)
            if outline is None:
                continue
            symbols = outline.symbols if anchor.symbol else [outline.whole]
            likeness = {symbol: share_kept(anchor.sketch, self._shape(symbol)) for symbol in symbols}
            for symbol in sorted(likeness, key=lambda s: (s.name != anchor.name, -likeness[s], len(s.lines))):
                is_alike = likeness[symbol] >= _needed(anchor, file, symbol)
                if is_alike and not self._is_look_alike(anchor, origin, file, symbol):
                    return file, symbol.path
        return None

    def _search_tree(
        self, anchor: Anchor, origin: str | None, files: Iterable[str]
    ) -> tuple[str, str] | None:
        likely = (file for file in files if not anchor.symbol or self._gist(file).may_hold(anchor))
        return self._search(anchor, origin, likely, self._outline)

    def _is_look_alike(self, anchor: Anchor, origin: str | None, file: str, symbol: Symbol) -> bool:
        """Whether it stood beside the anchored code: from the start or, under another name, to the end."""
        commits = [origin] if origin else []
        if not _has_its_name(anchor, file, symbol):
            culprit = self.blamed(anchor, Finding(anchor.file, anchor.symbol)).commit
            last = f"{culprit}^" if culprit else "HEAD"
            if _fate(anchor, self._committed(last, anchor.file), anchor.symbol)[0] is _Fate.KEPT:
                commits.append(last)
        outlines = filter(None, (self._committed(commit, file) for commit in commits))
        return any(outline.find(symbol.path).path == symbol.path for outline in outlines)

    @cached_property
    def _written(self) -> list[tuple[int, str]]:
        return last_written(self._checkout)


def _committed_outline(checkout: Checkout, commit: str, file: str) -> Outline | None:
    text = read_committed(checkout, commit, file)
    return None if text is None else Outline.redacted(file, text)


def _missing(fates: dict[tuple[str, str], _Fate]) -> Finding:
    file, symbol = next((place for place, fate in fates.items() if fate is _Fate.REWRITTEN), list(fates)[-1])
    if fates[file, symbol] is _Fate.REWRITTEN:
        problem = f"{symbol} in {file} was rewritten" if symbol else f"{file} was rewritten"
    else:
        problem = f"{symbol} was removed from {file}" if symbol else f"{file} was deleted"
    return Finding(file, symbol, problem)


def _fate(anchor: Anchor, outline: Outline | None, path: str) -> tuple[_Fate, Symbol | None]:
    if outline is None:
        return _Fate.REMOVED, None
    namesakes = [symbol for symbol in outline.symbols if symbol.path == path] if path else [outline.whole]
    for symbol in namesakes:
        if share_kept(anchor.sketch, shape_of(symbol.tokens)) >= (_SAME_SYMBOL if path else _SAME_FILE):
            return _Fate.KEPT, symbol
    if not namesakes and outline.is_broken and path.rpartition(".")[2] in words_of(outline.text):
        return _Fate.KEPT, None  # Half-typed code above it hides it from the parser.
    return _Fate.REWRITTEN if namesakes else _Fate.REMOVED, None


def _needed(anchor: Anchor, file: str, symbol: Symbol) -> float:
    """How alike code in another place must be. The less its name says, the more its shape must."""
    if _has_its_name(anchor, file, symbol):
        return _SAME_SYMBOL
    if is_distinctive(anchor.sketch):
        return _SAME_UNDER_ANOTHER_NAME
    return 1.0 if anchor.sketch else math.inf


def _has_its_name(anchor: Anchor, file: str, symbol: Symbol) -> bool:
    if anchor.symbol:
        return symbol.name == anchor.name
    return PurePosixPath(file).stem == PurePosixPath(anchor.file).stem


def _lost_words(anchor: Anchor, outline: Outline, symbol: Symbol) -> list[str]:
    """One that moved into a helper or a constant that the code uses is not lost."""
    lost = set(anchor.words).difference(symbol.tokens)
    for other in outline.symbols:
        if lost and other.name in symbol.tokens:
            lost.difference_update(other.tokens)
    return sorted(lost)
