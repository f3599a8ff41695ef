"""Telling a person's or an agent's own words from what was injected, and hearing "don't remember this".

Both run in the hook, where compiling a pattern is the main cost, so each waits behind a substring test.
"""

import re

# What sidecar and the hosts wrap their own text in, with `-` for `_`. A name stands for any that it begins.
_WRAPPERS = (
    "sidecar-memory", "hook-context", "session-context", "session-start-hook", "user-prompt-submit-hook",
    "system-reminder", "system-notification", "environment-context", "environment-details",
    "environment-info", "task-notification", "subagent-notification", "teammate-message", "ide-",
    "command-name", "command-message", "command-args", "command-contents", "local-command-", "bash-input",
    "bash-stdout", "bash-stderr", "user-shell-command", "user-instructions", "user-info", "user-rules",
    "turn-aborted", "additional-data", "additional-metadata", "attached-files", "attachments",
    "workspace-info", "editorcontext", "reminderinstructions", "persisted-output", "relevant-memories",
)  # fmt: skip
# These are put around the user's own words.
_FRAMES = ("user-query", "user-request", "userrequest")
_TAG = (
    r"(?:<|&(?:amp;)?lt;|\\u003[cC])(\\?/)?([A-Za-z][\w-]{2,40})(\s[^<>\n]{0,300}?)?(?:>|&(?:amp;)?gt;"
    r"|\\u003[eE])"
)
_LINE_START = r"[\s>|\"'`*•⎿│#+-]{0,12}"
_MEMORY_LINE = (
    r"(?:[*`]{0,2}\b[a-z][0-9a-z]{9}[*`]{0,2} )?"
    r"\((?:note|fact|decision|risk|preference|style|task|fix|command|commit|session), "
    r".{0,300}?(?:\d(?:mo|[ywdhm]) ago|just now|\d{4}-\d\d-\d\d)(?:, [^()]{1,40})?\)"
)
_BRIEF_LINE = (
    r"## (?:Standing rules|Relevant to the task|In the editor now|Conventions|Open tasks|Decisions|Risks"
    r"|Commands|Facts|Recent \w+|Where work stopped|Relevant to this prompt|Known about .*|Kept from .*)"
)
_FOOTERS = ("more memories left out", "more memory left out", "Nothing is remembered here yet.")
# Hosts' additions that have no tags: how each begins, and ends if it does.
_PASSAGES = (
    ("# Context from my IDE setup:", "## My request for Codex:"),
    ("# AGENTS.md instructions for ", "</INSTRUCTIONS>"),
    ("--- Content from referenced files ---", "--- End of content ---"),
    ("[Request interrupted by user", "]"),
    ("This session is being continued from a previous conversation", None),
)

_KEEPING = (
    "remember",
    "memor",
    "record",
    "retain",
    "sidecar",
    "forget",
    "save ",
    "store ",
    "saving ",
    "storing ",
)
_DENYING = ("n't", "n’t", "dont", "didnt", "not ", "never", "no need", "off", "out of", "forget")
_DO_NOT = (
    r"(?:do ?n['’]?t|do not|never|no need to|(?:rather|prefer) you (?:did ?n['’]?t|not)|want you to not)"
)
_THIS = (
    r"(?:(?:any(?:thing)? (?:of|from|in) )?(?:this|that|these)"
    r"(?: (?:next |last )?(?:one|bit|part|turn|message|prompt|conversation|chat|session|exchange|info))?"
    r"|the following|what follows|what i(?:['’]m| am)? (?:just |about to |going to )?(?:say|said|tell you))"
)
_PAUSE = (
    r"(?= ?(?:$|[\n,.;:!()—–-]|(?:i|we|my|our|but|please|pls|though|ok|okay|anywhere|for later|long.term)\b))"
)
_MEMORY = (
    r"(?:(?:your|the|long.term|project|sidecar(?:['’]s)?) ){0,2}(?:memory|memories"
    r"|sidecar)\b(?! ?(?:cache|map|store))"
)
_OPT_OUT = (
    rf"\b{_DO_NOT} (?:need to |bother )?(?:remember|memori[sz]e)(?:ing)? (?:{_THIS}|it|any(?:thing)?)\b"
    # These are said of files and values too: "don't save this file".
    rf"|\b{_DO_NOT} (?:need to |bother )?(?:save|store|record|retain)(?:ing)? {_THIS}{_PAUSE}"
    rf"|\b{_DO_NOT} (?:sav|stor|put|add|keep|writ|commit|record|log)\w* {_THIS} (?:in|to|into|as a) {_MEMORY}"
    rf"|\b{_DO_NOT} (?:save|add|commit) (?:it |anything )?to {_MEMORY}"
    rf"|\b(?:keep|leave) (?:{_THIS}|it) out of {_MEMORY}"
    r"|(?<!read )(?<!fields )\boff[ -]the[ -]record\b(?! (?:type|id|object|class|set|field))"
    r"|\bnot for (?:the record|your memory)\b|\bforget (?:that )?i (?:said|mentioned|told you) (?:this|that)"
)
# With a subject, "don't remember this" is a report.
_SUBJECT = (
    r"\b(?:i|we|they|you|who|that|people|users|agents|browsers|sessions|will|would|can|could)"
    r"(?: (?:really|just|honestly|still|actually|also|even|simply|probably|often|ever))? $"
)
_OPT_OUT_CHINESE = (
    r"(?:别|不要|不用|无需|不必|不需要|请勿)(?:帮我)?(?:记住(?:这|它|我)|把[^，。]{1,12}记(?:住|下来)|"
    r"(?:记住|记下来?|记录|记忆|记)(?:这(?:个|条|些|句话?|段话?|件事|轮|次)?的?(?:对话|内容|消息)?|它"
    r"|我[说刚接下][^，。]{0,8}|[以下]{2}内容|下面的[^，。]{0,3})?"
    r"[了啊哈哦吧]?(?:$|(?<=[个条])[我但]|[\s,.:;!，。：；！—)）])"
    r"|(?:保存|存)这(?:条|句话?|段话|轮|次)(?:对话|消息)?(?:$|[\s,.:，。：！])"
    r"|(?:把[^，。]{1,10})?(?:保存|存|写|记录?|放|加)[到进入](?:你的|长期)?记忆)"
)


