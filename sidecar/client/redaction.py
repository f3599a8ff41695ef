"""Removing secrets and `<private>` spans from text before it is stored.

Redacting twice gives the same text as redacting once, so an export imports unchanged. Each
pattern starts at a fixed word or a word's edge and scans a bounded or consumed stretch, which
keeps the whole pass linear.
"""

import re

SECRET = "[redacted]"
PRIVATE = "[private]"

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[^-]|-(?!----(?:BEGIN|END) ))*+(?:-----END [A-Z0-9 ]{0,50}-----)?"
)
_KNOWN_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b                        # AWS
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}              # GitHub
      | gl(?:pat|dt|rt|ptt)-[\w.-]{18,}                              # GitLab
      | xox[a-z]-[\w-]{10,} | xapp-\d-[\w-]{10,}                     # Slack
      | (?<=hooks\.slack\.com/services/)[\w/]{20,}
      | (?<=discord\.com/api/webhooks/)[\w/-]{20,}
      | sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}                  # Anthropic, OpenAI
      | sk-(?=[\w-]{0,40}[A-Z0-9]|[a-z]{20})[\w-]{20,}
      | [sr]k_(?:live|test)_\w{12,} | whsec_\w{16,}                  # Stripe
      | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}       # Google
      | (?:npm|hf|gsk|r8|shpat|shpss|sbp|dop_v1|lin_api)_[A-Za-z0-9]{30,}
      | (?:xai|pplx)-[A-Za-z0-9]{30,} | pypi-Ag[\w-]{30,} | dapi[0-9a-f]{32}
      | hv[sb]\.[\w-]{24,} | SG\.[\w-]{16,60}\.[\w-]{16,} | AGE-SECRET-KEY-1[A-Z0-9]{40,}
      | \d{8,10}:AA[\w-]{30,}                                        # Telegram
      | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*                   # JSON Web Tokens
    )""",
    re.VERBOSE | re.ASCII,
)
# In each of these the group `secret` is replaced and the rest stays.
_IN_CONTEXT = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        # A password in a URL may hold `@` or `/`; digits and then `/` are a port.
        r"://[^\s/:\"'<>]{0,200}:(?!\d{1,5}[/?#])(?P<secret>[^\s/\"'<>]{1,400}|[^\s@\"'<>]{1,200})@(?=[\w\[])",
        r"https?://(?P<secret>[\w.%+=-]{16,400})(?::[\w-]{0,20})?@",
        r"authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:basic|bearer|token|bot)\s{1,3}(?P<secret>[\w.~+/=-]{6,})",
        r"\bbearer\s{1,3}(?=[a-z_.-]{0,40}\d|[a-z]{24})(?P<secret>[\w.~+/=-]{12,})",
        r"\bcookie:[ \t]{0,3}(?P<secret>[\w.-]{1,80}=[^\n\"']{8,})",
        r"[?&](?:key|sig|signature|x-amz-signature)=(?P<secret>[\w%.~+/=-]{16,})",
        r"\bcurl\b[^\n]{0,300}?\s(?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']+)",
        r"\b(?:mysql|mysqldump|mariadb)\b[^\n]{0,200}?\s(?-i:-p)[\"']?(?P<secret>[^\s\"']+)",
        r"\b(?:sshpass|docker login)\b[^\n]{0,200}?\s-p\s{1,3}[\"']?(?P<secret>[^\s\"']+)",
        # A variable in a Kubernetes or ECS manifest.
        r"(?:password|secret|token|_key)[\"']?,?\s{1,60}[\"']?value[\"']?:"
        r"[ ]{0,3}[\"']?(?P<secret>[^\s\"']+)",
        r"\bredis-cli\b[^\n]{0,200}?\s-a\s{1,3}[\"']?(?P<secret>[^\s\"']+)",
        r"\bidentified\s{1,3}by\s{1,3}'(?P<secret>[^'\n]{1,200})'",
        r"<(?:password|secret|token|api_?key)>(?P<secret>[^<\s]{1,400})</",
    )
]
_NAMED = re.compile(
    r"""(?P<name>
            (?P<password>pass(?:word|wd|phrase)|(?<=[_.-])(?:pass|pw)|pwd|密码|口令)
          | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials? | 密钥 | 令牌
          | (?:api|access|private|account|auth|signing|encryption|master|license|client)[ _-]?key
          | (?P<vague>(?<=[_-])key|\bpass|\bauth)
        )
        (?P<suffix>(?:_[a-z0-9]{1,20}){0,2})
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
# After these words the name is a topic: "unexpected token", "forgot password".
_TOPIC = re.compile(r"\b(?:unexpected|invalid|forgot|reset|change)[ ]$", re.IGNORECASE)
_FLAG = re.compile(r"(?:^|\s)--[\w-]*$")
_ALGORITHM = re.compile(r"argon2[a-z]*|pbkdf2|sha-?\d+|md5|base64|utf-?8|oauth2|[hre]s256", re.IGNORECASE)
# A name with such an ending holds something about the secret, not the secret.
_HARMLESS_SUFFIX = re.compile(
    r"_(?:ur[il]|endpoint|file|path|dir|ids?|name|type|field|label|header|prefix|arn|len|length|count|ttl)",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w{3,}")
_CJK = "\u3000-\u9fff\uff00-\uffef"
_QUOTED = [
    re.compile(r"[bru]?(\"\"\"|\'\'\')(?P<value>[\s\S]{0,2000}?)\1"),
    re.compile(r"(\\[\"'])(?P<value>.{0,2000}?)\1"),  # Inside another string.
    re.compile(r"[bru]?([\"'`])(?P<value>(?:\\.|(?!\1)[^\\\n]){0,2000}+)\1"),
]
_BARE = re.compile(f"[^\\s\"'`,;<>{_CJK}]+")
_BARE_IN_ENVIRONMENT = re.compile(f"[^\\s\"'`{_CJK}]+")
_JUDGED_CHARS = 100
_PLACEHOLDER = re.compile(
    r"\[(?:redacted|private)\]|\$[{(]"
    r"|(?:\$[A-Za-z_]+|\{+[\w .|]*\}+|<[\w -]+>|%(?:\(\w+\))?s|%\w+%|[*x.…]+)\W*$"
)
_PATH = re.compile(r"~?(?:/[a-z][\w.-]*){2,}/?")
_EXPRESSION = re.compile(r"[&*!@(\[]*[A-Za-z_][\w.:?]*[(\[]|[A-Za-z_]+(?:(?:\.|::|\?\.)[A-Za-z_]\w*)+\W*$")
_NOT_A_VALUE = re.compile(
    r"(?:str|string|text|bytes|int|bool|boolean|any|none|null|nil|undefined|true|false|required|optional"
    r"|the|a|an|not|no|if|new|await"
    # A variable of much the same name: `password`, `new_password`, `authToken`.
    r"|(?-i:(?:[a-z_]*_)?(?:pass(?:word|wd)?|pwd|secret|token|key)(?:_[a-z_]*)?"
    r"|[a-z]+(?:[A-Z][a-z]+)*?(?:Password|Secret|Token|Key)|[A-Z_]*_(?:PASSWORD|SECRET|TOKEN|KEY)))\W*$|\W*$",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """The text without its secrets. A span of several lines leaves one marker."""
    return _redact(text, keep_lines=False)


def redact_source(text: str) -> str:
    """Like `redact`, but every line keeps its number."""
    return _redact(text, keep_lines=True)


def hidden_words(source: str) -> frozenset[str]:
    """The words of a file that redaction leaves no trace of. An error message may quote them."""
    redacted = redact(source)
    if redacted == source:
        return frozenset()
    return frozenset(_WORD.findall(source)).difference(_WORD.findall(redacted))


def redact_quoting(text: str, hidden: frozenset[str]) -> str:
    """Redact a text that may quote a file, given the file's `hidden_words`."""
    return _WORD.sub(lambda word: SECRET if word[0] in hidden else word[0], redact(text))


def _redact(text: str, *, keep_lines: bool) -> str:
    def marker(name: str, removed: str) -> str:
        return name + "\n" * removed.count("\n") if keep_lines else name

    text = _replace(text, [(a, b, marker(PRIVATE, text[a:b])) for a, b in _private_spans(text)])
    text = _KEY_BLOCK.sub(lambda match: marker(SECRET, match[0]), text)
    text = _KNOWN_TOKEN.sub(SECRET, text)
    for pattern in _IN_CONTEXT:
        text = pattern.sub(_without_secret, text)
    return _replace(text, [(a, b, marker(SECRET, text[a:b])) for a, b in _named_spans(text)])


def _replace(text: str, replacements: list[tuple[int, int, str]]) -> str:
    pieces = []
    copied = 0
    for start, end, replacement in replacements:
        pieces += [text[copied:start], replacement]
        copied = end
    return "".join([*pieces, text[copied:]])


def _private_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            is_mention = text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]
            if not is_mention:
                start = start if depth else tag.start()
                depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
    # Whoever forgot to close the span still meant to hide what follows.
    return [*spans, (start, len(text))] if depth else spans


def _named_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    position = 0
    while match := _NAMED.search(text, position):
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
    if _PLACEHOLDER.match(value) or _HARMLESS_SUFFIX.search(match["suffix"]) or _ALGORITHM.fullmatch(word):
        return False
    is_call = _EXPRESSION.match(value) and (not _is_environment(match) or value.endswith(("(", "[", "()")))
    if not is_quoted and (is_call or _NOT_A_VALUE.match(value) or _PATH.fullmatch(value)):
        return False
    is_password = bool(match["password"])
    before = match.string[max(0, match.start() - 30) : match.start()]
    if match["vague"]:
        return _looks_random(word, 8 if match["vague"].lower() == "pass" else 20) and not match["beside"]
    if match["beside"] == " " and _FLAG.search(before):
        return is_password or _looks_random(word, 4)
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
    return is_password or _looks_random(word, 6) or (len(word) >= 6 and (is_quoted or _is_environment(match)))


def _looks_random(word: str, min_chars: int) -> bool:
    is_mixed = re.search(r"\d", word) and re.search(r"[A-Za-z]", word)
    return len(word) >= min_chars and " " not in word and bool(is_mixed or re.search(r"[A-Za-z]{24}", word))


def _without_secret(match: re.Match[str]) -> str:
    if _PLACEHOLDER.match(match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + SECRET + match.string[end : match.end()]
