"""Other tools' settings: an edit is made and can be undone, or it is refused by line."""

import json
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from sidecar.connect.formats.document import BadFile
from sidecar.connect.formats.jsonc import Json5Document, JsonDocument
from tests.fuzz.damage import VALUES, fuzz, garbled
from tests.test_connect import (
    EMPTY_SAMPLES,
    LAUNCHER,
    OWN_ENTRY_SAMPLES,
    SAMPLES,
    edits_of,
    jsonc,
    removed,
)

PIECES = (
    *(*":-#&*!|>?,=.[]{}\"'\\\n\t\r ", "\r\n", "//", "/*", "*/", '"""', "[[", "]]", "---\n", "- ", "? ", "<<: "),
    *("&a ", "*a", "!!set ", "!!int ", "!!bool ", "!!timestamp ", "null", "nan", "NaN", ".nan", "2024-13-01"),
    *("sidecar", "\x85", "\u2028", "\xa0", "\x0c", "\udcff", "é", "9" * 5000, "[" * 1100),
)
FILES = st.sampled_from(SAMPLES + EMPTY_SAMPLES + OWN_ENTRY_SAMPLES).flatmap(
    lambda sample: st.tuples(st.just(sample[0]), garbled(sample[1], PIECES))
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


@fuzz(150)
@given(FILES)
@example(("codex", "a = 1\n"))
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
@given(data=st.data())
def test_comments_and_commas_change_no_value(reader, data):
    text = json.dumps({"a": data.draw(VALUES)})
    spelled = data.draw(jsonc(json.loads(text))).encode(errors="backslashreplace")
    assert reader(Path(), spelled).value == json.loads(text)
