"""Times, import files, terms and frames, as they really arrive."""

import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.capture.identity import normalise_remote
from sidecar.capture.importers.jsonl import read_entries
from sidecar.client import framing
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind, Scope, Source
from sidecar.model.text import shorten, width
from sidecar.model.times import parse_since, parse_time, parse_until
from sidecar.recall.terms import terms_of

MOMENT = datetime(2024, 3, 25, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25T14:30:00Z",
        "2024-03-25t14:30:00.000z",
        " 2024-03-25 15:30+01:00 ",
        "20240325T143000Z",
        "2024-03-25 14:30:00 UTC",
        "2024-03-25 16:30 GMT+2",
        "2024-03-25 15:30:00 +0100 CET",
        "2024/03/25 2:30 PM UTC",
        "03/25/2024 14:30 UTC",
        "25/03/2024 14:30 UTC",
        "25.03.2024 15:30 CET",
        "25 March 2024, 07:30 PDT",
        "Mon, 25 Mar 2024 14:30:00 GMT",
        "Mon Mar 25 15:30:00 2024 +0100",
        "Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "2024年3月25日 22:30 +08:00",
        1711377000,
        1711377000.0,
        "1711377000000",
    ],
)
def test_spellings_of_a_time(spelling):
    assert parse_time(spelling) == MOMENT


def test_a_time_without_a_zone_is_local():
    assert parse_time("March 25, 2024").astimezone().isoformat().startswith("2024-03-25T00:00")


@pytest.mark.parametrize(
    ("spelling", "complaint"),
    [
        ("01/02/2024", "day first or month first"),
        ("2024-03-25 10:00 CST", "zone CST"),
        *((text, "cannot read the time") for text in ("soon", "March 2024", "10:00", "2024-13-45", "1e999")),
    ],
)
def test_a_doubtful_time_is_refused(spelling, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        parse_time(spelling)


def test_ages_and_whole_days():
    assert parse_since("2 weeks ago", MOMENT) == MOMENT - timedelta(days=14)
    assert parse_since("90m", MOMENT) == MOMENT - timedelta(minutes=90)
    assert parse_since("999999y", MOMENT).year == 1970
    assert parse_until("2024-03-25", MOMENT) > parse_time("2024-03-25 23:59:59")


CLEAN = '{"text": "Café one", "kind": "fact"}\n{"text": "two\u2028lines", "time": "2024-03-25T14:30:00Z"}\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n\n  \n").encode(),
        CLEAN.replace("\n", "\n\ufeff").encode(),
        CLEAN.strip().encode(),
        CLEAN.replace('"text"', '"Text"').replace("fact", " Fact").encode(),
        CLEAN.replace('"kind"', '"title": null, "time": "", "extra": 1, "kind"').encode(),
    ],
)
def test_an_untidy_file_reads_like_a_clean_one(content):
    entries = list(read_entries(content).values())
    assert entries == list(read_entries(CLEAN.encode()).values())
    assert (entries[0].text, entries[0].kind, entries[1].time) == ("Café one", Kind.FACT, MOMENT)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b"[1]", "expected one object"),
        (b'{"title": "x"}', "`text` is required"),
        (b'{"text": 5}', "`text`: expected a string"),
        (b'{"text": "x", "kind": "idea"}', "unknown kind 'idea'; use one of: note"),
        (b'{"text": "x", "time": "soon"}', "cannot read the time"),
        (b'{"text": "caf\xe9"}', "not valid UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named(line, complaint):
    with pytest.raises(InvalidInput, match=f"^line 3: .*{complaint}"):
        read_entries(b'{"text": "fine"}\n\n' + line)


def test_another_programs_fields_are_not_taken_for_ours():
    [entry] = read_entries(b'{"text": "x", "id": 7, "scope": "backend", "source": "user"}').values()
    assert (entry.id, entry.ref, entry.scope, entry.source) == (None, "7", Scope.PROJECT, Source.IMPORT)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Org/Shop.git",
        "https://me:secret@github.com/org/shop/",
        "git@github.com:org/shop.git",
        "ssh://git@github.com:22/org/shop",
    ],
)
def test_a_remote_is_the_same_in_any_protocol(url):
    assert normalise_remote(url) == "github.com/org/shop"


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "file:///srv/shop", "C:\\shop", ""])
def test_a_local_remote_is_no_hint(url):
    assert normalise_remote(url) is None


@given(st.text())
def test_terms_hold_no_spaces_and_are_never_empty(text):
    assert all(term and term.split() == [term] for term in terms_of(text))


@given(st.text(max_size=300), st.integers(20, 100))
def test_shortened_text_fits(text, room):
    assert width(shorten(text, room)) <= room


PING = {"jsonrpc": "2.0", "id": 9, "method": "ping"}


@pytest.mark.parametrize("channel", ["mcp", "lsp"])
@given(junk=st.binary(max_size=60))
def test_junk_does_not_cost_the_next_message(channel, junk):
    read, frame = framing.FRAMINGS[channel]
    assert list(read(io.BytesIO(frame(junk) + frame(json.dumps(PING).encode()))))[-1] == PING


@pytest.mark.parametrize("channel", ["mcp", "lsp"])
def test_an_oversized_message_is_refused_by_its_id(channel):
    read, frame = framing.FRAMINGS[channel]
    huge = json.dumps({"jsonrpc": "2.0", "id": 4, "params": "x" * framing.MAX_MESSAGE_BYTES}).encode()
    refusal, following = read(io.BytesIO(frame(huge) + frame(json.dumps(PING).encode())))
    assert (refusal.reply["id"], following) == (4, PING)
    assert "16 MB" in refusal.reply["error"]["message"]
