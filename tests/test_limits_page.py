import pkgutil
import re
from typing import get_args, get_type_hints

from tests.reference import DOCS

# By row, the constants whose values it gives, in order.
ROWS = {
    "A memory's text": "model.memory:MAX_TEXT_CHARS",
    "Its title": "model.memory:MAX_TITLE_CHARS",
    "Its files": "model.memory:MAX_FILES",
    "Its tags": "model.memory:MAX_TAGS capture.drafts:_MAX_TAG_CHARS",
    "Its anchors": "model.grounds:MAX_ANCHORS curate.anchors:_READ_CHARS",
    "A query": "model.requests:MAX_QUERY_CHARS recall.terms:_MAX_QUERY_TERMS",
    "Hits, and rows of `memory_lookup`": "model.requests:MAX_HITS",
    "Ids in one request": "model.requests:Fetch/ids :Merge/ids",
    "A commit message": "capture.commits:_MAX_MESSAGE_CHARS",
    "An MCP or LSP message": "client.framing:MAX_MESSAGE_BYTES :_MAX_DEPTH",
    "Requests awaiting an answer": "client.forwarder:_MAX_PENDING",
    "An HTTP body": "web.guard:MAX_BODY_BYTES",
    "Steps in one capture": "model.requests:Capture/steps",
    "A request from a command or the Python client": "client.transport:MAX_LINE_BYTES",
    "A hook's payload": "client.hooks.main:_MAX_PAYLOAD_BYTES",
    "A prompt or closing message": "service.listening.scribe:_MAX_SAID_CHARS model.steps:_STORED_CHARS",
    "A command": "client.jobs:_MAX_CHARS",
    "A command's output": "client.hooks.delivery:_MAX_OUTPUT_CHARS capture.outputs:_LINES_KEPT",
    "A step's files and edits": "client.hooks.delivery:_MAX_FILES :_MAX_EDITS",
    "The spool": "client.spool:MAX_STEPS :MAX_STEPS_OF_A_FOLDER :MAX_BYTES",
    "A working tree's events": "service.throttle:BURST_EVENTS :EVENTS_PER_MINUTE :EVENT_CHARS",
    "A file in the editor": "capture.sources:MAX_FILE_CHARS",
    "An editor's open files": "lsp.server:_MAX_DOCUMENTS :_MAX_OPEN_CHARS",
    "Notices waiting to be read": "service.editing.editor:_MAX_BACKLOG :_MAX_BACKLOG_CHARS",
    "Errors in a file": (
        "capture.trail:MAX_ERRORS capture.attribution:_MAX_JUDGED service.editing.hints:_MAX_HINTS"
    ),
    "Files with errors that are not open": "capture.tracker:_MAX_UNOPENED_FILES",
    "Files searched for moved code": "capture.sources:_MAX_LISTED_FILES",
    "A fix": "capture.fixes:_ERRORS_SHOWN :_MAX_FILES :_MAX_DIFF_LINES",
    "A lease's or a signal's time": "model.coordination:MAX_MINUTES",
    "A signal, or a lease's reason": "model.coordination:MAX_NOTE_CHARS",
    "Files in one call, or needs of one task": "model.memory:MAX_FILES",
    "Leases in a project": "service.coordinating.leases:_MAX_LEASES",
    "Signals in a project": "service.coordinating.signals:_MAX_SIGNALS",
    "A JSON file to import": "capture.importers.haul:MAX_FILE_BYTES",
    "A Markdown file or manifest to import": "capture.importers.haul:MAX_PAGE_BYTES",
    "The rows of a database to import": "capture.importers.sqlite:_MAX_BYTES",
    "A transcript's line": "capture.transcripts.records:_MAX_LINE_CHARS",
    "Front matter": "capture.frontmatter:_MAX_DEPTH",
    "A mirror": "sync.folder:MAX_FILES :MAX_FILE_BYTES :_MAX_FOLDERS",
    "A pack": (
        "model.packs:MAX_MEMORIES sync.folder:MAX_FILE_BYTES sync.packs.contents:_MAX_BYTES :_MAX_LISTED"
    ),
    "A pack's fetch": "sync.packs.repositories:_MAX_FETCHED_BYTES :_TIMEOUT_S",
    "The output of git": "capture.git:_MAX_OUTPUT_BYTES",
    "A sync bundle": "sync.spaces.bundles:MAX_BYTES :_MAX_RECORDS",
    "A record in a bundle": "sync.spaces.bundles:_MAX_RECORD_BYTES",
    "`config.toml`": "client.reading:MAX_SMALL_FILE_BYTES model.text:_MAX_KEY_PARTS",
    "Another tool's settings": "connect.files:MAX_BYTES connect.formats.yaml:_MAX_ALIASED :_MAX_DEPTH",
}


def values_of(names):
    """A bare name is from the module before. `Request/field` stands for that field's greatest length."""
    module = ""
    for given, name, field in re.findall(r"([\w.]*):(\w+)/?(\w*)", names):
        value = pkgutil.resolve_name(f"sidecar.{(module := given or module)}:{name}")
        yield get_args(get_type_hints(value, include_extras=True)[field])[1].max_length if field else value


def numbers_in(cell):
    found = re.findall(r"(\d[\d,]*)( MB)?", cell)
    return [int(digits.replace(",", "")) * (2**20 if unit else 1) for digits, unit in found]


def test_the_page_gives_the_limits_that_hold():
    rows = re.findall(
        r"^\| (?!What )(.+?) \| (.+?) \|", (DOCS / "limits.md").read_text("utf-8"), re.MULTILINE
    )
    assert {what: numbers_in(limit) for what, limit in rows} == {
        what: list(values_of(names)) for what, names in ROWS.items()
    }
