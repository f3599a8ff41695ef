"""Decoding, measuring and shortening text."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from sidecar.model.errors import InvalidInput

_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)
_FIRST_OF_THREE_BYTES = bytes(range(0xE0, 0xF0))
_LINE = re.compile(r"([^\r\n]*+)(?:\r?\r?\n|\r|\Z)")
_MAX_KEY_PARTS = 100
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MAX_KEY_PARTS}}}""", re.ASCII
)
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def width(text: str) -> int:
    """A length in which four units are about one token, whatever the script.

    A token is about four ASCII characters, two accented or Cyrillic ones, or one CJK character.
    """
    if text.isascii():
        return len(text)
    encoded = text.encode(errors="surrogatepass")
    return 2 * len(encoded) - len(encoded.translate(None, _FIRST_OF_THREE_BYTES))


def count_tokens(text: str) -> int:
    """An estimate: each model counts in its own way."""
    return -(-width(text) // 4)


def shorten(text: str, max_width: int) -> str:
    """On one line and within the width, cut between words where there are any."""
    line = " ".join(text[: max_width * 8].split())
    if width(line) <= max_width and len(text) <= max_width * 8:
        return line
    line = line[: max_width - 4]
    while (excess := width(line) - (max_width - 4)) > 0:
        line = line[: -max(1, excess // 4)]
    space = line.rfind(" ")
    return (line[:space] if space > len(line) * 0.7 else line).rstrip(" ,;:") + "…"


def visible(text: str) -> str:
    """Spell out characters that would move a terminal's cursor or reorder a line."""
    if text.isprintable():
        return text
    return CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def fenced(code: str, language: str = "") -> str:
    """As a Markdown block that nothing in the code can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def without_code(markdown: str) -> str:
    return _CODE.sub("\n", markdown)


def diff_in(text: str) -> list[str]:
    """The lines of the first fenced diff."""
    match = re.search(r"^(`{3,})diff\n(.*?)(?:^\1|\Z)", text, re.MULTILINE | re.DOTALL)
    return match[2].rstrip("\n").split("\n") if match else []


def plural(count: int, noun: str) -> str:
    nouns = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}es" if noun.endswith("x") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else nouns}"


def valid_unicode(text: str) -> str:
    """Replace the lone surrogates that JSON escapes and undecodable file names bring."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def valid_json(text: str | bytes) -> str:
    """Replace the lone surrogates in its strings and keys. Raises as `json.loads` does."""
    return valid_unicode(json.dumps(json.loads(text), ensure_ascii=False))


def map_strings(value: object, change: Callable[[str], str]) -> object:
    """Each string in what JSON could hold, but not the keys."""
    if isinstance(value, dict):
        return {name: map_strings(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def storable(text: str) -> str:
    return valid_unicode(text).replace("\0", "")


def with_line_feeds(text: str) -> str:
    """Whatever its line ends were, and without a byte order mark or a last Ctrl-Z."""
    return re.sub(r"\r\r?\n|\r", "\n", text).lstrip("\ufeff").rstrip("\x1a")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Not `splitlines`, which also breaks at characters that are legal inside a JSON string."""
    return enumerate((line[1] for line in _LINE.finditer(text)), start=1)


def read_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError`. Time and memory in `tomllib` grow with the square of a dotted key's parts."""
    if _LONG_KEY.search(text):
        raise ValueError(f"a name has more than {_MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def decode_file(content: bytes) -> str:
    """UTF-8 with or without a byte order mark, or the UTF-16 and UTF-32 that Windows tools write."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"line {line}: not valid {error.encoding.upper()}; save the file as UTF-8"
        ) from None
