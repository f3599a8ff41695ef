"""A memory as the keyword index sees it."""

import re
from itertools import chain
from zlib import crc32

from sidecar.model.memory import Kind, Memory
from sidecar.recall.glossary import translated_terms
from sidecar.recall.terms import characters_of, path_terms, terms_of
from sidecar.store.postings import Document

# Raise this when a stored memory would get another document: indexes are then rebuilt.
VERSION = 3

_SPEAKER = re.compile(r"\W{0,2}(\w{1,30}(?: \w{1,30})?)\W{0,2}(?::\s|：)")


def document_of(memory: Memory) -> Document:
    """A title that repeats the text's first line counts twice, as it should. A path's terms count once."""
    title, text, whole = terms_of(memory.title), terms_of(memory.text), f"{memory.title}\n{memory.text}"
    if not whole.isascii():
        text += dict.fromkeys([*characters_of(whole), *translated_terms(whole)])
    paths = list(dict.fromkeys(chain.from_iterable(map(path_terms, memory.files + memory.tags))))
    # A rule or a decision stands by itself, whichever conversation it came from.
    if not memory.session or memory.kind is not Kind.NOTE:
        return Document((title, text, paths, []), 0, False)
    speaker = terms_of(found[1]) if (found := _SPEAKER.match(memory.text)) else []
    conversation = crc32(memory.session.encode()) >> 1 or 1
    return Document((title, text, paths, speaker), conversation, memory.text.rstrip().endswith(("?", "？")))
