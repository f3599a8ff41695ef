import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.capture.frontmatter import Page, read_page
from sidecar.model.errors import InvalidInput

CLEAN = "---\ntitle: Café\ntags: [a, b]\n---\nOne\n\n---\nTwo\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    page = read_page(CLEAN.replace("\n", line_end).encode(encoding))
    assert page == Page({"title": "Café", "tags": ["a", "b"]}, "One\n\n---\nTwo\n", 5)


@pytest.mark.parametrize(
    "text", ["", "Title\n=======\n", "---\nA rule above", "---\nProse between rules\n---\nMore"]
)
def test_a_file_without_front_matter_is_all_body(text):
    assert read_page(text.encode()) == Page({}, text, 1)


@pytest.mark.parametrize(
    ("matter", "fields"),
    [
        ("", {}),
        (
            "Created-At: 2026-03-05\nMeta:\n  Node Type: no",
            {"created_at": "2026-03-05", "meta": {"node_type": "no"}},
        ),
        ("name: Rule: no tabs\nnext: Note:", {"name": "Rule: no tabs", "next": "Note:"}),
        ("globs: *.py, *.pyi\nwho: @ann\nsays: !x", {"globs": "*.py, *.pyi", "who": "@ann", "says": "!x"}),
        ("a: &x [1]\nb: *x", {"a": "&x [1]", "b": "*x"}),
        (
            "title: Fixed in #12\ntags: #a\npin: yes # why",
            {"title": "Fixed in #12", "tags": "#a", "pin": "yes"},
        ),
        ("files:\n\t- a.py\nempty:", {"files": ["a.py"], "empty": ""}),
        ("text: |\n  a: b: c\nb:c", {"text": "a: b: c\n", "b": "c"}),
    ],
)
def test_values_stay_text(matter, fields):
    assert read_page(f"---\n{matter}\n---\n".encode()).fields == fields


BROKEN = [
    ("---\na: 1\nb: [x, y\nc: 2\n---\nText", 3),
    ('---\na: 1\nb: "open\nc: 2\n---\nText', 3),
    ("---\na: 1\nstray words\nc: 2\n---\nText", 3),
    ("---\na: 1\nc: 2\nA: 3\n---\nText", 4),
    ("\n---\na: 1\nc: 2\n\nText", 2),
]


@pytest.mark.parametrize(("text", "line"), BROKEN)
def test_broken_front_matter_is_reported_by_line_or_read_as_far_as_it_goes(text, line):
    with pytest.raises(InvalidInput, match=f"^line {line}: .*front matter"):
        read_page(text.encode())
    page = read_page(text.encode(), lenient=True)
    assert (page.fields["a"], page.fields["c"], page.body.strip()) == ("1", "2", "Text")


def test_a_conflict_is_reported_by_line():
    with pytest.raises(InvalidInput, match=r"^line 4: a merge conflict"):
        read_page(b"---\na: 1\n---\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> topic\n", lenient=True)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text("ab: -[]{}\"'#&*!|>?,%\n\t\u2028", max_size=30), st.booleans())
def test_any_front_matter_is_read_or_refused(matter, lenient):
    try:
        assert read_page(f"---\nk: v\n{matter}\n---\nText".encode(), lenient=lenient).body.endswith("Text")
    except InvalidInput as error:
        assert not lenient and str(error).startswith("line ")
