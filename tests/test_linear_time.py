"""Sizes at which a reader that took the square of the length would outlast a test's time limit.

`bench/hostile.py` looks for such shapes.
"""

import json
from pathlib import Path

import pytest

from sidecar.capture.importers import sources
from sidecar.capture.importers.haul import Place
from sidecar.capture.transcripts import claude_code, gemini
from sidecar.client.hooks.agents.gemini import ACKNOWLEDGEMENT
from sidecar.client.redaction import redact
from sidecar.connect.formats import jsonc
from sidecar.connect.formats.document import BadFile
from sidecar.connect.formats.toml import TomlDocument
from sidecar.connect.formats.yaml import YamlDocument
from sidecar.recall.terms import terms_of

CHARS = 400_000
SECRET = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        *(("", unit) for unit in ("a", "a.", "eyJ", "://a:", "token: '")),
        *[("cookie: a=", "."), ("sshpass -p ", "*"), ("cookie: a=", "{")],
    ],
)
def test_redaction(start, unit):
    assert SECRET not in redact(f"{start}{unit * (CHARS // len(unit))}x! {SECRET}")


@pytest.mark.parametrize("unit", ["a", "A", "a_", "\u0301", "-"])
def test_terms(unit):
    assert "zebra" in terms_of(f"{unit * (CHARS // len(unit))} zebra")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"type": "entity", "observations": ["Use make"]}\n' + "\r" * 10**6 + " "),
        ("Makefile", "#" * CHARS + "\n\ntest:\n\tmake check\n"),
    ],
    ids=["line-ends", "comment"],
)
def test_imports(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert any("make" in entry.text for entry in sources.read(tmp_path / name, Place(tmp_path, ())).entries)


def test_transcripts():
    prompt = {"type": "user", "message": {"content": "<command-name>" * 100_000}}
    assert len(list(claude_code.steps_in([prompt], Path()))) == 1
    compaction = {"id": "a", "type": "gemini", "content": ACKNOWLEDGEMENT, "timestamp": "2025-01-01"}
    replies = [{"id": str(at), "type": "gemini", "content": str(at)} for at in range(30_000)]
    assert len(list(gemini.steps_in([compaction, *replies], Path()))) == len(replies)


def test_a_long_list_in_toml():
    document = TomlDocument(Path(), b"a = [\n" + b"1,\n" * 20_000 + b"]\n")
    document.put(("b",), {"c": 1})
    assert document.value == {"a": [1] * 20_000, "b": {"c": 1}}


def test_json_is_not_tried_anew_for_each_trailing_comma(monkeypatch):
    tried = []
    decode = jsonc._DECODER.raw_decode
    monkeypatch.setattr(
        jsonc._DECODER, "raw_decode", lambda text, at: decode(tried.append(text[at]) or text, at)
    )
    document = jsonc.JsonDocument(Path(), json.dumps({"a": [[1]] * 1000}).replace("1]", "1,]").encode())
    assert document.value == {"a": [[1]] * 1000} and tried.count("[") < 50


def test_aliases_that_double_are_refused():
    text = "a0: &a0 [x]\n" + "".join(f"a{at + 1}: &a{at + 1} [*a{at}, *a{at}]\n" for at in range(60))
    with pytest.raises(BadFile, match="limit of 100,000 values"):
        YamlDocument(Path(), text.encode())


def test_deep_yaml_is_refused_before_it_is_all_scanned():
    with pytest.raises(BadFile, match="limit is 100 levels"):
        YamlDocument(Path(), b"a: " + b"[" * 10**6)
