"""How long to fuzz, and what to do to a good sample."""

import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))

# What Python, JSON, SQL or a file system treats apart.
ODD_TEXTS = (
    *("", " ", "\n", "\r", "\0", "\ud800", "\udc80", "\ufeff", "\u2028", "\x85", "²", "٣", "İ", "中", "😀"),
    *(
        "/",
        "..",
        "~",
        "~nobody",
        "/\0",
        "/\ud800",
        "C:\\",
        "file://[",
        "a" * 300,
        "/" + "a" * 300,
        "9" * 5000,
    ),
    *("{}", "[]", '{"a": 1}', '"', "'", "\\", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
)
TEXTS = st.sampled_from(ODD_TEXTS) | st.text(max_size=8)
NUMBERS = st.sampled_from([0, -1, 1, 0.5, 1e308, 2**31, 2**63 - 1, 2**63, -(2**63), 2**64 - 1])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)


def fuzz(quick):
    """`quick` is how many seeded examples an ordinary run tries."""

    def decorate(test):
        effort = settings(
            max_examples=EXAMPLES or quick,
            derandomize=not EXAMPLES,
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
        )
        return pytest.mark.timeout(0)(effort(test)) if EXAMPLES else effort(test)

    return decorate


@st.composite
def damaged(draw, sample):
    """A JSON value, with a few of its parts replaced, lengthened or left out."""
    for _ in range(draw(st.integers(1, 3))):
        if places := list(_places_in(sample)):
            sample = _changed(sample, draw(st.sampled_from(places)), draw)
    return sample


@st.composite
def garbled(draw, sample, pieces):
    """Text or bytes, with a few stretches replaced."""
    for _ in range(draw(st.sampled_from([1, 1, 2, 4]))):
        at, length = draw(st.sampled_from(range(len(sample) + 1))), draw(st.sampled_from([0, 0, 1, 2, 8]))
        sample = sample[:at] + draw(st.sampled_from([sample[:0], *pieces])) + sample[at + length :]
    return sample


def _places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (key,)
            yield from ((key, *place) for place in _places_in(value[key]))


def _changed(value, place, draw):
    value, key = value.copy(), place[0]
    if place[1:]:
        value[key] = _changed(value[key], place[1:], draw)
    elif (way := draw(st.integers(0, 4))) == 0:
        del value[key]
    elif way <= 2 and isinstance(value[key], str):
        value[key] = value[key] + draw(TEXTS) if way == 1 else draw(TEXTS)
    else:
        value[key] = draw(NUMBERS if way <= 2 else VALUES)
    return value
