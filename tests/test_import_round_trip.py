"""Export then import loses nothing, whatever a memory's fields hold."""

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.capture.importers.jsonl import read_entries
from sidecar.model import requests
from sidecar.model.grounds import Grounds
from sidecar.model.ids import new_memory_id
from sidecar.model.memory import Kind, Scope, Source, State
from sidecar.model.paging import import_of
from sidecar.model.times import from_microseconds

TIMES = st.integers(0, 1_700_000_000 * 10**6).map(from_microseconds)
NAMES = st.text("abcé漢/._-1", min_size=1, max_size=12)
SEVERAL = st.lists(NAMES, max_size=3).map(tuple)
IDS = st.builds(new_memory_id)
ENTRIES = st.builds(
    requests.Entry,
    text=st.text(max_size=60).map("x{}".format),
    title=st.none() | st.text(max_size=30),
    kind=st.sampled_from(Kind),
    state=st.sampled_from(State),
    scope=st.sampled_from(Scope),
    source=st.sampled_from(Source),
    confidence=st.floats(0, 1),
    time=TIMES,
    created=TIMES,
    updated=TIMES,
    files=SEVERAL,
    commits=SEVERAL,
    events=SEVERAL,
    ref=st.none() | NAMES,
    session=st.none() | NAMES,
    grounds=st.none() | st.builds(Grounds, branch=NAMES),
    tags=SEVERAL,
    pinned=st.booleans(),
    successor=st.none() | IDS,
    sources=st.lists(IDS, max_size=2).map(tuple),
    origin=st.none() | NAMES,
)


@pytest.mark.anyio
@settings(max_examples=5, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(entries=st.lists(ENTRIES, min_size=8, max_size=12))
async def test_an_exported_memory_comes_back_with_every_field(api, entries):
    drafted = [draft(entry, None, entry.time) for entry in entries]
    lines = msgspec.json.Encoder().encode_lines(drafted)
    await api.service.import_entries(api.caller, import_of(read_entries(lines)))
    pages = [await api.service.export(api.caller, requests.Export(scope=scope)) for scope in Scope]
    exported = {memory.id: replace(memory, strength=None) for page in pages for memory in page.memories}
    assert [exported.get(memory.id) for memory in drafted] == drafted
