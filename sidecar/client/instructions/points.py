"""Whether a file makes a memory's point. In doubt it does not: a repeat costs less than a lost rule.

A point is a sentence's words in their order, without emphasis, courtesies and the choice of denial.
"""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    Wording = dict[str, list[str]]
    """A memory's points, in the form that a snapshot keeps."""

_MAX_MEMORY_CHARS = 8000
_MAX_SENTENCES_JOINED = 3
_MAX_LABEL_WORDS = 3
_NOT = "not"
_MARKS = "*_`\"'“”‘’,.;:!()[]|，。；：！"
_FILLERS = frozenset(
    "a an the we you i our your please always ever must should use uses do is are be to that and here "  # noqa: SIM905
    "remember important note".split()
)
_DENIALS = frozenset({"not", "never", "no", "don't", "don'ts", "dont", "avoid", "mustn't", "shouldn't"})
_BANS = _DENIALS | frozenset(
    "forbidden banned prohibited deprecated obsolete outdated legacy old bad wrong mistakes pitfalls "  # noqa: SIM905
    "anti-patterns antipatterns rejected ❌ 🚫".split()
)
_CONDITIONS = frozenset(
    {"if", "when", "while", "unless", "except", "but", "only", "for", "in", "on", "until"}
)
_PLACES = ("project", "repository", "repo")
_PHRASES = (
    (" instead of", " not"),
    (" rather than", " not"),
    *((f"{word} this {place}", "") for word in ("in", "In", "for") for place in _PLACES),
    ("Make sure", ""),
    ("’", "'"),
)


