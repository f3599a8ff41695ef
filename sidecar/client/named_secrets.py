"""Secrets with no shape of their own, known by the name before them: `password = …`, "the token is …"."""

import re

_NAMED = re.compile(
    r"""(?P<name>
            (?P<password>pass(?:word|wd|phrase)|(?<=[_.-])(?:pass|pw)|pwd|密码|口令)
          | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials? | 密钥 | 令牌
          | (?:api|access|private|account|auth|signing|encryption|master|license|client)[ _-]?key
          | (?P<vague>(?<=[_-])key|(?-i:(?<=[a-z])Key|PASS)|\bpass|\bauth)
        )
        (?P<suffix>(?:_[a-z0-9]{1,20}|(?-i:[A-Z][a-z]{1,20})){0,2})
        (?:\\?["'`])?\]?\*{0,2}
        (?P<link>
            # An assignment of a string, perhaps with a type, perhaps wrapped onto the next line.
            (?:[ ]?:[ \w&|.,?<>\[\]]{1,50}|[ ]string[ ]|[ \t]{0,30})=\s{0,60}(?=[bru]?["'`])
          | [ \t]{0,30}(?::=|=>|=(?!=)|:(?!:)\*{0,2}|：)[ \t]{0,30}
          | (?P<sentence>
                (?:[ ](?:for|on|of|in)(?:[ ][\w.@-]{1,40}){1,4}?)?(?:[ ](?:is|was)(?:[ ]now)?:?|:)[ ]
              | [ ]?[是为][:：]?[ ]?
            )
            # An argument or a fallback in code, a flag's value, or "set the password to".
          | (?P<beside>(?:[(,]|\)?[ ](?:\|\||\?\?|or))[ ]?(?=["'])|[ ](?:to[ ])?)
        )""",
    re.IGNORECASE | re.VERBOSE,
)
# How each name starts, in lower case. These are found several times as fast as the names themselves.
_START = re.compile(
    "pass|pw|secret|token|credential|api|access|private|account|auth|signing|encryption|master|license|client"
    "|key|密码|口令|密钥|令牌"
)
# After these words the name is a topic: "unexpected token", "forgot password".
_TOPIC = re.compile(r"\b(?:unexpected|invalid|forgot|reset|change)[ ]$", re.IGNORECASE)
_FLAG = re.compile(r"(?:^|\s)--[\w-]*$")
_TERM_OF_ART = re.compile(
    r"argon2[a-z]*|pbkdf2|sha-?\d+|md5|base64|utf-?8|oauth2|[hre]s256|include|same-origin", re.IGNORECASE
)
# A name with such an ending holds something about the secret, not the secret.
_HARMLESS_SUFFIX = re.compile(
    r"(?:ur[il]|endpoint|file|path|dir|ids?|name|type|field|label|header|prefix|arn|len|length|count|ttl)(?-i:$|[_A-Z])",
    re.IGNORECASE,
)
_CJK = "\u3000-\u9fff\uff00-\uffef"
_QUOTED = [
    re.compile(r"[bru]?(\"\"\"|\'\'\')(?P<value>[\s\S]{0,2000}?)\1"),
    re.compile(r"(\\[\"'])(?P<value>.{0,2000}?)\1"),  # Inside another string.
    re.compile(r"[bru]?([\"'`])(?P<value>(?:\\.|(?!\1)[^\\\n]){0,2000}+)\1"),
]
_BARE = re.compile(f"[^\\s\"'`,;<>{_CJK}]+")
_BARE_IN_ENVIRONMENT = re.compile(f"[^\\s\"'`{_CJK}]+")
_JUDGED_CHARS = 100
PLACEHOLDER = re.compile(
    r"\[(?:redacted|private)\]|\$[{(]"
    r"|(?:\$(?:[A-Z_]+|[a-z_]+)|\{++[\w .|]*+\}++|<[\w -]+>|%(?:\(\w+\))?s|%\w+%|[*x.…]++)\W*$"
)
_PATH = re.compile(r"~?(?:/[a-z][\w.-]*){2,}/?")
_EXPRESSION = re.compile(r"[&*!@(\[]*[A-Za-z_][\w.:?]*[(\[]|[A-Za-z_]+(?:(?:\.|::|\?\.)[A-Za-z_]\w*)+\W*$")
_NOT_A_VALUE = re.compile(
    r"(?:str|string|text|bytes|int|bool|boolean|any|none|null|nil|undefined|true|false|required|optional"
    r"|flag|option|argument|the|a|an|not|no|if|new|await"
    # A variable of much the same name: `password`, `new_password`, `authToken`.
    r"|(?-i:(?:[a-z_]*_)?(?:pass(?:word|wd)?|pwd|secret|token|key)(?:_[a-z_]*)?"
    r"|[a-z]+(?:[A-Z][a-z]+)*?(?:Password|Secret|Token|Key)|[A-Z_]*_(?:PASSWORD|SECRET|TOKEN|KEY)))\W*$|\W*$",
    re.IGNORECASE,
)


