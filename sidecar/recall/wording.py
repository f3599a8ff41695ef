"""Memories and queries as they are put to the embedding model."""

import re

from sidecar.embed.encoder import Encoder
from sidecar.model.language import is_not_english
from sidecar.model.memory import Kind, Memory, opens_with_title
from sidecar.model.text import width, without_code
from sidecar.recall.glossary import in_english
from sidecar.recall.passage import SENTENCE_END
from sidecar.store.vectors import MAX_PARTS

# Raise this when a stored memory would be put otherwise: it is then embedded again.
VERSION = 3

# About as much as the model reads.
_PASSAGE_WIDTH = 500
_LEAST_REST_WIDTH = 250
_FEWEST_WORDS = 4
_OTHER_SCRIPTS = re.compile("[\u0370-\u1dff\u2e80-\ud7ff\uf900-\ufdff\uff00-\uffef\U00020000-\U0003134f]+")
_WORD = re.compile(r"\w+")


def passages_of(memory: Memory) -> list[str]:
    """Its start, and what the model would not reach of a long text. A commit's start says enough."""
    text = memory.text if opens_with_title(memory.text, memory.title) else f"{memory.title}\n{memory.text}"
    prose = without_code(text[: 2 * MAX_PARTS * _PASSAGE_WIDTH])
    if memory.kind is Kind.COMMIT or width(prose) < _PASSAGE_WIDTH + _LEAST_REST_WIDTH:
        return [text]
    passages = [""]
    for sentence in filter(str.strip, SENTENCE_END.split(prose)):
        if passages[-1] and width(passages[-1]) + width(sentence) > _PASSAGE_WIDTH:
            passages.append("")
        passages[-1] += f"{sentence} "
    return [text, *passages[1:MAX_PARTS]]


def readable(encoder: Encoder, text: str) -> str:
    """A model finds all texts alike in a script that it lacks, so such words are translated or left out."""
    if text.isascii() or not encoder.reads_only_latin:
        return text
    left = _OTHER_SCRIPTS.sub(" ", in_english(text))
    return left if _WORD.search(left) else ""


def is_understood(encoder: Encoder, query: str) -> bool:
    """False where the model reads too little of it for a cosine to be believed."""
    if not encoder.reads_only_latin:
        return True
    left = readable(encoder, query)
    return (left == query or len(left.split()) >= _FEWEST_WORDS) and not is_not_english(left)