def own_words(text: str) -> str:
    """The text without what sidecar or the host put into it."""
    for opening, closing in _PASSAGES:
        kept, *rest = text.split(opening)
        text = kept + "".join(part.partition(closing)[2] for part in rest if closing)
    if "<" in text or "lt;" in text or "\\u003" in text:
        names = text.lower().replace("_", "-")
        if "memory id=" in names or any(name in names for name in _WRAPPERS + _FRAMES):
            text = _unwrapped(text)
    if any(sign in text for sign in (" ago", "just now", "from the user", *_FOOTERS)):
        text = _without_memory_lines(text)
    return text.strip()


def opts_out(prompt: str) -> bool:
    """Whether the user asks for this turn to be kept out of memory."""
    text = prompt.lower()
    if all(any(sign in text for sign in signs) for signs in (_KEEPING, _DENYING)):
        for match in re.finditer(_OPT_OUT, text):
            before = text[max(0, match.start() - 20) : match.start()]
            if not (match[0].startswith(("do", "never")) and re.search(_SUBJECT, before)):
                return True
    return ("记" in text or "存这" in text) and re.search(_OPT_OUT_CHINESE, text) is not None


def _unwrapped(text: str) -> str:
    tags = []
    for tag in re.finditer(_TAG, text):
        name = tag[2].lower().replace("_", "-")
        is_memory = name == "memory" and (tag[1] or "id=" in (tag[3] or ""))
        if is_memory or name.startswith(_WRAPPERS + _FRAMES):
            tags.append((name, tag))
    last_closed = {name: tag.start() for name, tag in tags if tag[1]}
    kept = []
    position = 0
    inside = ""
    for name, tag in tags:
        if inside:
            if tag[1] and name == inside:
                inside, position = "", tag.end()
        elif tag.start() >= position:
            before = text[position : tag.start()]
            if tag[1] or name in _FRAMES:
                position = tag.end()
            elif last_closed.get(name, -1) > tag.start():
                inside = name
            elif (
                tag.start() == 0
                or before.endswith("\n")
                or re.match(r"\s?(?:\n|\\n|- |##)", text[tag.end() : tag.end() + 4])
            ):
                # Cut short. Sidecar's lines have no blank one between them, but other text may.
                blank = re.compile(r"\n\r?\n").search(text, tag.end()) if name == "sidecar-memory" else None
                position = blank.end() if blank else len(text)
            else:
                continue  # A tag that is only spoken of.
            kept.append(before)
    return "".join([*kept, text[position:]])


def _without_memory_lines(text: str) -> str:
    kept = []
    lines = text.split("\n")
    for line in lines:
        if memory := re.search(_MEMORY_LINE, line):
            if introduction := line[: memory.start()].rstrip(" \t>|\"'`*•⎿│-"):
                kept.append(introduction)
        elif not any(footer in line for footer in _FOOTERS):
            kept.append(line)
    if kept == lines:
        return text
    return "\n".join(line for line in kept if not re.fullmatch(rf"{_LINE_START}{_BRIEF_LINE}\W*", line))
