"""Cutting Markdown into points that can stand alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct

_SHELLS = ("bash", "sh", "shell", "zsh", "console", "powershell", "")
_SHORT_WORDS = 3
_MAX_BLOCK_CHARS = 3000
_MAX_LINE_CHARS = 500
_MAX_LABEL_CHARS = 60
# A heading that says only that rules follow adds nothing to each of them.
_BARE_HEADING = re.compile(
    r"(?:\b(?:project|general|important|key|core|common|useful|other|misc\w*|additional|our|the|and|for|code|coding"
    r"|development|dev|agents?|claude|ai|rules?|guidelines?|conventions?|instructions?|notes?|overview|about|style"
    r"|standards?|principles?|commands?|best|practices|tips|reminders?|introduction|summary|md)\b|\W)*",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    r"(?i)this (?:file|document) (?:provides|gives|contains|is for)\b.*\b(?:guidance|instructions|context)"
    r"|\W*(?:last (?:updated|modified|reviewed)|updated|version|authors?|copyright)\W+\S+(?: \S+){0,3}$"
    r"|@\S+$|(?>\W*?\[[^\]]*+\]\([^)]*+\))++\W*$|!\["
    r"|you are an? (?:\w+ ){0,3}(?:expert|assistant|engineer)"
)
_EXAMPLE = re.compile(
    r"(?i)(?:^|: )\W*(?:good|bad|wrong|right|(?:in)?correct|before|after)(?: examples?)?\W*$"
)
_COMMAND = re.compile(r"(?:\$ )?((?:[A-Z_]+=\S* )*[a-z./][\w./-]*(?: .*?)?)(?:\s+# ?(.*))?")
# The lines after one of these depend on it.
_SETS_UP = re.compile(r"(?:\$ )?(?:cd|pushd|export|source|if|for|while) (?!.*(?:&&|; *(?:fi|done)))|.*<<")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")


class Point(Struct, frozen=True):
    words: str
    context: str
    """Its heading and what led up to it, as far as they say anything."""
    line: int
    is_command: bool = False

    @property
    def text(self) -> str:
        gap = "\n" if _BULLET.match(self.words) or self.words.startswith(("```", "|")) else " "
        return f"{self.context}:{gap}{self.words}" if self.context else self.words


def sections_of(markdown: str) -> list[tuple[str, str]]:
    """Each heading with the text up to the next. The first has no heading."""
    lines, cuts = markdown.split("\n"), [(0, 0, "")]
    cuts += [(*node.map, _inline(node)) for node in _blocks(markdown) if node.type == "heading" and node.map]
    ends = [start for start, *_ in cuts[1:]] + [len(lines)]
    return [
        (heading, "\n".join(lines[start:end]).strip())
        for (_, start, heading), end in zip(cuts, ends, strict=True)
    ]


def points_of(markdown: str) -> Iterator[Point]:
    """Each bullet, paragraph and commented command. Steps in order, and a list of mere names, stay whole."""
    lines, blocks = markdown.split("\n"), _blocks(markdown)
    titles = [node for node in blocks if node.tag == "h1"]
    headings: dict[str, str] = {}
    lead = ""
    for node, following in zip_longest(blocks, blocks[1:]):
        words, line = _source(node, lines), _line(node)
        if node.type == "heading":
            heading = _inline(node).strip(":* ")[:_MAX_LINE_CHARS]
            is_bare = titles == [node] == blocks[:1] or _BARE_HEADING.fullmatch(heading)
            headings = {tag: one for tag, one in headings.items() if tag < node.tag}
            headings[node.tag], lead = "" if is_bare else heading, ""
            continue
        is_followed = following is not None and following.type not in ("heading", "paragraph", "hr")
        if (
            node.type == "paragraph"
            and is_followed
            and (words.rstrip("*").endswith((":", "：")) or _is_short(words))
        ):
            lead = " ".join(words.replace("**", "").split()).rstrip(":：")[:_MAX_BLOCK_CHARS]
            continue
        context, lead = ": ".join([*filter(None, headings.values()), *filter(None, [lead])][-2:]), ""
        if node.type == "fence":
            yield from _commands(node, words, context, line)
        elif node.type == "bullet_list" and not (
            len(node.children) > 1 and all(_is_short(_source(item, lines)) for item in node.children)
        ):
            items = ((_unbulleted(_source(item, lines)), _line(item)) for item in node.children)
            yield from (Point(item, context, at) for item, at in items if item and not _is_boilerplate(item))
        elif node.type not in ("html_block", "hr") and not _is_boilerplate(" ".join(words.split())):
            words = " ".join(words.split()) if node.type == "paragraph" else words
            if context or not _is_short(words, 1):
                yield Point(words, context, line)


def _commands(fence: SyntaxTreeNode, whole: str, context: str, line: int) -> Iterator[Point]:
    rows = [row.strip() for row in fence.content.replace("\\\n", " ").split("\n") if row.strip()]
    is_shell = fence.info.strip().lower() in _SHELLS and all(
        row.startswith("#") or _COMMAND.fullmatch(row[:_MAX_LINE_CHARS]) for row in rows
    )
    is_script = any(map(_SETS_UP.match, rows[:-1]))
    if not is_shell or is_script or not any("#" in row for row in rows):
        is_example = _EXAMPLE.search(context, len(context) - _MAX_LABEL_CHARS)
        if rows and len(whole) <= _MAX_BLOCK_CHARS and (context or is_shell) and not is_example:
            is_one = is_shell and len(rows) == 1
            yield Point(f"`{rows[0].removeprefix('$ ')}`" if is_one else whole, context, line, is_shell)
        return
    comment = ""
    for row in rows:
        if row.startswith("#"):
            comment = row.strip("#: ")
        elif command := _COMMAND.fullmatch(row[:_MAX_LINE_CHARS]):
            purpose, comment = command[2] or comment, ""
            yield Point(f"{purpose}: `{command[1]}`" if purpose else f"`{command[1]}`", context, line, True)


def _blocks(markdown: str) -> list[SyntaxTreeNode]:
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    return SyntaxTreeNode(parser.parse(markdown)).children


def _inline(node: SyntaxTreeNode) -> str:
    return "".join(child.content for child in node.children).strip()


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0


def _source(node: SyntaxTreeNode, lines: Sequence[str]) -> str:
    return "\n".join(line.rstrip() for line in lines[slice(*node.map or (0, 0))]).strip("\n")


def _unbulleted(item: str) -> str:
    """With wrapped lines joined, and any list or code under it as it was."""
    first, *rest = re.split(
        r"\n(?=\s*(?:[-*+] |\d+[.)] |```|\n))", _BULLET.sub("", item, count=1), maxsplit=1
    )
    return "\n".join([" ".join(first.split()), *rest])


def _is_boilerplate(words: str) -> bool:
    return _BOILERPLATE.match(words[:_MAX_LINE_CHARS]) is not None


def _is_short(words: str, most: int = _SHORT_WORDS) -> bool:
    return len(re.findall(r"[\u3400-\u9fff]{1,2}|[^\s*+-]\S*", words)) <= most