def named_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    position = 0
    lowered = text.replace("İ", "i").replace("ı", "i").lower()  # Letter for letter.
    while found := _START.search(lowered, position):
        if not (match := _NAMED.match(text, found.start())):
            position = found.start() + 1
            continue
        # A harmless value may itself be the next name, as in "token: password=…".
        position = match.end("name")
        quoted = next(filter(None, (pattern.match(text, match.end()) for pattern in _QUOTED)), None)
        bare = _BARE_IN_ENVIRONMENT if _is_environment(match) else _BARE
        if quoted:
            if quoted["value"] and _is_secret(match, quoted["value"][:_JUDGED_CHARS], is_quoted=True):
                spans.append(quoted.span("value"))
                position = quoted.end()
        elif (start := bare.match(text, match.end(), match.end() + _JUDGED_CHARS)) and _is_secret(
            match, start[0], is_quoted=False
        ):
            position = (bare.match(text, match.end()) or start).end()
            spans.append((match.end(), position))
    return spans


def _is_environment(match: re.Match[str]) -> bool:
    """`NAME=value`, where the value runs to the next space and is not code."""
    return match["name"].isupper() and match["link"] == "="


def _is_secret(match: re.Match[str], value: str, *, is_quoted: bool) -> bool:
    """Whether what follows a word such as "password" is its value, rather than code or prose.

    The looser the tie between name and value, the more the value must look like a secret.
    """
    word = value.rstrip(".:!?)]}")
    if PLACEHOLDER.match(value) or _HARMLESS_SUFFIX.search(match["suffix"]) or _TERM_OF_ART.fullmatch(word):
        return False
    is_call = _EXPRESSION.match(value) and (not _is_environment(match) or value.endswith(("(", "[", "()")))
    if not is_quoted and (is_call or _NOT_A_VALUE.match(value) or _PATH.fullmatch(value)):
        return False
    is_password = bool(match["password"])
    before = match.string[max(0, match.start() - 30) : match.start()]
    if match["vague"]:
        return _looks_random(word, 6 if match["vague"].lower() == "pass" else 20) and not match["beside"]
    if match["beside"] == " " and _FLAG.search(before):
        return is_password or _looks_random(word, 4)
    if match["beside"] and is_quoted and is_password and match["name"] != "password":
        return True  # `"DB_PASSWORD", "…"` or `setPassword("…")`, but not a list of field names.
    if match["beside"] or _TOPIC.search(before):
        return _looks_random(word, 6 if is_password else 16)
    if match["sentence"] and not is_password:
        return _looks_random(word, 10)
    if match["sentence"]:
        return (
            is_quoted or word.count("-") >= 2 or (len(word) >= 4 and bool(re.search(r"[\d!@#$%^&*+]", word)))
        )
    if match["suffix"]:
        return _looks_random(word, 6) or (_is_environment(match) and len(word) >= 6 and not word.isdigit())
    is_setting = match["link"].strip() == ":" and before.endswith("_") and len(word) >= 12 and word.isalnum()
    is_literal = is_quoted or is_setting or _is_environment(match)
    return is_password or _looks_random(word, 6) or (is_literal and len(word) >= 6)


def _looks_random(word: str, min_chars: int) -> bool:
    is_mixed = re.search(r"\d", word) and re.search(r"[A-Za-z]", word)
    return len(word) >= min_chars and " " not in word and bool(is_mixed or re.search(r"[A-Za-z]{24}", word))
