import json
from datetime import UTC, datetime

import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from sidecar.capture.frontmatter import read_page
from sidecar.model.errors import InvalidInput
from sidecar.sync.sheets import read_sheet, write_sheet
from tests.fuzz.damage import ODD_TEXTS, damaged, fuzz, garbled

NOW = datetime(2026, 1, 1, tzinfo=UTC)
PATH = "knowledge/a.md"
FIELDS = {
    "id": "b000000000",
    "title": "Queues",
    "time": "2025-03-01T10:00:00Z",
    "confidence": "0.5",
    "ref": "a",
    "tags": ["jobs", "a b"],
    "files": ["src/a.py"],
    "commits": ["abcdef1"],
    "sources": ["b000000001"],
    "escaped": "true",
}
PIECES = (
    *(*":-#&*!|>?,%[]{}\"'\\\n\t ", ": ", "- ", "---\n", "...\n", "\r\n", "? ", "!!a ", "%YAML 1.1\n"),
    *('"\\ud800"', '"\\U00110000"', '"\\0"', "&#55296;", "&#0;", "&#9999999;", *ODD_TEXTS),
)
TREES = st.recursive(
    st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=4,
)


def page_of(matter):
    return f"---\n{matter}---\nJobs are queued in Postgres&#13;\n"


SHEETS = garbled(page_of(yaml.safe_dump(FIELDS)), PIECES) | damaged(FIELDS).map(
    lambda fields: page_of("".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items()))
)


@fuzz(40)
@given(TREES, st.sampled_from([None, '"', "'"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_what_yaml_writes_is_read_back(value, style, encoding):
    matter = yaml.safe_dump({"name": json.loads(json.dumps(value))}, default_style=style)
    page = read_page(f"---\n{matter}---\nText".encode(encoding))
    assert (page.fields, page.body) == ({"name": value}, "Text")


@fuzz(60)
@given(SHEETS)
@example(page_of('commits: ["\\0"]\n'))
def test_a_sheet_is_refused_by_its_line_or_else_can_be_written_again(text):
    content = text.encode(errors="replace")
    try:
        memory = read_sheet(content, PATH, NOW).memory
    except InvalidInput as error:
        assert str(error).startswith("line ") or "UTF-8" in str(error)
        return
    again = read_sheet(write_sheet(memory, PATH), PATH, NOW).memory
    for name in ("text", "title", "time", "tags", "files", "commits", "sources", "confidence"):
        assert getattr(again, name) == getattr(memory, name)


@fuzz(50)
@given(SHEETS)
def test_lenient_reading_refuses_no_front_matter(text):
    try:
        page = read_page(text.encode(errors="replace"), lenient=True)
    except InvalidInput as error:
        assert "front matter" not in str(error)
        return
    assert all(name == name.lower() for name in page.fields) and page.body_line >= 1
