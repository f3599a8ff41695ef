"""Reading an error's message: what kind of error it is, and which names it is about."""

import hashlib
import re
from difflib import SequenceMatcher
from functools import lru_cache

from sidecar.capture.edits import words_of
from sidecar.client.redaction import redact
from sidecar.model.events import Diagnostic

_MAX_MESSAGE_CHARS = 1000
_QUOTED = re.compile(r"(?<!\w)'.*?'(?![\w'])|\".*?\"(?![\w\"])|`.*?`|‘.*?’|“.*?”|«.*?»|「.*?」")
# Unquoted, as Go and Java give them: after a last colon, or spelled as no English word is.
_BARE_NAME = re.compile(
    r"(?<=: )[\w.]+$|\b\w+(?:[._]\w+)+|\b[a-z]+[A-Z]\w*|^\w+(?= (?:declared|redeclared|undefined)\b)"
)
_ADVICE = re.compile(r"[.;]? +(?:Did you mean|Do you need|Consider)\b.*")
_INTRODUCES_TYPE = re.compile(r"\b(?:type|class|expected|found|got|struct|enum)\s+$", re.IGNORECASE)
# The language's own words are not particular: they say what is wrong. The first that fits counts.
_OF_ANY_NAME = {
    "pending": re.compile(r"^(?:Promise|Coroutine\w*|Awaitable|Future)\b"),
    "absent": re.compile(r"(?:^|\| )(?:None|null|undefined|nil)(?:$| \|)|^Option(?:al)?[<\[]"),
    "receiver": re.compile(r"^(?:self|cls|this)$"),
    "boolean": re.compile(r"^(?:true|false)$", re.IGNORECASE),
    "path": re.compile(r"^\.+/"),
}
_OF_A_TYPE = {
    "unknown": re.compile(r"^unknown$"),
    "read-only": re.compile(r"^(?:readonly |Readonly)"),
    "function": re.compile(r"^\(.*\) [=-]>"),
    "list": re.compile(r"\[\]$|^(?:list|tuple|set|Sequence|Iterable|Array|Set|Vec)\b"),
    "map": re.compile(r"^(?:dict|Mapping|Map|Record|HashMap)\b"),
    "text": re.compile(r"""^(?:&?str|[Ss]tring|LiteralString)$|^(?:Literal\[)?['"][^|]*$"""),
    "number": re.compile(r"^(?:int|float|number|bigint|[iuf](?:\d+|size))$|^(?:Literal\[)?-?\d[^|]*$"),
    "boolean": re.compile(r"^bool(?:ean)?$"),
    "bytes": re.compile(r"^(?:bytes|\w*Buffer)$"),
    "union": re.compile(r" \| "),
}
_NOT_FOUND = re.compile(
    r"not defined|undefined(?: name|:)|cannot (?:find|access)|not exist|not a known|unknown import"
    r"|resolve|has no ",
    re.IGNORECASE,
)
_SYNTAX = re.compile(
    r"^syntax$|syntax ?error|invalid.syntax|pars(?:e|ing) error|unterminated|was not closed| expected\.?$"
    r"|unexpected (?:token|eof|end|indent|keyword)|unindent|must be separated by|invalid character"
    r"|^expected (?:an? )?(?:expression|statement|identifier|indented|one of|attribute name|parameter name"
    r"|(?:function|class|module|symbol) name|['\"`][;,:=(){}\[\]]['\"`])",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"unused|never (?:read|used)|not (?:accessed|used)|must return|lacks ending return|missing return",
    re.IGNORECASE,
)


def signature_of(error: Diagnostic) -> str:
    """A hash of the source, the code and the message without its particular names."""
    return _signature(error.source[:100], error.code[:100], error.message[:_MAX_MESSAGE_CHARS])


def names_in(error: Diagnostic) -> set[str]:
    message = _ADVICE.sub("", error.message[:_MAX_MESSAGE_CHARS])
    return words_of(*_QUOTED.findall(message), *_BARE_NAME.findall(message))


