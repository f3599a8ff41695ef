"""Comparing two versions of a file, seeing past what a formatter changes."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

_MAX_COMPARED_LINES = 2000
_MAX_COMPARED_TOKENS = 1000
_TOKEN = re.compile(r"[\w$]+|\(\)|[^\s\w]")
_WORD = re.compile(r"[^\W\d][\w$]*")
_QUOTES = str.maketrans("'`", '""')
_LAYOUT = frozenset(',;()"\\')


class Change:
    """Lines of one version that gave way to lines of another."""

    def __init__(
        self, before: str, after: str, old: range, new: range, removed: list[str], added: list[str]
    ) -> None:
        self.before = before
        self.after = after
        self.old = old
        self.new = new
        self.removed = removed
        self.added = added

    @cached_property
    def swaps(self) -> list[tuple[list[str], list[str]]]:
        """Each run of tokens that went, with the run that took its place."""
        old, new = (
            tokens_of("\n".join(lines))[:_MAX_COMPARED_TOKENS] for lines in (self.removed, self.added)
        )
        opcodes = SequenceMatcher(None, old, new).get_opcodes()
        return [(old[i:j], new[k:m]) for operation, i, j, k, m in opcodes if operation != "equal"]

    @cached_property
    def words(self) -> set[str]:
        return words_of(*self.removed, *self.added)

    @cached_property
    def lost(self) -> list[str]:
        return [token for old, _ in self.swaps for token in old]

    @cached_property
    def gained(self) -> list[str]:
        return [token for _, new in self.swaps for token in new]

    @property
    def is_cosmetic(self) -> bool:
        return _LAYOUT.issuperset(self.lost + self.gained)

    def distance_to(self, line: int) -> int:
        """From a line of the old version. An insertion is at the line that it was put before."""
        return max(0, self.old.start - line, line - max(self.old.start, self.old.stop - 1))

    def overlaps(self, other: "Change") -> bool:
        return self.new.start == other.new.start or max(self.new.start, other.new.start) < min(
            self.new.stop, other.new.stop
        )

    def stands_in(self, text: str) -> bool:
        """Whether the text has the new lines, between the same neighbours."""
        return _surrounded(self.after, self.new) in _plain_file(text)

    def is_undone_in(self, text: str) -> bool:
        return _surrounded(self.before, self.old) in _plain_file(text) and not self.stands_in(text)


def plain(text: str) -> str:
    """Without the spaces, quote styles, commas and semicolons that formatters differ on."""
    return "".join(text.split()).translate(_QUOTES).replace(",", "").replace(";", "")


_plain_file = lru_cache(maxsize=12)(plain)


def compare(before: str, after: str, near: int, key: Callable[[str], str] = plain) -> list[Change]:
    """The changes, in order. Of a vast edit, only those around the line `near`."""
    old, new = before.split("\n"), after.split("\n")
    # difflib is quadratic at worst, so it gets only the stretch that differs, and only so much of that.
    start = shared_start(old, new)
    tail = shared_start(old[start:][::-1], new[start:][::-1])
    is_cut = max(len(old), len(new)) - tail - start > _MAX_COMPARED_LINES
    if is_cut:
        start = max(start, min(len(old) - tail, len(new) - tail, near) - _MAX_COMPARED_LINES // 2)
    keys = [list(map(key, lines[start : len(lines) - tail][:_MAX_COMPARED_LINES])) for lines in (old, new)]
    changes = []
    for operation, *bounds in SequenceMatcher(None, keys[0], keys[1]).get_opcodes():
        i, j, k, m = (start + bound for bound in bounds)
        # At the edges of a cut the two sides need not line up.
        is_edge = is_cut and (i == start or max(bounds) == _MAX_COMPARED_LINES) and not i <= near <= j
        if operation != "equal" and not is_edge:
            cut = k + _first_block(new[k:m], j - i)
            changes.append(Change(before, after, range(i, j), range(k, cut), old[i:j], new[k:cut]))
            if cut < m:
                changes.append(Change(before, after, range(j, j), range(cut, m), [], new[cut:m]))
    return changes


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.translate(_QUOTES))


def words_of(*texts: str) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text)}


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many lines, or characters, the two begin with in common."""
    shortest = min(len(one), len(other))
    return next((n for n in range(shortest) if one[n] != other[n]), shortest)


def _first_block(added: Sequence[str], replaced: int) -> int:
    """How many lines come before a blank one and a dedent, which begin something else."""
    indents = [len(line) - len(line.lstrip()) if line.strip() else None for line in added]
    for n in range(max(1, replaced), len(added)):
        following = next((indent for indent in indents[n : n + 4] if indent is not None), None)
        if indents[n] is None and following is not None and following < (indents[0] or 0):
            return n
    return len(added)


@lru_cache(maxsize=4)
def _surrounded(text: str, span: range) -> str:
    lines = text.split("\n")
    above = next((line for line in reversed(lines[: span.start]) if line.strip()), "")
    below = next((line for line in lines[span.stop :] if line.strip()), "")
    return plain("".join([above, *lines[span.start : span.stop], below]))
