"""Reading what a command printed: whether it failed, and which lines say why."""

import re
from collections.abc import Sequence

from sidecar.client.shell import hides_status
from sidecar.model.text import shorten

_LINES_KEPT = 4
_LINE_WIDTH = 300
_COLOUR = re.compile(r"\x1b(?:\[[0-?]{0,30}[ -/]?[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\))")
_FAILED_TEST = re.compile(
    r"^(?:FAIL(?:ED)?:?|ERROR:?|not ok|--- FAIL:|\[ERROR\]|[✗✕✖×●]|test(?= \S+ \.\.\. FAILED))"
    r"\s+(?:- )?(?!failing)(?P<name>\S.*?)(?: - .*| \.\.\. FAILED)?$"
)
_VARYING = re.compile(r"(?<=^not ok) \d+| \(?\d{1,9}(?:\.\d{1,9})? ?m?s\)?$")
_ASSERTION = re.compile(r"(?i)assert|expect|^(?:actual|received|left|right):| !==? |\b(?:got|want)\b")
# The most telling first.
_ERRORS = [
    re.compile(pattern)
    for pattern in (
        r"\b[A-Z]\w{0,60}(?:Error|Exception)\b(?: \[\w+\])?: \S|(?i:\berror)(?:\[\w+\]| [A-Z]+\d+)?: \S"
        r"|^E {3,}\S|\bpanic(?:ked at|:)|^fatal: |^\W*ERR_[A-Z_]{3,}|^npm (?:ERR!|error) \w+ \w+ \w"
        r"|^\S{1,200}\.\w{1,6}:\d+(?::\d+)?:? (?!in )(?!warning)(?!note)\S|^\d+:\d+ +error ",
        r"(?i)^(?:expected|actual|received|left|right):.|^\S.{0,80} !==? \S",
        _FAILED_TEST.pattern,
        r"(?i)\b(?:error|cannot|can't|could not|couldn't|unable to|not found|no such|denied|refused|missing"
        r"|undefined|invalid|failed|timed out)\b|错误|失败|找不到",
    )
]
# True of every failure, or of none.
_SAYS_NOTHING = re.compile(
    r"(?i)exit(?:ed with)?(?: non-zero)? (?:code|status)|ELIFECYCLE|complete log|\*\*\* \[|aborting due to"
    r"|could not compile|^\W*(?:tests?|test (?:suites|files|result)|build|found)\W+\d* ?(?:failed|errors?)\b"
    r"|^\W*\d+ (?:failed|failing|passed|errors?|problems?)\b|^\W*(?:failures?|errors?)\W*$"
    r"|^at \S|^(?:[✓✔√]|ok\b|PASS\b)|\bPASSED\b|^warning\b"
    r"|^(?:code|name|failureType|operator): |^>? ?\d+ ?\||^(?:raise|throw|except|def|return) "
)
_FAILURE = re.compile(
    r"\b[1-9]\d* (?:failed|failing|errors?)\b"
    r"|^\W{0,3}(?:FAIL(?:ED)?|ERROR|not ok|Traceback|npm (?:ERR!|error))(?!\w)"
    r"|^\w*(?:Error|Exception): |\berror(?:\[\w+\]| [A-Z]+\d+)?: |\bELIFECYCLE\b|\bBUILD FAIL|\*\*\* \["
    r"|command not found|^(?:#|ℹ) fail [1-9]",
    re.MULTILINE,
)
_SUCCESS = re.compile(
    r"\b[1-9]\d* pass(?:ed|ing)\b|^(?:ok|OK|PASS)\b|\bBUILD SUCCESS|\b[Aa]ll (?:\w+ )?passed|^(?:#|ℹ) fail 0",
    re.MULTILINE,
)
_FILTERED = re.compile(r"\|&? *(?:head|e?grep|rg|sed|awk|wc)\b")
_SHOWS_ERRORS = re.compile(r"(?i)\|&? *(?:head|e?grep [^|]{0,80}(?:error|fail))")
_PLACE = re.compile(r"^(?:E {3,})?(?:\S{1,200}\.\w{1,6}(?::\d+){1,2}|\S{1,200}\(\d+,\d+\)|\d+:\d+)?[: -]*")


def has_failed(command: str, output: str, told: bool | None) -> bool | None:
    """None if neither the exit code nor the output says. `pytest | tail` exits 0 whatever the tests did."""
    if told is not None and not hides_status(command):
        return told
    text = _COLOUR.sub("", output)
    if _FAILURE.search(text):
        return True
    if _SUCCESS.search(text):
        return False
    if not _FILTERED.search(command):
        return told
    # The errors may have been cut away, and `grep` fails when it finds none.
    return None if text.strip() or told is None or not _SHOWS_ERRORS.search(command) else False


def errors_in(output: str) -> list[str]:
    """The most telling first. If no line looks like an error, the last ones."""
    lines = [
        _VARYING.sub("", line.strip()[: 4 * _LINE_WIDTH]) for line in _COLOUR.sub("", output).splitlines()
    ]
    lines = [line for line in lines if re.search(r"\w", line) and not _SAYS_NOTHING.search(line)]
    errors, values, tests, vague = ([line for line in lines if pattern.search(line)] for pattern in _ERRORS)
    why = list(dict.fromkeys(line for line in errors + values if not _FAILED_TEST.match(line)))
    chosen = why[: _LINES_KEPT - 1] + tests or vague or lines[-2:]
    return list(dict.fromkeys(shorten(line, _LINE_WIDTH) for line in chosen))[:_LINES_KEPT]


def message_of(error: str) -> str:
    """The line without the place that it opens with."""
    return _PLACE.sub("", error).removeprefix("E ") or error


def failed_tests_in(errors: Sequence[str]) -> set[str]:
    return {test["name"] for test in map(_FAILED_TEST.match, errors) if test}


def is_assertion(error: str) -> bool:
    """Such lines all read alike, whatever the cause."""
    return bool(_ASSERTION.search(error) or _FAILED_TEST.match(error))
