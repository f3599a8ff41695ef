"""What an agent's closing message claims: decisions with their reasons, root causes and loose ends."""

import re
from collections.abc import Iterator

from sidecar.capture.extraction.sentences import BULLET, sentences_of
from sidecar.capture.extraction.vocabulary import simplified
from sidecar.model.memory import Kind
from sidecar.model.statements import Statement

_MOST_CLAIMS = 4
_MOST_LOOSE_ENDS = 6
_MAX_CHARS = 500
_FLAGS = re.ASCII | re.IGNORECASE

_CHOICE = re.compile(
    r"\b(?:chose|chosen|picked|opted|decided|went (?:with|for)|settled on|switched (?:to|from)|stuck with)\b"
    r"|(?:^|\b(?:i|we)(?:'ve)? )selected\b|(?<!用户)(?:选择|选了)|选用|决定|采用|改用",
    _FLAGS,
)
_USE = re.compile(
    r"^(?!use )(?:(?:i|we)(?:'ve|'m| have| am)? )?(?:also |deliberately |intentionally )?(?:used?|using|uses"
    r"|kept"
    r"|avoided|stored|put|replaced|swapped)\b"
    r"|\b(?:instead of|rather than)\b|\b(?:uses|using|used|with) (?:the )?`[^`]+`(?! to )"
    r"|\b(?:uses|using|with|via) \S+(?: (?:library|package|crate))?[, (]+(?:because|since)\b"
    r"|使用|用了|(?:这里|我)用|而不是|而非"
    r"|没有?用",
    _FLAGS,
)
_REASON = re.compile(
    r"\b(?:because|since(?! (?:then|the last|\d))|due to|given that|so that|to avoid|to keep|to prevent"
    r"|as (?:it|they|the \w+ (?:is|has|does))"
    r"|for (?:its|their)|so (?:it|they|we|you|the|(?:\w+ ){1,4}(?:\w+n't|can|stays?)))\b|, as \w+ (?:is"
    r"|are)\b"
    r"|(?:[:;—–(]| -{1,2}) ?(?:it|they)\b|, which (?!i\b)|因为"
    r"|由于|原因是|为了|以便|以免|避免|考虑到|这样|[，：]它",
    _FLAGS,
)
# After a word of choosing, less is enough to bring in a reason.
_BRIEF_REASON = re.compile(
    r"(?:\w: |`: |—| [–-] )\S+ \S+|\bas \S+ (?:is|has|needs|does|lacks|requires|can)"
    r"|\bfor (?:[\w-]+ ){0,3}(?:support|compatibility|simplicity|performance|speed|safety|security"
    r"|reasons)\b",
    _FLAGS,
)
_EXPLAINS = re.compile(
    r"(?:it|they|that way|this (?:way|avoids|keeps|lets|means)|the reason|reason|because|unlike"
    r"|the (?:latter|former))\b|因为|原因"
    r"|这样|它",
    _FLAGS,
)
_WHY = re.compile(r"why (?!it |this |that |the )[^:]{2,60}: \S+ \S|为什么[选用][^：]{2,30}：.{4}", _FLAGS)
_OPTIONS = re.compile(r"([\w@/.-]{2,40})`? (?:over|instead of|rather than) `?([\w@/-]{2,40})", _FLAGS)
_CAUSE = re.compile(
    r"\b(?:root cause|(?:the|underlying) cause)\b[^.:]{0,60}?(?::| was | is )|^cause:"
    r"|\b(?:was|were|is) caused by\b"
    r"|\bthe (?:\w+ )?(?:bug|problem|issue|culprit|failure|crash|leak) (?:was|turned out|came from"
    r"|is that|stemmed from)\b(?! (?:fixed|resolved|not|easy|simple|hard))"
    r"|^found (?:it|the \w+)(?::| ?[—–] ?)(?=.{20})|\bturn(?:s|ed) out\b|\btraced (?:it|this|the \w+) to\b"
    r"|\b(?:failed|crashed|broke|hung|happened|occurred|(?:was|were) (?:failing|crashing|flaky|hanging"
    r"|timing out)) because\b"
    r"|根本原因|根因|问题出在|问题在于|(?:问题|失败|报错|崩溃)的?原因[是在：]|^原因[：:是]|(?:定位到"
    r"|找到原因)了[：，]"
    r"|是由于?.{2,60}(?:导致|引起|造成)",
    _FLAGS,
)
_CAUSE_HEADING = re.compile(
    r"(?:the )?(?:root )?cause|what (?:was|went) wrong|根本原因|根因|问题原因", _FLAGS
)
_CHOICE_HEADING = re.compile(
    r"\b(?:decisions?|design notes|choices?|rationale|trade-?offs?)\b|^why\b|决策|选型|取舍", _FLAGS
)
_UNSURE = re.compile(
    r"[?？]$|\b(?:might|maybe|perhaps|probably|possibly|likely|you (?:could|can|may|should)"
    r"|i(?: would|'d| could| can| will|'ll)|consider"
    r"|(?:could|did)(?: not|n't) (?:find|determine|identify)|unclear|unknown|not sure)\b|可能|也许|或许|建议"
    r"|你可以|不确定",
    _FLAGS,
)
_PROCEDURE = re.compile(
    r"\b(?:as (?:you )?(?:asked|requested)|you (?:asked|said|told)|used \S+ to (?:find|search|check|verify"
    r"|look|inspect|confirm)|not to (?:run|commit|push)"
    r"|^i ran|sorry|my mistake|i mis\w+|(?:per|from) (?:sidecar|memory))\b|按你|按照你",
    _FLAGS,
)
_POINTS_BACK = re.compile(
    r"(?:it|this|that|they|these)(?: (?:is|was|were|are|happened|failed)\b|'s)"
    r"|(?:i|we) \w+ (?:with )?(?:it|this|that)\b|这是|它",
    _FLAGS,
)
_OFFER = re.compile(
    r"[?？]$|\b(?:let me know|if you(?:'d)? (?:want|like|need|prefer|would)|would you like|want me to"
    r"|feel free|happy to|i can|shall i|just say)\b"
    r"|如果你?(?:需要|想|愿意)|如有|如需|需要的话|告诉我|要不要|我可以",
    _FLAGS,
)
_LEFT_HEADING = re.compile(
    r"\b(?:next steps?|to-?dos?|remaining|follow.?ups?|still (?:to do|open|failing|needed)"
    r"|not (?:yet )?(?:done|implemented|covered)|outstanding"
    r"|(?:known|open) (?:issues|items|problems)|left to do|what's (?:left|next)|loose ends)\b|下一步|后续"
    r"|待办|未完成|遗留|剩余|待处理",
    _FLAGS,
)
_LEFT = re.compile(
    r"^(?:todo|next steps?|remaining|follow.?up|still to do):|^next, (?:we|you) (?:should|need)"
    r"|\bstill (?:needs?|fails?|failing|broken|missing"
    r"|red|to be|ha(?:s|ve) to)\b|\bnot yet\b"
    r"|(?:n't|\bnot) (?:been )?\w+ (?:\S+ ){0,6}yet\b|\b(?:i|we) (?:have|did|could|was)(?: not|n't) (?:able"
    r"|run|test|verif|implement|add|get|fix|updat|finish|wir|migrat)"
    r"|\b(?:is|are) (?:failing|not (?:implemented|tested|covered|handled|wired)|untested)\b"
    r"|\bremains? (?:to be|unfixed|open|broken)"
    r"|\byou(?:'ll| will) (?:still |also )?need to\b|\bleft (?:\S+ ){0,6}(?:for later|as a todo|unfinished)\b"
    r"|\bunable to\b"
    r"|\bnot run\b|\b(?:i|we) (?:skipped|left out)\b|\b(?:still|is) (?:an? )?(?:todo|stub)\b"
    r"|^the remaining\b.*\b(?:untouched|not|need)\b|我没有?(?:运行|跑|测|验证)"
    r"|还没有?|尚未|仍然?(?:失败|报错|需)|还需要?|未能|暂未|没能|^(?:待办|下一步|后续)[：:]",
    _FLAGS,
)
_NOTHING = re.compile(r"(?:[\w ]{0,20}: )?(?:none|nothing|no \w+|n/a)\b|无|没有", _FLAGS)
# What the program does in some case, as in "if it is not yet valid, …", is no work left undone.
_CASE = re.compile(r"(?:\b(?:if|when|unless|who)\b|如果|当(?!前))[^,，;]*", _FLAGS)


