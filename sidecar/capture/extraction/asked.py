"""Hearing "remember this"."""

import re
from collections.abc import Sequence

from sidecar.capture.extraction.sentences import BULLET, Piece, is_request, joined
from sidecar.capture.extraction.vocabulary import simplified

_MOST = 50
_FLAGS = re.ASCII | re.IGNORECASE
_THIS = r"(?: (?:this|that|these(?: \w+)?|the following))?(?: for (?:later|next time|the future|future \w+))?"
_ASKED = re.compile(
    r"[(*]{0,2}(?:(?:ok(?:ay)?|oh|and|also|but|so|btw|hey|just|please|pls|always|now|important|note|fyi"
    r"|actually|one more thing"
    r"|(?:can|could|will) you"
    r"|i (?:want|need|'d like) you to|you (?:should|must|need to))[ ,:]+){0,4}"
    r"(?:(?:remember|remeber|rember|remmeber|memori[sz]e)(?![\w'./(=-])"
    r"(?! (?:when|how|what|why|where|me|the (?:time|day|user['’]?s|last|selected|scroll)|yesterday|last"
    r"|earlier|that time|is|was)\b)"
    r"|(?:keep|bear) (?:this |that )?in mind|for future reference|for the future(?=[,:])"
    r"|note (?:this )?(?:for (?:later|the future|next time|future \w+)|to self|down)"
    r"|(?:make|take) a note(?: of)?|(?:save|add|commit|store|put) (?:this |that )?(?:to"
    r"|in) (?:your )?memory(?=[:,]| that|\W*$)|(?:don['’]?t|do not|never) forget(?=[:,]| that| we| our))"
    rf"{_THIS}(?: please)?(?![\w'])"
    r"|(?:(?:另外|还有|对了|好的?|请你?|你要?|帮我|给我|麻烦|一定要?|务必|千万|以后|顺便)[，, ]?){0,3}"
    r"(?:记住(?!了|密码|我[”\"选的功]|登录|用户)|牢记|谨记|记一下|记下来?|记好了?|记着|备忘(?!录)"
    r"|记一笔)(?:这[一几两三]?[点条个件]事?|一[点件]事?|[啊哈哦])?",
    _FLAGS,
)
_AFTERWARDS = re.compile(
    r"(?:^|[,，;—-] ?)(?:(?:please|pls|so|and|just) )?(?:remember (?:this|that|it)"
    r"|keep (?:this|that) in mind)(?: for \w+(?: \w+)?)?(?: please)?\W*$"
    r"|(?:^|[,，])(?:这[个点条]|请|你|要|帮我){0,3}记(?:住|一下|下来)(?:这[一]?[点条个]"
    r"|[了啊哈哦])?[。！!]?$",
    _FLAGS,
)
_TURN = re.compile(r"(?:now|anyway|ok|okay|next|thanks|thx)\b|现在|接下来|谢", _FLAGS)


def asked_for(prompt: str, pieces: Sequence[Piece]) -> tuple[list[Piece], list[Piece]]:
    """What the user asked to have remembered, and the other pieces."""
    lines = prompt.splitlines()
    asked: list[Piece] = []
    others: list[Piece] = []
    index = 0
    while index < len(pieces):
        piece = pieces[index]
        index += 1
        words = _after_asking(piece.text) if len(asked) < _MOST else None
        if words is None:
            earlier = _before_asking(piece.text) if len(asked) < _MOST else None
            if earlier:
                asked.append(Piece(earlier, piece.line))
            elif earlier == "" and others:
                asked.append(others.pop())
            else:
                others.append(piece)
            continue
        parts = [Piece(words, piece.line)] if words else []
        ends_line = index == len(pieces) or pieces[index].line > piece.line
        if ends_line and (not words or words.endswith((":", "："))):
            block, end = _block(lines, piece.line + 1)
            if block and all(BULLET.match(line) for line in block):
                asked += [
                    Piece(BULLET.sub("", line, count=1).strip(), piece.line, piece.text) for line in block
                ]
            elif block or words:
                asked.append(Piece("\n".join([words, *block]).strip(), piece.line, piece.text))
            elif others:
                asked.append(others.pop())
            while index < len(pieces) and pieces[index].line < end:
                index += 1
            continue
        while index < len(pieces) and _goes_on(pieces[index], parts):
            parts.append(pieces[index])
            index += 1
        if parts:
            asked.append(Piece(joined(parts).rstrip(" ,;，；"), piece.line, piece.text))
    return [piece for piece in asked if piece.text], others


def _block(lines: Sequence[str], start: int) -> tuple[list[str], int]:
    """The next paragraph, with any code in it, and the number of the line after."""
    block: list[str] = []
    in_code = False
    for number in range(start, len(lines)):
        line = lines[number]
        in_code ^= line.count("```") == 1
        if line.strip() or in_code:
            if block and BULLET.match(block[0]) and not BULLET.match(line) and not line[:1].isspace():
                return block, number
            block.append(line)
        elif block:
            return block, number
    return block, len(lines)


def _goes_on(piece: Piece, parts: Sequence[Piece]) -> bool:
    if not parts:
        return True
    is_new = is_request(piece.text) or _after_asking(piece.text) is not None or _TURN.match(piece.text)
    return piece.line <= parts[-1].line + 1 and not is_new and not piece.text.endswith(("?", "？"))


def _after_asking(sentence: str) -> str | None:
    """What follows an opening request to remember, which may be nothing. None if there is no request."""
    asked = _ASKED.match(simplified(sentence))
    if asked is None:
        return None
    is_question = re.search(r"(?:[?？]|[吗么没])\W*$", simplified(sentence[-8:])) is not None
    if is_question and not re.search(
        r"(?i)(?:could|will) you|can you (?:please )?\w+ (?:that|this)|帮我", asked[0]
    ):
        return None
    return (
        sentence[asked.end() :]
        .removeprefix(" to ")
        .lstrip(" *,:;.!—–，：。！")
        .removeprefix("- ")
        .rstrip("?？")
    )


def _before_asking(sentence: str) -> str | None:
    """Likewise for a request at the end: "ports start at 4000, remember that"."""
    asked = _AFTERWARDS.search(simplified(sentence))
    return sentence[: asked.start()].strip() if asked and not sentence.endswith(("?", "？")) else None
