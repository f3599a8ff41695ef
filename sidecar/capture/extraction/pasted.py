"""Leaving out what a person pasted into a prompt: code, logs, diffs and other people's writing."""

import re

from sidecar.capture.extraction.cues import cues_in
from sidecar.capture.extraction.vocabulary import simplified

_FENCE = re.compile(r"\s*(```|~~~|\"\"\"|''')")
_MACHINE = re.compile(
    # Quotations, shell lines, markup and diffs.
    r"\s*(?:>|\$ |//|/\*|\*/|#!|# ?(?:include|define|pragma)\b|<[/!?a-zA-Z]|[{}\]|]|@@|\+\+\+|diff --git"
    r"|[+-](?:\t| {2})|\+\w|-[a-z]+[ .(].*[;{)]\s*$"
    # Logs, compilers' messages and tracebacks.
    r"|\[?\d{2,4}[-/:]\d\d[-/:]\d\d\S{0,20}[ T\]]|\[(?i:info|warn\w*|error|debug|trace|fatal|vite|webpack"
    r"|eslint)\]"
    r"|(?:INFO|WARN|ERROR|DEBUG|TRACE|FATAL|FAIL|FAILED|PASS)\b|E {3}|npm (?i:err|warn|notice)"
    r"|(?:error|warning|fatal|hint|panic|remote|help)(?:\[\w+\]| \w+\d)?:|= (?:note|help):|-->|\d+ *\|"
    r"|\d+:\d+ |[✖✗×✓✔●⚠❯]"
    r"|[\w.]*(?:Error|Exception|\wWarning)(?: \[\w+\])?:|Traceback \(|File \""
    r"|at \S+ ?\(|at \S+:\d|Caused by:|[\w./\\-]+\.\w+[:(]\d+[:,)]"
    r"|[A-Z][a-z]{2} +\d\d? \d\d:\d\d|(?:NOTICE|HINT|DETAIL|WARNING):|[A-Z]{1,3}\d{3,4}:? [A-Z]"
    # Tables, and git's log.
    r"|\S+ {2,}\S+ {2,}\S"
    r"|(?:\* |commit )?(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b(?! (?:is|was|has)\b)|(?:Author|Date): "
    # Code and data.
    r"|(?:def|class|fn|func|function) \w+ ?[(:{<]|(?:const|let|var) \w+ ?[=:]|import .* from ['\"]"
    r"|from \S+ import |[\w.\[\]]+ ?[+:]?= ?\S+\s*$|\"[^\"]+\":)",
    re.ASCII,
)
_CODE_END = re.compile(r"(?:[{}]|\);|\w\(.{0,80};)\s*$")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)、])")
_LETTER = re.compile(
    r"(?i)\s*(?:(?:from|subject|sent|cc|发件人|主题)[:：]|-+ ?(?:forwarded|original) message"
    r"|on .{5,80} wrote:"
    r"|(?:hi|hello|hey|dear) (?:team|all|everyone|folks|customer|developer)s?\W*$|各位|大家好|尊敬的"
    r"|\[?\w+(?: \w+)?\]? +[\[(]?\d\d?:\d\d ?(?:[ap]m)?[\])]?(?::|\s*$))"
)
# Words that, before a colon, say that what follows is someone else's or is material to work on.
_INTRODUCTION = re.compile(
    r"\b(?:summari[sz]e|translate|proofread|rephrase|reword|tl;?dr|wrote|writes|says|said|sent|replied|reads"
    r"|prints|saying|complains|reports|shows|(?:output|logs?|message|e-?mail)$"
    r"|^(?:\w*lint|rubocop|mypy|clippy|shellcheck|ruff|tsc)$"
    r"|(?:message|note|comment|mail|quote) from|pasted?|pasting|copied|forwarded|excerpt|transcript"
    r"|(?:getting|got|get|seeing|see) this"
    r"|(?:this|that|the following|here's|here is|below is|from|their|his|her)(?: [\w'.-]+){0,3}? (?:e-?mail"
    r"|message|article|post|blog|ticket"
    r"|issue|readme|docs?|documentation|guide|paragraph|text|thread|comment|log|logs|output|error|trace"
    r"|snippet|draft|copy|spec"
    r"|review|feedback|section|page|report|changelog|prompt|diff|sentence|wording))\b"
    r"|翻译|总结|润色|校对|改写|邮件|原文|这段|这篇|报错|日志如下|输出|写着|写道|[里上他她]说|发来|发的|摘录"
    r"|聊天记录|工单|文案|评论",
    re.ASCII | re.IGNORECASE,
)
# With no colon, only a request or a question about a piece of writing introduces it.
_WRITING = re.compile(
    r"\b(?:this|these|the following)(?: [\w'.-]+){0,3}? (?:e-?mail|article|post|thread|readme|section|advice"
    r"|notes|paragraph|text|excerpt|passage|transcript|document|announcement)\b"
    r"|\b(?:summari[sz]e|translate|proofread|rephrase|reword) (?:this|the following)\b|这[篇封]"
    r"|这段(?:话|文|群聊|聊天)|(?:以下|下面的?)(?:内容|文)",
    re.ASCII | re.IGNORECASE,
)
# Or a line that breaks off where the quotation starts.
_ANNOUNCES = re.compile(
    r"(?i)\b(?:says|saying|said|wrote|(?:from|found|got|shows|prints) this|e-?mailed us[\w ]*\.?"
    r"|^\S+ output)$"
    r"|\b(?:wrote|sent) this\b[^:]*$|(?:如下|输出了?这个|发[的了来].?(?:通知|邮件|消息))。?$"
)
_LOOKS_BACK = re.compile(
    r"(?i).{0,30}(?:\b(?:summari[sz]e|translate|proofread|rephrase|tl;?dr)\b.{0,20}\babove\b"
    r"|(?:总结|翻译|润色).{0,4}(?:上面|以上)|(?:上面|以上).{0,8}(?:总结|翻译|润色))"
)
_OWN = re.compile(
    r"(?i)\b(?:i|we|i've|like i|as i) (?:said|wrote)\b|\b(?:rules?|conventions?)\W*$|\bremember\b|\bin mind\b"
    r"|记住|我说|(?:规范|约定|规则)$"
)
_COLON = re.compile(r":(?=\s|$)|：")
_RESUMES = re.compile(
    r"(?i)\s*(?:btw|by the way|anyway|oh\b|unrelated|separately|for (?:context|the record|future)|对了|顺便"
    r"|话说)"
)


