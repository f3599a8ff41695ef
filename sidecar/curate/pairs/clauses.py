"""Parting a text's words into clauses, and finding each one's verb."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from sidecar.curate.pairs import grammar
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import keys_in
from sidecar.curate.pairs.words import Form, Word

_AUXILIARIES = (Tag.BE, Tag.WAS, Tag.MODAL)
_VERBS = (Tag.LIGHT, Tag.CHANGE, Tag.REPLACE, Tag.PREFER, Tag.GONE, Tag.FORMERLY)
_OPENERS = (Tag.PREPOSITION, Tag.CONDITION, Tag.UNLESS)
_SILENT = (Tag.FILLER, Tag.NOW, Tag.ALSO, Tag.AND, Tag.ONCE)
# A part longer than this is never joined to the next, which keeps the work linear.
_MAX_JOINED_WORDS = 40


class Span(Struct):
    words: list[Word]
    is_aside: bool
    """A reason, or a remark in brackets."""
    joint: Tag
    """What parts it from the span before."""


def spans_of(words: Sequence[Word]) -> list[Span]:
    spans: list[Span] = []
    for part in _parts(words):
        if spans and _continues(spans[-1], part):
            spans[-1].words += [Word("", part.joint), *part.words]
        else:
            spans.append(part)
    return spans


def verb_place(words: Sequence[Word]) -> int | None:
    """Where the subject ends. Most verbs of the trade are nouns too, so the surest signs are tried first."""
    start = _after_opening(words)
    places: list[int] = []
    for place in range(start, len(words)):
        if words[place].tag is Tag.CONDITION and places:
            break
        if words[place].tag not in _SILENT:
            places.append(place)
    if not places:
        return None
    first = words[places[0]]
    if first.tag in (Tag.WE, Tag.PRONOUN, Tag.NOT):
        return places[0]
    inner = [place for place in places[1:] if words[place - 1].tag not in (Tag.ARTICLE, Tag.PREPOSITION)]
    for place in (places[0], *inner):
        if words[place].tag in (*_AUXILIARIES, *_VERBS) or words[place].text in ("can", "may"):
            if place != places[0] and words[place].tag in _VERBS and _is_order(words, places):
                break
            return place
    if _is_order(words, places):
        return places[0]
    verbs = [place for place in inner if _is_verb(words[place])]
    agreeing = [
        place for place in verbs if words[place].text.endswith("s") != words[place - 1].text.endswith("s")
    ]
    colons = [place for place in places if words[place].tag is Tag.COLON]
    if found := agreeing or colons:
        return found[0]
    return places[0] if _is_verb(first) and not first.text.endswith("s") else next(iter(verbs), None)


def is_past(word: Word) -> bool:
    regular = word.text.endswith("ed") and not word.text.endswith("eed") and word.form is Form.PLAIN
    return regular or word.text in grammar.IRREGULAR_PASTS.split()


def _is_order(words: Sequence[Word], places: Sequence[int]) -> bool:
    first = words[places[0]]
    if not _is_verb(first) or first.text.endswith("s") or len(places) < 2:
        return False
    second = words[places[1]]
    return second.tag in (Tag.ARTICLE, Tag.PREPOSITION) or second.form is not Form.PLAIN


def _is_verb(word: Word) -> bool:
    return word.form is Form.PLAIN and (word.key in keys_in(grammar.VERBS) or is_past(word))


def _after_opening(words: Sequence[Word]) -> int:
    """Past a phrase such as "In production,"."""
    if words[0].tag not in _OPENERS:
        return 0
    ends = (Tag.COMMA, Tag.COLON, Tag.WE, Tag.NOT, Tag.LIGHT, Tag.ARTICLE)
    return next(
        (
            place + (word.tag in ends[:2])
            for place, word in enumerate(words)
            if place > 1 and word.tag in ends
        ),
        0,
    )


def _parts(words: Sequence[Word]) -> Iterator[Span]:
    part = Span([], is_aside=False, joint=Tag.STOP)
    is_reason = is_bracketed = False
    for word in words:
        ends = word.tag in (Tag.STOP, Tag.COMMA, Tag.AND, Tag.COLON, Tag.BECAUSE, Tag.OPEN, Tag.CLOSE)
        if not ends:
            part.words.append(word)
            continue
        if word.tag is Tag.BECAUSE:
            is_reason = bool(part.words) or part.joint is not Tag.STOP
        elif word.tag is Tag.STOP:
            is_reason = False
        elif word.tag in (Tag.OPEN, Tag.CLOSE):
            is_bracketed = word.tag is Tag.OPEN
        if part.words:
            yield part
        part = Span([], is_reason or is_bracketed, word.tag)
    if part.words:
        yield part


def _continues(span: Span, part: Span) -> bool:
    """Whether the part is the rest of a list or of a clause, and not a clause of its own."""
    if part.joint not in (Tag.COMMA, Tag.AND, Tag.COLON) or len(span.words) > _MAX_JOINED_WORDS:
        return False
    if span.words[0].tag in _OPENERS and not any(word.tag is Tag.COMMA for word in span.words):
        return True
    if part.words[0].tag in (Tag.NOT, Tag.GONE) and part.joint is not Tag.COLON:
        return False
    if part.words[0].tag in (*_OPENERS, Tag.INSTEAD, Tag.EXCEPT):
        return True
    return verb_place(span.words) is None or (verb_place(part.words) is None and not _is_pairing(part.words))


def _is_pairing(words: Sequence[Word]) -> bool:
    """As in "…, and the worker on 9090", where the verb is left out."""
    return any(word.tag is Tag.PREPOSITION for word in words[1:]) and words[-1].form is Form.NUMBER