class Instructions:
    """A hook has little time, so a passage is worked through only once it has all of a point's words."""

    def __init__(self, files: Iterable[tuple[str, str]] = ()) -> None:
        self._files = list(files)
        self._folded = _folded("\n".join(text for _, text in self._files))
        self._passages: list[tuple[str, list[str], str]] | None = None
        self._points: dict[int, set[str]] = {}
        self._pieces: dict[str, set[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._files)

    def say(self, wording: Wording) -> bool:
        """What was imported may be lines from several places, such as a heading and an item under it."""
        if any(points and all(map(self._make, points)) for points in map(wording.get, ("whole", "each"))):
            return True
        pieces = wording.get("pieces", [])
        if not pieces or not all(_has_words(self._folded, piece) for piece in pieces):
            return False
        return any(
            self._pieces_of(path, text).issuperset(pieces)
            for path, text in self._files
            if len(pieces) > 1 or os.path.basename(path) in wording["origin"]
        )

    def _make(self, point: str) -> bool:
        if not _has_words(self._folded, point):
            return False
        if self._passages is None:
            passages = (passage for _, text in self._files for passage in _passages_in(text))
            self._passages = [(_folded(block), contexts, block) for contexts, block in passages]
        longest = max(point.lower().split(), key=lambda word: (word != _NOT, len(word)))
        for index, (folded, contexts, block) in enumerate(self._passages):
            if longest in folded and _has_words(folded, point):
                if index not in self._points:
                    self._points[index] = set(_points_under(contexts, block))
                if point in self._points[index]:
                    return True
        return False

    def _pieces_of(self, path: str, text: str) -> set[str]:
        if path not in self._pieces:
            self._pieces[path] = set(_pieces_in(_without_comments(text)))
        return self._pieces[path]


def wording_of(text: str, origin: str | None) -> Wording:
    if len(text) > _MAX_MEMORY_CHARS:
        return {}
    sentences = [words for sentence in _sentences(" ".join(text.split())) if (words := _words(sentence))]
    wording = {"whole": [" ".join(_joined(sentences))]} if sentences else {}
    if len(sentences) > 1:
        wording["each"] = list(map(" ".join, sentences))
    if origin:
        wording |= {"origin": [os.path.basename(origin)], "pieces": list(_pieces_in(text))}
    return wording


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _has_words(folded: str, point: str) -> bool:
    return all(word in folded or word == _NOT for word in point.lower().split())


def _passages_in(text: str) -> Iterator[tuple[list[str], str]]:
    """Each with the label, lead-in and headings that it stands under."""
    text = re.sub(r"(?s)```.*?(?:```|\Z)", "\n", _without_comments(text))
    headings: list[tuple[int, str]] = []
    lead = ""
    for is_item, block in _blocks(text):
        if block.startswith("#"):
            level, lead = len(block) - len(block.lstrip("#")), ""
            headings = [*(each for each in headings if each[0] < level), (level, block.lstrip("# "))]
        elif block.rstrip("*_").endswith((":", "：")) or (not is_item and block[:2] == block[-2:] == "**"):
            lead = block
        else:
            lead = lead if is_item else ""
            contexts = [lead, *(heading for _, heading in headings)]
            yield contexts, block
            label, _, rest = block.partition(":")
            if rest[:1] in (" ", "*") and len(label.split()) <= _MAX_LABEL_WORDS and "/" not in label:
                yield [label, *contexts], rest


def _points_under(contexts: Sequence[str], block: str) -> Iterator[str]:
    """Under "Never" an item means its opposite, and under "When testing" less than it says."""
    above = [[word.strip(_MARKS) for word in context.lower().split()] for context in contexts]
    if any(words[0] in _CONDITIONS for words in above if words):
        return
    is_banned = any(not _BANS.isdisjoint(words) for words in above)
    is_denied = any(_words(context) == [_NOT] for context in contexts)
    sentences = _sentences(block)
    said = [_words(sentence) for sentence in sentences]
    for start, sentence in enumerate(sentences):
        following = said[start + 1][:1] if start + 1 < len(said) else []
        runs = [_joined(said[start : start + count + 1]) for count in range(_MAX_SENTENCES_JOINED)]
        if following in (["except"], ["unless"], ["but"]) or " " not in sentence.strip():
            runs = [run for run in runs if run != said[start] or not sentence.isascii()]
        else:
            runs += _implied(sentence, said[start])
        for words in filter(None, runs):
            if not is_banned or words[0] == _NOT:
                yield " ".join(words)
            elif is_denied:
                yield " ".join([_NOT, *words])


def _joined(sentences: Sequence[list[str]]) -> list[str]:
    """Denials last, so that "never npm; use pnpm" reads as "use pnpm, never npm"."""
    return [word for words in sorted(sentences, key=lambda words: words[:1] == [_NOT]) for word in words]


def _implied(sentence: str, words: list[str]) -> Iterator[list[str]]:
    """The sentence without its reason, and each half of "use this, not that"."""
    for sign in (" because ", " since ", " so that ", " — ", " – ", " - ", " ("):
        rule, found, reason = sentence.partition(sign)
        if found and (sign == " because " or (_CONDITIONS | _BANS).isdisjoint(_words(reason))):
            yield _words(rule)
    if len(words) == 3 and words[1] == _NOT and sentence.lower().lstrip("* ").startswith(("use", "always")):
        yield from (words[:1], words[1:])


def _pieces_in(text: str) -> Iterator[str]:
    """An import unwraps paragraphs, and takes each command in a block of code with its comment."""
    parts = re.split(r"(?m)^[ \t]*(?:```|~~~).*", text)
    code = [line.strip().removeprefix("$ ") for part in parts[1::2] for line in part.split("\n")]
    for block in [*code, *(block for part in parts[::2] for _, block in _blocks(part))]:
        for sentence in _sentences(block.lstrip("# ")):
            for piece in re.split(r":\**\s|\||\s#\s", sentence):
                if words := _words(piece):
                    yield " ".join(words)


def _blocks(text: str) -> list[tuple[bool, str]]:
    """Headings, items and paragraphs, each on one line, with whether it is an item."""
    blocks: list[tuple[bool, list[str]]] = []
    is_open = False
    for line in text.split("\n"):
        line = line.strip().lstrip("> ")
        marker, _, rest = line.partition(" ")
        is_item = marker in ("-", "*", "+", "•") or (marker[:-1].isdecimal() and marker[-1] in ".)")
        is_alone = line.startswith(("#", "|"))
        if is_open and line and not is_item and not is_alone:
            blocks[-1][1].append(line)
        elif line:
            blocks.append((is_item, [rest.strip() if is_item else line]))
        is_open = bool(line) and not is_alone
    return [(is_item, " ".join(lines)) for is_item, lines in blocks]


def _without_comments(text: str) -> str:
    return re.sub(r"(?s)<!--.*?(?:-->|\Z)|~~[^~\n]+~~", "", text) if "<!--" in text or "~~" in text else text


def _sentences(block: str) -> list[str]:
    for end in (". ", "; ", "! ", ".** ", "。", "；", "！"):
        block = block.replace(end, "\n")
    return [sentence for sentence in block.split("\n") if sentence.strip()]


def _words(sentence: str) -> list[str]:
    """Signs and inner capitals are kept: `-d` is not `-D`."""
    for phrase, plain in _PHRASES:
        sentence = sentence.replace(phrase, plain)
    words: list[str] = []
    last = ""
    for word in sentence.split():
        word = word.rstrip(_MARKS).lstrip(_MARKS.replace(".", ""))
        if word[:1].isalpha() and (word[1:].islower() or word.isupper()):
            word = word.lower()
        if word in _DENIALS:
            words.append(_NOT)
        elif word and (word not in _FILLERS or (word == "always" and last in _DENIALS)):
            words.append(word)
        last = word
    return words
