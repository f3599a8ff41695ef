"""A fix from a shell: a command failed, files were edited, and the same command passed."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.capture.edits import compare, plain
from sidecar.capture.fixes import diff_of
from sidecar.capture.ignoring import capturable
from sidecar.capture.outputs import message_of
from sidecar.capture.signatures import signature_of
from sidecar.capture.sources import (
    Head,
    as_source,
    last_written,
    read_committed,
    read_head,
    read_source,
    stamp_of,
)
from sidecar.client.redaction import hidden_words, redact_quoting
from sidecar.model.events import Diagnostic
from sidecar.model.grounds import Grounds, Remedy
from sidecar.model.memory import Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.steps import Edit
from sidecar.model.text import fenced, shorten

_MAX_FILES = 20  # More is a checkout, a generator or a whole feature.
_DIFFS_SHOWN = 4
_ERRORS_SHOWN = 6
_BASELINE_FILES = 40
_BASELINE_FILE_BYTES = 200_000
_CONFIDENCE = 0.7
_GENERATED = re.compile(r"(?:[.-]lock(?:\.\w+|b)?|\.sum|\.log|\.min\.\w+|\.map)$")


class Baseline(Struct, frozen=True):
    """The working tree when a command failed."""

    head: Head
    files: frozenset[str]
    texts: dict[str, str]
    """Of those written last, which are the ones likely to differ from the commit."""


class Attempt(Struct, eq=False):
    """What has been done since a command first failed."""

    job: str
    time: datetime
    errors: list[str] = []
    edits: dict[str, list[Edit]] = {}
    """By file. An agent need not say what it changed there."""
    remedies: list[str] = []
    """Commands such as installs, which mend without an edit."""
    unseen_until: float = 0
    """The latest time by which a shell or a person may have edited files."""
    events: list[str] = []
    baseline: Baseline | None = None


def take_baseline(checkout: Checkout, time: datetime, exclude: Sequence[str]) -> Baseline:
    written = last_written(checkout)
    latest = [file for ns, file in written[:_BASELINE_FILES] if ns <= time.timestamp() * 1e9]
    texts = {}
    for file in capturable(checkout, latest, exclude):
        path = checkout.root / file
        if (stamp := stamp_of(path)) and stamp[1] <= _BASELINE_FILE_BYTES:
            text = _read(checkout, file)
            if text is not None and stamp_of(path) == stamp and stamp[0] <= time.timestamp() * 1e9:
                texts[file] = text
    return Baseline(read_head(checkout), frozenset(file for _, file in written), texts)


def describe_repair(
    checkout: Checkout, attempt: Attempt, passed: datetime, exclude: Sequence[str]
) -> Entry | None:
    """None if nothing was changed, as when a flaky test passes, or if too much was."""
    files = list(attempt.edits) or _written_unseen(checkout, attempt, exclude)
    has_switched = attempt.baseline and attempt.baseline.head.branch != read_head(checkout).branch
    if len(files) > _MAX_FILES or has_switched:
        return None
    diffs = {file: diff for file in files if (diff := _diff(checkout, attempt, passed, file)) is not None}
    if not diffs and not attempt.remedies:
        return None
    # The first is the file in which the fix's commit is looked for.
    diffs = dict(sorted(diffs.items(), key=lambda pair: not pair[1]))
    hidden = frozenset[str]().union(*(hidden_words(_read(checkout, file) or "") for file in diffs))
    errors = [redact_quoting(error, hidden) for error in dict.fromkeys(attempt.errors)][:_ERRORS_SHOWN]
    lines = [
        f"`{attempt.job}` failed{':' if errors else '.'}",
        *([fenced("\n".join(errors))] * bool(errors)),
        "",
    ]
    done = [f"running `{job}`" for job in attempt.remedies] + [f"editing {', '.join(diffs)}"] * bool(diffs)
    lines.append(f"It passed after {' and '.join(done)}.")
    for file, diff in list(diffs.items())[:_DIFFS_SHOWN]:
        if diff:
            lines += [f"{file}:"] * (len(diffs) > 1)
            lines.append(fenced(redact_quoting("\n".join(diff), hidden), "diff"))
    changed = [plain(line) for diff in diffs.values() for line in diff if line.startswith(("+", "-"))]
    pattern = repr([attempt.remedies, changed or list(diffs)]).encode(errors="replace")
    signatures = [signature_of(Diagnostic(source="shell", message=message_of(error))) for error in errors]
    title = f"Fixed `{shorten(attempt.job, 50)}`{f': {message_of(errors[0])}' if errors else ''}"
    return Entry(
        title=shorten(title, 150),
        text="\n".join(lines),
        kind=Kind.FIX,
        source=Source.SHELL,
        confidence=_CONFIDENCE,
        files=tuple(diffs),
        events=tuple(attempt.events[-_MAX_FILES:]),
        grounds=Grounds(
            remedy=Remedy(
                signatures=tuple(dict.fromkeys(signatures)),
                pattern=hashlib.blake2b(pattern, digest_size=6).hexdigest(),
            )
        ),
    )


def _written_unseen(checkout: Checkout, attempt: Attempt, exclude: Sequence[str]) -> list[str]:
    """What the passing run itself wrote is later than `unseen_until`."""
    if not attempt.unseen_until:
        return []
    since_ns, until_ns = attempt.time.timestamp() * 1e9, attempt.unseen_until * 1e9
    files = [file for ns, file in last_written(checkout) if since_ns < ns <= until_ns]
    allowed = capturable(checkout, files, exclude)
    return sorted(
        file for file in allowed if not _GENERATED.search(file) and _read(checkout, file) is not None
    )


def _diff(checkout: Checkout, attempt: Attempt, passed: datetime, file: str) -> list[str] | None:
    """None if the file is as it was, and empty if how it changed is not known."""
    stamp, baseline, edits = stamp_of(checkout.root / file), attempt.baseline, attempt.edits.get(file)
    # A step from the spool may be read after the file has moved on.
    is_current = stamp and attempt.time.timestamp() < stamp[0] / 1e9 <= passed.timestamp()
    after = _read(checkout, file) if is_current else None
    before = None
    if baseline and after is not None:
        before = baseline.texts.get(file) if file in baseline.files else ""
        if before is None and not edits and baseline.head.commit:
            before = read_committed(checkout, baseline.head.commit, file)
    if before is not None and after is not None:
        return diff_of(compare(before, after, 0, str.rstrip), after) or None
    texts = [(as_source(edit.old) or "", as_source(edit.new) or "") for edit in edits or []]
    hunks = [line for old, new in texts for line in diff_of(compare(old, new, 0, str.rstrip), new)]
    # Their line numbers count from the start of the edit, not of the file.
    return ["@@" if line.startswith("@@") else line for line in hunks][:60]


def _read(checkout: Checkout, file: str) -> str | None:
    """A link may lead to a file of secrets."""
    path = checkout.root / file
    return None if path.is_symlink() else read_source(path)
