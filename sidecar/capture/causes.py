"""Which part of an edit cleared an error, and whether that is worth remembering."""

import re
from collections.abc import Sequence, Set
from functools import cached_property, lru_cache
from pathlib import Path

from sidecar.capture.edits import Change, compare, plain, shared_start, words_of
from sidecar.capture.signatures import is_about_unfinished_code, is_misspelling, names_in
from sidecar.capture.syntax import Outline
from sidecar.capture.trail import Sighting

_MAX_CHANGES = 200
_MAX_DELETED_LINES = 3
_NEAR_LINES = 5
_MAX_WEIGHED = 10
_COMMENT = re.compile(r"\s*(?:$|#(?:\s|$)|//|/\*|\*(?:\s|/|$)|--\s|<!--)")
_SUPPRESSION = re.compile(
    r"(?:#|//|/\*|--|<!--).*?(?:noqa|nolint|nosec|(?:type|pyright|ty|mypy): ?ignore|pyright: ?\w+=false"
    r"|@ts-(?:ignore|expect-error|nocheck)|[-: ]disable(?:=|-\w|\s+\w+[-/]\w|\s*\*/)"
    r"|eslint-disable|(?:lint|biome|phpstan)-ignore)"
    r"|\bas any\b|@Suppress|#!?\[allow\(|#pragma warning disable",
    re.IGNORECASE,
)
# Other comments that a checker reads.
_DIRECTIVE = re.compile(r"<reference|//go:|@(?:type|param|return)|# type:")
_IMPORT = re.compile(r"\s*(?:import|from|use|using|require|#include)\b|.*\brequire\(")
_SETTINGS = re.compile(
    r".*\.(?:json|jsonc|toml|ini|cfg|ya?ml|mod|d\.ts|pyi)|.*\.config\.\w+|\.\w+rc(?:\.\w+)?"
)
_COMMON = words_of(
    "if else for in of is not and or return const let var def function class new await async self this import"
    " from export as true false True False None null undefined str int string number void any type"
)


class Edit:
    """From one version of a file to the one that is saved now."""

    def __init__(self, path: Path, before: str, after: str, near: int) -> None:
        self.path = path
        self.before = Outline(path.name, before)
        self.after = Outline(path.name, after)
        nearest = sorted(compare(before, after, near), key=lambda change: change.distance_to(near))
        self.changes = [change for change in nearest[:_MAX_CHANGES] if _is_code(change)]

    @cached_property
    def defined_at(self) -> dict[int, set[str]]:
        """The names that begin their definitions on each line of the saved version."""
        names: dict[int, set[str]] = {}
        for symbol in self.after.symbols:
            names.setdefault(symbol.lines.start, set()).add(symbol.name)
        return names


def cause_in_own_file(sighting: Sighting, edit: Edit) -> list[Change]:
    """The changes that explain why the error is gone, if any do. Timing alone never does."""
    error = sighting.error
    span = range(error.line, max(error.line, min(error.end_line, error.line + _NEAR_LINES)) + 1)
    names = names_in(error) - _COMMON
    at_line = [
        change
        for change in edit.changes
        if _touches(change, span) and (change.removed or is_suppression(change))
    ]
    chosen = at_line or _best(edit, error.line, names)
    if not chosen and sighting.cleared_promptly:
        chosen = _best(edit, error.line, words_of(sighting.line) - _COMMON) or _around(edit, error.line)
    if not chosen and sighting.line not in edit.after.lines:
        # Only its layout or a comment changed, which is all that some errors ask for.
        laid_out = compare(edit.before.text, edit.after.text, error.line, key=str)
        chosen = [change for change in laid_out if error.line in change.old]
    return _with_companions(chosen, edit, names)