def claims_in(message: str) -> list[Statement]:
    claims: dict[str, Statement] = {}
    for heading, _, sentences in _passages(message):
        for index, sentence in enumerate(sentences):
            words = simplified(sentence)
            if any(pattern.search(words) for pattern in (_UNSURE, _OFFER, _PROCEDURE)):
                continue
            following = "".join(sentences[index + 1 : index + 2])
            is_choice = _CHOICE.search(words) is not None
            if _CAUSE.search(words):
                kind, confidence = Kind.FACT, 0.6
            elif index == 0 and _CAUSE_HEADING.fullmatch(heading):
                kind, confidence, sentence = Kind.FACT, 0.55, f"{heading}: {sentence}"
            elif _WHY.match(words):
                kind, confidence = Kind.DECISION, 0.55
            elif is_choice or _USE.search(words) or _CHOICE_HEADING.search(heading):
                kind, confidence = Kind.DECISION, 0.6 if is_choice else 0.55
                is_firm = (
                    is_choice
                    or re.match(r"(?:I |We )?[Uu]sed `", sentence)
                    or _CHOICE_HEADING.search(heading)
                )
                if not _REASON.search(words) and not (is_firm and _BRIEF_REASON.search(sentence)):
                    options = [name for pair in _OPTIONS.findall(sentence) for name in pair]
                    is_about_them = is_choice and following.lstrip("`").startswith(tuple(options))
                    if not is_about_them and not _EXPLAINS.match(simplified(following)):
                        continue
                    sentence = f"{sentence} {following}"
            else:
                continue
            if _POINTS_BACK.match(sentence):
                if index == 0:
                    continue
                sentence = f"{sentences[index - 1]} {sentence}"
            if len(sentence.encode()) >= 25 and not any(sentence in other for other in claims):
                claims[sentence] = Statement(text=sentence, kind=kind, confidence=confidence)
    return sorted(claims.values(), key=lambda claim: -claim.confidence)[:_MOST_CLAIMS]


