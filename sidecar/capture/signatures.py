"""Reading an error's message: what kind of error it is, and which names it is about."""

import re
from functools import lru_cache

from sidecar.capture.edits import words_of
from sidecar.model.events import Diagnostic

_MAX_MESSAGE_CHARS = 1000
_QUOTED = re.compile(r"(?<!\w)'.*?'(?![\w'])|\".*?\"(?![\w\"])|`.*?`|‘.*?’|“.*?”|«.*?»|「.*?」")
# Unquoted, as Go and Java give them: after a last colon, or spelled as no English word is.
_BARE_NAME = re.compile(
    r"(?<=: )[\w.]+$|\b\w+(?:[._]\w+)+|\b[a-z]+[A-Z]\w*|^\w+(?= (?:declared|redeclared|undefined)\b)"
)
_ADVICE = re.compile(r"[.;]? +(?:Did you mean|Do you need|Consider)\b.*")
# These say what is wrong with a type, where other names say only which type it is.
_TRAITS = {
    "absent": {"None", "null", "undefined", "nil", "Optional", "Option"},
    "pending": {"Promise", "Coroutine", "CoroutineType", "Awaitable", "Future"},
    "unknown": {"unknown"},
}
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
    """The source, the code and the message without its particular names."""
    return _signature(error.source[:100], error.code[:100], error.message[:_MAX_MESSAGE_CHARS])


def names_in(error: Diagnostic) -> set[str]:
    message = _ADVICE.sub("", error.message[:_MAX_MESSAGE_CHARS])
    return words_of(*_QUOTED.findall(message), *_BARE_NAME.findall(message))


def is_syntax_error(error: Diagnostic) -> bool:
    return any(_SYNTAX.search(part[:_MAX_MESSAGE_CHARS]) for part in (error.code, error.message))


def is_about_unfinished_code(error: Diagnostic) -> bool:
    """Whether any new code has this error until the rest of it is written."""
    return bool(_UNFINISHED.search(_QUOTED.sub("", error.message[:_MAX_MESSAGE_CHARS])))


@lru_cache(maxsize=1024)
def _signature(source: str, code: str, message: str) -> str:
    first_line = _ADVICE.sub("", message.strip().partition("\n")[0])
    template = re.sub(r"\b\d+\b", "_", _BARE_NAME.sub("_", _QUOTED.sub("_", first_line)))
    template = re.sub(r"_(?:, _)+|_ (?:or|and) _", "_", template).rstrip(". ")[:300]
    quoted = words_of(*_QUOTED.findall(first_line))
    traits = [f"[{trait}]" for trait, words in _TRAITS.items() if words & quoted]
    return " ".join([f"{source.lower()} {code}: {template}".lstrip(), *traits])