def cause_in_other_file(sighting: Sighting, file: str, edit: Edit) -> list[Change]:
    """`file` is the one that had the error. Its local variables have nothing to do with another's names."""
    used, local = _vocabulary(file, sighting.text)
    names = names_in(sighting.error) - _COMMON - local
    chosen = (
        _best(edit, None, names)
        or _best(edit, None, words_of(sighting.line) - _COMMON - local)
        or _in_symbols_named(edit, used)
    )
    if _SETTINGS.fullmatch(edit.path.name):
        return chosen or edit.changes[:3]
    # A name in common is chance unless the one file uses the other.
    used |= names
    is_used = edit.path.stem in used or any(symbol.name in used for symbol in edit.after.symbols)
    return _with_companions(chosen, edit, names) if is_used or edit.path.parent.name in used else []


def is_noise(sighting: Sighting, edit: Edit, changes: Sequence[Change]) -> bool:
    """A typo, code thrown out along with its error, or typing still under way."""
    if any(map(is_suppression, changes)):
        return False
    names = names_in(sighting.error)
    return (
        any(_corrects_spelling(change, names) for change in changes)
        or _throws_out(changes)
        or (sighting.is_on_new_line and _carries_on(sighting, edit, changes))
    )


def is_undo(changes: Sequence[Change], earlier: Sequence[str]) -> bool:
    """Whether the changes only put back what an earlier version had."""
    were_there = any(all(change.stands_in(text) for change in changes) for text in earlier)
    return were_there and not any(change.stands_in(change.before) for change in changes)


def is_suppression(change: Change) -> bool:
    def count(lines: list[str]) -> int:
        return sum(1 for line in lines if _SUPPRESSION.search(line[:500]))

    return count(change.added) > count(change.removed)


def _is_code(change: Change) -> bool:
    lines = change.removed + change.added
    is_read = is_suppression(change) or any(map(_DIRECTIVE.search, lines))
    return is_read or not (_is_comment_only(lines) or change.is_cosmetic)


def _is_comment_only(lines: Sequence[str]) -> bool:
    return all(map(_COMMENT.match, lines))


