"""What the classifier sees of a piece: its words, their shape, its cues and those around it."""

import re
import zlib
from collections.abc import Sequence
from itertools import combinations

from sidecar.capture.extraction.cues import cues_in, plain
from sidecar.capture.extraction.sentences import Piece
from sidecar.capture.extraction.vocabulary import CLASS_OF

Features = dict[int, float]

_MAX_CHARS = 400
_TOKEN = re.compile(r"`[^`]*`|[a-z0-9_'@~$]+(?:[./:\\-]+[a-z0-9_*]+)*/?|\S")
_PROPER_NAME = re.compile(r"[^.:] (?!\w+day)[A-Z]\w|[一-鿿] ?[A-Z]")
# The words that give a sentence its shape, whatever it is about.
_GRAMMAR = frozenset(
    """
    a an the this that these those it its it's they them we we're we've we'll our us i i'm i've i'd i'll me
    my you your is are was were be been has have had do does did don't doesn't didn't isn't can can't could
    will won't would should must may might not no never always only all any every each some and or but so if
    when before after because since until unless in on at to for from with without by of over via through
    under into as than instead here there now just still also please use uses used using need needs want
    keep go goes make let's what why how new
    """.split()  # noqa: SIM905
)
_NEIGHBOURS = (
    "limited",
    "undecided",
    "amiss",
    "screen",
    "lasting",
    "work",
    "favour",
    "question",
    "broken",
    "passing",
    "guesses",
    "hearsay",
    "reported",
    "example",
    "rule",
    "henceforth",
    "later",
    "aside",
)
# Each must be able to outweigh all the signs of a rule, as in "maybe we should never use npm".
_VETOES = frozenset({"limited", "undecided", "reported", "confides", "question", "work", "example"})
_LASTING = frozenset(
    {"we do", "here", "henceforth", "always", "likes", "aside", "rule", "chose", "warns", "later"}
)
_SETTING_MATTERS = (
    "bare",
    "lasting",
    "habit",
    "prohibits",
    "should",
    "must",
    "lives",
    "we",
    "always",
    "never",
    "it",
    "all",
    "defines",
    "the",
)


def features_of(pieces: Sequence[Piece]) -> list[Features]:
    cues = [_cues(piece.text[:_MAX_CHARS]) for piece in pieces]
    found = []
    for index, piece in enumerate(pieces):
        before, after = cues[max(0, index - 3) : index], cues[index + 1 : index + 4]
        setting = [f"before {name}" for name in _NEIGHBOURS if any(name in other for other in before)]
        setting += [f"after {name}" for name in _NEIGHBOURS if any(name in other for other in after)]
        if piece.heading:
            setting += ["listed", *(f"under {name}" for name in cues_in(piece.heading[-100:]))]
        if index and "work" in cues[0]:
            setting.append("in a request")
        if len(pieces) == 1:
            setting.append("alone")
        if piece.is_clause:
            setting.append("clause")
        found.append(_features(piece.text[:_MAX_CHARS], cues[index], setting))
    return found


def _cues(text: str) -> frozenset[str]:
    cues = cues_in(text)
    classes = {CLASS_OF[word] for word in _TOKEN.findall(plain(text)) if word in CLASS_OF}
    if _PROPER_NAME.search(text):
        classes.add("<proper>")
    return cues | classes | {"lasting" if cues & _LASTING else "bare"}


def _features(text: str, cues: frozenset[str], setting: list[str]) -> Features:
    words = ["^", *map(_word, _TOKEN.findall(plain(text).rstrip(".。!！,，;； "))), "$"]
    shapes = [_shape(word) for word in words]
    shapes = [shape for index, shape in enumerate(shapes) if shape != "_" or shapes[index - 1] != "_"]
    groups = [
        (2.8, "word", _runs(words, 1) + _runs(words, 2) + _runs(words[:3], 3)),
        (0.8, "shape", _runs(shapes, 2) + _runs(shapes, 3) + _runs(shapes[:4], 4)),
        (1.1, "stem", [word[:5] for word in words if len(word) > 4]),
        (1.0, "pair", [f"{one} {other}" for one, other in combinations(sorted(cues), 2)]),
        (1.0, "set", [f"{cue} {fact}" for cue in _SETTING_MATTERS if cue in cues for fact in setting]),
    ]
    features: Features = {}
    for weight, group, names in groups:
        features |= dict.fromkeys(
            (_key(group, name) for name in names), weight / (len(set(names)) + 4) ** 0.5
        )
    length = min(len(text.encode()).bit_length(), 9)
    features |= {_key("cue", name): 0.6 for name in [*cues, f"length {length}", "any"]}
    features |= {_key("veto", name): 1.6 for name in cues & _VETOES}
    # A list's items are often bare nouns, and only its heading says what they are.
    return features | {_key("setting", fact): 1.2 if fact.startswith("under") else 0.5 for fact in setting}


def _word(token: str) -> str:
    if CLASS_OF.get(token) in ("<tool>", "<technology>"):
        return "<product>"
    if token.startswith("`") and len(token) > 1:
        return "<command>" if " " in token else "<name>"
    if token[0].isdigit():
        return "<number>"
    if len(token) > 1 and "/" in token:
        return "<path>"
    return "<name>" if len(token) > 1 and ("." in token or "_" in token) else token


def _shape(word: str) -> str:
    if word in _GRAMMAR or not word.isascii() or not word[0].isalpha():
        return word
    if word in CLASS_OF:
        return CLASS_OF[word]
    return next((f"_{ending}" for ending in ("ing", "ed", "ly", "s") if word.endswith(ending)), "_")


def _runs(words: Sequence[str], length: int) -> list[str]:
    return [" ".join(words[start : start + length]) for start in range(len(words) - length + 1)]


def _key(group: str, name: str) -> int:
    return zlib.crc32(f"{group}:{name}".encode(errors="replace"))
