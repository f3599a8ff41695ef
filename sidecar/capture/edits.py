"""Comparing two versions of a file."""

import difflib
import re
from collections.abc import Sequence

from msgspec import Struct

_MAX_DIFF_LINES = 80
_MAX_COMPARED_LINES = 2000
_MAX_LINE_CHARS = 300
_CONTEXT_LINES = 2


class Hunk(Struct, frozen=True):
    lines: list[str]
    """As in a unified diff, header first."""
    touched: list[int]
    """The old lines that were changed, or that something was put before."""

    def distance_to(self, lines: Sequence[int]) -> int:
        return min(abs(line - end) for line in lines for end in (self.touched[0], self.touched[-1]))

    def signed(self, sign: str) -> list[str]:
        return [line[1:] for line in self.lines if line.startswith(sign)]


def compare(before: str, after: str, near: Sequence[int]) -> list[Hunk]:
    """The hunks, in order. Of a vast change, only the one nearest to the lines in `near`."""
    old, new = lines_of(before), lines_of(after)
    # difflib is quadratic at worst, so it gets only the stretch that differs, and only so much of that.
    shortest = min(len(old), len(new))
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    start, spare = max(0, head - _CONTEXT_LINES), max(0, tail - _CONTEXT_LINES)
    is_cut = max(len(old), len(new)) - spare - start > _MAX_COMPARED_LINES
    if is_cut:
        start = max(start, min(shortest - spare, *near) - _MAX_COMPARED_LINES // 2)
    old, new = (lines[start : len(lines) - spare][:_MAX_COMPARED_LINES] for lines in (old, new))

    hunks = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        old_range = f"{start + old_start + 1},{old_end - old_start}"
        hunk = Hunk([f"@@ -{old_range} +{start + new_start + 1},{new_end - new_start} @@"], [])
        for operation, i, j, k, m in group:
            if operation == "equal":
                hunk.lines.extend(f" {line}" for line in old[i:j])
            else:
                hunk.lines.extend([*(f"-{line}" for line in old[i:j]), *(f"+{line}" for line in new[k:m])])
                hunk.touched.extend(range(start + i, start + max(j, i + 1)))
        hunks.append(hunk)
    # At the edges of a cut the two sides need not line up.
    return [min(hunks, key=lambda hunk: hunk.distance_to(near))] if is_cut and hunks else hunks


def excerpt(hunks: Sequence[Hunk], near: Sequence[int]) -> list[str]:
    """A diff short enough to remember. When the hunks are too many, the nearest are kept."""
    kept: dict[int, list[str]] = {}
    room = _MAX_DIFF_LINES
    for hunk in sorted(hunks, key=lambda hunk: hunk.distance_to(near)):
        if len(hunk.lines) <= room or not kept:
            kept[hunk.touched[0]] = hunk.lines if len(hunk.lines) <= room else [*hunk.lines[:room], "…"]
            room -= len(hunk.lines)
    return [line[:_MAX_LINE_CHARS].rstrip() or " " for start in sorted(kept) for line in kept[start]]


def lines_of(text: str) -> list[str]:
    """As LSP counts them. `splitlines` also breaks at form feeds, which would shift the numbers."""
    return re.split(r"\r\n?|\n", text)


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many lines, or characters, the two begin with in common."""
    shortest = min(len(one), len(other))
    return next((n for n in range(shortest) if one[n] != other[n]), shortest)