@lru_cache(maxsize=2)
def _vocabulary(file: str, text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words of a file's code that can come from elsewhere, and the rest."""
    used = frozenset(Outline(file, text).whole.tokens)
    return used, frozenset(words_of(text) - used)


def _touches(change: Change, lines: range) -> bool:
    return any(change.distance_to(line) == 0 for line in lines)


def _best(edit: Edit, line: int | None, names: set[str]) -> list[Change]:
    """The one change that has most to do with the names and, of equals, the nearest."""
    home = None if line is None else edit.before.enclosing(line)

    def weight(change: Change) -> int:
        is_above = home is not None and line is not None and home.lines.start <= change.old.start <= line
        brings = any(map(_IMPORT.match, change.removed + change.added)) or _defines(edit, [change], names)
        # Another function's use of the same word has no bearing on this one.
        if line is not None and not (is_above or brings) and _is_in_body_of_another(edit, change, line):
            return 0
        return (
            len(names & change.words)
            + len(names.intersection(change.lost + change.gained))
            + 2 * (is_above + brings)
        )

    mentioning = (change for change in edit.changes if not names.isdisjoint(change.words))
    weights = {
        change: weight(change)
        for change in sorted(mentioning, key=lambda c: c.distance_to(line or 0))[:_MAX_WEIGHED]
    }
    best = max(weights, key=weights.__getitem__, default=None)
    return [best] if best and weights[best] else []


def _is_in_body_of_another(edit: Edit, change: Change, line: int) -> bool:
    symbol, home = edit.after.enclosing(change.new.start), edit.before.enclosing(line)
    if symbol is None or home is None or home.path.startswith(symbol.path):
        return False
    lines = edit.before.lines[home.lines.start : home.lines.stop]
    is_reached = not words_of(*lines).isdisjoint(symbol.path.split("."))
    return symbol.is_callable and not is_reached


def _around(edit: Edit, line: int) -> list[Change]:
    """A change to the function that holds the line, or to something that it uses."""
    home = edit.before.enclosing(line)
    lines = home.lines if home else range(max(0, line - _NEAR_LINES), line + 1)
    inside = [change for change in edit.changes if change.old.start in lines]
    used = words_of(*edit.before.lines[lines.start : lines.stop])
    return (
        [change for change in edit.changes if is_suppression(change)][:1]
        or sorted(inside, key=lambda change: change.distance_to(line))[:1]
        or _in_symbols_named(edit, used)
    )


def _in_symbols_named(edit: Edit, names: Set[str]) -> list[Change]:
    for change in edit.changes[:_MAX_WEIGHED]:
        symbol = edit.after.enclosing(change.new.start)
        if symbol and not names.isdisjoint(symbol.path.split(".")):
            return [change]
    return []


def _with_companions(chosen: Sequence[Change], edit: Edit, names: set[str]) -> list[Change]:
    """Adds what the chosen changes cannot do without: an import, a definition, `async` for `await`."""
    gained = {token for change in chosen for token in change.gained}
    needed = (words_of(*gained) | names) - _COMMON
    heads = {symbol.lines.start for change in chosen if (symbol := edit.after.enclosing(change.new.start))}

    def is_needed(change: Change) -> bool:
        if not needed.isdisjoint(change.gained):
            return any(map(_IMPORT.match, change.added)) or _defines(edit, [change], needed)
        return "await" in gained and "async" in change.gained and not heads.isdisjoint(change.new)

    companions = [change for change in edit.changes if chosen and change not in chosen and is_needed(change)]
    return sorted([*chosen, *companions], key=lambda change: change.new.start)


def _defines(edit: Edit, changes: Sequence[Change], names: set[str]) -> bool:
    return any(
        not names.isdisjoint(edit.defined_at.get(line, ())) for change in changes for line in change.new
    )


def _corrects_spelling(change: Change, names: set[str]) -> bool:
    swapped = [(old[0], new[0]) for old, new in change.swaps if len(old) == len(new) == 1]
    return any({old, new} & names and is_misspelling(old, new) for old, new in swapped)


def _throws_out(changes: Sequence[Change]) -> bool:
    removed = [line for change in changes for line in change.removed if not _COMMENT.match(line)]
    added = [line for change in changes for line in change.added if line.strip()]
    is_commented_out = bool(removed and added)
    return _is_comment_only(added) and (is_commented_out or len(removed) > _MAX_DELETED_LINES)


def _carries_on(sighting: Sighting, edit: Edit, changes: Sequence[Change]) -> bool:
    """Whether the changes are only more of the new code that had the error."""
    is_own = edit.before.text == sighting.text
    retyped = [
        line for change in changes if is_own and sighting.error.line in change.old for line in change.added
    ]
    if any(_continues(sighting.line, line, was_saved=sighting.was_saved) for line in retyped):
        return True
    if is_about_unfinished_code(sighting.error) and any(change.gained for change in changes):
        return True
    # It writes, or goes on writing, a function or type that the new code uses.
    names = names_in(sighting.error)
    unwritten = names - words_of(sighting.earlier[0]) if is_own else set()
    inside = (edit.after.enclosing(change.new.start) for change in changes)
    writes = _defines(edit, changes, names) or any(
        symbol and symbol.name in unwritten and not symbol.is_callable for symbol in inside
    )
    return writes and not any(change.lost for change in changes)


def _continues(old: str, new: str, *, was_saved: bool) -> bool:
    """Whether the line only had a word completed or, before any save, more typed at its end."""
    kept = shared_start(old, new)
    if not kept or len(new) <= len(old) or not new.endswith(old[kept:]):
        return False
    is_at_end = not plain(old[kept:]).strip(')]}"')
    return bool(re.fullmatch(r"\w\w", new[kept - 1 : kept + 1])) or (is_at_end and not was_saved)