def typed_lines(prompt: str) -> list[str]:
    """The prompt's lines, with a blank one for each that was pasted."""
    lines: list[str] = []
    fence = ""
    # After an introduction: "awaited", then "prose", or "machine" for what shows its own end.
    quoting = ""
    for line in prompt.splitlines():
        follows_gap = not lines or not lines[-1]
        opening = _FENCE.match(line)
        kept = ""
        if fence:
            fence = "" if fence in line else fence
        elif opening:
            fence = "" if opening[1] in line[opening.end() :] else opening[1]
            quoting = ""
        elif not line.strip():
            quoting = "" if quoting == "machine" else quoting
        elif re.fullmatch(r"\s*[-=_]{3,}\s*", line):
            quoting = {"awaited": "ruled", "ruled": ""}.get(quoting, quoting)
        elif _LETTER.match(line):
            quoting = "ruled" if quoting == "ruled" else "prose"
        elif _is_machine_made(line):
            quoting = "machine" if quoting == "awaited" else quoting
        elif quoting in ("awaited", "prose", "ruled") and not (quoting == "prose" and _RESUMES.match(line)):
            quoting = "prose" if quoting == "awaited" else quoting
            if quoting == "prose" and re.fullmatch(r"\s*[\"“「](?>.*[\"”」])\W*", line):
                quoting = ""
        elif not (line[0].isspace() and follows_gap and quoting):
            kept, quoting = _up_to_quotation(line)
            if _LOOKS_BACK.match(line):
                lines = [""] * len(lines)
            if kept.count("```") % 2:
                kept, fence = kept.rpartition("```")[0], "```"
        lines.append(kept)
    return lines


def _is_machine_made(line: str) -> bool:
    if _MACHINE.match(line):
        return True
    if _ITEM.match(line):
        return False
    return line.startswith(("    ", "\t")) or _CODE_END.search(line[-100:]) is not None


def _up_to_quotation(line: str) -> tuple[str, str]:
    for colon in _COLON.finditer(line):
        lead = _last_sentence(line[max(0, colon.start() - 120) : colon.start()])
        if _INTRODUCTION.search(lead) and not _OWN.search(lead):
            rest = line[colon.end() :].strip()
            if not rest:
                return line, "awaited"
            if not rest.startswith(('"', "“", "「", "`")):
                return line[: colon.end()], ""
    last = _last_sentence(line.rstrip()[-120:])
    is_asked = _WRITING.search(last) and cues_in(last) & {"work", "favour", "asks", "question"}
    return line, "awaited" if (is_asked or _ANNOUNCES.search(last)) and not _COLON.search(last) else ""


def _last_sentence(text: str) -> str:
    return str(re.split(r"[.!?] (?=.)|[。！？](?=.)", simplified(text))[-1])
