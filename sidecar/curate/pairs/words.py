"""Text to words, each with its part in the grammar and the families it belongs to."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

from msgspec import Struct

from sidecar.curate.pairs import lexicon
from sidecar.curate.pairs.chinese import glossed
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.quantities import quantity_at

_HAN = "\u3400-\u9fff"
_LETTER = f"[^\\W{_HAN}]"
_CONTRACTIONS = (
    (r"(?i)\b(?:can'?t|cannot)\b", "can not"),
    (r"(?i)\bwon't\b", "will not"),
    (r"(?i)\b(do|does|did|is|are|was|were|should|must|need|would|could|has|have)n'?t\b", r"\1 not"),
    (r"(?i)\b(it|that|there|he|she)'s\b", r"\1 is"),
    (r"(?i)\b(snake)_(case)\b", r"\1 \2"),
    (r"(?<=\s)--?(?=\s)", "—"),
    (r"->|→|=>", " to "),
    (r"\n", " . "),
)
_SHAPES = (
    ("ticket", r"#\d+|[A-Z]{2,10}-\d+|(?=\D*\d)(?=\d*[a-f])[\da-f]{4,64}|[\da-f]{8}-[\da-f-]{27}"),
    ("region", r"[a-z]{2,12}-(?:north|south|east|west|central)[a-z]*-?\d"),
    ("address", r"\w+://.*|.*\.(?:com|org|net|io|dev|internal|local|co|app|cloud)(?:[:/].*)?|.*:\d+"),
    ("channel", r"#.+"),
    ("person", r"@[^/]+"),
    ("flag", r"--?\w.*"),
    ("path", r".*/.*|.*\.[a-z]{1,5}|\..+"),
    ("identifier", r".*[\w][_.:=@].*|.*[a-z][A-Z].*|.*\d.*|.*\(\)"),
)


class Form(Enum):
    PLAIN = auto()
    NAME = auto()
    """Capitalised, quoted, or spelled as only code is."""
    NUMBER = auto()
    LABEL = auto()
    """A number that names one of a series."""


class Word(Struct):
    text: str
    tag: Tag
    key: str = ""
    form: Form = Form.PLAIN
    families: frozenset[str] = frozenset()
    denies: bool = False
    is_capital: bool = False


class _Piece(Struct, frozen=True):
    text: str
    is_code: bool


def words_of(text: str) -> list[Word]:
    pieces = list(_pieces(text))
    lowered = [piece.text.lower() for piece in pieces]
    words: list[Word] = []
    place = 0
    while place < len(pieces):
        ahead = (*lowered[place : place + lexicon.LONGEST_PHRASE], ".")
        opens = not words or words[-1].tag in (Tag.STOP, Tag.COLON)
        word, length = _word(pieces[place], ahead, opens)
        words.append(word)
        place += length
    return words


def _word(piece: _Piece, ahead: tuple[str, ...], opens: bool) -> tuple[Word, int]:
    text = ahead[0]
    is_capital = piece.text[0].isupper()
    for length in range(1 if piece.is_code else len(ahead), 0, -1):
        if length == 1 and (quantity := quantity_at(text, ahead[1])):
            families = frozenset({quantity.dimension})
            return Word(text, Tag.CONTENT, quantity.key, Form.NUMBER, families), quantity.length
        sense = lexicon.sense_of(ahead[:length])
        is_name = length == 1 and (piece.is_code or (is_capital and not opens and text in ("go", "us")))
        if sense and not is_name:
            families = lexicon.families_of(sense.key)
            word = Word(" ".join(ahead[:length]), sense.tag, sense.key, Form.PLAIN, families, sense.denies)
            if sense.tag is Tag.CONTENT and is_capital and not opens and families:
                word.form = Form.NAME
            return word, length
    key = lexicon.key_of(text)
    families = lexicon.families_of(key)
    shape = None if piece.text.isalpha() and piece.text[1:] == text[1:] else _shape(piece.text)
    if shape == "ticket":
        return Word(text, Tag.CONTENT, key, Form.LABEL), 1
    if shape and not families:
        families = frozenset({shape})
    if piece.is_code:
        families |= {"code"}
    is_name = bool(shape) or piece.is_code or (is_capital and not opens)
    form = Form.NAME if is_name else Form.PLAIN
    return Word(text, Tag.CONTENT, key.rstrip("/") or key, form, families, is_capital=is_capital), 1


def _shape(text: str) -> str | None:
    return next((name for name, shape in _compiled(_SHAPES) if shape.fullmatch(text[:200])), None)


def _pieces(text: str) -> Iterator[_Piece]:
    text = glossed(unicodedata.normalize("NFKC", text).replace("’", "'").replace("\ufeff", ""))
    for number, part in enumerate(re.split(r"`+([^`]+)`+", text)):
        if number % 2:
            yield from (_Piece(word, is_code=True) for word in part.split())
            continue
        for pattern, replacement in _CONTRACTIONS:
            part = re.sub(pattern, replacement, part)
        for word in _token().findall(part):
            parts = word.split("-")
            # "Thread-safe" and "30-day" are two words each, but "eu-west-1" and "--force" are one.
            is_compound = all(map(str.isalpha, parts[1:])) and parts[0].isalnum()
            yield from (
                _Piece(one.replace(" ", ""), is_code=False) for one in (parts if is_compound else [word])
            )


@cache
def _token() -> re.Pattern[str]:
    return re.compile(
        rf"@[{_HAN}]+|# +\d+|(?<=\w)'(?:s|re|m|ve|ll|d)\b"
        rf"|(?:(?<!\w)(?:--?|[~.]{{0,2}}/|[.#@$€£]))?{_LETTER}++(?:(?:[-./@=+]|://?|:(?=\w)|,(?=\d{{3}}\b)){_LETTER}++)*+"
        r"(?:/|\+\+?|#|\(\))?|[<>=!]=+|[^\s\"'`*“”‘\[\]{}|-]"
    )


@cache
def _compiled(table: tuple[tuple[str, str], ...]) -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(pattern)) for name, pattern in table]
