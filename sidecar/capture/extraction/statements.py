"""The statements in a prompt that will still matter in the next conversation."""

import re
from collections.abc import Iterator, Sequence

from sidecar.capture.extraction.asked import asked_for
from sidecar.capture.extraction.classifier import Floats, Weights, can_embed, likeliest_kind
from sidecar.capture.extraction.cues import cues_in
from sidecar.capture.extraction.features import features_of
from sidecar.capture.extraction.sentences import Piece, is_request, joined, pieces_of
from sidecar.capture.extraction.vocabulary import simplified
from sidecar.embed.encoder import Encoder
from sidecar.model.language import is_english_or_chinese
from sidecar.model.memory import Kind, Scope
from sidecar.model.statements import Statement

_MOST_PIECES = 200
_MOST_EMBEDDED = 24
_HOPELESS = 0.15
_SURE = 0.99  # 1 is for what the user asked to have remembered.
_FLAGS = re.ASCII | re.IGNORECASE

_FILLER = re.compile(
    r"(?:(?:btw|by the way|fyi|fwiw|also|and|but|so|oh|ok(?:ay)?|well|anyway|actually|plus|ugh|hey|hmm|sorry"
    r"|nope|p\.?s\.?|just so you know"
    r"|for (?:context|the record|reference)|(?:please )?note that|(?:like|as) i (?:said|mentioned)(?: before"
    r"| earlier)?"
    r"|i (?:forgot to mention|should have mentioned)(?: that)?"
    r"|(?:one (?:more|other|last)|another) thing)[ ,:;—–-]+"
    r"|(?:no|yes|yeah|again|note|nb|important|reminder|(?:some )?context|background|thanks) ?[,:] +"
    r"|(?:对了|另外|还有|顺便[说提]一?[下句嘴]?|不对|好的?|哦|补充一[下点]|提醒一下|忘了说了?|背景"
    r"|重要)[，,： ]+|另外)+",
    _FLAGS,
)
_TRAILER = re.compile(r",? (?:btw|by the way|fyi|thanks|thx)\W*$", _FLAGS)
_GIVES_REASON = re.compile(
    r"(?:because|since|otherwise|cause|cuz|(?:that|this|it)(?:['’]?s| is) because|(?:the )?reason|mainly"
    r"|mostly|that way)\b"
    r"|因为|原因|主要是|不然|否则|这样",
    _FLAGS,
)
_REFERS_BACK = re.compile(
    r"(?:it|its|they|that|those|too|last time|we (?:got|had|were|tried|lost))\b|它|那[是样]|之前|上次|太",
    _FLAGS,
)
_NO_REASON = frozenset(
    {"work", "habit", "favour", "asks", "question", "chat", "passing", "prohibits", "should"}
)
_EVERYWHERE = re.compile(
    r"\b(?:(?:all|any|every)(?: of)?(?: my| our)?(?: other| future)? (?:projects?|repos?|repositor(?:y|ies)"
    r"|codebases?)\b(?! (?:in|under|must|should|has|have)\b)"
    r"|across (?:my )?(?:projects|repos)|(?:whatever|whichever|no matter (?:the|what|which)"
    r"|regardless of(?: the)?) (?:project|repo|codebase)"
    r"|not (?:just|only) (?:in |for )?this (?:one|project|repo)|global (?:preference|rule)|everywhere i work)"
    r"|(?:所有|任何|每个|全部|哪个|什么)的?(?:项目|仓库)|跨项目|全局(?:偏好|规则)",
    _FLAGS,
)


def statements_in(prompt: str, encoder: Encoder | None) -> list[Statement]:
    """Every candidate, in the order said. Blocks, for a bounded time."""
    weights = Weights.shipped()
    asked, pieces = asked_for(prompt, pieces_of(prompt))
    if len(pieces) > _MOST_PIECES:
        pieces = pieces[: _MOST_PIECES // 2] + pieces[-_MOST_PIECES // 2 :]
    encoder = encoder if encoder and weights.suit(encoder) else None
    found = [
        Statement(text=piece.text, kind=likeliest_kind(chances), confidence=1, scope=_scope(piece))
        for piece, chances in zip(asked, _judge(asked, weights, encoder), strict=True)
    ]
    found += _likely(pieces, _judge(pieces, weights, encoder))
    return list({statement.text: statement for statement in reversed(found)}.values())[::-1]


def _judge(pieces: Sequence[Piece], weights: Weights, encoder: Encoder | None) -> list[Floats]:
    features = features_of(pieces)
    chances = [weights.chances(some, None) for some in features]
    if encoder:
        readable = [index for index, piece in enumerate(pieces) if can_embed(piece.text)]
        for index in sorted(readable, key=lambda index: -chances[index].sum())[:_MOST_EMBEDDED]:
            chances[index] = weights.chances(features[index], encoder.encode(pieces[index].text))
    return chances


def _likely(pieces: Sequence[Piece], chances: Sequence[Floats]) -> Iterator[Statement]:
    index = 0
    while index < len(pieces):
        piece, confidence, kind = pieces[index], float(chances[index].sum()), likeliest_kind(chances[index])
        index += 1
        if confidence < _HOPELESS or not piece.can_stand or not is_english_or_chinese(piece.text):
            continue
        parts = [piece]
        if index < len(pieces) and _is_reason(pieces[index], float(chances[index].sum()), piece, kind):
            parts.append(pieces[index])
            # A reason may be a statement in itself, and the likelier of the two.
            index += chances[index].sum() <= max(confidence, 0.5) or confidence >= 0.5
        yield Statement(
            text=_tidy(joined(parts)),
            kind=kind,
            confidence=round(min(confidence, _SURE), 3),
            scope=_scope(piece),
        )


def _is_reason(piece: Piece, confidence: float, statement: Piece, kind: Kind) -> bool:
    if piece.line != statement.line or not piece.can_stand:
        return False
    if _GIVES_REASON.match(simplified(piece.text)):
        return True
    if statement.is_clause and piece.is_clause and is_request(statement.text) and not is_request(piece.text):
        return True  # A rule that opens as a request does, and so was cut at its comma.
    if cues_in(piece.text) & _NO_REASON or _FILLER.match(piece.text):
        return False
    if _REFERS_BACK.match(piece.text):
        return True
    return kind is Kind.DECISION and "because" not in cues_in(statement.text) and confidence < 0.8


def _scope(piece: Piece) -> Scope:
    return Scope.USER if _EVERYWHERE.search(simplified(f"{piece.heading}\n{piece.text}")) else Scope.PROJECT


def _tidy(text: str) -> str:
    filler = _FILLER.match(simplified(text))
    text = _TRAILER.sub("", text[filler.end() if filler else 0 :]) or text
    text = text.rstrip(" ,;:(—–-，；：（")
    if text.count(")") + text.count("）") > text.count("(") + text.count("（"):
        text = re.sub(r"[)）](?=\W*$)", "", text, count=1)
    return text
