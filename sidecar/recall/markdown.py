"""A memory's text as a tree of elements. HTML in it is text, and no image is ever loaded."""

from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sidecar.model.insights import Element

_SCHEMES = ("http", "https", "mailto")
_MAX_DEPTH = 18  # Just past this, the parser drops what it meets.
_MAX_LANGUAGE_CHARS = 20
# A link's definition would not be shown, and a person must see all that an agent does.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


def elements_of(text: str) -> list[Element]:
    """Summaries and commits mean their line breaks, so each is kept."""
    tokens = _PARSER.parse(text)
    if any(one.level > _MAX_DEPTH for token in tokens for one in (token, *(token.children or ()))):
        return [Element(tag="pre", children=[text])]
    return [one for one in _within(SyntaxTreeNode(tokens)) if isinstance(one, Element)]


def _within(parent: SyntaxTreeNode) -> list[Element | str]:
    return [one for node in parent.children for one in _converted(node) if one != ""]


def _converted(node: SyntaxTreeNode) -> list[Element | str]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak" | "hardbreak":
            return [Element(tag="br")]
        case "code_inline":
            return [Element(tag="code", children=[node.content])]
        case "fence" | "code_block":
            language = "".join(node.info.split()[:1])[:_MAX_LANGUAGE_CHARS].lower() or None
            return [Element(tag="pre", children=[node.content.removesuffix("\n")], language=language)]
        case "link" | "image":
            link = _link(str(node.attrs.get("href") or node.attrs.get("src") or ""), _within(node))
            return [*link, f' "{title}"' if (title := node.attrs.get("title")) else ""]
        case "ordered_list":
            return [Element(tag="ol", children=_within(node), start=int(node.attrs.get("start", 1)))]
    is_transparent = node.type == "inline" or node.hidden
    return _within(node) if is_transparent else [Element(tag=node.tag, children=_within(node))]


def _link(target: str, words: list[Element | str]) -> list[Element | str]:
    try:
        is_safe = urlsplit(target).scheme in _SCHEMES
    except ValueError:
        is_safe = False
    return (
        [Element(tag="a", children=words or [target], href=target)] if is_safe else [*words, f" ({target})"]
    )