def loose_ends_in(message: str) -> list[str]:
    ends = []
    for heading, line, sentences in _passages(message):
        said = [one for one in sentences if not _OFFER.search(one) and not _NOTHING.match(one)]
        if _LEFT_HEADING.search(simplified(heading)):
            ends += [" ".join(said)] if said and "[x]" not in line[:8] else []
        else:
            ends += [one for one in said if _LEFT.search(_CASE.sub("", simplified(one)))]
    return list(dict.fromkeys(ends))[:_MOST_LOOSE_ENDS]


def _passages(message: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each line of prose, with the heading that it is under and its sentences."""
    heading = ""
    in_code = in_list = False
    for line in message.splitlines():
        line = line.strip()
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif line and not in_code and not line.startswith((">", "|", "---")):
            bullet = BULLET.match(line)
            text = line[bullet.end() if bullet else 0 :].replace("**", "").replace("’", "'")
            is_bold = line.startswith("**") and line.endswith("**") and line.count("**") == 2
            if line.startswith("#") or (
                not bullet and len(text) < 60 and (is_bold or text.endswith((":", "：")))
            ):
                heading, in_list = text.strip("#:： "), False
                continue
            if in_list and not bullet:
                heading = ""
            in_list = bullet is not None
            yield heading, line, [one for one in sentences_of(text) if len(one) <= _MAX_CHARS]
            if _CAUSE_HEADING.fullmatch(heading):
                heading = ""
