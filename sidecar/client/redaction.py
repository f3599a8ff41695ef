"""Removing secrets and `<private>` spans from text before it is stored.

Redacting twice gives the same text as redacting once, so an export imports unchanged. Each
pattern starts at a fixed word or a word's edge and scans a bounded or consumed stretch, which
keeps the whole pass linear.
"""

import re

from sidecar.client.named_secrets import PLACEHOLDER, named_spans

SECRET = "[redacted]"
PRIVATE = "[private]"

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # Up to its last line or, if that was cut off, for as long as key-like lines follow.
    r"(?:(?:[^-]|-(?!----(?:BEGIN|END) ))*+-----END [A-Z0-9 ]{0,50}-----"
    r"|(?:(?:\s|\\[nr]){1,40}+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))++)"
)
_KNOWN_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?=[\w.:/-]{15})(?:                        # None is shorter.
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
      | sidecar\d{1,3}_[\w-]{80,}                                    # An invite to a space
      | \d{8,10}:AA[\w-]{30,}                                        # Telegram
      | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*                   # JSON Web Tokens
    )""",
    re.VERBOSE | re.ASCII,
)
# In each of these the group `secret` is replaced and the rest stays. Before it stands a part of every match,
# in lower case, which is far quicker to look for.
_IN_CONTEXT = [
    (sign, re.compile(pattern, re.IGNORECASE | re.ASCII))
    for sign, pattern in (
        # A password in a URL may hold `@` or `/`; digits and then `/` are a port.
        (
            "://",
            r"://(?!git@)[^\s/:\"'<>]{0,200}:(?!\d{1,5}[/?#])"
            r"(?P<secret>[^\s/\"'<>]{1,400}|[^\s@\"'<>]{1,200})@(?=[\w\[])",
        ),
        ("://", r"https?://(?P<secret>[\w.%+=-]{16,400})(?::[\w-]{0,20})?@"),
        (
            "authorization",
            r"authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:basic|bearer|token|bot)\s{1,3}"
            r"(?!(?:header|token|scheme|prefix|value)s?\b)(?P<secret>[\w.~+/=-]{6,})",
        ),
        ("bearer", r"\bbearer\s{1,3}(?=[a-z_.-]{0,40}\d|[a-z]{24})(?P<secret>[\w.~+/=-]{12,})"),
        ("cookie:", r"\bcookie:[ \t]{0,3}(?P<secret>[\w.-]{1,80}=[^\n\"']{8,})"),
        ("=", r"[?&](?:key|sig|signature|x-amz-signature)=(?P<secret>[\w%.~+/=-]{16,})"),
        ("curl", r"\bcurl\b[^\n]{0,300}?\s(?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']+)"),
        ("-p", r"\b(?:mysql|mysqldump|mariadb)\b[^\n]{0,200}?\s(?-i:-p)[\"']?(?P<secret>[^\s\"']+)"),
        ("-p", r"\b(?:sshpass|docker login)\b[^\n]{0,200}?\s-p\s{1,3}[\"']?(?P<secret>[^\s\"']+)"),
        # A variable in a Kubernetes or ECS manifest, or a property in XML.
        (
            "value",
            r"(?:password|secret|token|_key)[\"']?,?\s{1,60}[\"']?value[\"']?[:=]"
            r"[ ]{0,3}[\"']?(?P<secret>[^\s\"']+)",
        ),
        ("redis-cli", r"\bredis-cli\b[^\n]{0,200}?\s-a\s{1,3}[\"']?(?P<secret>[^\s\"']+)"),
        ("identified", r"\bidentified\s{1,3}by\s{1,3}'(?P<secret>[^'\n]{1,200})'"),
        ("</", r"<(?:password|secret|token|api_?key)>(?P<secret>[^<\s]{1,400})</"),
    )
]
_WORD = re.compile(r"\w{3,}")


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
    lowered = text.lower()
    for sign, pattern in _IN_CONTEXT:
        if sign in lowered:
            text = pattern.sub(_without_secret, text)
    return _replace(text, [(a, b, marker(SECRET, text[a:b])) for a, b in named_spans(text)])


def _replace(text: str, replacements: list[tuple[int, int, str]]) -> str:
    if not replacements:
        return text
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


def _without_secret(match: re.Match[str]) -> str:
    if PLACEHOLDER.match(match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + SECRET + match.string[end : match.end()]
