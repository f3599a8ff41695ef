"""Other tools' settings: an edit is made and can be undone, or it is refused by line."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from sidecar.connect.formats.document import BadFile
from sidecar.connect.formats.jsonc import Json5Document, JsonDocument
from tests.fuzz.damage import VALUES, fuzz, garbled
from tests.settings_files import (
    EMPTY_SAMPLES,
    LAUNCHER,
    OWN_ENTRY_SAMPLES,
    SAMPLES,
    edits_of,
    jsonc,
    removed,
)

PIECES = (
    *(
        *":-#&*!|>?,=.[]{}\"'\\\n\t\r ",
        "\r\n",
        "//",
        "/*",
        "*/",
        '"""',
        "[[",
        "]]",
        "---\n",
        "- ",
        "? ",
        "<<: ",
    ),
    *("&a ", "*a", "!!set ", "!!int ", "!!bool ", "!!timestamp ", "null", "nan", "NaN", ".nan", "2024-13-01"),
    *("sidecar", "\x85", "\u2028", "\xa0", "\x0c", "\udcff", "é", "9" * 5000, "[" * 1100),
)
ODD_VALUES = (
    *(
        "",
        "null",
        "[]",
        "{}",
        "[[]]",
        "[\n1, # ]\n]",
        '"""\n[a]\n\\""" """""',
        "'''\n#[''''",
        '"\\\\"',
        "'\\'",
    ),
    *("|\n  a\n\n", ">+\n\n", "&b {c: 1}", "*a", "{<<: *a}", "!!map {}", "!!str", "{a = [\n]}", "[1,/**/]"),
)


def with_odd_values(text):
    """One value, or the rest of its line, is replaced."""
    spans = [
        match.span(1) for end in (",}\\]", "") for match in re.finditer(f"[:=](?= *([^\\n{end}]*))", text)
    ]
    return st.builds(
        lambda span, value: f"{text[: span[0]]} {value}{text[span[1] :]}",
        st.sampled_from(spans or [(0, 0)]),
        st.sampled_from(ODD_VALUES + PIECES),
    )


FILES = st.sampled_from(SAMPLES + EMPTY_SAMPLES + OWN_ENTRY_SAMPLES).flatmap(
    lambda sample: st.tuples(st.just(sample[0]), garbled(sample[1], PIECES) | with_odd_values(sample[1]))
)
PARSERS = {".toml": tomllib.loads, ".yaml": yaml.safe_load}


def parsed(edit, content):
    """By the format's usual library, where there is one."""
    if parse := PARSERS.get(edit.path.suffix):
        return parse(content.decode("utf-8-sig", "surrogateescape"))
    return edit.format(edit.path, content).value


def leaves(value, keys=()):
    """All that is not sidecar's. A list's items may move up."""
    if isinstance(value, dict):
        foreign = {key: item for key, item in value.items() if "sidecar" not in (key, value.get("name"))}
        return {leaf for key, item in foreign.items() for leaf in leaves(item, (*keys, repr(key)))}
    if isinstance(value, list):
        return {leaf for item in value for leaf in leaves(item, keys)}
    return set() if value is None else {(keys, repr(value))}


@fuzz(80)
@given(FILES)
@example(("codex", "a = " + "9" * 5000))
@example(("goose", "a: !!bool x"))
@example(("goose", "a: !!timestamp x"))
@example(("goose", 'a: "\\U99999999"'))
@example(("goose", "a: &a [*a]"))
def test_foreign_settings_survive_connecting_and_disconnecting(file):
    edits, before = edits_of(file[0]), file[1].encode(errors="surrogateescape")
    content = before
    try:
        for edit in edits:
            content = edit.add(content, LAUNCHER)
    except BadFile as error:
        assert ", line " in str(error)
        return
    assert edits[0].launchers(content) == [LAUNCHER]
    foreign = leaves(parsed(edits[0], before))
    assert leaves(parsed(edits[0], content)) >= foreign
    assert leaves(parsed(edits[0], removed(edits, content, before))) == foreign


@pytest.mark.parametrize("reader", [JsonDocument, Json5Document])
@fuzz(20)
@given(VALUES.map(lambda value: {"a": value}).flatmap(lambda value: st.tuples(st.just(value), jsonc(value))))
@example(({"\n": 1}, '{"\\n": 1,}'))
def test_comments_and_commas_change_no_value(reader, spelled):
    value, text = spelled
    assert reader(Path(), text.encode(errors="backslashreplace")).value == value
