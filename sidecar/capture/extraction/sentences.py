"""Cutting a prompt into the pieces that are judged: sentences, list items, and asides within a request."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from sidecar.capture.extraction.cues import ASKING, POLITE, POLITE_CHINESE, QUOTATION, WORK, WORK_CHINESE
from sidecar.capture.extraction.pasted import typed_lines
from sidecar.capture.extraction.vocabulary import simplified

BULLET = re.compile(
    r"\s*(?:[-*•+] +(?:\[[ x]\] )?|\(?\d{1,2}[.)] +|\d{1,2}[、）]|\d\.(?=[一-鿿])|-(?=[一-鿿]))"
)

_FLAGS = re.ASCII | re.IGNORECASE
_UNBROKEN = re.compile(
    rf"`[^`\n]{{1,300}}`|{QUOTATION}|\b(?i:e\.g|i\.e|vs|etc|p\.s|approx|incl)\.| \.{{1,2}}(?= )|/\.\.\."
)
_END = re.compile(r"(?<![.!?])[.!?]+[)*]{0,2}\s+|[。！？]+|\?(?=[一-鿿])")
_JOINT = re.compile(
    r"[,;:] +|[，；：（]|[,;](?=[一-鿿])| (?:-{1,2}|–) | ?—+ ?| \(|(?<=\)) |(?<=）)"
    r"| (?=(?:btw|fyi|by the way|(?:and|but) (?:remember|from now|going forward|always|never|keep in mind"
    r"|note))\b)",
    _FLAGS,
)
_REQUEST = re.compile(
    rf"{POLITE}(?:{WORK})\b|(?:(?:so|and|but) )?{ASKING}|{POLITE_CHINESE}(?:{WORK_CHINESE})", _FLAGS
)
_PLAIN_REQUEST = re.compile(
    rf"(?:(?:so|now|anyway),? (?:please |just )?(?:{WORK})|(?:so |but |and )?(?:can|could) (?:you|u)"
    rf"|please (?:{WORK})"
    rf"|(?:{WORK}) (?:it|that|this|them|those|these|me)|(?:fix|implement|refactor|redo|rewrite"
    r"|convert) the|(?:add|create|implement|write|build) an?)\b"
    rf"|{POLITE_CHINESE}(?:帮我|帮忙|麻烦|把[这那它刚]|改一下|改下|改回|你看|你[把给]|给我|[加写做]个"
    rf"|[^，。]{{0,6}}(?:修|改)一?下\W*$)",
    _FLAGS,
)
_ASIDE = re.compile(
    r"(?:(?:and|but|also|oh|just|since|as|because) ){0,2}(?:btw|by the way|fyi|note|remember|keep in mind"
    r"|bear in mind|from now on|going forward|in (?:the )?future"
    r"|in general|as a rule|always|never|we|we're|our|i (?:always|never|prefer|hate|like)"
    r"|(?:in )?this (?:repo|project|codebase)|all|every|todo|careful|heads up)\b"
    r"|(?:另外|还有|但是?|不过)?(?:对了|顺便[说提]|注意|记住|以后|今后|我们|咱们|[这本]个?(?:项目|仓库)"
    r"|项目里|所有|我(?:习惯|喜欢|不喜欢|一般)|[^，。]{0,10}(?:一律|统一|永远))",
    _FLAGS,
)
_CONDITION = re.compile(
    r"(?:when|whenever|if|before|after|once|every time|each time|any ?time|for|from now|going forward|in|to"
    r"|todo|later|next|remember)\b"
    r"|如果|每次|以后|记住|待办|.*[前后时候话]\W*$",
    _FLAGS,
)
_RULES = re.compile(
    r"(?:rules|conventions|preferences|guidelines|standards|style|规范|约定|规矩|规则)[^:：.。]{0,30}[:：]",
    _FLAGS,
)
# A remark made only of these words means nothing without the one before it.
_LEANS = re.compile(
    r"(?:\b(?:please|kindly|always|never|don't|do|use|keep|follow|stick|to|with|like|it|this|that|these|them"
    r"|the|same|so|way|one|every|each|time|again|from|now|on|going|forward|in|future|as|before|and|also|is"
    r"|not|today|ever|for|everywhere|here)\b"
    r"|以后|今后|每次|下次|一直|一律|[这那][样个么]|[请都就按照来做办用别再了吧]|\W)+",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_]")
# Longer than any statement that someone types, and so a bound on the work for each piece.
_MAX_CHARS = 600


class Piece(Struct, frozen=True):
    text: str
    line: int
    heading: str = ""
    """What introduces the list that this is in."""
    is_clause: bool = False

    @property
    def can_stand(self) -> bool:
        """Whether it has the form of a statement: no heading, question, lone word or run of pasted text."""
        text = self.text.rstrip("*")
        is_heading = text.startswith("#") or (text.endswith((":", "：")) and not self.is_clause)
        if is_heading or text.endswith(("?", "？")) or len(text) > _MAX_CHARS:
            return False
        return len(_WORD.findall(text)) > 1 and not _LEANS.fullmatch(simplified(text))


def pieces_of(prompt: str) -> list[Piece]:
    pieces: list[Piece] = []
    heading = ""
    for number, line in enumerate(typed_lines(prompt)):
        bullet = BULLET.match(line)
        text = line[bullet.end() if bullet else 0 :].strip()
        if not text:
            continue
        if not bullet and pieces and pieces[-1].line < number - 1 and pieces[-1].text != heading:
            heading = ""
        if bullet and not heading and pieces:
            heading = pieces[-1].text
        for sentence in sentences_of(text):
            is_long = len(sentence) > _MAX_CHARS
            pieces += [Piece(sentence, number)] if is_long else _parts(sentence, number, heading)
        if not bullet and pieces and (text.rstrip("*").endswith((":", "：")) or text.startswith("#")):
            heading = pieces[-1].text
    return pieces


def sentences_of(line: str) -> list[str]:
    return _cut(line, [end.end() for end in _END.finditer(_masked(line))])


def joined(pieces: Sequence[Piece]) -> str:
    text = pieces[0].text
    for before, piece in pairwise(pieces):
        gap = " " if before.text[-1].isascii() and before.text[-1] != "(" else ""
        text += ("\n" if piece.line != before.line else gap) + piece.text
    return text


def is_request(text: str) -> bool:
    """Whether it opens as a piece of work or a question does."""
    return _REQUEST.match(simplified(text[:_MAX_CHARS])) is not None


def _parts(sentence: str, line: int, heading: str) -> list[Piece]:
    masked = _masked(sentence)
    if rules := _RULES.search(masked):
        items = _items(sentence[rules.end() :])
        if len(items) > 1:
            lead = sentence[: rules.end()]
            return [Piece(lead, line, heading), *(Piece(item, line, lead) for item in items)]
    clauses = _cut(sentence, list(_turns(masked)))
    return [Piece(clause, line, heading, len(clauses) > 1) for clause in clauses]


def _items(listing: str) -> list[str]:
    masked = _masked(listing)
    for separator, fewest in (
        (r"[;；]| (?=\(?\d[.)] )", 1),
        (r"[,，](?! ?(?:not|because|since|so|因为|不是))", 2),
    ):
        cuts = [found.end() for found in re.finditer(separator, masked)]
        if len(cuts) >= fewest:
            return [BULLET.sub("", item, count=1) for item in _cut(listing, cuts)]
    return [listing]


def _turns(sentence: str) -> Iterator[int]:
    """Where a sentence turns from a request to a statement, or back."""
    start = 0
    in_request = opens_with_request = is_request(sentence)
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if len(before.encode()) < 10:
            in_request = in_request or is_request(after)
            continue
        if in_request:
            turns = bool(_ASIDE.match(after)) or (joint[0][0] not in ":：" and len(after.encode()) > 20)
        elif opens_with_request and is_request(after):
            turns = True
        else:
            turns = bool(_PLAIN_REQUEST.match(after) and not _CONDITION.match(before)) or bool(
                re.match(r"(?i)(?:and |oh )?(?:btw|by the way|fyi|remember)\b|对了|顺便说|记住", after)
            )
        if turns:
            start = joint.end()
            in_request = is_request(after)
            yield start


def _masked(text: str) -> str:
    """Of the same length, simplified, and with no punctuation in code, quotations or abbreviations."""
    return _UNBROKEN.sub(lambda span: "_" * len(span[0]), simplified(text))


def _cut(text: str, cuts: list[int]) -> list[str]:
    parts = (text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)]))
    return [part for part in parts if part]
