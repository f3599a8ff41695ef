"""A memory's text as a tree of elements. HTML in it is text, and no image is ever loaded."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sidecar.model.insights import Element

_SCHEMES = ("http", "https", "mailto")
_MAX_CHARS = 20_000  # Odd text of five times this takes seconds.
_MAX_DEPTH = 18
_WORD = re.compile(r"[^\W\d_]+")
_MAX_LANGUAGE_CHARS = 20
_JOINS = re.compile(r"[A-Za-z0-9/.\\)]")
# A backslash is more often in a path than an escape.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("escape")


def elements_of(text: str) -> list[Element]:
    """A person must see all that an agent does, so text that Markdown would hide is shown as written."""
    as_written = [Element(tag="pre", children=[text])]
    if len(text) > _MAX_CHARS:
        return as_written
    tokens = _PARSER.parse(text)
    if any(one.level > _MAX_DEPTH for token in tokens for one in (token, *(token.children or ()))):
        return as_written
    elements = [one for one in _within(SyntaxTreeNode(tokens)) if isinstance(one, Element)]
    hidden = _words_in(text) - _words_in(" ".join(_texts_in(elements)))
    return as_written if hidden else elements


def _words_in(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.lower()))


def _texts_in(elements: Sequence[Element | str]) -> Iterator[str]:
    for element in elements:
        if isinstance(element, str):
            yield element
        else:
            yield from (element.href or "", unquote(element.href or ""), element.language or "")
            yield from _texts_in(element.children)


def _within(parent: SyntaxTreeNode) -> list[Element | str]:
    return [one for node in parent.children for one in _converted(node) if one != ""]


def _converted(node: SyntaxTreeNode) -> list[Element | str]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak" | "hardbreak":  # Summaries and commits mean their line breaks.
            return [Element(tag="br")]
        case "em" | "strong" if _is_part_of_a_name(node):
            return [node.markup, *_within(node), node.markup]
        case "code_inline":
            return [Element(tag="code", children=[node.content])]
        case "fence" | "code_block":
            language = "".join(node.info.split()[:1])[:_MAX_LANGUAGE_CHARS].lower() or None
            return [Element(tag="pre", children=[node.content.removesuffix("\n")], language=language)]
        case "link" | "image":
            return _link(str(node.attrs.get("href") or node.attrs.get("src") or ""), _within(node))
        case "ordered_list":
            return [Element(tag="ol", children=_within(node), start=int(node.attrs.get("start", 1)))]
    is_transparent = node.type == "inline" or node.hidden
    return _within(node) if is_transparent else [Element(tag=node.tag, children=_within(node))]


def _is_part_of_a_name(emphasis: SyntaxTreeNode) -> bool:
    """As in `__init__.py`, `src/*.py` or `2*3*4`, which people write without backticks."""
    before, within = emphasis.previous_sibling, emphasis.children
    is_joined = before is not None and before.type == "text" and _JOINS.search(before.content[-1:])
    return bool(emphasis.markup == "__" or is_joined or (within and within[-1].content.endswith("/")))


def _link(target: str, words: list[Element | str]) -> list[Element | str]:
    try:
        is_safe = urlsplit(target).scheme in _SCHEMES
    except ValueError:
        is_safe = False
    return (
        [Element(tag="a", children=words or [target], href=target)] if is_safe else [*words, f" ({target})"]
    )