def is_syntax_error(error: Diagnostic) -> bool:
    return any(_SYNTAX.search(part[:_MAX_MESSAGE_CHARS]) for part in (error.code, error.message))


def is_about_unfinished_code(error: Diagnostic) -> bool:
    """Whether any new code has this error until the rest of it is written."""
    return bool(_UNFINISHED.search(_QUOTED.sub("", error.message[:_MAX_MESSAGE_CHARS])))


def is_slip_in(error: Diagnostic, source: str) -> bool:
    """Whether a name that is not found is only misspelt or out of reach, going by the rest of the file."""
    message = error.message[:_MAX_MESSAGE_CHARS]
    subject = _QUOTED.search(message) or _BARE_NAME.search(message)
    if subject is None or not _NOT_FOUND.search(message) or "[absent]" in _template(message):
        return False
    name = "".join(re.findall(r"\w+", subject[0])[-1:])
    declared = rf"\b(?:const|let|var|def|function|class|for|as) {name}\b"
    assigned = rf"^[ \t]*(?:self\.|this\.)?{name}\b(?::.{{0,200}})? = "
    if len(names_in(error)) == 1 and re.search(f"{declared}|{assigned}", source, re.MULTILINE):
        return True
    known = (word for word in words_of(source, message) if abs(len(word) - len(name)) <= 2)
    # `Order` beside `order` is a type and its value.
    return len(name) > 3 and any(
        word.lower() != name.lower() and is_misspelling(name, word) for word in known
    )


def is_misspelling(wrong: str, right: str) -> bool:
    wrong, right = wrong.lower(), right.lower()
    if re.sub(r"\D", "", wrong) != re.sub(r"\D", "", right) or min(len(wrong), len(right)) < 2:
        return False
    if sorted(wrong) == sorted(right):
        return True
    if wrong in right or right in wrong:  # Two letters more, as in `byName`, make another name.
        return abs(len(wrong) - len(right)) == 1 and len(right) > 3
    allowed = 2 if len(right) > 7 else 1 if len(right) > 3 else 0
    if len(set(wrong) ^ set(right)) > 2 * allowed:
        return False
    opcodes = SequenceMatcher(None, wrong, right).get_opcodes()
    return sum(max(j - i, m - k) for tag, i, j, k, m in opcodes if tag != "equal") <= allowed


@lru_cache(maxsize=1024)
def _signature(source: str, code: str, message: str) -> str:
    # Hashed, since it is only ever compared, and a message can quote anything.
    spelled = f"{source.lower()} {code} {_template(redact(message))}"
    return hashlib.blake2b(spelled.encode(errors="replace"), digest_size=8).hexdigest()


def _template(message: str) -> str:
    line, _, detail = _ADVICE.sub("", message.strip()).partition("\n")

    def generalised(quoted: re.Match[str]) -> str:
        is_type = _INTRODUCES_TYPE.search(line[: quoted.start()][-20:])
        kinds = [*_OF_ANY_NAME.items(), *(_OF_A_TYPE.items() if is_type else [])]
        return next((f"[{kind}]" for kind, pattern in kinds if pattern.search(quoted[0][1:-1])), "_")

    template = _BARE_NAME.sub("_", _QUOTED.sub(generalised, line))
    counts = [int(number) for number in re.findall(r"\b\d{1,9}\b", template)]
    template = re.sub(r"_(?:, _)+|_ (?:or|and) _", "_", re.sub(r"\b\d+\b", "_", template)).rstrip(". ")[:300]
    # Too few arguments and too many are different mistakes.
    order = " [rising]" if len(counts) > 1 and counts[0] < counts[-1] else ""
    # A type with a name can be a union too. The same is then said again of one of its members.
    is_said_again = _QUOTED.sub("", detail).strip() == _QUOTED.sub("", line)
    return f"{template}{order}{' [member]' if is_said_again else ''}"
